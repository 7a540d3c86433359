import Basics

/// Numbers byte strings from 0 in order of first sight, so that a diff compares integers.
struct Interner {
    /// Keeps crafted text from crowding one slot. The numbers given out do not depend on it.
    private static let seed: UInt64 = UInt64(truncatingIfNeeded: Hasher().finalize())

    private(set) var bytes: Bytes = []
    private var entries: [(range: Range<Int>, hash: Int)] = []
    private var slots: [Int] = Array(repeating: -1, count: 32)

    var count: Int { entries.count }

    /// Where the string is in `bytes`.
    func range(of number: Int) -> Range<Int> { entries[number].range }

    mutating func number(_ text: Bytes, _ range: Range<Int>) -> Int {
        let hash = Int(truncatingIfNeeded: text.fingerprint(range, seed: Self.seed))
        var slot = hash & (slots.count - 1)
        while slots[slot] >= 0 {
            let entry = entries[slots[slot]]
            if entry.hash == hash, bytes.matches(entry.range, text, range) { return slots[slot] }
            slot = (slot + 1) & (slots.count - 1)
        }
        slots[slot] = entries.count
        entries.append((bytes.count..<bytes.count + range.count, hash))
        bytes.append(range, of: text)
        if entries.count * 2 > slots.count { grow() }
        return entries.count - 1
    }

    private mutating func grow() {
        slots = Array(repeating: -1, count: slots.count * 4)
        for number in entries.indices {
            var slot = entries[number].hash & (slots.count - 1)
            while slots[slot] >= 0 { slot = (slot + 1) & (slots.count - 1) }
            slots[slot] = number
        }
    }
}
