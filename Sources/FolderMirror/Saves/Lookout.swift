import Basics
import FolderIO
import SyncCore

/// Finds out which editors have which notes open, by looking at the running programs and at their locks.
final class Lookout {
    /// The running programs are looked at this long after a read, which is off the path of any save.
    private static let afterLoneReadMillis: Int64 = 100
    private static let betweenLooksMillis: Int64 = 500

    var register: EditorRegister = EditorRegister()
    /// When the running programs are next looked at.
    private(set) var nextDeadline: Int64?

    private let context: DiskContext
    private var lastLookMillis: Int64 = .min / 2
    /// An editor that had quit by the first look may never have been seen.
    private var firstLookMillis: Int64 = .max
    /// Whether the last look was in this turn.
    private var hasJustLooked: Bool = false

    init(context: DiskContext) {
        self.context = context
    }

    /// The editors that have the note open, by a fresh look.
    func editors(of note: Path, before saveMillis: Int64) -> [OpenEditor] {
        if !hasJustLooked { lookAtPrograms() }
        lookAtLocks(of: note)
        return register.editors(of: note, before: saveMillis, now: context.uptime)
    }

    func endTurn(isQuiet: Bool) {
        if isQuiet, nextDeadline ?? .max <= context.uptime { lookAtPrograms() }
        hasJustLooked = false
    }

    func planLook() {
        guard nextDeadline == nil else { return }
        nextDeadline = max(
            context.uptime + Lookout.afterLoneReadMillis, lastLookMillis + Lookout.betweenLooksMillis)
    }

    private func lookAtPrograms() {
        (nextDeadline, lastLookMillis, hasJustLooked) = (nil, context.uptime, true)
        firstLookMillis = min(firstLookMillis, context.uptime)
        register.noteProcesses(context.desktop?.editors(at: context.now) ?? [], now: context.uptime)
    }

    /// - Parameter foundMillis: An editor that started before this did not find the version that the save replaces.
    func isBySoleEditor(
        _ path: Path, manner: SaveManner, unloadedMillis: Int64?, sightings: ReadTracker.Sightings,
        saveMillis: Int64, foundMillis: Int64
    ) -> Bool {
        if nextDeadline != nil, manner.bearsMark, !hasJustLooked { lookAtPrograms() }
        guard register.editors(of: path, now: context.uptime).account(for: manner) else { return false }
        lookAtLocks(of: path)
        let editors = register.editors(
            of: path, before: saveMillis + DiskContext.tickMillis, now: context.uptime)
        // Another editor may have opened the note, saved it and quit before it could be seen. One that has just started
        // explains one read of the version that it found, and no more.
        let isReadExplained =
            !sightings.saveFollowsRead
            || editors.contains {
                context.uptime - $0.sinceMillis < 2000
                    && $0.sinceMillis >= foundMillis
                    && $0.sinceMillis > sightings.priorReadMillis ?? .min
            }
        // So may one whose load passed for part of a sweep.
        if let unloadedMillis, editors.allSatisfy({ $0.sinceMillis < unloadedMillis }) {
            return false
        }
        return editors.leastCount == 1 && isReadExplained && firstLookMillis <= saveMillis
            && !register.hasLostProcess(on: path, since: saveMillis)
            && !register.hasStrayLoad(of: path, since: saveMillis)
    }

    /// A lock that we heard of after a save may be from before it. It can say so only while it stands.
    func dateLocks(of note: Path, heardAfter millis: Int64) {
        if register.editors(of: note, now: context.uptime).contains(where: { $0.sinceMillis >= millis }) {
            lookAtLocks(of: note)
        }
    }

    func lookAtLocks(of note: Path) {
        var born: [Int: Int64] = [:]
        for (kind, lock) in SideFiles.locks(of: note).enumerated() {
            guard let status = try? context.disk.status(of: lock) else { continue }
            // A time in the future shows that the clock has been set since, so the lock may be of any age.
            let millis = context.uptime(of: status.bornNanos)
            born[kind] =
                status.bornNanos == 0 || millis > context.uptime + DiskContext.clockSetMillis
                ? 0 : max(0, millis)
        }
        register.noteLocks(born, of: note, now: context.uptime)
    }
}
