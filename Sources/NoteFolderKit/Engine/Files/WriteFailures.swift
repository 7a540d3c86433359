import Basics
import NoteStore

/// The entries whose files cannot be written. Each has one standing problem, which follows it through renames.
final class WriteFailures {
    private let ledger: Ledger
    /// The path that each was reported under, by entry number.
    private var paths: [Int: Path] = [:]

    private var reporter: Reporter { ledger.context.reporter }

    init(ledger: Ledger) {
        self.ledger = ledger
    }

    func contains(_ entry: Entry) -> Bool {
        paths[entry.number] != nil
    }

    func raise(_ advice: String, about entry: Entry, at path: Path, isGrave: Bool = false) {
        if let former = paths.updateValue(path, forKey: entry.number), former != path {
            reporter.clear(.writing, at: former)
        }
        reporter.raise(.writing, at: path, "Cannot write \(path): \(advice)", isGrave: isGrave)
    }

    func clear(_ entry: Entry) {
        if let path = paths.removeValue(forKey: entry.number) { reporter.clear(.writing, at: path) }
    }

    /// The entries that wait for another try, and have not failed so far.
    func delayedEntries() throws -> [Entry] {
        try ledger.entries(ledger.unsettled.postponed.filter { paths[$0] == nil }).filter {
            $0.marks.contains(.unsettled)
        }
    }
}
