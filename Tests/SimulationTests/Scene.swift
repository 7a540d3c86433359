import Basics
import FolderAPI
import FolderEngine
import SyncCore
import Testing

/// A few simulated machines for a scripted story. Each step runs until all is quiet.
final class Scene {
    let cluster = Cluster(seed: 1)
    let a: Computer
    let b: Computer

    init(_ files: [Path: String], copy: [Path: String] = [:], paired: Bool = true) throws {
        a = try cluster.add(Computer(name: "a"), files: files)
        b = try cluster.add(Computer(name: "b"), files: copy)
        try cluster.run()
        if paired { try pair() }
    }

    func pair() throws {
        try cluster.pair(a, b)
        try cluster.run()
    }

    func guest(of note: Path, readOnly: Bool = false) throws -> Computer {
        let guest = try cluster.add(Computer(name: "g"))
        try cluster.pair(a, guest, sharing: note, readOnly: readOnly)
        try cluster.run()
        return guest
    }

    func step(_ action: () throws -> Void) throws {
        try action()
        try cluster.run()
    }

    func write(_ text: String, to path: Path, on computer: Computer) throws {
        try step {
            try computer.files.makeDirectories(path.parent)
            try computer.files.put(Bytes(text), at: path)
        }
    }

    func move(_ source: Path, to target: Path, on computer: Computer) throws {
        try step { try computer.files.move(source, to: target, replacing: false) }
    }

    /// Runs `steps` with the machine stopped.
    func whileStopped(_ computer: Computer, losingHistory: Bool = false, _ steps: () throws -> Void) throws {
        cluster.stop(computer)
        if losingHistory { computer.restore(files: computer.files, image: nil) }
        try steps()
        try step { try cluster.start(computer) }
    }

    @discardableResult
    func perform(_ request: JSON, on computer: Computer) throws -> JSON {
        let reply = try computer.perform(request, at: cluster.uptime)
        try cluster.run()
        return reply
    }

    func texts(on computer: Computer) -> [Path: String] {
        computer.files.tree.mapValues { String(decoding: $0, as: UTF8.self) }
    }

    /// The files of both members, or nil if they differ.
    var agreed: [Path: String]? { texts(on: a) == texts(on: b) ? texts(on: a) : nil }
}

/// Typed requests, as a program makes them.
extension Scene {
    @discardableResult
    func ask<Asked: Request>(_ request: Asked, on computer: Computer) throws -> Asked.Reply {
        let reply = try #require(computer.engine).perform(request, at: computer.now(cluster.uptime))
        try cluster.run()
        return reply
    }

    func current(_ path: Path, on computer: Computer) throws -> NoteVersion {
        try ask(ReadRequest { $0.note = path }, on: computer)
    }

    @discardableResult
    func edit(_ note: NoteVersion, to text: String, on computer: Computer) throws -> NoteVersion {
        try ask(
            EditRequest {
                ($0.note, $0.base, $0.content) = (Path(Bytes(note.id.description)), note.version, Bytes(text))
            }, on: computer)
    }
}
