import Basics

/// Digests of all the files that one side has of a share, in about a byte for each. Comparing two finds the few that
/// may differ.
package struct Survey: Equatable, Sendable, BinaryValue {
    private static let filesPerBucket: Int = 8
    static let mostBuckets: Int = 1 << 16

    private let buckets: [UInt64]

    /// - Parameters:
    ///   - marks: By file, as in `Notices`.
    ///   - model: The survey that this one is to be compared with.
    package init(of marks: [ID: ID], like model: Survey? = nil) {
        let count = model?.buckets.count ?? min(1 + marks.count / Self.filesPerBucket, Self.mostBuckets)
        var buckets = [UInt64](repeating: 0, count: count)
        for (file, mark) in marks { buckets[Int(file.high % UInt64(count))] ^= mark.high }
        self.buckets = buckets
    }

    package func bucket(of file: ID) -> Int {
        Int(file.high % UInt64(buckets.count))
    }

    package func buckets(differingFrom other: Survey) -> [Int] {
        zip(buckets, other.buckets).enumerated().filter { $1.0 != $1.1 }.map(\.offset)
    }

    package func write(to writer: inout ByteWriter) {
        writer.list(buckets) { $0.fixed($1) }
    }

    package init(from reader: inout ByteReader) throws {
        buckets = try reader.list(atMost: Self.mostBuckets) { try $0.fixed() }
        guard !buckets.isEmpty else { throw MalformedData("a survey is empty") }
    }
}
