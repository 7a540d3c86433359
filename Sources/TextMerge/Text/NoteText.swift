import Basics

/// Reads a file's bytes as a person would.
package enum NoteText {
    /// Whether the file is text in some encoding, which is taken to mean that it holds no NUL character.
    package static func isText(_ bytes: Bytes) -> Bool {
        guard bytes.first(0, in: bytes.indices) != nil else { return true }
        let text = Encoding(of: bytes, previous: .utf8).decode(bytes)
        return text.first(0, in: text.indices) == nil
    }

    /// As `starts(with:)`, many bytes at a step.
    package static func starts(_ bytes: Bytes, with start: Bytes) -> Bool {
        bytes.commonPrefix(bytes.indices, with: start, start.indices) == start.count
    }

    /// The file as UTF-8 with LF endings and no byte-order mark.
    package static func plain(_ bytes: Bytes) -> Bytes {
        let text = Encoding(of: bytes, previous: nil).decode(bytes)
        var plain = Bytes()
        var offset = 0
        while let found = text.first(carriageReturn, in: offset..<text.count) {
            let endsLine = found + 1 < text.count && text[found + 1] == newline
            plain.append(offset..<(endsLine ? found : found + 1), of: text)
            offset = found + 1
        }
        if offset == 0 { return text }
        plain.append(offset..<text.count, of: text)
        return plain
    }
}
