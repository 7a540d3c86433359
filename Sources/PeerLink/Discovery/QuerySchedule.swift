/// When to ask each standing question (RFC 6762, section 5.2): soon, a second later, and then after gaps that
/// double until they reach an hour.
package struct QuerySchedule {
    package static let longestGapMillis: Int64 = 3_600_000
    /// Keeps apart the first questions of machines that one event has set off.
    package static let spreadMillis: ClosedRange<Int64> = 20...120
    private static let firstGapMillis: Int64 = 1000

    private struct Entry {
        var dueMillis: Int64
        /// When it was last asked in this series.
        var askedMillis: Int64?
    }

    private var entries: [DNSQuestion: Entry] = [:]

    package init() {}

    package var nextDeadline: Int64? { entries.values.lazy.map(\.dueMillis).min() }

    /// Asks both lists from now on, and no others. Questions that stood already keep their pace. New ones start
    /// at once, or in `delayed` after `delayMillis`.
    package mutating func ask(
        _ questions: [DNSQuestion], delayed: [DNSQuestion] = [], by delayMillis: Int64 = 0, at now: Int64
    ) {
        let starts = questions.map { ($0, now) } + delayed.map { ($0, now + delayMillis) }
        entries = Dictionary(starts.map { ($0, entries[$0] ?? Entry(dueMillis: $1)) }) { first, _ in first }
    }

    /// Starts a standing question's series again, though not within a second of when it was last asked.
    package mutating func restart(_ question: DNSQuestion, at now: Int64) {
        guard let asked = entries[question]?.askedMillis else { return }
        entries[question] = Entry(dueMillis: max(now, asked + QuerySchedule.firstGapMillis))
    }

    package mutating func takeDue(at now: Int64) -> [DNSQuestion] {
        let due = entries.filter { now >= $0.value.dueMillis }
        for (question, entry) in due {
            // It is the gap that really passed that doubles, since a turn may come late.
            let gapMillis = entry.askedMillis.map { 2 * (now - $0) } ?? QuerySchedule.firstGapMillis
            entries[question] = Entry(
                dueMillis: now + min(gapMillis, QuerySchedule.longestGapMillis), askedMillis: now)
        }
        return Array(due.keys)
    }
}
