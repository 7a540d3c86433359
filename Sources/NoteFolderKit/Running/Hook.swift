import Basics
import Posix

/// Runs the person's command after incoming changes, one run at a time and without waiting for it. Paths
/// that change during a run are gathered for the next.
final class Hook {
    /// Well within what the kernel allows for a program's arguments.
    private static let argumentBytes = 96 << 10
    private static let slowMillis: Int64 = 60_000
    private static let finishMillis: Int64 = 5_000

    private let folder: Path
    private var command: [Bytes] = []
    private var waiting: Set<Path> = []
    private var running: (child: Child, sinceMillis: Int64)?
    private var failure: String?
    private(set) var nextDeadline: Int64?

    init(folder: Path) {
        self.folder = folder
    }

    /// `paths` are relative to the folder. The latest `command` is the one that runs.
    func add(_ paths: [Bytes], for command: [Bytes]) {
        if command != self.command { (self.command, failure) = (command, nil) }
        if command.isEmpty { waiting = [] } else { waiting.formUnion(paths.map { Path($0) }) }
    }

    /// Whether a run is under way, or starts with the next `turn`.
    var isBusy: Bool { running != nil || !waiting.isEmpty }

    /// Starts and ends runs. Returns a failure, unless it is the same as the last.
    func turn(at now: Now) -> String? {
        guard isBusy else { return nil }
        let earlier = failure
        if let ending = running?.child.poll() {
            running = nil
            failure = describe(ending)
        }
        if running == nil, !waiting.isEmpty {
            do {
                running = (try Child(command + takeBatch(), in: folder, output: .errors), now.uptimeMillis)
            } catch {
                waiting = []
                failure = advice("could not be started: \((error as? SystemError)?.reason ?? "\(error)")")
            }
        }
        // The longer a run has taken, the less often it is asked after.
        nextDeadline = running.map {
            now.uptimeMillis + min(5 + (now.uptimeMillis - $0.sinceMillis) / 4, 5000)
        }
        return failure == earlier ? nil : failure
    }

    /// For `status`: the last run's failure, or a run that seems stuck.
    func problem(at now: Now) -> String? {
        guard let running, now.uptimeMillis - running.sinceMillis > Hook.slowMillis else { return failure }
        return advice("has been running for over a minute, and later changes wait for it")
    }

    /// Gives the remaining runs a few seconds, and returns what went wrong. A run that takes longer goes on
    /// alone.
    func finish() -> [String] {
        let end = Now.current().uptimeMillis + Hook.finishMillis
        var problems: [String] = []
        while isBusy, Now.current().uptimeMillis < end {
            if let problem = turn(at: .current()) { problems.append(problem) }
            ThisProcess.sleep(millis: 5)
        }
        if !waiting.isEmpty {
            problems.append(advice("was still running, and has missed the latest changes"))
        }
        (running, waiting) = (nil, [])
        return problems
    }

    /// The paths are absolute, so none can be taken for an option.
    private func takeBatch() -> [Bytes] {
        var (batch, size) = ([Bytes](), 0)
        for path in waiting.sorted() {
            guard size < Hook.argumentBytes else { break }
            waiting.remove(path)
            batch.append(folder.appending(path).bytes)
            size += folder.bytes.count + path.bytes.count + 2 + MemoryLayout<Int>.size
        }
        return batch
    }

    private func describe(_ ending: Child.Ending) -> String? {
        switch ending {
        case .exited(status: 0): nil
        case .exited(let status): advice("failed with status \(status)")
        case .killed(let signal): advice("was ended by signal \(signal)")
        }
    }

    private func advice(_ what: String) -> String {
        "The hook `\((command.first ?? []).printable)` \(what). Check `hook` in .notefolder/config.json."
    }
}
