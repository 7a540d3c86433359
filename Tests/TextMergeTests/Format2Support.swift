import Basics
import Testing

@testable import TextMerge

extension Document {
    /// Saves in format 2, and checks that the save holds exactly its text.
    @discardableResult
    mutating func save2(
        _ text: String, on base: Version? = nil, by author: String = "someone", at time: Int64 = 1
    ) throws -> Version {
        let made = try change(
            to: Bytes(text), on: base, author: Bytes(author), timeMillis: time, rules: .format2)
        let version = Version([made.last!.id])
        #expect(try content(at: version) == Bytes(text))
        return version
    }

    mutating func settle(_ conflict: Conflict, keeping index: Int, by author: String = "judge") throws {
        try change(
            to: content(settling: conflict, keeping: index), author: Bytes(author), timeMillis: 2,
            rules: .format2, settling: [conflict])
    }
}

/// Saves each of `sides` on `base` in format 2, by the authors a, b and so on, and checks that a machine which hears
/// of them in the opposite order agrees. Another `salt` gives the changes other ids.
func merged2(_ base: String, _ sides: [String], salt: Int64 = 0) throws -> Document {
    var forward = try Document(base)
    var backward = forward
    let root = forward.version
    for (index, side) in sides.enumerated() {
        try forward.save2(side, on: root, by: String(UnicodeScalar(UInt8(0x61 + index))), at: salt)
    }
    for change in forward.changes(since: root).reversed() {
        try backward.apply(Change(decoding: change.encoded()))
    }
    #expect(forward.content == backward.content)
    #expect(forward.conflicts.map(\.versions) == backward.conflicts.map(\.versions))
    return forward
}

/// The merge of two sides twice: once with each side's id the lower.
func mergedBothWays(_ base: String, _ left: String, _ right: String) throws -> [Document] {
    var found: [Bool: Document] = [:]
    for salt in Int64(0)... {
        let document = try merged2(base, [left, right], salt: salt)
        found[document.change(document.version.heads[0])?.author == Bytes("a")] = document
        if found.count == 2 { break }
    }
    return [found[true]!, found[false]!]
}
