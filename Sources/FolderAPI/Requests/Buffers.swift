import Basics
import TextMerge

/// Opens a buffer on a note. It lasts until the client hangs up, and ends with the reply if the note goes.
package struct OpenRequest: Request {
    package typealias Reply = Nothing
    package typealias Interim = BufferUpdate
    package static let command: String = "open"
    package static let needs: Needs = Needs(watch: true)

    package var note: Path = .root

    package init() {}

    package static let fields: [Field<Self>] = [Field("note", \.note, .required)]
}

/// Brings a buffer from one version to the note's latest. The first starts from the empty version.
///
/// A client applies it only if its text is exactly that of `base`. An update can overtake the reply to an
/// edit, so one that comes while an edit is on its way is kept until that reply. One that does not fit then is
/// out of date, and another follows.
package struct BufferUpdate: JSONObject {
    package var buffer: ID = .zero
    package var note: ID = .zero
    package var path: Path = .root
    package var title: Bytes = []
    package var base: Version = .empty
    package var version: Version = .empty
    package var edits: [TextEdit] = []
    /// The machines whose changes these are.
    package var authors: [Bytes] = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("buffer", \.buffer), Field("note", \.note), Field("path", \.path), Field("title", \.title),
        Field("from", \.base), Field("to", \.version), Field("edits", \.edits), Field("authors", \.authors),
    ]
}

/// Saves edits that were made in a buffer, on the version that it held.
package struct BufferEditRequest: Request {
    package typealias Reply = BufferSave
    package static let command: String = "edit"
    package static let tellingKey: String? = "buffer"

    package var buffer: ID = .zero
    package var base: Version = .empty
    package var edits: [TextEdit] = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("buffer", \.buffer, .required), Field("on", \.base, .required),
        Field("edits", \.edits, .required),
    ]
}

package struct BufferSave: JSONObject {
    /// The version that has exactly the buffer's text, and that its next edits are made on.
    package var version: Version = .empty

    package init() {}

    package static let fields: [Field<Self>] = [Field("version", \.version)]
}

/// Replaces some bytes. In a list, all offsets are into the text before any edit, ascending and not
/// overlapping.
package struct TextEdit: JSONObject {
    package var byteOffset: Int = 0
    package var removedBytes: Int = 0
    package var inserted: Bytes = []

    package init() {}

    package init(replacing range: Range<Int>, with inserted: Bytes) {
        (byteOffset, removedBytes, self.inserted) = (range.lowerBound, range.count, inserted)
    }

    package static let fields: [Field<Self>] = [
        Field("offset", \.byteOffset, .required), Field("remove", \.removedBytes, .required),
        Field("insert", \.inserted, .required),
    ]
}

extension [TextEdit] {
    /// Nil if the edits do not fit the text.
    package func applied(to text: Bytes) -> Bytes? {
        var (result, position) = (Bytes(), 0)
        for edit in self {
            guard (position...text.count).contains(edit.byteOffset),
                (0...text.count - edit.byteOffset).contains(edit.removedBytes)
            else { return nil }
            result += text[position..<edit.byteOffset]
            result += edit.inserted
            position = edit.byteOffset + edit.removedBytes
        }
        return result + text[position...]
    }
}
