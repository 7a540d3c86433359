import Basics
import Foundation
import Posix
import Testing

/// The machines and processes of one test, in a temporary directory that goes away with them.
///
///     try await World.run { world in
///         let (a, b) = try world.couple(["n.txt": "one\n"])
///         try a.append("n.txt", "two\n")
///         try world.expect(["n.txt": "one\ntwo\n"])
///     }
final class World {
    let root: Path
    private(set) var machines: [Computer] = []
    private var jobs: [Job] = []
    private var cleanUps: [() -> Void] = []

    /// Runs a test on a thread of its own, where it may block, with only a few others at a time.
    static func run(_ body: @Sendable (World) throws -> Void) async throws {
        try await withTaskExecutorPreference(OwnThread()) {
            try World.runBlocking(body)
        }
    }

    private static let turns = DispatchSemaphore(value: max(4, ProcessInfo.processInfo.activeProcessorCount))

    private static func runBlocking(_ body: (World) throws -> Void) throws {
        turns.wait()
        defer { turns.signal() }
        let world = try World()
        defer { world.close() }
        do {
            try body(world)
        } catch {
            throw Failure(
                "\(error)" + world.machines.map { "\n-- \($0.name):\n\($0.log.suffix(2000))" }.joined())
        }
    }

    private init() throws {
        var template = Array((NSTemporaryDirectory() + "/nfXXXXXX").utf8CString)
        guard mkdtemp(&template) != nil else { throw Failure("Cannot make a temporary directory.") }
        root = try Directory.resolve(Path(template.dropLast().map { UInt8(truncatingIfNeeded: $0) }))
        // Some tests run the program as another user.
        chmod(root.description, 0o755)
    }

    /// A machine with a home and a notes folder of its own. See `Computer.prefix` for `prefix`.
    @discardableResult
    func machine(
        _ name: String, _ files: [String: String] = [:], start: Bool = true, prefix: [String] = []
    ) throws -> Computer {
        let machine = try Computer(name: name, in: self)
        machine.prefix = prefix
        machines.append(machine)
        for (path, text) in files { try machine.write(path, text) }
        if start { try machine.start() }
        return machine
    }

    /// Two paired, running machines, `a` and `b`, that both hold `files`.
    func couple(_ files: [String: String] = [:]) throws -> (Computer, Computer) {
        let (a, b) = (try machine("a", files), try machine("b"))
        try a.pair(with: b)
        try expect(files, on: [a, b])
        return (a, b)
    }

    /// Starts a program, which ends with the test at the latest.
    func spawn(
        _ words: [any ByteSource], environment: [String: String] = ProcessInfo.processInfo.environment,
        in directory: Path? = nil, input: Bytes = []
    ) throws -> Job {
        let job = try Job(
            words.map(\.asBytes), environment: environment, directory: directory ?? root, input: input,
            files: root.appending(Bytes("process-\(jobs.count)")))
        jobs.append(job)
        return job
    }

    /// Runs a program to its end. It must succeed.
    @discardableResult
    func execute(_ words: any ByteSource...) throws -> Outcome {
        try spawn(words).finish().succeeding()
    }

    /// Runs after the test's processes have ended, latest first.
    func atEnd(_ cleanUp: @escaping () -> Void) {
        cleanUps.append(cleanUp)
    }

    /// Makes changes with every `watch` stopped, then starts them again.
    func apart(_ changes: () throws -> Void) throws {
        for machine in machines { try machine.stop() }
        try changes()
        for machine in machines { try machine.start() }
    }

    /// Waits until the folders (by default, all) hold exactly `files`.
    func expect(_ files: [String: String], on machines: [Computer]? = nil, seconds: Double = patience) throws
    {
        let tree = Dictionary(uniqueKeysWithValues: files.map { (Path(Bytes($0)), Bytes($1)) })
        try expect(bytes: tree, on: machines, seconds: seconds)
    }

    /// Notes are read only once all sizes are right, since a read tells notefolder that an editor may have
    /// loaded that version.
    func expect(bytes files: [Path: Bytes], on machines: [Computer]? = nil, seconds: Double = patience) throws
    {
        let machines = machines ?? self.machines
        try wait(for: "\(brief(files)), but \(holdings(of: machines))", seconds: seconds) {
            machines.allSatisfy { $0.sizes == files.mapValues(\.count) }
                && machines.allSatisfy { $0.tree == files }
        }
    }

    /// Waits until the folders are equal and `isFinal` accepts them, and returns what they hold.
    @discardableResult
    func agree(
        on machines: [Computer]? = nil, seconds: Double = patience, until isFinal: ([Path: Bytes]) -> Bool
    ) throws -> [Path: Bytes] {
        let machines = machines ?? self.machines
        var tree: [Path: Bytes] = [:]
        try wait(for: "the folders to agree, but \(holdings(of: machines))", seconds: seconds) {
            tree = machines[0].tree
            return isFinal(tree) && machines.dropFirst().allSatisfy { $0.tree == tree }
        }
        return tree
    }

    private func holdings(of machines: [Computer]) -> String {
        machines.map { "\($0.name) has \(brief($0.tree))" }.joined(separator: " and ")
    }

    private func brief(_ tree: [Path: Bytes]) -> String {
        let shown = tree.sorted { $0.key < $1.key }.prefix(8).map { "\($0): \"\($1.prefix(200).printable)\"" }
        return "\(tree.count) files [\(shown.joined(separator: ", "))]"
    }

    private func close() {
        for job in jobs.reversed() { job.kill() }
        for cleanUp in cleanUps.reversed() { cleanUp() }
        for job in jobs.reversed() { job.kill() }
        // The paths inside need not be UTF-8, which rules out FileManager.
        _ = try? execute("sh", "-c", "chmod -R u+rwX \"$0\"; rm -rf \"$0\"", root)
        (machines, jobs, cleanUps) = ([], [], [])
    }
}

/// How long a condition may take. It is generous, because only a failing test waits this long.
let patience: Double = 60

func wait(
    for what: @autoclosure () -> String, seconds: Double = patience, line: Int = #line,
    file: String = #fileID,
    until condition: () throws -> Bool
) throws {
    let deadline = ContinuousClock.now + .seconds(seconds)
    var pause = 0.005
    while try !condition() {
        guard ContinuousClock.now < deadline else {
            throw Failure("Waited \(seconds) s for \(what()) (\(file):\(line))")
        }
        Thread.sleep(forTimeInterval: pause)
        pause = min(pause * 1.5, 0.1)
    }
}

/// Keeps a test's blocking waits off the shared pool, which has only one thread for each core. Unlike a bare
/// thread, it keeps the task, so that `#expect` knows its test.
private final class OwnThread: TaskExecutor {
    func enqueue(_ job: consuming ExecutorJob) {
        let job = UnownedJob(job)
        let thread = Thread { job.runSynchronously(on: self.asUnownedTaskExecutor()) }
        thread.stackSize = 8 << 20
        thread.start()
    }
}

extension Trait where Self == ConditionTrait {
    /// Skips a test, saying why, where a program is missing. With `CI=true` it runs, and so fails.
    static func needs(_ programs: String...) -> ConditionTrait {
        let environment = ProcessInfo.processInfo.environment
        let directories = (environment["PATH"] ?? "").split(separator: ":")
        let missing = programs.filter { name in
            !(name.hasPrefix("/") ? [""] : directories).contains { access("\($0)/\(name)", X_OK) == 0 }
        }
        return .enabled(
            if: missing.isEmpty || environment["CI"] == "true",
            "Not installed: \(missing.joined(separator: ", "))")
    }
}
