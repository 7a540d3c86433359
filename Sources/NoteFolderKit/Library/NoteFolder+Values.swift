import Basics
import FolderAPI
import SyncCore
import TextMerge

/// What the library's calls return. Paths are relative to the folder, and times are in whole seconds since
/// 1970.
extension NoteFolder {
    /// A note as it was at one moment.
    public struct Note: Equatable, Sendable {
        /// Stays the same through renames. Its bytes will do wherever a call takes a note's path.
        public let id: String
        public let path: [UInt8]
        public let title: [UInt8]
        /// What an edit of `content` is made on.
        public let version: Version
        public let content: [UInt8]
    }

    /// A line of the list of notes.
    public struct Summary: Equatable, Sendable {
        public let id: String
        public let path: [UInt8]
        public let title: [UInt8]
        public let modifiedSeconds: Int64
        /// The machine that shares the note with this one. Nil for the folder's own notes.
        public let owner: [UInt8]?
        public let isReadOnly: Bool
    }

    /// One save in a note's history.
    public struct Save: Equatable, Sendable {
        public let version: Version
        /// The name of the machine that made it.
        public let author: [UInt8]
        public let timeSeconds: Int64
        public let message: [UInt8]
    }

    /// A guess or conflict that waits for somebody to settle it.
    public struct ReviewItem: Equatable, Sendable {
        public struct Text: Equatable, Sendable {
            public let label: String
            public let content: [UInt8]
        }

        public let id: String
        public let path: [UInt8]
        /// As `notefolder review` names it, such as `stale` or `text`. Later releases may add kinds.
        public let kind: String
        public let authors: [[UInt8]]
        public let timeSeconds: Int64
        /// Sentences for a person: what happened, and what each way of settling it does.
        public let why: String
        public let ifAccepted: String
        public let ifReversed: String
        /// The text in question.
        public let texts: [Text]
    }

    /// A machine that this one syncs with.
    public struct Peer: Equatable, Sendable {
        public let id: String
        public let name: [UInt8]
        /// Whether the two share only single notes, in either direction.
        public let isGuest: Bool
        public let isConnected: Bool
    }
}

extension NoteFolder.Note {
    init(_ note: NoteVersion) {
        self.init(
            id: note.id.description, path: note.path.bytes, title: note.title, version: note.version,
            content: note.content)
    }
}

extension NoteFolder.Summary {
    init(_ note: NoteList.Note) {
        self.init(
            id: note.id.description, path: note.path.bytes, title: note.title,
            modifiedSeconds: note.modified.wallMillis / 1000, owner: note.owner,
            isReadOnly: note.isReadOnly == true)
    }
}

extension NoteFolder.Save {
    init(_ save: Log.Save) {
        self.init(
            version: Version([ChangeID(save.id)]), author: save.author,
            timeSeconds: save.time.wallMillis / 1000, message: save.message)
    }
}

extension NoteFolder.ReviewItem {
    init(_ item: FolderAPI.ReviewItem) {
        self.init(
            id: item.id.printable, path: item.path.bytes, kind: item.kind.rawValue, authors: item.authors,
            timeSeconds: item.time.wallMillis / 1000,
            why: item.why, ifAccepted: item.accept, ifReversed: item.reverse,
            texts: item.texts.map { Text(label: $0.label, content: $0.text) })
    }
}

extension NoteFolder.Peer {
    init(_ peer: PeerStatus) {
        self.init(
            id: peer.id.description, name: peer.name, isGuest: peer.role == .guest,
            isConnected: peer.isConnected)
    }
}
