/// Notices when so many files are deleted or emptied at once that it may be an accident. Notes and
/// attachments are counted apart.
package struct DeletionGuard: Sendable {
    package struct Tally: Equatable, Sendable {
        package var notes: Int
        package var attachments: Int

        package init(notes: Int = 0, attachments: Int = 0) {
            self.notes = notes
            self.attachments = attachments
        }
    }

    /// A file that was deleted or emptied.
    package struct Loss: Sendable {
        package let entry: Int
        package let isNote: Bool
        /// Whether the file has left the count of those that are present.
        package var isGone: Bool

        package init(entry: Int, isNote: Bool, isGone: Bool) {
            self.entry = entry
            self.isNote = isNote
            self.isGone = isGone
        }
    }

    package static let windowMillis: Int64 = 60_000
    package static let mostUnquestioned: Int = 20

    private var recent: [Int: (loss: Loss, uptimeMillis: Int64)] = [:]

    package init() {}

    /// Whether `losses` must wait for the person. `present` is asked for only when it matters, and counts
    /// the files that the folder is known to hold, `losses` among them.
    package mutating func mustHold(_ losses: [Loss], at now: Int64, present: () throws -> Tally) rethrows
        -> Bool
    {
        recent = recent.filter { now - $0.value.uptimeMillis <= DeletionGuard.windowMillis }
        let entries = Set(losses.map(\.entry))
        let all = losses + recent.values.map(\.loss).filter { !entries.contains($0.entry) }
        guard all.count > DeletionGuard.mostUnquestioned else { return false }
        let held = try present()
        return [(true, held.notes), (false, held.attachments)].contains { isNote, present in
            let lost = all.filter { $0.isNote == isNote }
            return lost.count > DeletionGuard.mostUnquestioned
                && lost.count * 2 > present + lost.count(where: \.isGone)
        }
    }

    /// The entries that were lost in the last minute.
    package var recentEntries: [Int] { recent.keys.sorted() }

    package mutating func remember(_ loss: Loss, at now: Int64) {
        recent[loss.entry] = (loss, now)
    }
}
