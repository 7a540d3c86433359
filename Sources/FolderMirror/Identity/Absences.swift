import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// The recorded files that are missing or empty just now. Each may be in the middle of a save or a move, so
/// it gets a time of grace, in which a new file with its content is taken for it. `Losses` decides about
/// those that stay away.
final class Absences {
    struct Absence {
        let sinceMillis: Int64
        let isEmptied: Bool
    }

    private static let longestGraceMillis: Int64 = 10_000
    /// A note that has been gone for less than this may be in the middle of a save.
    private static let midSaveMillis: Int64 = 100

    /// By entry number.
    private(set) var all: [Int: Absence] = [:]
    /// The absent entries, and those whose loss is held, by the digests of their files.
    private var absentDigests: [Bytes: [Int]] = [:]
    private var lookalikes: Lookalikes = Lookalikes()
    private var rescanMillis: Int64 = .min
    private let context: DiskContext
    private let ledger: Ledger
    private let queues: FileQueues
    private let agenda: Agenda

    private var store: any DiskStore { context.store }

    init(context: DiskContext, ledger: Ledger, queues: FileQueues, agenda: Agenda) throws {
        (self.context, self.ledger, self.queues, self.agenda) = (context, ledger, queues, agenda)
        for entry in try ledger.entries(store.entries(marked: .held)) { indexAbsent(entry) }
    }

    var isEmpty: Bool { all.isEmpty }

    /// When the first time of grace ends.
    var nextDeadline: Int64? { all.values.lazy.map(dueMillis).min() }

    func dueMillis(of absence: Absence) -> Int64 {
        max(
            absence.sinceMillis + LookQueue.graceMillis,
            min(rescanMillis + LookQueue.graceMillis, absence.sinceMillis + Absences.longestGraceMillis))
    }

    /// From when a file that only looks like the absent one may be taken for it.
    func likenessMillis(of absence: Absence) -> Int64 {
        dueMillis(of: absence) - LookQueue.graceMillis + Absences.midSaveMillis
    }

    /// A directory could not be listed. What is missing may have been moved there, so it waits for the next try.
    func awaitRescan(at millis: Int64) {
        rescanMillis = millis
    }

    subscript(number: Int) -> Absence? { all[number] }

    func remove(_ number: Int) {
        all[number] = nil
    }

    /// To be called once no new file waits to be compared with the absent ones.
    func forgetMatches() {
        if isEmpty { lookalikes = Lookalikes() }
    }

    /// To be called while no loss is held.
    func forgetDigests() {
        if isEmpty { absentDigests = [:] }
    }

    func noteAbsence(of entry: Entry, isEmptied: Bool) throws {
        guard !entry.disk.isLossHeld, all[entry.number]?.isEmptied != isEmptied else { return }
        all[entry.number] = Absence(sinceMillis: context.uptime, isEmptied: isEmptied)
        indexAbsent(entry)
    }

    func notePresence(of entry: Entry) throws {
        if !all.isEmpty { all[entry.number] = nil }
        if entry.disk.isLossHeld {
            store[disk: entry].isLossHeld = false
            try store.save(entry)
        }
        if entry.disk.isUnsettled { queues.unsettled.add(entry.number) }
    }

    func hasAbsence(beneath directory: Path) throws -> Bool {
        try !all.isEmpty
            && store.files(beneath: directory).values.contains { all[$0.entry] != nil }
    }

    /// The absent entry that a new file is, going by its content.
    func entry(digest: Bytes, text: Bytes?, at path: Path) throws -> Entry? {
        func isAbsent(_ entry: Entry) -> Bool {
            guard let file = entry.file, all[entry.number] != nil || entry.disk.isLossHeld else {
                return false
            }
            return file.stamp.size > 0 && !file.isDormant && (try? context.disk.status(of: file.path)) == nil
        }
        let equals = try ledger.entries(absentDigests[digest] ?? []).filter {
            $0.file?.digest == digest && isAbsent($0)
        }
        if let entry = equals.first(where: { $0.path.name == path.name }) ?? equals.first { return entry }
        guard let text, !all.isEmpty,
            all.count * (agenda.duePaths.count + agenda.backlog.count + 1) <= Lookalikes.mostPairs
        else { return nil }
        let missing = try ledger.entries(all.keys.sorted()).filter {
            $0.isNote && $0.isLive && isAbsent($0)
        }
        return try lookalikes.match(
            for: text, at: path, missing: missing, pending: agenda.duePaths + agenda.backlog, in: ledger,
            on: context.disk)
    }

    private func indexAbsent(_ entry: Entry) {
        if let digest = entry.file?.digest { absentDigests[digest, default: []].append(entry.number) }
    }
}
