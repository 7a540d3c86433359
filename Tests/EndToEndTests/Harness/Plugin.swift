import Basics
import FolderAPI
import FolderLive
import Foundation
import SyncCore

/// A stand-in for an editor's plugin, on a real `notefolder client`. It reads only when it is asked to.
final class Plugin {
    let job: Job
    let uri: String
    /// What has been read and not taken yet.
    var messages: [JSON] = []
    private(set) var counts = (made: 0, applied: 0)
    private let (input, output): (Int32, Int32)
    private var framing = Framing()
    private var lastID = 0

    init(on machine: Computer, _ path: String = "n.txt") throws {
        let pipes = ["in", "out"].map { "\(machine.home)/\($0)-\(UInt32.random(in: 0 ... .max))" }
        for pipe in pipes { mkfifo(pipe, 0o600) }
        (input, output) = (Glibc.open(pipes[0], O_RDWR | O_CLOEXEC), Glibc.open(pipes[1], O_RDWR | O_CLOEXEC))
        job = try machine.spawn(
            ["sh", "-c", "exec \"$0\" client <\"$1\" >\"$2\"", machine.binary] + pipes, in: machine.folder)
        uri = "file://\(machine.folder)/\(path)"
    }

    deinit {
        close(input)
        close(output)
    }

    static func opening(_ path: String = "n.txt", on machine: Computer) throws -> Plugin {
        let plugin = try Plugin(on: machine, path)
        let reply = try plugin.call("open", ["content": JSON(machine.read(path))])
        guard reply["result"] != .null else { throw Failure("`open` gave \(reply.encoded().printable)") }
        return plugin
    }

    func write(_ bytes: Bytes) {
        _ = bytes.withUnsafeBytes { Glibc.write(input, $0.baseAddress, $0.count) }
    }

    /// Without an id, it is a notification.
    func send(_ method: String, _ parameters: JSON = .object([]), id: JSON = .null) {
        let members =
            (parameters["uri"] == .null ? [JSON.Member(key: Bytes("uri"), value: JSON(uri))] : [])
            + (parameters.members ?? [])
        write(
            Framing.framed(["jsonrpc": "2.0", "id": id, "method": JSON(method), "params": .object(members)]))
    }

    @discardableResult
    func call(_ method: String, _ parameters: JSON = .object([])) throws -> JSON {
        lastID += 1
        send(method, parameters, id: JSON(lastID))
        return try next { $0["id"] == JSON(lastID) }
    }

    func edit(_ text: String, at start: TextPosition, to end: TextPosition? = nil) -> JSON {
        counts.made += 1
        let range = TextRange(start: start, end: end ?? start)
        return [
            "revision": JSON(counts.applied), "delta": [["range": range.json, "replacement": JSON(text)]],
        ]
    }

    /// Waits for such a message, and takes it.
    @discardableResult
    func next(where matches: (JSON) -> Bool) throws -> JSON {
        while true {
            if let index = messages.firstIndex(where: matches) { return messages.remove(at: index) }
            guard try read(millis: Int32(patience * 1000)) else {
                throw Failure(
                    "The client is silent, after \(JSON.array(messages).encoded().printable): \(job.errors)")
            }
        }
    }

    /// The parameters of the next such notification.
    func notice(_ method: JSON) throws -> JSON {
        try next { $0["method"] == method }["params"]
    }

    /// Returns false if nothing came in that time.
    @discardableResult
    func read(millis: Int32) throws -> Bool {
        var entry = pollfd(fd: output, events: Int16(POLLIN), revents: 0)
        guard poll(&entry, 1, millis) > 0 else { return false }
        framing.add(
            Bytes(unsafeUninitializedCapacity: 1 << 16) {
                $1 = max(0, Glibc.read(output, $0.baseAddress, $0.count))
            })
        while let message = try framing.next().map(JSON.init(parsing:)) {
            if message["method"] == "edit", message["params"]["revision"] == JSON(counts.made) {
                counts.applied += 1
            }
            messages.append(message)
        }
        return true
    }
}
