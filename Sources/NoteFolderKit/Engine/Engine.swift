import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore

/// One notes folder's logic. It has no clock, socket or thread: time and messages come in as arguments,
/// and all I/O goes through the disk and the store that it is given.
package final class Engine {
    let context: Context
    /// Nil after a fault, until the next attempt.
    private var run: Run?
    private var fault: (error: Failure, retryMillis: Int64)?
    private var faultCount: Int = 0
    private var inbox: [(peer: ID, input: Exchange.Input)] = []
    private var linked: Set<ID> = []
    /// Notes on offer, by share id. A guest is never told a note's own id.
    private var offered: [ID: ID] = [:]
    private var settingsChanged: Bool = false
    package private(set) var peers: [Peer] = []

    /// - Parameter format: The newest that this machine admits to. Only a simulated older machine gives another.
    package init(
        disk: any Disk, desktop: (any Desktop)? = nil, store: Store, machine: Machine, settings: Settings,
        format: Format = .current,
        seed: UInt64, at now: Now
    ) throws {
        context = Context(
            disk: disk, desktop: desktop, store: store, machine: machine, settings: settings, format: format,
            seed: seed,
            now: now)
        try guarded { try start() }
    }

    package var settings: Settings {
        get { context.settings }
        set {
            settingsChanged = settingsChanged || newValue != context.settings
            context.settings = newValue
        }
    }

    /// In milliseconds of uptime; in the past while there is work to do, and nil when there is none.
    package var nextDeadline: Int64? {
        guard let run else { return fault?.retryMillis }
        let isBusy =
            !inbox.isEmpty || settingsChanged || !context.outbox.isEmpty || context.disk.hasBufferedEvents
        return isBusy || context.store.hasUncommittedWrites ? 0 : run.nextDeadline
    }

    /// Whether all saves so far are recorded and all that was received is written, as far as can be.
    package var isSettled: Bool {
        run.map { $0.isSettled && !$0.sidecars.isAuditing && inbox.isEmpty } ?? true
    }

    /// Does a bounded amount of work and commits it.
    /// - Throws: `FolderGone`, or a `StoreError` for a damaged store. The engine is of no use after either.
    package func turn(at now: Now) throws -> [Effect] {
        context.now = now
        if run == nil, now.uptimeMillis >= fault?.retryMillis ?? 0 {
            guard context.disk.isInPlace else { throw FolderGone() }
            try guarded { try start() }
        }
        if let run {
            try guarded {
                if settingsChanged { try run.applySettings() }
                settingsChanged = false
                try run.turn(inbox: &inbox)
                peers = run.exchange.peers
            }
        } else {
            inbox = []
            _ = context.disk.takeEvents()
        }
        defer { context.outbox = [] }
        return context.outbox + context.reporter.takeEvents().map(Effect.report)
    }

    /// Leaves everything tidy, before a clean stop.
    package func finish(at now: Now) throws {
        context.now = now
        guard let run, context.disk.isInPlace else { return }
        try guarded { try run.finish() }
    }

    package func connected(_ peer: ID) {
        linked.insert(peer)
        inbox.append((peer, .connected))
    }

    package func disconnected(_ peer: ID) {
        linked.remove(peer)
        inbox.append((peer, .disconnected))
    }

    package func receive(_ message: Bytes, from peer: ID) {
        inbox.append((peer, .message(message)))
    }

    /// Looks at every file, and tries again at once to write those that could not be.
    package func lookEverywhere() {
        run?.workspace.scansDue.insert(.root)
        run?.ledger.unsettled.admitDue(at: .max)
    }

    /// Attends to what no event tells of: mounts, and attachments that have been kept long enough. To be called
    /// now and then, and after every mount or unmount.
    package func checkSurroundings() {
        run?.workspace.mounts.isStale = true
        run?.transfers.budget.mayHaveExpired = true
    }

    var shortfall: Shortfall {
        get throws { try Shortfall(reporter: context.reporter, writes: run?.writeBack.failures) }
    }

    /// Takes over the records that can still be read from a damaged history. For before the first turn.
    package func salvage(from damaged: Store) throws {
        if run != nil { try acting { try Salvage.replay(damaged, into: $0.ledger) } }
    }

    /// Reads by the hook are no loads, so the engine is told just before it starts, and when it has ended.
    package func noteHook(isRunning: Bool, at now: Now) {
        context.now = now
        guard let workspace = run?.workspace, workspace.witness.reads.isHookRunning != isRunning else {
            return
        }
        workspace.observe()
        workspace.witness.reads.isHookRunning = isRunning
    }

    /// Starts an exchange after which `isLevel` turns true.
    package func requestLevel() {
        run?.exchange.probe += 1
        run?.needsTurn = true
    }

    /// Whether both sides have, and have written, all that the other had at the last `requestLevel`.
    package func isLevel(with peer: ID) -> Bool {
        guard let run, let link = run.exchange.link(to: peer), run.exchange.probe > 0 else { return false }
        return link.probeAnswered == run.exchange.probe && link.neededBytes == nil && run.isSettled
            && run.transfers.isIdle
    }

    /// What to tell a joining machine: that it gets the whole folder, or the one note at the path `note`.
    package func terms(sharing note: JSON?, readOnly: Bool) throws -> Bytes {
        guard let note, note != .null else {
            return try Terms.folder(historyFormat: Ledger.historyFormat(in: context.store)).encoded()
        }
        return try acting { run in
            let entry = try Commands(run: run).liveNote(note)
            guard !entry.isBorrowed else {
                throw Failure("\(entry.path) was shared with you. Only its owner can share it.")
            }
            let share = ID(using: &context.random)
            offered[share] = entry.id
            return Terms.note(share: share, name: entry.path.name, isReadOnly: readOnly).encoded()
        }
    }

    /// Durably trusts a machine that has just proved the code.
    package func admit(_ machine: Machine, terms bytes: Bytes, offered isOfferer: Bool, at now: Now) throws {
        context.now = now
        guard let terms = try? Terms(decoding: bytes) else {
            throw Failure(
                "The other machine offers something that this version does not know. Update notefolder here.")
        }
        var note: ID?
        if isOfferer, case .note(let share, _, _) = terms {
            note = offered.removeValue(forKey: share)
            guard note != nil else { throw Failure("That offer has lapsed. Run `notefolder share` again.") }
        }
        try acting { try $0.ledger.admit(machine, terms: terms, note: note) }
    }

    package func peer(named name: Bytes) throws -> Peer {
        try Commands.peer(named: name, among: peers.filter { $0.role != .removed })
    }

    /// Carries out one of the commands that need no network.
    package func perform(_ request: JSON, at now: Now) throws -> JSON {
        context.now = now
        if run == nil, request["command"] == "status" {
            return try Status.stored(
                in: context.store, machine: context.machine.id, problems: context.reporter.problems)
        }
        return try acting { run in
            let reply = try Commands(run: run).perform(request)
            if request["command"] == "purge", request["check"] != true {
                // The text must be gone from this machine when the reply says so.
                try run.turn(inbox: &inbox)
                try run.finish()
            }
            return reply
        }
    }

    /// The status of a folder that is not running. Nothing is written.
    package static func status(of store: Store, machine id: ID?) throws -> JSON {
        try Status.stored(
            in: store, machine: id, problems: Scrubber.problems(in: store) + Mounts.problems(in: store))
    }

    private func start() throws {
        // A start with nothing to write would pass for the end of the fault.
        if fault != nil {
            try context.store.setNumber(context.store.number(for: "faults") &+ 1, for: "faults")
        }
        let started = try Run(context: context)
        run = started
        peers = started.exchange.peers
        guard fault != nil else { return }
        // Messages were dropped meanwhile, so each link must begin again.
        context.outbox = [.peersChanged] + linked.sorted().map(Effect.disconnect)
        (fault, inbox) = (nil, [])
    }

    /// Runs a command, and commits what it did.
    private func acting<Result>(_ action: (Run) throws -> Result) throws -> Result {
        var result: Result?
        if let run {
            try guarded {
                defer { run.ledger.endTurn(resting: false) }
                let before = run.ledger.end
                result = try action(run)
                if run.ledger.end != before || context.store.hasUncommittedWrites { try run.commitCommand() }
                peers = run.exchange.peers
            }
        }
        guard let result, run != nil else {
            throw fault?.error ?? Failure("The folder is not running. Try again.")
        }
        return result
    }

    /// After a failed write, what is in memory no longer matches the store. All of it is dropped and built
    /// again, exactly as after a crash.
    private func guarded(_ work: () throws -> Void) throws {
        let message: String
        do {
            try work()
            if faultCount > 0, run?.isSettled == true {
                faultCount = 0
                context.reporter.clear(.store)
            }
            return
        } catch let error as StoreError where error.kind == .full || error.kind == .other {
            message = error.description
        } catch let error as SystemError {
            message = "Cannot keep history: \(error.advice)"
        } catch let error where !(error is Failure) {
            context.store.rollBack()
            throw error
        }
        context.store.rollBack()
        (run, inbox, context.outbox) = (nil, [], [])
        fault = (Failure(message), context.uptime + min(250 << min(faultCount, 8), 8000))
        faultCount += 1
        context.reporter.keepOnlyProblems()
        context.reporter.raise(.store, message)
    }
}
