import Basics
import NoteStore
import SyncCore

/// The notes that were renamed, by the paths at which they began. The first question goes through every entry, and the
/// answers do not follow later renames, so one is kept for a turn.
package final class Leavers {
    private let ledger: Ledger
    private var numbers: [Path: [Int]]?

    package init(in ledger: Ledger) {
        self.ledger = ledger
    }

    func notes(thatLeft path: Path) throws -> [Entry] {
        func hasLeft(_ entry: Entry) -> Bool {
            entry.isNote && entry.isLive && entry.node.isRenamed && entry.tie == nil
        }
        if numbers == nil {
            var found: [Path: [Int]] = [:]
            try ledger.store.forEachEntry { entry in
                guard hasLeft(entry) else { return }
                for start in Set(entry.node.birthplaces.compactMap(ledger.tree.path)) {
                    found[start, default: []].append(entry.number)
                }
            }
            numbers = found
        }
        return try ledger.entries(numbers?[path] ?? []).filter { hasLeft($0) && $0.wanted != path }
    }
}
