import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore

/// Hands each of the disk's events to the part that it concerns. An event only says where to look.
final class Listener {
    private let context: DiskContext
    private let agenda: Agenda
    private let rules: Rules
    private let unsynced: UnsyncedFiles
    private let spellings: Spellings
    private let witness: Witness
    /// Events beneath `.notefolder`, until `Sidecars` takes them.
    private(set) var sidecarEvents: [DiskEvent] = []

    init(
        context: DiskContext, agenda: Agenda, rules: Rules, unsynced: UnsyncedFiles, spellings: Spellings,
        witness: Witness
    ) {
        (self.context, self.agenda, self.rules) = (context, agenda, rules)
        (self.unsynced, self.spellings, self.witness) = (unsynced, spellings, witness)
    }

    /// Takes in the disk's events.
    /// - Parameter placed: Paths that we have just moved files to or from, whose move events are ours.
    func observe(placed: Set<Path> = []) {

        for event in spellings.widening(context.disk.takeEvents()) {
            if event.kind == .overflow {
                witness.startWatch()
                agenda.noteLostEvents()
                sidecarEvents.append(event)
            } else if Layout.home.contains(event.path) {
                if !event.kind.isRead { sidecarEvents.append(event) }
            } else if event.kind == .listed {
                witness.observe(event)
            } else if event.kind == .directoryChanged {
                if rules.scope.exclusion(of: event.path, isDirectory: true) != .hidden {
                    agenda.scan(event.path)
                }
            } else if (event.kind == .movedHere || event.kind == .movedAway) && placed.contains(event.path) {
                continue
            } else if event.kind == .closedAfterReading, placed.contains(event.path) {
                witness.observeClosing(ofReplaced: event.path)
            } else if let exclusion = rules.scope.exclusion(of: event.path) {
                witness.observeSideFile(event)
                guard exclusion != .hidden, !event.kind.isRead, event.kind != .modified else { continue }
                unsynced.set(nil, in: event.path.parent)
                if exclusion.needsAttention { agenda.look(at: event.path) }
            } else {
                witness.observe(event)
                agenda.note(event)
            }
        }
    }

    func takeSidecarEvents() -> [DiskEvent] {
        defer { sidecarEvents = [] }
        return sidecarEvents
    }
}
