import Basics

/// A file as a client shows it that can hold nothing but Unicode with LF endings, and the way back.
extension NoteText {
    private static let replacement: Bytes = [0xEF, 0xBF, 0xBD]

    /// As `plain`, with U+FFFD for each stray byte.
    package static func shown(_ file: Bytes) -> Bytes {
        let text = plain(file)
        guard !text.isUTF8 else { return text }
        var (shown, offset) = (Bytes(), 0)
        while offset < text.count {
            let length = text.scalar(at: offset)?.length
            shown += length.map { text[offset..<offset + $0] } ?? replacement[...]
            offset += length ?? 1
        }
        return shown
    }

    /// The file after its shown text was edited. What was not touched keeps its bytes, and new lines end as most others do.
    package static func editing(_ file: Bytes, toShow wanted: Bytes) -> Bytes {
        let format = TextFormat.split(file, previous: nil).format
        let text = format.encoding.decode(file)
        var (offset, shownOffset) = (0, 0)
        func advance(to end: Int) -> Int {
            while shownOffset < end, offset < text.count {
                let isPair =
                    text[offset] == carriageReturn && offset + 1 < text.count && text[offset + 1] == newline
                let length = text.scalar(at: offset)?.length
                offset += isPair ? 2 : length ?? 1
                shownOffset += length ?? replacement.count
            }
            return offset
        }
        let splices = Splice.between(shown(file), and: wanted).map { splice in
            Splice(
                advance(to: splice.range.lowerBound)..<advance(to: splice.range.upperBound),
                splice.inserted.flatMap { $0 == newline && format.usesCRLF ? [carriageReturn, $0] : [$0] })
        }
        return format.encoding.encode(splices.applied(to: text))
    }
}
