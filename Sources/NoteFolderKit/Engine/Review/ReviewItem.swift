import Basics
import NoteStore
import SyncCore
import TextMerge

/// One guess or conflict, as a person is shown it.
struct ReviewItem {
    /// The names are part of the JSON.
    enum Kind: String {
        case stale, removal, rollback, identity, text, name, title
    }

    /// What reversing has to work on.
    enum Source {
        case guess(Guess)
        case lines(note: ID, Conflict)
        case crossed(guess: ID, note: ID, save: ChangeID, CrossedLines)
        case name(note: ID, Place, current: Place)
        case directoryName(ID, Place, current: Place)
        case title(note: ID, Title)
    }

    let id: ID
    let path: Path
    let kind: Kind
    let source: Source
    var authors: [ID]
    var timeMillis: Int64
    var why: String = ""
    /// What each of the two commands does.
    var accept: String = ""
    var reverse: String = ""
    var texts: [(label: String, text: Bytes)] = []

    var isConflict: Bool { kind == .text || kind == .name || kind == .title }

    /// An item for lines that stand in several versions. Its id follows from those alone.
    static func text(
        in note: Entry, versions: [(authors: String, text: Bytes)], source: Source, authors: [ID],
        timeMillis: Int64
    ) -> ReviewItem {
        var item = ReviewItem(
            id: id(ofVersions: versions.map(\.text), in: note), path: note.path, kind: .text, source: source,
            authors: authors,
            timeMillis: timeMillis)
        item.accept = "The note stays as it is."
        item.reverse = "Only version \(versions.count) stays, or the one chosen with --keep."
        item.texts = versions.enumerated().map {
            ("Version \($0 + 1)" + ($1.authors.isEmpty ? "" : ", by \($1.authors)"), $1.text)
        }
        return item
    }

    static func id(ofVersions versions: [Bytes], in note: Entry) -> ID {
        var writer = ByteWriter()
        writer.id(note.id)
        writer.list(versions) { $0.blob($1) }
        return ID(hashing: writer.bytes)
    }

    func json(naming name: (ID) -> Bytes) -> JSON {
        [
            "id": JSON(id.reviewName), "path": JSON(path), "kind": JSON(kind.rawValue),
            "authors": .array(authors.map { .string(name($0)) }), "time": .time(timeMillis), "why": JSON(why),
            "accept": JSON(accept), "reverse": JSON(reverse),
            "texts": .array(texts.map { ["label": JSON($0.label), "text": .string($0.text)] }),
        ]
    }
}

extension ID {
    /// What a person types to name an item.
    var reviewName: String { String(description.prefix(12)) }
}
