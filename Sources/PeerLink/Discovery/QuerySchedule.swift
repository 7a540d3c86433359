/// When to ask each standing question: at once, a second later, and then ever less often.
package struct QuerySchedule {
    package static let longestGapMillis: Int64 = 120_000
    private static let firstGapMillis: Int64 = 1000

    private var entries: [DNSQuestion: (dueMillis: Int64, gapMillis: Int64)] = [:]

    package init() {}

    package var nextDeadline: Int64? { entries.values.lazy.map(\.dueMillis).min() }

    /// Asks these from now on, and no others. Those that stood already keep their pace.
    package mutating func ask(_ questions: [DNSQuestion], at now: Int64) {
        let pairs = questions.map { ($0, entries[$0] ?? (now, QuerySchedule.firstGapMillis)) }
        entries = Dictionary(pairs) { first, _ in first }
    }

    /// Makes the next `ask` treat `question` as new.
    package mutating func restart(_ question: DNSQuestion) {
        entries[question] = nil
    }

    package mutating func takeDue(at now: Int64) -> [DNSQuestion] {
        let due = entries.filter { now >= $0.value.dueMillis }
        for (question, entry) in due {
            entries[question] = (
                now + entry.gapMillis, min(entry.gapMillis * 2, QuerySchedule.longestGapMillis)
            )
        }
        return Array(due.keys)
    }
}
