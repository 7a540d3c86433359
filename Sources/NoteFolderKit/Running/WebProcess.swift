import Basics
import FolderAPI
import Posix

/// Keeps the web app's server running while it is switched on.
///
/// The server is a process of its own and an ordinary client of the control socket. So no browser can hold syncing up or
/// crash it, and a folder without the web app loads none of its libraries. The server writes one line: an empty one once it
/// listens, or else why it cannot. It ends by itself when the folder's process does.
final class WebProcess {
    private static let firstRetryMillis: Int64 = 250
    private static let longestRetryMillis: Int64 = 30_000

    private let command: [Bytes]
    private let switchPath: Path
    private let poller: Poller
    private var running: (child: Child, output: Descriptor, said: Bytes)?
    private var retryMillis: Int64 = WebProcess.firstRetryMillis
    private(set) var nextDeadline: Int64? = 0
    /// Why it is not serving, though it is switched on.
    private(set) var problem: String?

    /// - Parameter command: Runs the server, given the folder's path as one more argument.
    init(command: [Bytes], home: FolderHome, poller: Poller) {
        (self.command, switchPath, self.poller) = (command + [home.path.bytes], home.webSwitchPath, poller)
    }

    /// Whether it has yet to start or to fail.
    var isStarting: Bool { nextDeadline == 0 || (running.map { $0.said != [0x0A] } ?? false) }

    func turn(at now: Now) {
        guard nextDeadline ?? .max <= now.uptimeMillis else { return }
        nextDeadline = nil
        guard (try? Files.info(switchPath)) != nil else { return }
        do {
            let (child, output) = try Child.piped(command)
            running = (child, output, [])
            try poller.add(output.number, .readable) { [unowned self] _ in listen() }
        } catch {
            fail("The web app cannot be started: \(error). Restart `notefolder watch`.")
        }
    }

    func follow(_ request: WebRequest) {
        guard request.restarts || running == nil else { return }
        stop()
        (nextDeadline, retryMillis, problem) = (0, WebProcess.firstRetryMillis, nil)
    }

    /// Returns once its ports are free.
    func stop() {
        guard let (child, output, _) = running.take() else { return }
        poller.remove(output.number)
        child.kill()
    }

    private func listen() {
        guard let (_, output, said) = running else { return }
        let more = (try? Terminal(number: output.number).read()) ?? []
        running?.said += more
        if said + more == [0x0A] { (problem, retryMillis) = (nil, WebProcess.firstRetryMillis) }
        guard more.isEmpty else { return }
        let reason = said.split(separator: 0x0A).last?.printable
        fail(reason ?? "The web app's server has ended, and is being started again.")
    }

    private func fail(_ reason: String) {
        stop()
        (problem, nextDeadline) = (reason, Now.current().uptimeMillis + retryMillis)
        retryMillis = min(2 * retryMillis, WebProcess.longestRetryMillis)
    }
}
