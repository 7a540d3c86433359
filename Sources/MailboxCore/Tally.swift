import Basics

/// A state of a mailbox's history: how many segments of each writer it includes.
package struct Tally: Equatable, Sendable, BinaryValue {
    private static let mostWriters: Int = 4096
    private static let mostCount: Int = 1 << 48

    /// No count is zero.
    private var counts: [Writer: Int] = [:]

    package init() {}

    /// Of two states, one of which includes the other, that one has the higher total.
    var total: Int { counts.values.reduce(0) { $0 &+ $1 } }

    package func includes(_ other: Tally) -> Bool {
        other.counts.allSatisfy { counts[$0.key, default: 0] >= $0.value }
    }

    /// The writers of whom `other` has more.
    package func writers(behind other: Tally) -> [Writer] {
        other.counts.filter { counts[$0.key, default: 0] < $0.value }.keys.sorted()
    }

    package func advanced(by writer: Writer) -> Tally {
        var next = self
        next.counts[writer] = min(counts[writer, default: 0] + 1, Tally.mostCount)
        return next
    }

    package func union(_ other: Tally) -> Tally {
        var both = self
        both.counts.merge(other.counts, uniquingKeysWith: max)
        return both
    }

    func intersection(_ other: Tally) -> Tally {
        var common = Tally()
        for (writer, count) in counts { common.counts[writer] = other.counts[writer].map { min($0, count) } }
        return common
    }

    package func write(to writer: inout ByteWriter) {
        writer.list(counts.sorted { $0.key < $1.key }) {
            $0.fixed($1.key.bits)
            $0.count($1.value)
        }
    }

    package init(from reader: inout ByteReader) throws {
        let pairs = try reader.list(atMost: Tally.mostWriters) {
            try (Writer(bits: $0.fixed()), $0.count(atMost: Tally.mostCount))
        }
        counts = Dictionary(pairs.filter { $0.1 > 0 }, uniquingKeysWith: max)
    }
}

/// What a segment does: it takes a reader that has `needs` to `gives`. Records depend on earlier ones in ways that
/// cannot all be checked, so this keeps them in their order whichever way the storage hands segments out.
package struct Span: Equatable, Sendable, BinaryValue {
    package let needs: Tally
    package let gives: Tally

    package init(needs: Tally = Tally(), gives: Tally = Tally()) {
        (self.needs, self.gives) = (needs, gives)
    }

    /// An order in which no span comes before one that it needs.
    package func precedes(_ other: Span) -> Bool {
        (needs.total, gives.total) < (other.needs.total, other.gives.total)
    }

    /// Whether `spans`, in some order, do all that this one does.
    func isBridged(by spans: [Span]) -> Bool {
        var (reached, rest) = (needs, spans.sorted { $0.precedes($1) })
        while !reached.includes(gives) {
            let before = rest.count
            rest.removeAll { span in
                guard reached.includes(span.needs) else { return false }
                reached = reached.union(span.gives)
                return true
            }
            if rest.count == before { return false }
        }
        return true
    }

    package func write(to writer: inout ByteWriter) {
        writer.put(needs)
        writer.put(gives)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(needs: reader.take(), gives: reader.take())
    }
}
