import Basics
import TextMerge

/// How a note's bytes change, told to a machine that has the same bytes in another history.
package struct Revision: Equatable, Sendable {
    private static let mostSplices: Int = 1 << 20

    /// The hash of the bytes that it applies to. Nil if it applies to none, and so holds the whole note.
    private let base: ID?
    private let splices: [Splice]
    /// The same edits as they were typed, if they were, so that they merge as keystrokes on the other side too.
    package let typing: TextDelta?

    package init(whole content: Bytes) {
        (base, splices, typing) = (nil, [Splice(0..<0, content)], nil)
    }

    package init(from old: Bytes, to new: Bytes, typing: TextDelta? = nil) {
        (base, splices, self.typing) = (ID(hashing: old), Splice.between(old, and: new), typing)
    }

    /// What it adds to a history, at most.
    package var addedBytes: Int {
        [splices, typing?.splices ?? []].map { $0.reduce(0) { $0 + $1.inserted.count } }.max() ?? 0
    }

    /// Nil if it was made for other bytes.
    package func applied(to old: Bytes) -> Bytes? {
        let old = base == nil ? [] : old
        return (base == nil || base == ID(hashing: old)) && splices.fit(length: old.count)
            ? splices.applied(to: old) : nil
    }
}

extension Revision: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        func write(_ splices: [Splice], to writer: inout ByteWriter) {
            writer.list(splices) {
                $0.count($1.range.lowerBound)
                $0.count($1.range.count)
                $0.blob($1.inserted)
            }
        }
        writer.put(optional: base)
        write(splices, to: &writer)
        writer.optional(typing) {
            write($1.splices, to: &$0)
            $0.flag($1.hasFinalNewline)
        }
    }

    package init(from reader: inout ByteReader) throws {
        func read(from reader: inout ByteReader) throws -> [Splice] {
            try reader.list(atMost: Revision.mostSplices) {
                let start = try $0.count(atMost: Limits.messageBytes)
                return try Splice(start..<start + $0.count(atMost: Limits.messageBytes), $0.blob())
            }
        }
        base = try reader.takeOptional()
        splices = try read(from: &reader)
        typing = try reader.optional { try TextDelta(read(from: &$0), hasFinalNewline: $0.flag()) }
    }
}
