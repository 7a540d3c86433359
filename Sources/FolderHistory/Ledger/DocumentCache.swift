import TextMerge

/// The histories of the notes that were used last, by entry number. All others stay on disk.
struct DocumentCache {
    /// Lets a document change in place while the cache holds it.
    final class Slot {
        var document: Document = Document()
        fileprivate var lastUse: Int = 0
        /// How many changes it had when it was loaded, or last weighed for a cut.
        fileprivate var settledCount: Int?

        /// Keeps only the latest saves, if no merge is among them.
        fileprivate func cutToChain() {
            guard let chain = document.chain(ofLatest: DocumentCache.changesInChain) else { return }
            (document, settledCount) = (chain, chain.changeCount)
        }

        /// Keeps only the tail, if the history allows it.
        func cut() {
            document = document.tail(holding: [], andLatest: DocumentCache.changesInTail) ?? document
            settledCount = document.changeCount
        }
    }

    /// A history is cut to a tail whenever it has grown by this many changes.
    static let changesBetweenCuts: Int = 1024
    static let changesInTail: Int = 256
    /// Enough for the versions that a save is usually compared with.
    private static let changesInChain: Int = 32
    /// A history is cut to a chain once it has grown by this many changes. A save takes more room than a keystroke.
    private static let changesBeforeChain: Int = 256
    private static let mostExtraBytes: Int = 256 << 20
    /// Room for the tails of histories that would otherwise be dropped. Each saves loading a long one again.
    private static let mostTailBytes: Int = 1 << 20

    /// Those that are being typed in. They stay, whatever their size.
    var pinned: Set<Int> = []
    private var slots: [Int: Slot] = [:]
    private var uses: Int = 0
    /// Room beyond the usual, for the histories that a catch-up keeps coming back to. Without it, many long ones that
    /// arrive interleaved would each be loaded again for every batch.
    private var extra: (count: Int, bytes: Int) = (0, 0)

    subscript(number: Int) -> Slot? {
        mutating get {
            uses += 1
            slots[number]?.lastUse = uses
            return slots[number]
        }
        set {
            uses += 1
            newValue?.lastUse = uses
            slots[number] = newValue
        }
    }

    var footprintBytes: Int { slots.values.reduce(0) { $0 + $1.document.footprintBytes } }

    func shedCaches() {
        for (number, slot) in slots where !pinned.contains(number) { slot.document.shedCaches() }
    }

    /// Makes room for a document that had to be read from the store, until `forgetLoads`.
    mutating func noteLoaded(_ document: Document) {
        extra = (extra.count + 1, min(extra.bytes + document.footprintBytes, DocumentCache.mostExtraBytes))
    }

    mutating func forgetLoads() {
        extra = (0, 0)
    }

    /// For the notes that are saved often, or typed in elsewhere. `LiveNote` sees to those that are open here.
    func cutGrown() {
        for (number, slot) in slots where !pinned.contains(number) {
            let count = slot.document.changeCount
            let growth = count - (slot.settledCount ?? count)
            if slot.settledCount == nil { slot.settledCount = count }
            if growth >= DocumentCache.changesBetweenCuts { slot.cut() }
            if growth >= DocumentCache.changesBeforeChain { slot.cutToChain() }
        }
    }

    /// Keeps the latest documents that fit, and the very latest if it is within `latestBytes`.
    mutating func trim(toCount count: Int, bytes: Int, latestBytes: Int) {
        let (count, bytes) = (count + extra.count, bytes + extra.bytes)
        guard slots.count > count || footprintBytes > bytes else { return }
        var kept: [Int: Slot] = [:]
        var total = 0
        let latest = slots.sorted { $0.value.lastUse > $1.value.lastUse }
        for (number, slot) in latest.prefix(slots.count > count ? count - count / 4 : count) {
            let size = slot.document.footprintBytes
            guard total + size <= (kept.isEmpty ? latestBytes : bytes) else { continue }
            kept[number] = slot
            total += size
        }
        var room = DocumentCache.mostTailBytes
        for (number, slot) in latest where kept[number] == nil && !pinned.contains(number) && room > 0 {
            if slot.document.changeCount >= DocumentCache.changesBetweenCuts { slot.cut() }
            slot.cutToChain()
            guard slot.document.isTail, case let size = slot.document.footprintBytes, size <= room else {
                continue
            }
            kept[number] = slot
            room -= size
        }
        slots = kept.merging(slots.filter { pinned.contains($0.key) }) { slot, _ in slot }
    }
}
