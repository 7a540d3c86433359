import Basics
import Testing

@testable import TextMerge

extension [UInt8] {
    var string: String { String(decoding: self, as: UTF8.self) }
}

extension Document {
    init(_ text: String, by author: String = "first") throws {
        self.init()
        try save(text, by: author)
    }

    var text: String { content.string }

    @discardableResult
    mutating func save(_ text: String, on base: Version? = nil, by author: String = "someone") throws
        -> Version
    {
        Version([try change(to: Bytes(text), on: base, author: Bytes(author), timeMillis: 1).last!.id])
    }

    func saving(_ text: String, by author: String) throws -> Document {
        var copy = self
        try copy.save(text, by: author)
        return copy
    }

    /// Takes what `other` has by way of the encoding, as a machine would.
    mutating func pull(_ other: Document) throws {
        for change in other.changes(since: version) where !contains(change.id) {
            try apply(Change(decoding: change.encoded()))
        }
    }

    var repairCount: Int { history.entries.count { $0.kind == .repair } }
}

/// Saves each of `sides` on `base` at once, checks that the order of arrival does not matter, and gives the merge.
/// Another `salt` gives the changes other ids.
func merged(_ base: Bytes, _ sides: [Bytes], salt: Int64 = 0) throws -> Document {
    var forward = Document()
    try forward.change(to: base, author: Bytes("first"), timeMillis: 0)
    var backward = forward
    let root = forward.version
    let changes = try sides.enumerated().flatMap { index, side in
        try forward.change(to: side, on: root, author: [UInt8(0x61 + index)], timeMillis: salt)
    }
    for change in changes.reversed() { try backward.apply(change) }
    #expect(forward.content == backward.content)
    #expect(forward.conflicts == backward.conflicts)
    return forward
}

func merged(_ base: String, _ sides: String..., salt: Int64 = 0) throws -> Document {
    try merged(Bytes(base), sides.map { Bytes($0) }, salt: salt)
}

extension SeededRandom {
    mutating func below(_ limit: Int) -> Int { Int(next() % UInt64(limit)) }

    mutating func pick<Element>(_ elements: [Element]) -> Element { elements[below(elements.count)] }
}

extension String {
    var lines: [String] { split(separator: "\n").map(String.init) }
    var words: [String] { utf8.split { $0 <= 0x20 }.map { String(decoding: $0, as: UTF8.self) } }
}
