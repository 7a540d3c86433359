import Basics
import FolderAPI
import FolderHistory
import FolderIO
import FolderMirror
import FolderSync
import MailboxCore
import NoteStore
import Posix
import SyncCore

/// One notes folder's logic. It has no clock, socket or thread: time and messages come in as arguments,
/// and all I/O goes through the disk and the store that it is given.
package final class Engine {
    private let surroundings: Surroundings
    /// Nil after a fault, until the next attempt.
    private var parts: Parts?
    private var fault: (error: Failure, retryMillis: Int64)?
    private var faultCount: Int = 0
    private var inbox: Parts.Inbox = []
    private var linked: Set<ID> = []
    /// What is on offer, by share id. A guest is never told a note's or a directory's own id.
    private var offered: [ID: GroupShare.Subject] = [:]
    private var settingsChanged: Bool = false
    package private(set) var peers: [Peer] = []

    private var context: Context { surroundings.context }
    private var store: Store { surroundings.store }

    /// - Parameters:
    ///   - secret: Lasts as long as the machine's key, and is known to no other machine.
    ///   - format: The newest that this machine admits to. Only a simulated older machine gives another.
    ///   - receiptPauseMillis: See `Receipts`. Only simulations give another.
    package init(
        disk: any Disk, desktop: (any Desktop)? = nil, store: Store, machine: Machine, secret: Bytes,
        settings: Settings,
        mailboxes: MailboxAccess? = nil, format: Format = .current,
        receiptPauseMillis: Int64 = Receipts.pauseMillis,
        seed: UInt64, at now: Now
    ) throws {
        let context = Context(
            machine: machine, secret: secret, settings: settings, format: format,
            receiptPauseMillis: receiptPauseMillis, seed: seed, now: now)
        surroundings = Surroundings(context: context, disk: disk, desktop: desktop, store: store)
        surroundings.mailboxes = mailboxes
        try guarded { try start() }
    }

    package func adopt(_ settings: Settings) {
        settingsChanged = settingsChanged || settings != context.settings
        context.adopt(settings)
    }

    /// In milliseconds of uptime; in the past while there is work to do, and nil when there is none.
    package var nextDeadline: Int64? {
        guard let parts else { return fault?.retryMillis }
        let isBusy =
            !inbox.isEmpty || settingsChanged || !surroundings.outbox.isEmpty
            || surroundings.disk.hasBufferedEvents
        return isBusy || store.hasUncommittedWrites ? 0 : parts.nextDeadline
    }

    /// Whether all saves so far are recorded and all that was received is written, as far as can be.
    package var isSettled: Bool {
        parts.map { $0.isSettled && !$0.mirror.sidecars.isAuditing && inbox.isEmpty } ?? true
    }

    /// Does a bounded amount of work and commits it.
    /// - Throws: `FolderGone`, or a `StoreError` for a damaged store. The engine is of no use after either.
    package func turn(at now: Now) throws -> [Effect] {
        context.advance(to: now)
        if parts == nil, now.uptimeMillis >= fault?.retryMillis ?? 0 {
            guard surroundings.disk.isInPlace else { throw FolderGone() }
            try guarded { try start() }
        }
        var hasRested = false
        if let parts {
            try guarded {
                if settingsChanged { try parts.mirror.applySettings() }
                settingsChanged = false
                hasRested = try parts.turn(inbox: &inbox)
                peers = parts.exchange.peers
            }
        } else {
            inbox = []
            _ = surroundings.disk.takeEvents()
        }
        return surroundings.outbox.take().map(Effect.init) + (hasRested ? [.wentIdle] : [])
            + context.reporter.takeEvents().map(Effect.report)
    }

    /// Leaves everything tidy, before a clean stop.
    /// - Returns: The events that were held back until typing would pause.
    @discardableResult
    package func finish(at now: Now) throws -> [Event] {
        context.advance(to: now)
        guard let parts, surroundings.disk.isInPlace else { return [] }
        try guarded {
            if hurryTyping() { try parts.turn(inbox: &inbox) }
            try parts.finish()
        }
        context.reporter.reportTyping(dueBy: .max)
        return context.reporter.takeEvents().filter { !$0.incomingPaths.isEmpty }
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

    package func receive(_ result: StorageResult, for ticket: UInt64) {
        parts?.mailboxes.receive(result, for: ticket)
    }

    package func adopt(_ access: MailboxAccess) throws {
        surroundings.mailboxes = access
        if parts != nil { try acting { try $0.mailboxes.adopt(access) } }
    }

    /// Commits what `action` does. A turn should follow.
    package func withMailboxes<Result>(_ action: (Mailboxes) throws -> Result) throws -> Result {
        try acting { try action($0.mailboxes) }
    }

    /// Looks at every file, and tries again at once to write those that could not be.
    package func lookEverywhere() {
        parts?.mirror.lookEverywhere()
    }

    /// Attends to what no event tells of: mounts, and attachments that have been kept long enough. To be called
    /// now and then, and after every mount or unmount.
    package func checkSurroundings() {
        parts?.mirror.checkSurroundings()
    }

    package var shortfall: Shortfall {
        get throws {
            try Shortfall(reporter: context.reporter, delayed: parts?.writeBack.delayedPaths() ?? [])
        }
    }

    /// Takes over the records that can still be read from a damaged history. For before the first turn.
    package func salvage(from damaged: Store) throws {
        guard parts != nil else { return }
        try acting {
            try Salvage.replay(damaged, into: $0.ledger, commit: surroundings.commit)
            $0.mirror.noteSalvaged()
        }
    }

    /// Reads by the hook are no loads, so the engine is told just before it starts, and when it has ended.
    package func noteHook(isRunning: Bool, at now: Now) {
        context.advance(to: now)
        parts?.mirror.noteHook(isRunning: isRunning)
    }

    /// Starts an exchange after which `isLevel` turns true.
    package func requestLevel() {
        parts?.requestLevel()
    }

    /// Whether both sides have, and have written, all that the other had at the last `requestLevel`.
    package func isLevel(with peer: ID) -> Bool {
        guard let parts else { return false }
        return parts.exchange.isLevel(with: peer) && parts.isSettled && parts.transfers.isIdle
    }

    /// What to tell a joining machine: that it gets the whole folder, or the note or subfolder at `note`.
    package func terms(sharing note: Path?, readOnly: Bool) throws -> Bytes {
        guard let note else {
            return try Terms.folder(historyFormat: Ledger.historyFormat(in: store)).encoded()
        }
        let (subject, name) = try acting { try $0.subject(toShareAt: note) }
        let share = context.randomID()
        offered[share] = subject
        guard case .note = subject else {
            return Terms.subfolder(share: share, name: name, isReadOnly: readOnly).encoded()
        }
        return Terms.note(share: share, name: name, isReadOnly: readOnly).encoded()
    }

    /// Durably trusts a machine that has just proved the code.
    package func admit(_ machine: Machine, terms bytes: Bytes, offered isOfferer: Bool, at now: Now) throws {
        context.advance(to: now)
        guard let terms = try? Terms(decoding: bytes) else {
            throw Failure(
                "The other machine offers something that this version does not know. Update notefolder here.")
        }
        var subject: GroupShare.Subject?
        if isOfferer, let share = terms.share?.id {
            subject = offered.removeValue(forKey: share)
            guard subject != nil else {
                throw Failure("That offer has lapsed. Run `notefolder share` again.")
            }
        }
        try acting {
            try $0.ledger.admit(
                machine, terms: terms, subject: subject, isOnDisk: surroundings.files.isOnDisk)
        }
    }

    /// Nil while history cannot be kept.
    package var relayPlan: RelayPlan? { parts?.exchange.relayPlan }

    /// Durably sets the group's relay, or notes the one at which `peer` was found. Empty is none.
    package func setRelay(_ address: Bytes, learnedFrom peer: ID? = nil, at now: Now) throws {
        context.advance(to: now)
        try acting {
            if let peer {
                try $0.ledger.learnRelay(address, of: peer)
            } else {
                try $0.ledger.chooseRelay(address)
            }
        }
    }

    package func peer(named name: Bytes) throws -> Peer {
        try Finder.peer(named: name, among: peers.filter { $0.role != .removed })
    }

    /// Answers a request that needs no network.
    package func perform<Asked: Request>(_ request: Asked, at now: Now) throws -> Asked.Reply {
        context.advance(to: now)
        if parts == nil, request is StatusRequest {
            return try Asked.Reply(
                received: Status(
                    storedIn: store, machine: context.machine.id,
                    mailboxes: surroundings.mailboxes?.places ?? [], problems: context.reporter.problems))
        }
        return try acting { parts in
            if !(request is StatusRequest) { try parts.recordTyping() }
            let reply: any JSONValue =
                switch request {
                case let request as any HistoryRequest: try request.answer(from: parts.history)
                case let request as any EngineRequest: try request.answer(from: parts)
                default: throw Failure("`\(Asked.command)` needs the network, and so a running folder.")
                }
            if (request as? PurgeRequest)?.isDryRun == false {
                // The text must be gone from this machine when the reply says so.
                try parts.turn(inbox: &inbox)
                try parts.finish()
            }
            return try Asked.Reply(received: reply)
        }
    }

    /// Whether `perform` answers such requests.
    package static func answers(_ type: any Request.Type) -> Bool {
        type is any HistoryRequest.Type || type is any EngineRequest.Type
    }

    /// Returns the buffer's id. `news` should then be asked after every turn.
    package func openBuffer(_ request: OpenRequest) throws -> ID {
        try acting { try surroundings.buffers.open(request.note, in: $0.history) }
    }

    package func news(forBuffer id: ID) throws -> Buffers.News? {
        guard parts != nil, surroundings.buffers.mayHaveNews(id) else { return nil }
        return try acting { try surroundings.buffers.takeNews(for: id, from: $0.ledger) }
    }

    package func closeBuffer(_ id: ID) {
        surroundings.buffers.close(id)
    }

    /// Returns the list's id. `news` should then be asked after every turn.
    package func openCatalogue() -> ID {
        let id = context.randomID()
        surroundings.catalogues.open(id)
        return id
    }

    /// With whether to ask again at once.
    package func news(forCatalogue id: ID) throws -> (news: CatalogueNews?, hasMore: Bool) {
        let catalogues = surroundings.catalogues
        guard let parts, catalogues.isBehind(id, in: parts.ledger) else { return (nil, false) }
        return try acting {
            (try catalogues.takeNews(for: id, from: $0.ledger), catalogues.isBehind(id, in: $0.ledger))
        }
    }

    package func closeCatalogue(_ id: ID) {
        surroundings.catalogues.close(id)
    }

    /// Does a slice of the reading that a search needs, and returns whether more is left.
    package func prepareSearch() throws -> Bool {
        try acting { try $0.history.prepareSearch() }
    }

    /// Returns the editor's id. `news` should then be asked after every turn.
    package func attachEditor() throws -> ID {
        try surroundings.typing.attach()
    }

    /// A turn must follow. An `open` is best given once the engine is settled, so that the note's saves are known.
    package func take(_ input: LiveInput, from editor: ID, at now: Now) throws {
        context.advance(to: now)
        guard input.kind == .open else { return surroundings.typing.take(input, from: editor) }
        do {
            let (note, version) = try acting { try $0.find(input) }
            try acting { parts in
                guard let entry = try parts.ledger.entry(id: note) else { return }
                try parts.typing.open(
                    input.buffer, for: editor, on: entry, at: version, hasFile: input.version == nil,
                    in: parts.ledger)
            }
        } catch let failure as Failure {
            surroundings.typing.refuse(input.buffer, of: editor, failure.description)
        }
    }

    /// Has the next turn record all that has been typed. Returns whether there is any.
    package func hurryTyping() -> Bool {
        surroundings.typing.hurry()
        return surroundings.typing.isDue
    }

    package func news(forEditor id: ID) throws -> [LiveNews] {
        try surroundings.typing.takeNews(for: id, isKept: parts != nil)
    }

    package func detachEditor(_ id: ID, at now: Now) {
        context.advance(to: now)
        surroundings.typing.detach(id)
    }

    /// The status of a folder that is not running. Nothing is written.
    package static func status(of store: Store, machine id: ID?, mailboxes: [Bytes] = []) throws -> Status {
        try Status(
            storedIn: store, machine: id, mailboxes: mailboxes,
            problems: Scrubber.problems(in: store) + FileMirror.problems(in: store))
    }

    private func start() throws {
        // A start with nothing to write would pass for the end of the fault.
        if fault != nil {
            try store.setNumber(store.number(for: "faults") &+ 1, for: "faults")
        }
        let started = try Parts(in: surroundings)
        parts = started
        peers = started.exchange.peers
        guard fault != nil else { return }
        // Messages were dropped meanwhile, so each link must begin again.
        _ = surroundings.outbox.take()
        ([.peersChanged] + linked.sorted().map(Outbox.Item.disconnect)).forEach(surroundings.outbox.add)
        (fault, inbox) = (nil, [])
    }

    /// Runs a command, and commits what it did.
    private func acting<Result>(_ action: (Parts) throws -> Result) throws -> Result {
        var result: Result?
        if let parts {
            try guarded {
                defer { parts.endCommand() }
                let before = parts.ledger.end
                result = try action(parts)
                if parts.ledger.end != before || store.hasUncommittedWrites { try parts.commitCommand() }
                peers = parts.exchange.peers
            }
        }
        guard let result, parts != nil else {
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
            if faultCount > 0, parts?.isSettled == true {
                faultCount = 0
                context.reporter.clear(.store)
            }
            return
        } catch let error as StoreError where error.kind == .full || error.kind == .other {
            message = error.description
        } catch let error as SystemError {
            message = "Cannot keep history: \(error.advice)"
        } catch let error where !(error is Failure) {
            store.rollBack()
            throw error
        }
        store.rollBack()
        (parts, inbox) = (nil, [])
        _ = surroundings.outbox.take()
        fault = (Failure(message), context.uptime + min(250 << min(faultCount, 8), 8000))
        faultCount += 1
        context.reporter.keepOnlyProblems()
        context.reporter.raise(.store, message)
    }
}
