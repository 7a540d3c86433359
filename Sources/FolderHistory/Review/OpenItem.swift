import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// A guess or conflict that nobody has settled: what a person is shown, and what settling it works on.
package struct OpenItem {

    /// What reversing has to work on.
    enum Source {
        case guess(Guess)
        case lines(note: ID, Conflict)
        case crossed(guess: ID, note: ID, in: Version, CrossedLines)
        case name(note: ID, Place, current: Place)
        case directoryName(ID, Place, current: Place)
        case title(note: ID, Title)
        case olderFile(ID)
        case stray(ID, GroupShare)
    }

    let id: ID
    package let path: Path
    let kind: ReviewItem.Kind
    let source: Source
    var authors: [ID]
    var timeMillis: Int64
    var why: String = ""
    /// What each of the two commands does.
    var accept: String = ""
    var reverse: String = ""
    var texts: [(label: String, text: Bytes)] = []

    package var isConflict: Bool { kind == .text || kind == .name || kind == .title }

    /// An item for lines that stand in several versions. Its id follows from those alone.
    static func text(
        in note: Entry, versions: [(authors: String, text: Bytes)], source: Source, authors: [ID],
        timeMillis: Int64
    ) -> OpenItem {
        var item = OpenItem(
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

    package static func id(ofVersions versions: [Bytes], in note: Entry) -> ID {
        var writer = ByteWriter()
        writer.id(note.id)
        writer.list(versions) { $0.blob($1) }
        return ID(hashing: writer.bytes)
    }

    func shown(naming name: (ID) -> Bytes) -> ReviewItem {
        ReviewItem {
            ($0.id, $0.path, $0.kind) = (Bytes(id.reviewName), path, kind)
            ($0.authors, $0.time) = (authors.map(name), Timestamp(wallMillis: timeMillis))
            ($0.why, $0.accept, $0.reverse) = (why, accept, reverse)
            $0.texts = texts.map { label, text in ReviewItem.Text { ($0.label, $0.text) = (label, text) } }
        }
    }
}
