import Basics
import PeerLink
import Posix

/// A notes folder that this program keeps in sync, as `notefolder watch` does.
///
/// While it runs, the `notefolder` command talks to it, so pairing and history need no code of your own.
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

    private let path: Path
    private let options: Options
    private let stopFlag: Result<StopFlag, any Error> = Result { try StopFlag() }

    /// Touches nothing until `run`. A path is bytes, since a file's name need not be UTF-8.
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
        let home = try FolderHome(path: path)
        let plan = try RunPlan(watching: options)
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
            if waitedMillis == 2000 { onEvent(FolderEvent(.notice, home.waitingForCommand)) }
        }

        let daemon = try Daemon(home: home, plan: plan, lock: lock, poller: poller)
        defer {
            daemon.stop()
            daemon.takeEvents().forEach(onEvent)
        }
        try daemon.start()
        while !isStopped {
            daemon.takeEvents().forEach(onEvent)
            try daemon.step()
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
