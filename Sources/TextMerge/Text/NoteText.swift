import Basics

/// Reads a file's bytes as a person would.
package enum NoteText {
    /// Whether the file is text in some encoding, which is taken to mean that it holds no NUL character.
    package static func isText(_ bytes: Bytes) -> Bool {
        guard bytes.first(0, in: bytes.indices) != nil else { return true }
        let text = Encoding(of: bytes, previous: .utf8).decode(bytes)
        return text.first(0, in: text.indices) == nil
    }

    /// Whether the file leaves no doubt about its characters, so that every editor shows the same.
    package static func isUnicode(_ bytes: Bytes) -> Bool {
        let encoding = Encoding(of: bytes, previous: nil)
        return encoding != .legacy && encoding.decode(bytes).isUTF8
    }

    /// Plain text in the encoding and line ends of `model`.
    package static func file(of plain: Bytes, like model: Bytes) -> Bytes {
        var format = TextFormat.split(model, previous: nil).format
        format.hasFinalNewline = true
        return format.file(of: plain)
    }

    /// As `starts(with:)`, many bytes at a step.
    package static func starts(_ bytes: Bytes, with start: Bytes) -> Bool {
        bytes.commonPrefix(bytes.indices, with: start, start.indices) == start.count
    }

    package static func hasWords(_ line: ArraySlice<UInt8>) -> Bool {
        Bytes(line).hasWords(in: 0..<line.count)
    }

    /// What stands between the blanks of a plain text.
    package static func words(of text: Bytes) -> Set<ArraySlice<UInt8>> {
        Set(text.split { $0 <= 0x20 })
    }

    /// The file without some of its lines, in the encoding that it had. Each line is given as `plain` has it.
    package static func removing(from file: Bytes, where isRemoved: (ArraySlice<UInt8>) -> Bool) -> Bytes {
        let (text, format) = TextFormat.split(file, previous: nil)
        return format.file(
            of: text.lineRanges(in: text.indices).flatMap { range -> ArraySlice<UInt8> in
                let line = text[range].dropLast()
                return isRemoved(line.last == carriageReturn ? line.dropLast() : line) ? [] : text[range]
            })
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
