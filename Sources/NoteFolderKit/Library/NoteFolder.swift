import Basics
import Dispatch
import FolderAPI
import PeerLink
import Posix
import Synchronization

/// A notes folder. This program can keep it in sync, as `notefolder watch` does, and can read and change its
/// notes.
///
/// While it runs, the `notefolder` command talks to it, so pairing needs no code of your own.
public final class NoteFolder: Sendable {
    public struct Options: Sendable {
        /// The name that other machines see, which is remembered. Nil keeps the last one, at first the host's.
        public var name: [UInt8]?
        /// `HOST:PORT` to listen on. Nil means every interface, on the port that was last used.
        public var listen: String?
        /// False keeps this run from announcing itself and from looking for machines by multicast.
        public var discovery: Bool

        public init(name: [UInt8]? = nil, listen: String? = nil, discovery: Bool = true) {
            self.name = name
            self.listen = listen
            self.discovery = discovery
        }
    }

    let path: Path
    /// Calls block, so they are made here and not on the threads of Swift concurrency.
    let calls: DispatchQueue = DispatchQueue(label: "notefolder.calls")
    private let loop: DispatchQueue = DispatchQueue(label: "notefolder.loop")
    private let isStarted: Atomic<Bool> = Atomic(false)
    private let options: Options
    private let stopFlag: Result<StopFlag, any Error> = Result { try StopFlag() }

    /// Touches nothing yet. A path is bytes, since a file's name need not be UTF-8.
    public init(path: [UInt8], options: Options = Options()) {
        self.path = Path(path)
        self.options = options
    }

    /// Sets the folder up if it is new, and syncs on the calling thread until `stop`.
    ///
    /// Syncing waits while `onEvent` runs, so it should return quickly. Faults that may pass, such as a full
    /// disk or a missing folder, are events of the kind `problem`.
    /// - Throws: If the folder cannot start. The error's description names the cause and the next step.
    public func run(onEvent: (FolderEvent) -> Void) throws {
        try run(onStart: {}, onEvent: { onEvent(FolderEvent($0)) })
    }

    /// As `run`, on a thread of its own. Returns once the folder takes calls; `close` ends it.
    /// - Parameter onEvent: Hears the events of the start too, which `events` comes too late for.
    public func start(onEvent: @escaping @Sendable (FolderEvent) -> Void = { _ in }) async throws {
        guard !isStarted.exchange(true, ordering: .sequentiallyConsistent) else {
            throw Failure(
                "\(path) has been started already. To start it again after `close`, make another NoteFolder.")
        }
        try await withCheckedThrowingContinuation { (continuation: CheckedContinuation<Void, any Error>) in
            loop.async { [self] in
                var waiting = Optional(continuation)
                do {
                    try run(onStart: { waiting.take()?.resume() }, onEvent: { onEvent(FolderEvent($0)) })
                    waiting?.resume()
                } catch {
                    guard let waiting else {
                        return onEvent(FolderEvent(Event(.problem, "Syncing has stopped. \(error)")))
                    }
                    isStarted.store(false, ordering: .sequentiallyConsistent)
                    waiting.resume(throwing: error)
                }
            }
        }
    }

    /// Stops a folder that `start` began, and returns once everything is recorded.
    public func close() async {
        stop()
        await withCheckedContinuation { continuation in loop.async { continuation.resume() } }
    }

    package func run(webCommand: [Bytes]? = nil, onStart: () -> Void, onEvent: (Event) -> Void) throws {
        let home = try FolderHome(path: path)
        var plan = try RunPlan(watching: options)
        plan.webCommand = webCommand
        let poller = try Poller()
        var isStopped = false
        try poller.add(stopFlag.get().descriptor.number, .readable) { _ in isStopped = true }

        let lock = try home.openLock()
        guard try lock.take(.watching) else { throw home.alreadyWatched }
        var waitedMillis = 0
        while try !lock.take(.running) {
            try poller.wait(timeoutMillis: 20)
            if isStopped { return }
            waitedMillis += 20
            if waitedMillis == 2000 { onEvent(Event(.notice, home.waitingForCommand)) }
        }

        let supervisor = try Supervisor(home: home, plan: plan, lock: lock, poller: poller)
        defer {
            supervisor.stop()
            supervisor.takeEvents().forEach(onEvent)
        }
        try supervisor.start()
        onStart()
        while !isStopped {
            supervisor.takeEvents().forEach(onEvent)
            try supervisor.step()
        }
    }

    /// Makes `run` return soon, with everything recorded. It may be called from any thread, from `onEvent`,
    /// or before `run`. A folder that was stopped stays so; make another to start again.
    public func stop() {
        try? stopFlag.get().raise()
    }

    /// Makes SIGINT, SIGTERM and SIGHUP call `stop`.
    package func stopOnSignals() {
        try? stopFlag.get().raiseOnSignals()
    }
}
