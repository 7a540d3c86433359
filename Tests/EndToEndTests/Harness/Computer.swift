import Basics
import Foundation
import Posix
import Synchronization
import Testing

/// A home directory with a notes folder, on which the built program runs.
final class Computer {
    /// `$NOTEFOLDER`, or else the program that was built beside these tests.
    static let binary: Path =
        ProcessInfo.processInfo.environment["NOTEFOLDER"].map { Path(Bytes($0)) }
        ?? ((try? Directory.resolve("/proc/self/exe")) ?? "").parent / "notefolder"

    unowned let world: World
    let name: String
    let home: Path
    var folder: Path
    let port: UInt16 = Computer.freePort()
    var environment: [String: String]
    /// The build that `watch` and commands run.
    var binary: Path = Computer.binary
    /// Words before every command, to enter a network namespace or become another user.
    var prefix: [String] = []
    /// The options that keep `watch` on loopback. Empty them only inside a network namespace of the test's own.
    var networkOptions: [String]
    /// The latest `watch`.
    private(set) var watch: Job?
    private var earlierLogs = ""

    init(name: String, in world: World) throws {
        (self.world, self.name) = (world, name)
        home = world.root / "\(world.machines.count)"
        folder = home / "Notes"
        networkOptions = ["--listen", "127.0.0.1:\(port)", "--no-discovery"]
        let inherited = ["PATH", "LD_LIBRARY_PATH", "LLVM_PROFILE_FILE", "ASAN_OPTIONS"]
        environment = ProcessInfo.processInfo.environment.filter { inherited.contains($0.key) }
        environment.merge(
            [
                "HOME": "\(home)", "XDG_RUNTIME_DIR": "\(home)/run", "LANG": "C.UTF-8", "TZ": "UTC",
                "SHELL": "/bin/sh",
            ]
        ) { $1 }
        try Files.makeDirectories(folder)
        try Files.makeDirectories(home / "run", mode: 0o700)
    }

    var address: String { "127.0.0.1:\(port)" }

    /// All that every `watch` here has printed.
    var log: String { earlierLogs + (watch.map { $0.output + $0.errors } ?? "") }

    /// A figure of `watch` from /proc/PID/status.
    func memoryMiB(_ field: String) throws -> Double {
        let status = try String(contentsOfFile: "/proc/\(try #require(watch).pid)/status", encoding: .utf8)
        let line = status.split(separator: "\n").first { $0.hasPrefix(field) }
        return try #require(line.flatMap { Double($0.filter(\.isNumber)) }) / 1024
    }

    // MARK: Commands

    @discardableResult
    func launch(_ options: [String] = []) throws -> Job {
        earlierLogs = log
        let watch = try spawn([binary, "watch", folder, "--name", name] + networkOptions + options)
        self.watch = watch
        return watch
    }

    /// Starts `watch`, and waits until it answers.
    func start(_ options: String...) throws {
        let watch = try launch(options)
        try wait(for: "\(name) to start") {
            guard watch.isRunning else { throw Failure("\(name) ended: \(watch.errors)") }
            return (try? json("status"))?["watching"] == true
        }
    }

    @discardableResult
    func stop(_ signal: Int32 = SIGTERM) throws -> Outcome? {
        watch?.signal(signal)
        return try watch?.finish()
    }

    /// Starts any program as this machine's user, by default in its home.
    func spawn(_ words: [any ByteSource], in directory: Path? = nil, input: Bytes = []) throws -> Job {
        try world.spawn(prefix + words, environment: environment, in: directory ?? home, input: input)
    }

    /// Starts a notefolder command on this folder.
    func begin(_ words: [any ByteSource]) throws -> Job {
        try spawn([binary] + words + ["--folder", folder])
    }

    /// Runs a notefolder command on this folder, whatever its status.
    func attempt(_ words: any ByteSource...) throws -> Outcome {
        try begin(words).finish()
    }

    /// Runs a notefolder command on this folder. It must succeed.
    @discardableResult
    func run(_ words: any ByteSource...) throws -> Outcome {
        try begin(words).finish().succeeding()
    }

    func json(_ words: any ByteSource...) throws -> JSON {
        try JSON(parsing: begin(words + ["--json"]).finish().succeeding().bytes)
    }

    /// Runs a shell script in the notes folder, with `notefolder` on its path, whatever its status.
    func shell(_ script: String) throws -> Outcome {
        try spawn(["env", "PATH=\(searchPath)", "sh", "-ec", script], in: folder).finish()
    }

    /// `PATH`, with the program's directory first.
    var searchPath: String { "\(Computer.binary.parent):\(environment["PATH"] ?? "")" }

    /// Starts a command that prints a code and waits, such as `pair` or `share NOTE`.
    func offer(_ words: [String] = ["pair"]) throws -> (offer: Job, code: String) {
        let offer = try begin(words + ["--json"])
        try offer.expectOutput("\n")
        return (offer, try JSON(parsing: Bytes(offer.output.utf8.prefix { $0 != 0x0A }))["code"].text ?? "")
    }

    func pair(with other: Computer, offering words: [String] = ["pair"]) throws {
        let (offer, code) = try offer(words)
        let joined = try other.run("pair", code, "--address", address)
        #expect(joined.lines.first?.contains(" with you") == (words.first == "share"))
        try offer.finish().succeeding()
    }

    /// Waits until `watch` has printed `text`.
    func expectLog(_ text: String) throws {
        try wait(for: "\(name) to report \"\(text)\"") { log.contains(text) }
    }

    /// Waits until a note has exactly `count` versions, and returns their ids, newest first.
    @discardableResult
    func expectVersions(_ count: Int, of note: some ByteSource) throws -> [String] {
        var versions: [JSON] = []
        try wait(for: "\(count) versions on \(name), not \(versions.count)") {
            versions = (try? json("log", note))?["versions"].array ?? []
            return versions.count == count
        }
        return versions.compactMap { $0["id"].text }
    }

    // MARK: Files

    func read(_ path: some ByteSource) throws -> String {
        try TestFiles.read(folder / path).asText
    }

    /// Opens nothing, so notefolder does not take the note as read.
    func size(_ path: some ByteSource) -> Int? {
        TestFiles.info(folder / path)?.size
    }

    /// Waits for a version by its size, without reading it.
    func expectArrival(_ path: some ByteSource, _ content: some ByteSource) throws {
        try wait(for: "\(content.asBytes.prefix(200).printable) to reach \(name)") {
            size(path) == content.asBytes.count
        }
    }

    func write(_ path: some ByteSource, _ content: some ByteSource) throws {
        try TestFiles.write(folder / path, content.asBytes)
    }

    func append(_ path: some ByteSource, _ content: some ByteSource) throws {
        try TestFiles.append(folder / path, content.asBytes)
    }

    /// Opens, changes and saves, as an editor started just now would.
    func edit(_ path: some ByteSource, _ old: some ByteSource, _ new: some ByteSource) throws {
        var content = try TestFiles.read(folder / path)
        guard let range = content.firstRange(of: old.asBytes) else {
            throw Failure("\(name) lacks \"\(old.asBytes.printable)\" in \(content.prefix(200).printable)")
        }
        content.replaceSubrange(range, with: new.asBytes)
        try write(path, content)
    }

    func remove(_ path: some ByteSource) throws {
        try Directory.current.remove(folder / path)
    }

    func rename(_ path: some ByteSource, to target: some ByteSource) throws {
        try Files.makeDirectories((folder / target).parent)
        try Directory.current.rename(folder / path, to: folder / target, in: .current, .replacing)
    }

    var sizes: [Path: Int] { TestFiles.sizes(beneath: folder) }

    var tree: [Path: Bytes] {
        Dictionary(uniqueKeysWithValues: sizes.keys.map { ($0, (try? TestFiles.read(folder / $0)) ?? []) })
    }

    // MARK: Ports

    private static let portsTried = Atomic<Int>(Int.random(in: 0..<10_000))

    /// Ports come from below the kernel's own range, so that no outgoing connection takes one between runs of
    /// `watch`.
    static func freePort() -> UInt16 {
        while true {
            let port = UInt16(22_000 + portsTried.add(1, ordering: .relaxed).newValue % 10_000)
            let sockets = (try? String(contentsOfFile: "/proc/net/tcp", encoding: .utf8)) ?? ""
            if !sockets.contains(":\(String(port, radix: 16, uppercase: true)) ") { return port }
        }
    }
}
