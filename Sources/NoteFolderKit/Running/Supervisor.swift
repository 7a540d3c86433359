import Basics
import FolderAPI
import FolderEngine
import FolderIO
import NoteStore
import PeerLink
import Posix

/// The event loop of one folder, on one thread. It keeps a `RunningFolder` while the folder is there and a
/// `Standby` while it is not, and takes requests throughout.
final class Supervisor {
    /// A disk that damages this many new histories in one run is not trusted with another.
    private static let recoveryLimit = 3

    let home: FolderHome
    let poller: Poller
    let requests: RequestQueue = RequestQueue()
    private(set) var plan: RunPlan
    /// Exactly one of these two exists, from `start` to `stop`.
    private(set) var folder: RunningFolder?
    private(set) var standby: Standby?
    let web: WebProcess?

    private let lock: FolderLock
    private let hook: Hook
    private let notifier: Notifier = Notifier()
    private var control: RequestServer?
    private var events: [Event] = []
    /// The folders that this run has had open. Any other at the same path is a replacement.
    private var openedIDs: Set<ID> = []
    private var recoveries = 0
    private var isAfterDamage = false

    /// `lock` is that of the path, with `running` taken.
    init(home: FolderHome, plan: RunPlan, lock: FolderLock, poller: Poller) throws {
        (self.home, self.plan, self.lock, self.poller) = (home, plan, lock, poller)
        hook = Hook(folder: home.path)
        web = plan.webCommand.map { WebProcess(command: $0, home: home, poller: poller) }
        // A command that stays off the network is soon over, and others wait for its lock instead.
        if plan.reach != .offline { control = try RequestServer(home: home, queue: requests, poller: poller) }
    }

    /// - Throws: Whatever keeps the folder from opening and will not pass by itself.
    func start() throws {
        let now = Now.current()
        do {
            if let obstacle { throw Obstacle(description: obstacle) }
            try open(at: now)
        } catch {
            // SQLite reports a full disk in either of these ways.
            let mayPass = error is Obstacle || [.full, .other].contains((error as? StoreError)?.kind)
            guard mayPass else { throw home.explain(error) }
            try wait(because: "\(error)", at: now)
        }
    }

    /// Sleeps until there is something to do, and does a bounded amount of it.
    func step() throws {
        let deadlines = [
            folder?.nextDeadline, standby?.nextDeadline, requests.nextDeadline, hook.nextDeadline,
            notifier.nextDeadline, web?.nextDeadline,
        ]
        let deadline = deadlines.compactMap { $0 }.min()
        try poller.wait(timeoutMillis: deadline.map { max($0, 0) - Now.current().uptimeMillis })
        let now = Now.current()
        web?.turn(at: now)
        if let standby, standby.turn(at: now) { retry(standby, at: now) }
        do {
            if requests.hasNewcomers { try folder?.check(at: now) }
            if let folder { try requests.deliver(to: folder, at: now) }
            try folder?.turn(at: now)
            try requests.advance(in: self, at: .current())
            if folder?.isOutdated == true { reopen(at: now) }
        } catch {
            try recover(from: error, at: now)
        }
        collectEvents(at: now)
        // By now the request has been let go, and its reply with it.
        if control?.takeLargeReply() == true { folder?.trimMemory(at: now) }
    }

    /// Records what is due, and closes everything.
    func stop() {
        // An editor that has been let go would take a later write for another program's.
        if let folder, folder.engine.hurryTyping() { try? folder.turn(at: .current()) }
        requests.closeBuffers()
        requests.failStarted("notefolder stopped before the command had finished. Run it again.")
        closeCleanly()
        requests.endSubscriptions(after: events)
        standby?.releaseAddress()
        standby = nil
        control?.flush()
        control = nil
        web?.stop()
        notifier.finish()
        events += hook.finish().map { Event(.problem, $0) }
    }

    func takeEvents() -> [Event] {
        collectEvents(at: .current())
        requests.publish(events)
        defer { events = [] }
        return events
    }

    /// Lets a folder be set up where one was before and has gone.
    func allowSetUp() {
        plan.setUp = .always
    }

    func status(_ request: StatusRequest, at now: Now) throws -> Status {
        var status = try folder?.status(request, at: now) ?? Status()
        (status.isWatching, status.folder) = (plan.isWatch, home.path)
        if folder == nil {
            status.addProblems([
                standby?.reason ?? obstacle ?? "The folder has changed, and is being opened again."
            ])
        }
        status.addProblems(hook.problem(at: now).map { [$0] } ?? [], in: .configuration)
        status.addProblems(web?.problem.map { [$0] } ?? [])
        return status
    }

    // MARK: Opening and closing

    /// Something that keeps the folder closed for now.
    private struct Obstacle: Error, CustomStringConvertible {
        let description: String
    }

    /// Why the folder is not even tried.
    private var obstacle: String? {
        if plan.setUp != .always, home.isAway { return home.awayMessage }
        guard let id = try? home.storedID(), !openedIDs.isEmpty, !openedIDs.contains(id) else { return nil }
        return home.replacedMessage
    }

    private func open(at now: Now) throws {
        try home.checkPlace()
        guard home.isSetUp || plan.setUp != .never else { throw home.notSetUp }
        _ = try home.configuration()
        try Files.makeDirectories(home.path)
        try Files.makeDirectories(home.privateDirectory, mode: 0o700)
        let folderLock = try FolderLock(home.folderLockPath)
        let isWatchedElsewhere =
            try plan.isWatch
            ? !folderLock.take(.watching) : FolderLock.isHeld(.watching, at: home.folderLockPath)
        guard !isWatchedElsewhere else { throw home.watchedElsewhere }
        guard try folderLock.take(.running) else { throw Obstacle(description: home.waitingForCommand) }

        standby?.releaseAddress()
        func newFolder() throws -> RunningFolder {
            try RunningFolder(
                home: home, plan: plan, lock: folderLock, poller: poller, afterDamage: isAfterDamage, at: now)
        }
        do {
            folder = try newFolder()
        } catch let error as StoreError where error.kind == .damaged {
            try setHistoryAside(after: error, at: now)
            folder = try newFolder()
        }
        (standby, isAfterDamage) = (nil, false)
        if let folder { openedIDs.insert(folder.identity.id) }
        // From here on `config.json` has the name, and a folder that goes away is waited for.
        plan.name = nil
        plan.setUp = plan.isWatch ? .unlessAway : .never
    }

    private func retry(_ standby: Standby, at now: Now) {
        if let obstacle {
            try? wait(because: obstacle, at: now)
        } else if plan.setUp == .always || standby.findsAtRest(home) {
            reopen(at: now)
        }
    }

    private func reopen(at now: Now) {
        if folder != nil { requests.failStarted("The settings changed meanwhile. Run the command again.") }
        closeCleanly()
        do {
            try open(at: now)
        } catch {
            try? wait(because: "\(home.explain(error))", at: now)
            standby?.postpone(millis: 2000)
        }
    }

    private func wait(because reason: String?, at now: Now) throws {
        let standby = standby ?? Standby(at: now)
        self.standby = standby
        if let reason, reason != standby.reason { events.append(Event(.problem, reason)) }
        standby.reason = reason
        if plan.isWatch, let address = plan.listen { try standby.hold(address, poller: poller) }
    }

    private func recover(from error: any Error, at now: Now) throws {
        let isGone = error is FolderGone || folder?.isIntact == false
        let isDamaged = !isGone && (error as? StoreError)?.kind == .damaged
        let reason = isGone ? "The folder or its history was moved or replaced." : "\(home.explain(error))"
        requests.failStarted("\(reason) Look at `notefolder status`, then run the command again.")
        drop()
        if isDamaged {
            try setHistoryAside(after: error, at: now)
            reopen(at: now)
        } else {
            try? wait(because: isGone ? obstacle : reason, at: now)
        }
    }

    private func setHistoryAside(after error: any Error, at now: Now) throws {
        (recoveries, isAfterDamage) = (recoveries + 1, true)
        guard recoveries <= Supervisor.recoveryLimit else {
            throw Failure("The history of \(home.path) keeps being damaged. Check the disk. (\(error))")
        }
        events.append(Event(.problem, try HistoryFile(home: home).setAside(at: now)))
    }

    private func closeCleanly() {
        guard let isIntact = folder?.isIntact else { return }
        do {
            if isIntact, let folder { folder.events += try folder.engine.finish(at: .current()) }
            drop()
            if isIntact { HistoryFile(home: home).recordCleanStop() }
        } catch {
            drop()
            events.append(
                Event(.problem, "\(home.explain(error)) The next start takes up what was left."))
        }
    }

    /// Drops the running folder as a crash would, which loses nothing.
    private func drop() {
        collectEvents(at: .current())
        folder?.network.shutDown()
        folder = nil
    }

    private func collectEvents(at now: Now) {
        if let folder, case let taken = folder.takeEvents(), !taken.isEmpty {
            let settings = folder.configuration.settings
            for event in taken {
                hook.add(event.incomingPaths.map(\.bytes), for: settings.hook)
                if plan.isWatch && settings.notifications { notifier.add(event) }
            }
            events += taken
        }
        if hook.isBusy {
            folder?.engine.noteHook(isRunning: true, at: .current())
            if let problem = hook.turn(at: now) { events.append(Event(.problem, problem)) }
            folder?.engine.noteHook(isRunning: hook.isBusy, at: .current())
        }
        notifier.turn(at: now)
    }
}
