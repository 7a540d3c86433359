import Basics
import FolderAPI
import FolderEngine
import FolderSync
import Glibc
import MailboxCore
import NoteStore
import SyncCore
import TextMerge

/// One simulated machine: a disk, a store, a clock that may be wrong, and perhaps a running engine.
final class Computer {
    enum Mishap { case crash, powerCut, ioError }

    struct Crash: Error {}

    let machine: Machine
    private(set) var disk: SimulatedDisk
    let desktop = SimulatedDesktop()
    private(set) var engine: Engine?
    var clockErrorMillis: Int64 = 0
    var settings = Settings()
    /// Counts from the next start.
    var mailboxes: MailboxAccess?
    /// The first for a machine that runs the older version. It counts from the next start.
    var format = Format.current
    /// Counts from the next start.
    var receiptPauseMillis = Receipts.pauseMillis
    /// Strikes after this many more I/O steps.
    var mishap: (kind: Mishap, steps: Int)?
    /// Runs before each I/O step of the engine.
    var betweenSteps: () -> Void = {}
    /// Whether a program reads every note after each incoming change, as the manual's git hook does.
    var hasHook = false
    private(set) var events: [Event] = []
    private(set) var stepCount = 0
    /// Follows every I/O step, message and reply, so that two builds can be shown to behave alike.
    private(set) var conduct = ID.zero

    private var troubledMillis: Int64 = -100_000
    private var store: Store?
    private var isArchiving = false
    private var archivedPosition = 0
    private var committedImage: Bytes?
    private var durableImage: Bytes?
    private var durableEnd = Cursor.start
    private(set) var stoppedBy: Mishap?

    /// - Parameter usesMailbox: If so it has a real key, and uses the cluster's mailbox whenever it is hurried.
    init(
        name: String, files: SimulatedFiles = SimulatedFiles(), image: Bytes? = nil, usesMailbox: Bool = false
    ) {
        let seed = ID(hashing: Bytes(name)).bytes + ID.zero.bytes
        mailboxes = usesMailbox ? MailboxAccess(key: SigningKey(seed: seed)) : nil
        mailboxes?.places = [SimulatedMailbox.place]
        mailboxes?.polls = false
        machine = Machine(key: mailboxes?.key.publicKey ?? seed, name: Bytes(name))
        disk = SimulatedDisk(files: files)
        (committedImage, durableImage) = (image, image)
        desktop.files = { [unowned self] in self.files }
    }

    var name: String { machine.name.printable }
    var files: SimulatedFiles { disk.files }

    func now(_ uptime: Int64) -> Now {
        Now(uptimeMillis: uptime, wallMillis: 1_800_000_000_000 + uptime + clockErrorMillis)
    }

    /// Whether the engine is running, unharmed, and has recorded all that was done here.
    func isCaughtUp(at uptime: Int64) -> Bool {
        guard let engine, !disk.isFull, !files.losesEvents, files.events.isEmpty,
            uptime - troubledMillis > 35_000 || engine.nextDeadline == nil
        else { return false }
        return engine.isSettled && engine.nextDeadline ?? .max > uptime
    }

    func start(at uptime: Int64, seed: UInt64) throws {
        stoppedBy = nil
        disk.step = { [unowned self] in try step($0) }
        let store = try Store(image: committedImage) { [unowned self] in try storeStep($0) }
        self.store = store
        engine = try surviving {
            try Engine(
                disk: disk, desktop: desktop, store: store, machine: machine,
                secret: Bytes("secret of \(name)"), settings: settings,
                mailboxes: mailboxes,
                format: format, receiptPauseMillis: receiptPauseMillis, seed: seed,
                at: now(uptime))
        }
        // A start that met a fault is not reported before the first turn.
        if engine?.nextDeadline ?? 0 > uptime { troubledMillis = uptime }
    }

    /// Runs engine code. Nil if the machine crashed meanwhile; `stop` must follow.
    func surviving<Result>(_ work: () throws -> Result) throws -> Result? {
        do {
            let result = try work()
            return stoppedBy == nil ? result : nil
        } catch  where stoppedBy != nil {
            return nil
        }
    }

    func turn(at uptime: Int64) throws -> [Effect] {
        guard let engine, let effects = try surviving({ try engine.turn(at: now(uptime)) }) else { return [] }
        engine.noteHook(isRunning: false, at: now(uptime))
        for effect in effects {
            if case .send(let bytes, _, _) = effect { note(bytes) }
            if case .report(let event) = effect {
                events.append(event)
                if event.kind == .problem { troubledMillis = uptime }
            }
            switch effect {
            case .send, .store:
                guard try store?.logEnd() == durableEnd else {
                    throw Violation("\(name) sent a message while its log was not durable")
                }
            default: break
            }
        }
        try archiveEarly()
        if hasHook,
            effects.contains(where: {
                if case .report(let event) = $0 { !event.incomingPaths.isEmpty } else { false }
            })
        {
            engine.noteHook(isRunning: true, at: now(uptime))
            for path in files.tree.keys.sorted() { read(path) }
        }
        return effects
    }

    /// Another program reads a file, or maps it, which raises no event until it is closed.
    @discardableResult
    func read(_ path: Path, mapping: Bool = false) -> Bytes {
        guard let inode = files.names[path] else { return [] }
        if desktop.showsReads {
            // Births within one millisecond are told apart by their nanoseconds, and a read comes after them.
            let (now, last) = (files.wallMillis(), max(inode.status.accessedNanos, inode.status.bornNanos))
            inode.status.accessedNanos = last / 1_000_000 == now ? last + 1 : now * 1_000_000
        }
        if !mapping { files.emit(.read, path) }
        files.emit(.closedAfterReading, path)
        return inode.bytes
    }

    /// Reads every file as `grep -r` does.
    func sweep() {
        for (directory, paths) in Dictionary(grouping: files.tree.keys, by: \.parent).sorted(by: {
            $0.key < $1.key
        }) {
            files.emit(.listed, directory)
            for path in paths.sorted() { read(path) }
        }
    }

    /// Rewrites a file as `sed -i` does.
    func filter(_ path: Path, to bytes: Bytes) throws {
        let temporary = path.parent.appending(Bytes("sedAb3xYz"))
        read(path)
        files.sync(try files.put(bytes, at: temporary))
        try files.move(temporary, to: path, replacing: true)
        files.syncNames()
    }

    func perform(_ request: JSON, at uptime: Int64) throws -> JSON {
        guard let engine else { throw Violation("\(name) is not running") }
        let reply = try (engine.perform(Requests.read(request), at: now(uptime)) as any JSONObject).json
        note(reply.encoded())
        return reply
    }

    func stop(cuttingPower: Bool, using dice: inout SeededRandom) {
        store?.rollBack()
        if let store { committedImage = store.image() }
        (engine, store, stoppedBy) = (nil, nil, nil)
        files.stopWatching()
        guard cuttingPower else { return }
        committedImage = durableImage
        (desktop.boot, desktop.processes) = (desktop.boot + 1, [])
        files.cutPower(using: &dice)
    }

    /// The changes of each note and share, in the order of the log.
    func histories() throws -> [[Change]] {
        guard let store else { return [] }
        let rows = try (0..<store.logEnd().position).compactMap { try store.record(at: $0 + 1) }
        return try Dictionary(grouping: rows, by: \.entry).values.map { rows in
            try rows.flatMap { row -> [Change] in
                if case .node(_, let event) = try Record(decoding: row.bytes) { event.changes } else { [] }
            }
        }
    }

    func hasGuessed() throws -> Bool {
        var hasGuessed = false
        try store?.forEachRecord(ofEntry: Store.folderEntry) {
            if case .review = try Record(decoding: $0.bytes) { hasGuessed = true }
        }
        return hasGuessed
    }

    /// A copy of the folder and its history, between turns.
    func backup() -> (files: SimulatedFiles, image: Bytes?) {
        (files.copy(), store?.image() ?? committedImage)
    }

    /// For a machine that is stopped. A nil image is a lost `history.db`.
    func restore(files: SimulatedFiles, image: Bytes?) {
        disk = SimulatedDisk(files: files)
        (committedImage, durableImage) = (image, image)
    }

    /// Few runs are long enough to fill a volume, and the engine would compress it on a thread. So smaller ones are made
    /// here, sooner. Nothing else may show a difference.
    private func archiveEarly() throws {
        let fresh = abs(durableEnd.position - archivedPosition)
        guard let store, !store.hasUncommittedWrites, fresh >= 24 else { return }
        (isArchiving, archivedPosition) = (true, durableEnd.position)
        defer { isArchiving = false }
        while let draft = try store.draftVolume(count: min(fresh / 2, 64)) {
            try store.archive(draft, frame: Compressor().compress(draft.body))
            try store.commit()
        }
    }

    private func note(_ bytes: Bytes) {
        if TraceTests.directory != nil { conduct = ID(hashing: conduct.bytes + bytes) }
    }

    private func step(_ call: String) throws {
        guard stoppedBy == nil else { throw Crash() }
        note(Bytes(call))
        stepCount += 1
        betweenSteps()
        guard let (kind, steps) = mishap else { return }
        mishap = steps > 0 ? (kind, steps - 1) : nil
        guard steps == 0 else { return }
        guard kind == .ioError else {
            stoppedBy = kind
            throw Crash()
        }
        throw SimulatedFiles.error(EIO, Path(Bytes(call)))
    }

    private func storeStep(_ kind: Store.Step) throws {
        guard !isArchiving else { return }
        try step("store")
        if kind == .commit, disk.isFull {
            throw StoreError(.full, "The disk is full.")
        }
        guard kind == .sync, let store else { return }
        (durableImage, durableEnd) = (store.image(), try store.logEnd())
    }
}

/// A broken promise.
struct Violation: Error, CustomStringConvertible {
    let description: String

    init(_ description: String) {
        self.description = description
    }
}
