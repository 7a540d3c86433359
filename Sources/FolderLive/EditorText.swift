import Basics
import FolderAPI
import SyncCore
import TextMerge

/// One item of an editor's `delta`.
package struct Replacement: JSONObject {
    var range: TextRange = TextRange()
    var text: Bytes = []

    package init() {}

    init(range: TextRange, text: Bytes) {
        (self.range, self.text) = (range, text)
    }

    package static let fields: [Field<Self>] = [
        Field("range", \.range, .required), Field("replacement", \.text, .required),
    ]
}

/// The text in an editor's buffer, tied to the note's text, which a `TextDelta` counts in.
///
/// The two have the same lines, and mostly the same bytes. The buffer lacks the last LF if the file does, and any CR that
/// marks an unusual line end, and shows a stray byte as U+FFFD.
package struct EditorText {
    private var shown: Rope
    private var hasFinalNewline: Bool = true
    /// Whether the note's text ends in an LF that the buffer lacks.
    private var hidesNewline: Bool = false
    /// The note's text, where it differs by more than that. Every edit then costs the length of the text.
    private var exact: Bytes?

    /// - Parameter text: Makes the note's text from nothing.
    init(_ content: Bytes, standingFor text: TextDelta) {
        shown = Rope(content)
        adopt(text.splices.flatMap(\.inserted), hasFinalNewline: text.hasFinalNewline, shownAs: content)
    }

    /// For a buffer that stands for nothing but itself.
    package init(_ content: Bytes) {
        let isEnded = content.last ?? 0x0A == 0x0A
        self.init(
            content,
            standingFor: TextDelta(
                [Splice(0..<0, content + (isEnded ? [] : [0x0A]))], hasFinalNewline: isEnded))
    }

    package var content: Bytes { shown.bytes }

    private var length: Int { exact?.count ?? shown.count + (hidesNewline ? 1 : 0) }

    /// Takes in a change to the note, and returns what the editor must do.
    mutating func follow(_ delta: TextDelta) throws -> [Replacement] {
        guard delta.splices.fit(length: length) else {
            throw Failure("A change to the note does not fit the buffer. Open the note again.")
        }
        if exact == nil, delta.hasFinalNewline == hasFinalNewline, delta.splices.count < 16,
            delta.splices.allSatisfy({
                $0.range.upperBound < length && !$0.inserted.contains(0x0D) && $0.inserted.isUTF8
            }),
            case let replacements = delta.splices.compactMap(replacement),
            replacements.count == delta.splices.count
        {
            shown.apply(delta.splices)
            return replacements
        }
        let old = shown.bytes
        let text = delta.splices.applied(to: exact ?? old + (hidesNewline ? [0x0A] : []))
        let new = EditorText.view(of: text, hasFinalNewline: delta.hasFinalNewline)
        let replacements = EditorText.replacements(Splice.between(old, and: new), in: old)
        shown = Rope(new)
        adopt(text, hasFinalNewline: delta.hasFinalNewline, shownAs: new)
        return replacements
    }

    /// Takes in the editor's edit, and returns what it does to the note. Throws, altering nothing, if it does not fit.
    package mutating func type(_ replacements: [Replacement]) throws -> TextDelta {
        let edits = try replacements.map { replacement in
            guard let start = shown.offset(of: replacement.range.start),
                let end = shown.offset(of: replacement.range.end), start <= end
            else {
                throw Failure("An edit's range is backwards, or lies outside the text. Open the note again.")
            }
            guard replacement.text.isUTF8, !replacement.text.contains(0) else {
                throw Failure("An edit holds a NUL, or is not UTF-8. Save the buffer as usual.")
            }
            return (range: replacement.range, splice: Splice(start..<end, replacement.text))
        }.sorted {
            ($0.splice.range.lowerBound, $0.splice.range.count) < (
                $1.splice.range.lowerBound, $1.splice.range.count
            )
        }
        let own = edits.map(\.splice)
        guard own.fit(length: shown.count) else {
            throw Failure("An edit's ranges overlap. Open the note again.")
        }
        guard own.growth <= max(0, Limits.noteBytes - 1 - length) else {
            throw Failure("A note can have at most \(Limits.noteBytes >> 20) MiB. Split the text.")
        }
        var splices = own
        if let exact {
            let offset = offsets(in: exact)
            splices = edits.map { Splice(offset($0.range.start)..<offset($0.range.end), $0.splice.inserted) }
        }
        let end = length - (hidesNewline ? 1 : 0)
        shown.apply(own)
        mendEnd(at: end, in: &splices)
        exact = exact.map(splices.applied)
        return TextDelta(splices, hasFinalNewline: hasFinalNewline)
    }

    /// Keeps one LF at the end of the note's text, whether or not the buffer has it.
    private mutating func mendEnd(at end: Int, in splices: inout [Splice]) {
        let needsNewline = shown.count > 0 && shown.last != 0x0A
        if needsNewline, !hidesNewline {
            splices.extend(end..<end, with: [0x0A])
        } else if hidesNewline, !needsNewline {
            if splices.last?.range.upperBound == end, splices.last?.inserted.last == 0x0A {
                splices[splices.count - 1].inserted.removeLast()
            } else {
                splices.extend(end..<end + 1, with: [])
            }
        }
        hidesNewline = needsNewline
        if shown.count > 0 { hasFinalNewline = !needsNewline }
    }

    private mutating func adopt(_ text: Bytes, hasFinalNewline: Bool, shownAs content: Bytes) {
        (self.hasFinalNewline, hidesNewline) = (hasFinalNewline, !hasFinalNewline && text.last == 0x0A)
        exact = text.dropLast(hidesNewline ? 1 : 0) == content[...] ? nil : text
    }

    private func replacement(for splice: Splice) -> Replacement? {
        guard let start = shown.position(of: splice.range.lowerBound),
            let end = splice.range.isEmpty ? start : shown.position(of: splice.range.upperBound)
        else { return nil }
        return Replacement(range: TextRange(start: start, end: end), text: splice.inserted)
    }

    /// Finds the buffer's positions in the note's text. It must be asked in ascending order.
    private func offsets(in text: Bytes) -> (TextPosition) -> Int {
        let end = text.count - (hidesNewline ? 1 : 0)
        // An editor may have loaded the file's byte-order mark as a character.
        let mark = shown.startsWithByteOrderMark && !text.starts(with: [0xEF, 0xBB, 0xBF]) ? 1 : 0
        var (offset, place) = (0, TextPosition(line: 0, character: mark))
        return { position in
            while offset < end,
                place.line < position.line || (place.character < position.character && text[offset] != 0x0A)
            {
                place =
                    text[offset] == 0x0A
                    ? TextPosition(line: place.line + 1, character: 0)
                    : TextPosition(line: place.line, character: place.character + 1)
                offset += text.scalar(at: offset)?.length ?? 1
            }
            return offset
        }
    }

    /// In one pass, however many there are.
    private static func replacements(_ splices: [Splice], in text: Bytes) -> [Replacement] {
        var (offset, place) = (0, TextPosition())
        func advance(to end: Int) -> TextPosition {
            for byte in text[offset..<end] where byte & 0xC0 != 0x80 {
                (place.line, place.character) =
                    byte == 0x0A ? (place.line + 1, 0) : (place.line, place.character + 1)
            }
            offset = end
            return place
        }
        return splices.map {
            Replacement(
                range: TextRange(
                    start: advance(to: $0.range.lowerBound), end: advance(to: $0.range.upperBound)),
                text: $0.inserted)
        }
    }

    static func view(of text: Bytes, hasFinalNewline: Bool) -> Bytes {
        let end = text.count - (!hasFinalNewline && text.last == 0x0A ? 1 : 0)
        guard text.contains(0x0D) || !text.isUTF8 else { return Bytes(text[..<end]) }
        var (view, offset) = (Bytes(), 0)
        while offset < end {
            let length = text.scalar(at: offset)?.length
            if text[offset] != 0x0D || offset + 1 == end || text[offset + 1] != 0x0A {
                view += length.map { text[offset..<offset + $0] } ?? [0xEF, 0xBF, 0xBD]
            }
            offset += length ?? 1
        }
        return view
    }
}
