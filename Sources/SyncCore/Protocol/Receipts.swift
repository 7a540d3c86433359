/// The receipts that are owed for a peer's batches.
///
/// One costs a third as many bytes on the wire as a small save does. So after one has gone, those for the next small
/// saves wait a moment and go in one packet.
package struct Receipts: Sendable {
    package static let pauseMillis: Int64 = 1000

    private var owed: Int = 0
    private var pauseEndMillis: Int64 = 0

    package init() {}

    /// When to `take` them. Nil if none is owed.
    package var dueMillis: Int64? { owed > 0 ? pauseEndMillis : nil }

    package mutating func noteStored(_ batch: Batch) {
        guard batch.wantsReceipt else { return }
        owed += 1
        // The sender may be waiting for this one.
        if batch.remaining > 0 || batch.records.reduce(0, { $0 + $1.count }) > Feed.unofferedBytes { hurry() }
    }

    package mutating func hurry() {
        pauseEndMillis = 0
    }

    /// Returns how many to send.
    package mutating func take(pausingUntil millis: Int64) -> Int {
        defer { (owed, pauseEndMillis) = (0, millis) }
        return owed
    }
}
