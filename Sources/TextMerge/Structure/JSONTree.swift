import Basics

/// Where each value of a JSON object or array lies in its text, so that a merge can keep the spelling.
struct JSONTree {
    enum Kind { case scalar, object, array }

    struct Value {
        var kind: Kind = .scalar
        /// Where the space before its name, or before itself, starts.
        var start: Int
        /// In an object, its name with the quotes.
        var name: Range<Int>
        var range: Range<Int> = 0..<0
        /// Equal for values that differ only in spacing.
        var key: Int = 0
        /// The index after its last descendant.
        var end: Int = 0
    }

    /// Deeper text counts as lines. It also bounds the recursion of parsing and of merging.
    private static let deepest: Int = 64
    /// Text with more values counts as lines too, which take less memory.
    private static let mostValues: Int = 2_000_000

    let text: Bytes
    /// Each value before its descendants. The first is the whole.
    private(set) var values: [Value] = []
    private var offset: Int = 0

    /// Nil unless the text is one strictly valid object or array.
    init?(_ text: Bytes) {
        self.text = text
        guard let first = text.first(where: { $0 > 0x20 }), first.is("{") || first.is("["),
            readValue(start: 0, name: 0..<0, depth: 0)
        else { return nil }
        skipSpace()
        guard offset == text.count else { return nil }
    }

    subscript(value: Int) -> Value { values[value] }

    func children(of value: Int) -> [Int] {
        var (children, next) = ([Int](), value + 1)
        while next < values[value].end {
            children.append(next)
            next = values[next].end
        }
        return children
    }

    /// For each value, a key of its content and of the names on the way to it.
    var sites: [Int] {
        var paths = [Int](repeating: 0, count: values.count)
        for value in values.indices where values[value].kind != .scalar {
            for child in children(of: value) {
                paths[child] = combined(paths[value], identity(of: child) ?? text.key(values[child].name))
            }
        }
        return zip(paths, values).map { combined($0, $1.key) }
    }

    /// The key of an array element's `id`, if it has one.
    func identity(of value: Int) -> Int? {
        guard values[value].kind == .object, values[value].name.isEmpty else { return nil }
        return children(of: value).first { text[values[$0].name].elementsEqual("\"id\"".utf8) }.map {
            values[$0].key
        }
    }

    /// The bytes to delete to be rid of a value that is not the whole: with its name, and one comma if it has any.
    func extent(of value: Int) -> Range<Int> {
        let (start, end) = (values[value].start, values[value].range.upperBound)
        if text[start - 1].is(",") { return start - 1..<end }
        let next = text[end...].firstIndex { $0 > 0x20 }!
        guard text[next].is(",") else { return start..<end }
        return text[start...].firstIndex { $0 > 0x20 }!..<text[(next + 1)...].firstIndex { $0 > 0x20 }!
    }

    private mutating func readValue(start: Int, name: Range<Int>, depth: Int) -> Bool {
        skipSpace()
        guard values.count < Self.mostValues else { return false }
        var value = Value(start: start, name: name)
        let (index, first) = (values.count, offset)
        values.append(value)
        if take("{") || take("[") {
            value.kind = text[first].is("{") ? .object : .array
            guard depth < Self.deepest, let key = readMembers(of: value.kind, depth: depth) else {
                return false
            }
            value.key = key
        } else {
            guard readString() || readWord("true") || readWord("false") || readWord("null") || readNumber()
            else { return false }
            value.key = text.key(first..<offset)
        }
        (value.range, value.end) = (first..<offset, values.count)
        values[index] = value
        return true
    }

    private mutating func readMembers(of kind: Kind, depth: Int) -> Int? {
        let closer: Unicode.Scalar = kind == .object ? "}" : "]"
        var (key, start) = (Int(closer.value), offset)
        skipSpace()
        if take(closer) { return key }
        while true {
            skipSpace()
            var name = offset..<offset
            if kind == .object {
                guard readString() else { return nil }
                name = name.lowerBound..<offset
                skipSpace()
                guard take(":") else { return nil }
            }
            let child = values.count
            guard readValue(start: start, name: name, depth: depth + 1) else { return nil }
            key = combined(combined(key, text.key(name)), values[child].key)
            skipSpace()
            if take(closer) { return key }
            guard take(",") else { return nil }
            start = offset
        }
    }

    /// Reads nothing unless it reads a whole string.
    private mutating func readString() -> Bool {
        guard offset < text.count, text[offset].is("\"") else { return false }
        var next = offset + 1
        while next < text.count, text[next] >= 0x20 {
            if text[next].is("\"") {
                offset = next + 1
                return true
            }
            if text[next].is("\\") {
                let escape = text[(next + 1)...].prefix(5)
                guard let mark = escape.first,
                    mark.is("u")
                        ? escape.dropFirst().count(where: { $0.hexDigitValue != nil }) == 4
                        : "\"\\/bfnrt".utf8.contains(mark)
                else { return false }
                next += 1
            }
            next += 1
        }
        return false
    }

    private mutating func readWord(_ word: String) -> Bool {
        guard text[offset...].starts(with: word.utf8) else { return false }
        offset += word.utf8.count
        return true
    }

    private mutating func readNumber() -> Bool {
        _ = take("-")
        guard take("0") || readDigits() else { return false }
        if take("."), !readDigits() { return false }
        guard take("e") || take("E") else { return true }
        _ = take("+") || take("-")
        return readDigits()
    }

    private mutating func readDigits() -> Bool {
        let start = offset
        while offset < text.count, text[offset].isDigit { offset += 1 }
        return offset > start
    }

    private mutating func take(_ character: Unicode.Scalar) -> Bool {
        guard offset < text.count, text[offset].is(character) else { return false }
        offset += 1
        return true
    }

    private mutating func skipSpace() {
        while offset < text.count,
            text[offset].isBlank || text[offset] == newline || text[offset] == carriageReturn
        { offset += 1 }
    }
}
