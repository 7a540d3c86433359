import Basics

/// A shell pattern over the names of a path, with `*`, `?`, `[...]`, `**` and backslash escapes.
struct Glob: Equatable, Sendable {
    /// One element of a pattern, for the names in a path and for the bytes in a name alike.
    private enum Step<One: Equatable & Sendable>: Equatable {
        case one(One)
        /// Any number of elements, or none.
        case many
    }

    private typealias NamePattern = [Step<ByteSet>]

    private var steps: [Step<NamePattern>] = []

    /// Nil if the pattern ends within an escape or a bracket, or names an unknown class.
    init?(parsing pattern: ArraySlice<UInt8>) {
        var rest = pattern
        var name = NamePattern()
        while let byte = rest.popFirst() {
            switch Unicode.Scalar(byte) {
            case "*": name.append(.many)
            case "?": name.append(.one(ByteSet { _ in true }))
            case "[":
                guard let set = ByteSet(bracket: &rest) else { return nil }
                name.append(.one(set))
            case "/": finish(&name, beforePlainSlash: true)
            case "\\":
                guard let escaped = rest.popFirst() else { return nil }
                if escaped == Path.separator {
                    finish(&name, beforePlainSlash: false)
                } else {
                    name.append(.one(ByteSet(escaped)))
                }
            default: name.append(.one(ByteSet(byte)))
            }
        }
        finish(&name, beforePlainSlash: false)
    }

    /// `**/` stands for any number of names, and `**` at the end for at least one.
    private mutating func finish(_ name: inout NamePattern, beforePlainSlash: Bool) {
        let spansNames = name.count > 1 && name.allSatisfy { $0 == .many }
        if spansNames { steps.append(.many) }
        if !spansNames || !beforePlainSlash { steps.append(.one(name)) }
        name = []
    }

    func matches(_ names: ArraySlice<ArraySlice<UInt8>>) -> Bool {
        Glob.match(steps, names) { pattern, name in Glob.match(pattern, name) { $0.contains($1) } }
    }

    /// Going back to the latest `many` alone is enough, which bounds the work by the product of the lengths.
    private static func match<One, Element>(
        _ steps: [Step<One>], _ elements: ArraySlice<Element>, _ accepts: (One, Element) -> Bool
    ) -> Bool {
        var (step, index) = (0, elements.startIndex)
        var fallback: (step: Int, index: Int)?
        while index < elements.endIndex {
            switch step < steps.count ? steps[step] : nil {
            case .many:
                step += 1
                fallback = (step, index)
            case .one(let one) where accepts(one, elements[index]):
                (step, index) = (step + 1, index + 1)
            default:
                guard let latest = fallback else { return false }
                (step, index) = (latest.step, latest.index + 1)
                fallback = (step, index)
            }
        }
        return steps[step...].allSatisfy { $0 == .many }
    }
}

private struct ByteSet: Equatable {
    /// The classes of the C locale, each as the first and last byte of its ranges.
    private static let classes: [Bytes: Bytes] = Dictionary(
        uniqueKeysWithValues: [
            "alnum": "09AZaz", "alpha": "AZaz", "blank": "  \t\t", "cntrl": "\0\u{1F}\u{7F}\u{7F}",
            "digit": "09",
            "graph": "!~", "lower": "az", "print": " ~", "punct": "!/:@[`{~", "space": "\t\n\r\r  ",
            "upper": "AZ", "xdigit": "09AFaf",
        ].map { (name: String, ranges: String) in (Bytes(name), Bytes(ranges)) })

    private var words = SIMD4<UInt64>.zero

    init(_ byte: UInt8) {
        insert(from: byte, through: byte)
    }

    init(where includes: (UInt8) -> Bool) {
        for byte in UInt8.min...UInt8.max where includes(byte) { insert(from: byte, through: byte) }
    }

    /// Consumes what follows a `[`, up to and including its `]`.
    init?(bracket rest: inout ArraySlice<UInt8>) {
        let isNegated = rest.first == UInt8(ascii: "!") || rest.first == UInt8(ascii: "^")
        if isNegated { rest.removeFirst() }
        var rangeStart: UInt8?
        repeat {
            if let start = rangeStart, rest.first == UInt8(ascii: "-"),
                rest.dropFirst().first != UInt8(ascii: "]")
            {
                rest.removeFirst()
                guard let end = ByteSet.takeLiteral(&rest) else { return nil }
                insert(from: start, through: end)
                rangeStart = nil
            } else if let name = ByteSet.takeClassName(&rest) {
                guard let ranges = ByteSet.classes[name] else { return nil }
                for index in stride(from: 0, to: ranges.count, by: 2) {
                    insert(from: ranges[index], through: ranges[index + 1])
                }
                rangeStart = nil
            } else {
                guard let byte = ByteSet.takeLiteral(&rest) else { return nil }
                insert(from: byte, through: byte)
                rangeStart = byte
            }
        } while rest.first != UInt8(ascii: "]")
        rest.removeFirst()
        if isNegated { words = ~words }
    }

    func contains(_ byte: UInt8) -> Bool {
        words[Int(byte >> 6)] >> UInt64(byte & 63) & 1 == 1
    }

    private mutating func insert(from first: UInt8, through last: UInt8) {
        guard first <= last else { return }
        for byte in first...last { words[Int(byte >> 6)] |= 1 << UInt64(byte & 63) }
    }

    private static func takeLiteral(_ rest: inout ArraySlice<UInt8>) -> UInt8? {
        if rest.first == UInt8(ascii: "\\") { rest.removeFirst() }
        return rest.popFirst()
    }

    /// Consumes `[:name:]`. It looks only a short way ahead, which keeps parsing linear.
    private static func takeClassName(_ rest: inout ArraySlice<UInt8>) -> Bytes? {
        guard rest.starts(with: "[:".utf8) else { return nil }
        let body = rest.dropFirst(2)
        guard let close = body.prefix(64).firstIndex(of: UInt8(ascii: "]")),
            body[..<close].last == UInt8(ascii: ":")
        else { return nil }
        rest = body[(close + 1)...]
        return Bytes(body[..<close].dropLast())
    }
}
