import Basics

/// The properties of a file that merge apart from its words.
///
/// A file is its format and its *text*: UTF-8 in which every line ends in LF. In a file with mixed endings, a
/// line that ends the other way than the format says has a CR before its LF in the text.
struct TextFormat: Equatable {
    var encoding: Encoding = .utf8
    var usesCRLF: Bool = false
    var hasFinalNewline: Bool = true

    /// Any bytes split so that `file(of:)` gives them back. What they leave open is taken from `previous`.
    static func split(_ file: Bytes, previous: TextFormat?) -> (text: Bytes, format: TextFormat) {
        var format = previous ?? TextFormat()
        format.encoding = Encoding(of: file, previous: previous?.encoding)
        var text = format.encoding.decode(file)
        if text.first(carriageReturn, in: text.indices) != nil {
            let (bare, paired) = countEndings(in: text)
            if bare + paired > 0, previous == nil || bare == 0 || paired == 0 {
                format.usesCRLF = paired > bare
            }
            if format.usesCRLF { text = swappingEndings(in: text) }
        } else if format.usesCRLF, text.first(newline, in: text.indices) != nil {
            format.usesCRLF = false
        }
        if let last = text.last {
            format.hasFinalNewline = last == newline
            if last != newline { text.append(newline) }
        }
        return (text, format)
    }

    func file(of text: Bytes) -> Bytes {
        let ended = !hasFinalNewline && text.last == newline ? Bytes(text[..<(text.count - 1)]) : text
        return encoding.encode(usesCRLF ? Self.swappingEndings(in: ended) : ended)
    }

    private static func countEndings(in text: Bytes) -> (bare: Int, paired: Int) {
        var (bare, paired, offset) = (0, 0, 0)
        while let end = text.first(newline, in: offset..<text.count) {
            if end > 0, text[end - 1] == carriageReturn { paired += 1 } else { bare += 1 }
            offset = end + 1
        }
        return (bare, paired)
    }

    /// Exchanges LF and CRLF. Endings with several CRs stay, which makes this its own inverse.
    private static func swappingEndings(in text: Bytes) -> Bytes {
        var swapped = Bytes()
        swapped.reserveCapacity(text.count + text.count / 16)
        var offset = 0
        while let end = text.first(newline, in: offset..<text.count) {
            let isPaired = end > offset && text[end - 1] == carriageReturn
            let isSingle = isPaired && (end - 1 == offset || text[end - 2] != carriageReturn)
            swapped.append(offset..<(isSingle ? end - 1 : end), of: text)
            if !isPaired { swapped.append(carriageReturn) }
            swapped.append(newline)
            offset = end + 1
        }
        swapped.append(offset..<text.count, of: text)
        return swapped
    }
}

extension TextFormat {
    var byte: UInt8 { encoding.rawValue | (usesCRLF ? 8 : 0) | (hasFinalNewline ? 16 : 0) }

    init(byte: UInt8) throws {
        guard byte < 32, let encoding = Encoding(rawValue: byte & 7) else {
            throw MalformedData("a change names an unknown text format")
        }
        self.init(encoding: encoding, usesCRLF: byte & 8 != 0, hasFinalNewline: byte & 16 != 0)
    }
}

/// A format with, for each property, how often it has been changed. The most changed value wins a merge.
struct FormatClock {
    /// Each is the number of changes times 8, plus the value.
    private var encoding: UInt32
    private var ending: UInt32
    private var finalNewline: UInt32

    init(_ format: TextFormat) {
        encoding = UInt32(format.encoding.rawValue)
        ending = format.usesCRLF ? 1 : 0
        finalNewline = format.hasFinalNewline ? 1 : 0
    }

    var format: TextFormat {
        TextFormat(
            encoding: Encoding(rawValue: UInt8(encoding & 7))!, usesCRLF: ending & 1 == 1,
            hasFinalNewline: finalNewline & 1 == 1)
    }

    mutating func merge(_ other: FormatClock) {
        encoding = max(encoding, other.encoding)
        ending = max(ending, other.ending)
        finalNewline = max(finalNewline, other.finalNewline)
    }

    mutating func set(_ format: TextFormat) {
        func advance(_ state: inout UInt32, to value: UInt32) {
            if state & 7 != value { state = (state & ~7) &+ 8 | value }
        }
        let target = FormatClock(format)
        advance(&encoding, to: target.encoding)
        advance(&ending, to: target.ending)
        advance(&finalNewline, to: target.finalNewline)
    }
}
