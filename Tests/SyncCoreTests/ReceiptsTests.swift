import Basics
import SyncCore
import Testing

struct ReceiptsTests {
    private func batch(of size: Int, remaining: Int = 0, wantsReceipt: Bool = true) -> Batch {
        Batch(
            records: [Bytes(repeating: 0, count: size)], cursor: .start, remaining: remaining,
            wantsReceipt: wantsReceipt)
    }

    @Test func theFirstGoesAtOnceAndTheNextTogether() {
        var receipts = Receipts()
        receipts.noteStored(batch(of: 100, wantsReceipt: false))
        #expect(receipts.dueMillis == nil)
        receipts.noteStored(batch(of: 100))
        #expect(receipts.dueMillis == 0)
        #expect(receipts.take(pausingUntil: 1000) == 1 && receipts.dueMillis == nil)
        for _ in 0..<3 { receipts.noteStored(batch(of: 100)) }
        #expect(receipts.dueMillis == 1000)
        #expect(receipts.take(pausingUntil: 2000) == 3)
    }

    @Test(arguments: [(5000, 0), (100, 1)]) func aCatchUpNeverWaits(size: Int, remaining: Int) {
        var receipts = Receipts()
        _ = receipts.take(pausingUntil: 1000)
        receipts.noteStored(batch(of: size, remaining: remaining))
        #expect(receipts.dueMillis == 0)
    }
}
