import Basics
import FolderAPI
import FolderHistory
import SyncCore

/// Where the mirror must look next: at single files, at directories, and at what scans have turned up.
final class Agenda {
    private(set) var scansDue: Set<Path> = [.root]
    /// What scans found changed, last first.
    private(set) var backlog: [Path] = []
    private var backlogTotal: Int = 0
    /// The paths that this turn is going to look at.
    private(set) var duePaths: [Path] = []
    /// Whether the first scan of this run is still being worked through.
    private(set) var isStarting: Bool = true
    private var looks: LookQueue = LookQueue()
    private let context: DiskContext

    init(context: DiskContext) {
        self.context = context
    }

    var nextLookMillis: Int64? { looks.nextDeadline }

    var progress: Transfer? {
        backlog.isEmpty
            ? nil : Transfer("Reading files", done: backlogTotal - backlog.count, of: backlogTotal, .notes)
    }

    func endStart() {
        isStarting = false
    }

    // MARK: Looks

    func awaitsLook(_ path: Path) -> Bool {
        looks.contains(path)
    }

    func look(at path: Path) {
        looks.add(path, now: context.uptime)
    }

    func note(_ event: DiskEvent) {
        looks.note(event.kind, at: event.path, now: context.uptime)
    }

    func postpone(_ path: Path, _ cause: LookQueue.Cause, until dueMillis: Int64) {
        looks.postpone(path, cause, until: dueMillis)
    }

    /// Waits longer after each attempt, but looks again when the time of grace ends.
    func lookAgain(at path: Path, cause: LookQueue.Cause, shortestMillis: Int64, longestMillis: Int64) {
        let wait = min(shortestMillis << min(cause.attempts, 16), longestMillis)
        let graceEnd = cause.sinceMillis + LookQueue.graceMillis
        looks.postpone(
            path, cause, until: min(context.uptime + wait, graceEnd > context.uptime ? graceEnd : .max))
    }

    func takeLook(at path: Path) -> LookQueue.Cause? {
        looks.take(path)
    }

    func takeDueLooks() -> [(path: Path, cause: LookQueue.Cause)] {
        looks.takeDue(at: context.uptime)
    }

    func noteDue(_ paths: [Path]) {
        duePaths = paths
    }

    func noteLostEvents() {
        looks.forgetWriters()
        scan(.root)
    }

    // MARK: Scans

    func scan(_ directory: Path) {
        scansDue.insert(directory)
    }

    func noteScansBegun() {
        scansDue = []
    }

    func addToBacklog(_ paths: [Path]) {
        backlog += paths
        backlogTotal += paths.count
    }

    func takeFromBacklog() -> Path? {
        backlog.popLast()
    }

    func noteBacklogDone() {
        (backlog, backlogTotal) = ([], 0)
    }
}
