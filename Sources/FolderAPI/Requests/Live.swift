import Basics
import SyncCore
import TextMerge

/// Attaches an editor for live typing, until it hangs up. It goes on to send `LiveInput` on the same connection.
package struct LiveRequest: Request {
    package typealias Reply = Nothing
    package typealias Interim = LiveNews
    package static let command: String = "live"
    package static let needs: Needs = Needs(notes: false, watch: true)

    /// An editor that is more updates behind than this can no longer be followed.
    package static let mostUnconfirmed: Int = 1 << 17

    package init() {}

    package static let fields: [Field<Self>] = []
}

/// What an attached editor does. It never transforms an edit: it drops those that its own have overtaken, and they
/// come again in a form that fits.
package struct LiveInput: JSONObject {
    package enum Kind: String, JSONValue {
        /// With `path`, and the buffer's `content` as UTF-8. A client that has no file gives the note's id as `path`, and the
        /// `version` that it holds. The answer is `opened` or `closed`.
        case open
        /// With `delta`, and as `revision` the number of the folder's edits that the buffer has applied.
        case edit
        /// With `ranges`, in place of all this editor's cursors.
        case cursor
        /// The answer is `saved`, once the file has the buffer's edits.
        case save
        case close
    }

    package var kind: Kind = .close
    /// The editor's own number for the buffer.
    package var buffer: Int = 0
    package var path: Path = .root
    package var content: Bytes = []
    package var version: Version?
    package var revision: Int = 0
    package var delta: TextDelta = TextDelta()
    package var ranges: [TextRange] = []

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("kind", \.kind, .required), Field("buffer", \.buffer, .required), Field("path", \.path, .ifSet),
        Field("content", \.content, .ifSet), Field("version", \.version, .ifSet),
        Field("revision", \.revision, .ifSet),
        Field("delta", \.delta, .ifSet),
        Field("ranges", \.ranges, .ifSet),
    ]
}

/// What an attached editor is told.
package struct LiveNews: JSONObject {
    package enum Kind: String, JSONValue {
        /// With `note` and `isReadOnly`. `delta` makes, from nothing, the text that the buffer's edits count in.
        case opened
        /// With `delta`, and as `revision` the number of the buffer's edits that have been taken in. A client
        /// that has no file is also told the `version` that this leads to.
        case edit
        /// For such a client: after `revision` edits of its own and all of the folder's, its text is on disk as `version`.
        case recorded
        /// With `editor`, `name`, `note`, `path` and `ranges`, for any note. No ranges mean that it has left.
        case cursor
        /// With a `message` if the file will not be written.
        case saved
        /// With a `message`.
        case closed
    }

    package var kind: Kind = .closed
    package var buffer: Int = 0
    package var note: ID = .zero
    package var isReadOnly: Bool = false
    package var revision: Int = 0
    package var delta: TextDelta = TextDelta()
    package var version: Version?
    package var editor: ID = .zero
    package var name: Bytes = []
    package var path: Path = .root
    package var ranges: [TextRange] = []
    package var message: String = ""

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("kind", \.kind, .required), Field("buffer", \.buffer, .ifSet), Field("note", \.note, .ifSet),
        Field("readOnly", \.isReadOnly, .ifSet), Field("revision", \.revision, .ifSet),
        Field("delta", \.delta, .ifSet),
        Field("version", \.version, .ifSet), Field("editor", \.editor, .ifSet), Field("name", \.name, .ifSet),
        Field("path", \.path, .ifSet),
        Field("ranges", \.ranges, .ifSet), Field("message", \.message, .ifSet),
    ]
}

extension TextDelta: JSONObject {
    package init() {
        self.init([], hasFinalNewline: true)
    }

    package static let fields: [Field<Self>] = [
        Field("splices", \.splices, .required), Field("finalNewline", \.hasFinalNewline, .required),
    ]
}

/// `[start, end, inserted]`
extension Splice: JSONValue {
    package var json: JSON { [JSON(range.lowerBound), JSON(range.upperBound), .string(inserted)] }

    package init?(json: JSON) {
        guard let parts = json.array, parts.count == 3, let start = parts[0].integer,
            let end = parts[1].integer,
            0 <= start, start <= end, end <= Int32.max, let inserted = parts[2].bytes
        else { return nil }
        self.init(start..<end, inserted)
    }
}

extension TextPosition: JSONValue {
    package var json: JSON { ["line": JSON(line), "character": JSON(character)] }

    package init?(json: JSON) {
        guard let line = json["line"].integer, let character = json["character"].integer else { return nil }
        self.init(line: line, character: character)
        guard isPossible else { return nil }
    }
}

extension TextRange: JSONObject {
    package static let fields: [Field<Self>] = [
        Field("start", \.start, .required), Field("end", \.end, .required),
    ]
}
