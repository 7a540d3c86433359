import Basics
import FolderAPI

/// Something that happened in a running folder.
public struct FolderEvent: Sendable {
    /// Later releases may add kinds.
    public struct Kind: Hashable, Sendable, CustomStringConvertible {
        /// The kind's name, such as `saved`.
        public let description: String

        init(_ kind: Event.Kind) {
            description = kind.rawValue
        }

        /// The start-up scan is over.
        public static let scanned: Kind = Kind(.scanned)
        /// A file was made or saved on this machine.
        public static let saved: Kind = Kind(.saved)
        /// A change from another machine, or from a command, is now on disk.
        public static let received: Kind = Kind(.received)
        public static let renamed: Kind = Kind(.renamed)
        public static let deleted: Kind = Kind(.deleted)
        /// Two versions of some lines, a name or a title were both kept.
        public static let conflict: Kind = Kind(.conflict)
        /// A guess waits in `review`.
        public static let review: Kind = Kind(.review)
        /// A save was taken to come from an old buffer, or removed another machine's latest change.
        public static let overruled: Kind = Kind(.overruled)
        /// A mass deletion waits for a decision.
        public static let deletionsHeld: Kind = Kind(.deletionsHeld)
        public static let progress: Kind = Kind(.progress)
        public static let problem: Kind = Kind(.problem)
        /// A machine connected, went away, joined or was removed.
        public static let peer: Kind = Kind(.peer)
        /// A machine nearby asks to pair, or to share a note.
        public static let invitation: Kind = Kind(.invitation)
        /// Anything else that a person may want to know.
        public static let notice: Kind = Kind(.notice)
    }

    public let kind: Kind
    /// The file concerned, relative to the folder, if there is one.
    public let path: [UInt8]?
    /// One line for a person, free of control codes. Its wording may change.
    public let message: String
    /// The files that were just written, moved or removed because of changes made elsewhere.
    public let incomingPaths: [[UInt8]]

    package init(_ event: Event) {
        (kind, message) = (Kind(event.kind), event.message)
        (path, incomingPaths) = (event.path?.bytes, event.incomingPaths.map(\.bytes))
    }
}
