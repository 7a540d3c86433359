import Basics
import FolderHistory
import FolderIO
import Posix
import SyncCore

/// Makes the disk show what history says.
///
/// It works in two steps around a commit. `prepare` writes new bytes to temporary files and logs an intent
/// for each; `perform` then takes the visible steps. A file that is swapped out becomes a `Leftover`, and
/// is reread before it is removed. docs/saves.md gives the state after a crash at each point.
package final class WriteBack: MirrorPart {
    private static let entriesPerTurn: Int = 1024
    private static let entriesPerUrgentTurn: Int = 4
    private static let bytesPerTurn: Int = 8 << 20

    let workspace: Workspace
    private let leftovers: Leftovers
    private let progress: WriteProgress
    private let vacancies: Vacancies
    private let planner: WritePlanner
    private let writer: Writer
    /// Prepared in this turn, and not yet performed.
    private var steps: [WriteStep] = []
    private var wasCatchingUp: Bool = false

    /// Settles what a crash has left half done.
    package init(mirror: FileMirror, fetcher: any AttachmentFetcher) throws {
        workspace = mirror.workspace
        let supply = AttachmentSupply(
            workspace: workspace, budget: mirror.attachments.budget, fetcher: fetcher)
        leftovers = Leftovers(workspace: workspace)
        progress = WriteProgress(workspace: workspace, leftovers: leftovers, supply: supply)
        vacancies = Vacancies(workspace: workspace, progress: progress)
        planner = WritePlanner(workspace: workspace, progress: progress, vacancies: vacancies, supply: supply)
        let renamer = Renamer(workspace: workspace, progress: progress, vacancies: vacancies)
        writer = Writer(workspace: workspace, progress: progress, leftovers: leftovers, renamer: renamer)
        try writer.recover(moves: mirror.moves)
    }

    package var isSettled: Bool { queues.unsettled.isEmpty }

    /// Whether some file is still to be written, now or after a pause.
    package var hasWork: Bool { queues.unsettled.nextDeadline != nil }

    package var nextDeadline: Int64? {
        [queues.unsettled.nextDeadline, leftovers.nextDeadline].compactMap { $0 }.min()
    }

    /// The files that wait for another try, and have not failed so far.
    package func delayedPaths() throws -> [Path] {
        try progress.delayedEntries().map(\.path)
    }

    /// Records what has been written to files that were swapped out.
    /// - Parameter hurrying: Whether to let go of them without lingering, as before a stop.
    package func checkLeftovers(hurrying: Bool = false) throws {
        try leftovers.checkDue(hurrying: hurrying)
    }

    /// To be called just after each commit.
    package func noteCommitted() {
        leftovers.removeDiscarded()
    }

    /// Returns how many steps `perform` has to take.
    /// - Parameters:
    ///   - isUrgent: Whether a live edit is among the first, so that the rest should wait a turn.
    ///   - isCatchingUp: Whether a peer's log is only partly taken in.
    package func prepare(isUrgent: Bool, isCatchingUp: Bool) throws -> Int {
        if wasCatchingUp, !isCatchingUp { queues.unsettled.admitDue(at: .max) }
        wasCatchingUp = isCatchingUp
        queues.unsettled.admitDue(at: context.uptime)
        guard !queues.unsettled.isEmpty, agenda.scansDue.isEmpty else { return 0 }
        let contests = Contests(workspace: workspace, progress: progress, isCatchingUp: isCatchingUp)
        var planned: Set<Int> = []
        var bytes = 0
        vacancies.beginTurn()
        staging.beginTurn()
        let limit = isUrgent ? WriteBack.entriesPerUrgentTurn : WriteBack.entriesPerTurn
        for _ in 0..<(try putRulesFirst() ? 1 : limit) {
            guard bytes < WriteBack.bytesPerTurn, let number = queues.unsettled.next() else { break }
            guard let entry = try ledger.entry(number), entry.disk.isUnsettled,
                !planned.contains(number)
            else { continue }
            do {
                guard let step = try planner.step(for: entry, contests: contests) else { continue }
                if case .write(_, let status) = step { bytes += status.size }
                steps.append(step)
                planned.insert(number)
            } catch let error as SystemError {
                progress.fail(entry, error)
            }
        }
        return steps.count
    }

    /// An ignore file that arrives gets a turn to itself, so that it holds for the files that came with it.
    /// Returns whether there is one.
    private func putRulesFirst() throws -> Bool {
        guard queues.unsettled.count > 1 else { return false }
        return try store.currentEntries(wanting: Names.ignoreFile).contains(where: queues.unsettled.hurry)
    }

    /// Takes the prepared steps. Their intents, and the records that call for them, must be committed.
    package func perform() throws {
        defer { steps = [] }
        try writer.perform(steps)
    }
}
