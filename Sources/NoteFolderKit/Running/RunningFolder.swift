import Basics
import FolderAPI
import FolderEngine
import FolderIO
import Glibc
import NoteStore
import PeerLink
import Posix
import SyncCore

/// A folder that is running: the engine on its disk and store, joined to the network.
///
/// It lasts until the folder or its history goes away, or a setting changes that the network was built on.
/// Nothing in it outlives that, so `Supervisor` just makes another.
final class RunningFolder {
    /// The longest time between looks at whether the folder is still there. Few ways of losing it are silent,
    /// and an idle folder should hardly ever wake.
    private static let checkMillis: Int64 = 60_000
    /// The same where inotify cannot be had, and so edits of `config.json` are silent too.
    private static let pollMillis: Int64 = 2_000
    /// An editor that saves `config.json` leaves it missing or empty for a moment.
    private static let settleMillis: Int64 = 100
    /// A folder that never rests hands freed memory back this often.
    private static let trimMillis: Int64 = 5_000

    let home: FolderHome
    let plan: RunPlan
    let identity: FolderIdentity
    let engine: Engine
    let network: Network
    let postRoom: PostRoom
    var configuration: Configuration
    /// Why the last edit of `config.json` is not in force.
    var configurationProblem: String?
    /// For the person; `Supervisor` takes them.
    var events: [Event] = []
    /// How each pairing ended, until its request takes it.
    private var pairings: [Ticket: Result<Machine, Failure>] = [:]
    /// Whether the engine has been given something since its last turn.
    private(set) var needsTurn: Bool = true
    var isPaused: Bool
    /// Whether the settings have changed in a way that takes a new running folder.
    var isOutdated: Bool = false
    /// Whether the start-up scan has finished.
    private(set) var hasSettled: Bool = false

    private let lock: FolderLock
    private let disk: LocalDisk
    private let poller: Poller
    private let monitor: DirectoryMonitor?
    /// Signals each mount and unmount, of which inotify says nothing while files are open.
    private let mounts: File? = try? Directory.current.open("/proc/self/mounts", flags: O_RDONLY)
    /// The history as it was opened, or nil once it cannot be relied on.
    private var database: FileInfo?
    private var checkDueMillis: Int64
    private var trimmedMillis: Int64 = 0
    /// Whether the start or a handshake has run since the last rest. Their code is not needed again soon, unlike a save's.
    private var hasSpentCode: Bool = true

    /// `lock` is the one inside the folder, already taken. `afterDamage` explains a missing history.
    init(home: FolderHome, plan: RunPlan, lock: FolderLock, poller: Poller, afterDamage: Bool, at now: Now)
        throws
    {
        (self.home, self.plan, self.lock, self.poller) = (home, plan, lock, poller)
        identity = try home.establishIdentity()
        configuration = try Configuration.update(at: home.configPath) { $0.name = plan.name ?? $0.name }
        isPaused = try Files.info(home.pausePath) != nil
        let keys = try KeyPair(seed: identity.seed)
        let settings = configuration.settings
        let lostHistory = try !afterDamage && Files.info(home.databasePath) == nil
        let store = try HistoryFile(home: home).open()
        network = try Network.open(keys: keys, settings: settings, plan: plan, home: home, poller: poller)
        disk = try LocalDisk(folder: home.path)
        postRoom = PostRoom(
            book: try MailboxBook(of: identity.id, in: home.state), seed: identity.seed, polls: plan.isWatch,
            isPaused: isPaused, poller: poller)
        engine = try Engine(
            disk: disk, desktop: LocalDesktop(disk: disk), store: store,
            machine: Machine(key: keys.publicKey, name: settings.machineName), secret: identity.seed,
            settings: settings,
            mailboxes: postRoom.access,
            seed: .random(in: .min ... .max), at: now)
        try HistoryFile(home: home).salvage(into: engine)
        database = try Files.info(home.databasePath)
        monitor = try? DirectoryMonitor(home.privateDirectory)
        checkDueMillis = now.uptimeMillis + RunningFolder.pollMillis

        try connectParts()
        rememberListening()
        events = greeting(lostHistory: lostHistory)
    }

    deinit {
        for descriptor in [disk.eventDescriptor, monitor?.descriptor, mounts?.descriptor.number] {
            descriptor.map(poller.remove)
        }
        network.admit = { _, _, _ in throw Failure("The folder has stopped. Try again.") }
    }

    private func connectParts() throws {
        if let descriptor = disk.eventDescriptor {
            try poller.add(descriptor, .readable) { [unowned self] _ in needsTurn = true }
        }
        if let monitor {
            try poller.add(monitor.descriptor, .readable) { [unowned self] _ in
                // We never close the history, so another program has, perhaps after copying a backup over it.
                if monitor.takeWritten().contains(home.databasePath.name) { database = nil }
                reloadConfigurationIfWhole()
                checkSoon()
            }
        }
        if let mounts {
            try? poller.add(mounts.descriptor.number, .urgent) { [unowned self] _ in checkSoon() }
        }
        network.admit = { [unowned self] machine, terms, offered in
            try engine.admit(machine, terms: terms, offered: offered, at: .current())
            adoptPeers()
            needsTurn = true
        }
        postRoom.onResult = { [unowned self] result, ticket in
            engine.receive(result, for: ticket)
            needsTurn = true
        }
        network.isPaused = isPaused || plan.reach == .offline
        adoptPeers()
        if let book = try? Files.read(home.addressBookPath) { network.addressBook = book }
        try network.startAccepting()
    }

    /// Tells the network whom to link to, and through which relays.
    func adoptPeers() {
        network.setPeers(engine.peers)
        if plan.reach != .offline, let relays = engine.relayPlan { network.setRelays(relays) }
    }

    /// When `turn` must next be called, if nothing happens before.
    var nextDeadline: Int64 {
        if needsTurn || disk.hasBufferedEvents { return 0 }
        return min(engineDeadline, network.nextDeadline ?? .max, checkDueMillis)
    }

    private var engineDeadline: Int64 { max(engine.nextDeadline ?? .max, network.busyUntilMillis) }

    /// Carries what has arrived to the engine, and what that leads to back out.
    /// - Throws: What keeps this from going on.
    func turn(at now: Now) throws {
        for event in network.turn(at: now) { handle(event) }
        let hasWork = needsTurn || disk.hasBufferedEvents || engineDeadline <= now.uptimeMillis
        if hasWork {
            needsTurn = false
            for effect in try engine.turn(at: now) { apply(effect) }
            if hasSettled, now.uptimeMillis - trimmedMillis >= RunningFolder.trimMillis {
                trimMemory(at: now)
            }
        }
        if !hasSettled && engine.isSettled {
            hasSettled = true
            events += firstSteps
        }
        if now.uptimeMillis >= checkDueMillis { try check(at: now) }
    }

    func requestTurn() {
        needsTurn = true
    }

    func takeEvents() -> [Event] {
        defer { events = [] }
        return events
    }

    /// Nil until the pairing has ended.
    func takePairing(_ ticket: Ticket) -> Result<Machine, Failure>? {
        pairings.removeValue(forKey: ticket)
    }

    /// Looks at the folder and at its settings.
    func check(at now: Now) throws {
        checkDueMillis =
            now.uptimeMillis + (monitor == nil ? RunningFolder.pollMillis : RunningFolder.checkMillis)
        guard isIntact else { throw FolderGone() }
        engine.checkSurroundings()
        reloadConfiguration()
    }

    private func checkSoon() {
        checkDueMillis = min(checkDueMillis, Now.current().uptimeMillis + RunningFolder.settleMillis)
    }

    /// Whether the folder and its history are still the ones that were opened.
    var isIntact: Bool {
        guard disk.isInPlace, let database, let found = try? Files.info(home.databasePath) else {
            return false
        }
        return found.isSameFile(as: database) && (try? home.storedID()) == identity.id
    }

    private func handle(_ event: NetworkEvent) {
        switch event {
        case .connected(let id):
            hasSpentCode = true
            engine.connected(id)
        case .disconnected(let id): engine.disconnected(id)
        case .message(let bytes, let id): engine.receive(bytes, from: id)
        case .paired(let ticket, let machine): pairings[ticket] = .success(machine)
        case .pairingFailed(let ticket, let failure): pairings[ticket] = .failure(failure)
        case .relayLearned(let address, let id): learnRelay(address, of: id)
        case .invited(let invitation): events.append(Event(invitation))
        case .notice(let message): events.append(Event(.notice, message))
        case .addressBookChanged: try? saveAddressBook()  // Lost addresses are learned again.
        }
        needsTurn = true
    }

    private func learnRelay(_ address: Bytes, of id: ID) {
        do {
            try engine.setRelay(address, learnedFrom: id, at: .current())
            adoptPeers()
        } catch {
            events.append(Event(.problem, "Cannot keep a relay's address: \(error)"))
        }
    }

    /// Hands freed memory back to the system, which a busy folder otherwise does every few seconds.
    func trimMemory(at now: Now) {
        trimmedMillis = now.uptimeMillis
        ThisProcess.trimMemory()
    }

    private func apply(_ effect: Effect) {
        switch effect {
        case .send(let bytes, let lane, let id): network.send(bytes, lane: lane, to: id)
        case .disconnect(let id): network.disconnect(id)
        case .peersChanged: adoptPeers()
        case .store(let call): postRoom.submit(call)
        case .report(let event): events.append(event)
        case .wentIdle:
            ThisProcess.trimMemory()
            if hasSpentCode, plan.ownsProcess { ThisProcess.unmapCode() }
            hasSpentCode = false
        }
    }

    func saveAddressBook() throws {
        let book = network.addressBook
        if book != (try? Files.read(home.addressBookPath)) { try Files.write(book, to: home.addressBookPath) }
    }

    /// The machines that this one syncs with.
    var partners: [Machine] {
        engine.peers.filter { $0.role != .removed }.map(\.machine)
    }

    func isConnected(_ id: ID) -> Bool {
        if case .connected = network.linkState(of: id) { true } else { false }
    }
}
