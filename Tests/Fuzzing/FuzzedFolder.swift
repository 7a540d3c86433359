import Basics
import FolderAPI
import FolderEngine
import NoteStore
import SyncCore

/// The real engine on a folder in memory, which has a member, a guest, and a note borrowed from that guest.
final class FuzzedFolder {
    /// A stopped folder.
    struct Image {
        var disk: MemoryDisk.Image
        var store: Bytes?
    }

    static let own: Machine = Machine(key: Bytes(repeating: 1, count: 32), name: Bytes("own"))
    static let member: Machine = Machine(key: Bytes(repeating: 2, count: 32), name: Bytes("member"))
    static let guest: Machine = Machine(key: Bytes(repeating: 3, count: 32), name: Bytes("guest"))
    static let borrowedShare: ID = ID(high: 7, low: 7)
    static let notes: [Path] = ["a.txt", "d/b.md", "Shared/guest/c.txt"]
    static let photo: Bytes = Bytes("a picture")
    /// Found in no file but `d/b.md`, which the guest does not have.
    static let secret: Bytes = Bytes("only members read this")

    /// The same bytes on every run, so that an input that once failed keeps its meaning.
    static let start: Result<Image, any Error> = Result {
        let disk = MemoryDisk()
        try disk.makeDirectory("d")
        disk.put(Bytes("one two\nthree\n"), at: notes[0])
        disk.put(secret, at: notes[1])
        disk.put(photo, at: "d/p.png")
        let folder = try FuzzedFolder(Image(disk: disk.image, store: nil))
        try folder.settle()
        folder.disk.put(Bytes("one two\nthree\nfour\n"), at: notes[0])
        let engine = folder.engine
        try engine.admit(
            member, terms: engine.terms(sharing: nil, readOnly: false), offered: true, at: folder.now)
        try engine.admit(
            guest, terms: engine.terms(sharing: notes[0], readOnly: false), offered: true,
            at: folder.now)
        let terms = [1] + borrowedShare.bytes + Path(notes[2].name).encoded() + [0]
        try engine.admit(guest, terms: terms, offered: false, at: folder.now)
        _ = try engine.perform(
            TitleRequest { ($0.note, $0.title) = (notes[1], Bytes("Bee")) }, at: folder.now)
        try folder.settle()
        return try folder.stop()
    }

    private static let mostTurns: Int = 300

    let disk: MemoryDisk
    let store: Store
    let engine: Engine
    private(set) var now: Now = Now(uptimeMillis: 1000, wallMillis: 1_800_000_000_000)
    private(set) var sent: [(peer: ID, message: Message)] = []
    private(set) var problemCount: Int = 0
    private let compressor: Compressor = Compressor()

    init(_ image: Image) throws {
        (disk, store) = (MemoryDisk(image.disk), try Store(image: image.store))
        engine = try Engine(
            disk: disk, store: store, machine: FuzzedFolder.own, secret: [], settings: Settings(), seed: 1,
            at: now)
    }

    /// Takes turns for as long as there is work that is due within `millis`.
    func settle(millis: Int64 = 1500) throws {
        let end = now.uptimeMillis + millis
        for _ in 0..<FuzzedFolder.mostTurns {
            guard let due = engine.nextDeadline, due <= end else { return }
            let step = max(1, due - now.uptimeMillis)
            now = Now(uptimeMillis: now.uptimeMillis + step, wallMillis: now.wallMillis + step)
            for effect in try engine.turn(at: now) { try take(effect) }
        }
        try require(false, "the engine comes to rest")
    }

    /// Runs the commands that read, and one that writes. Each may refuse, in printable words.
    func runCommands() throws {
        var requests: [JSON] = ["status", "list", "log", "conflicts", "trash", "storage"].map {
            ["command": $0]
        }
        for command in ["log", "diff", "blame", "members", "undo"] as [JSON] {
            requests += FuzzedFolder.notes.map { ["command": command, "note": JSON($0)] }
        }
        for request in requests {
            do {
                let reply: any JSONObject = try engine.perform(Requests.read(request), at: now)
                _ = reply.json.encoded()
            } catch let failure as Failure {
                try requirePrintable(failure)
            }
        }
    }

    func stop() throws -> Image {
        try engine.finish(at: now)
        return Image(disk: disk.image, store: store.image())
    }

    private func take(_ effect: Effect) throws {
        switch effect {
        case .send(let bytes, _, let peer):
            sent.append((peer, try Message(decoding: bytes, with: compressor)))
        case .report(let event):
            try requirePrintable(event.message)
            if event.kind == .problem { problemCount += 1 }
        case .disconnect, .peersChanged, .store, .wentIdle: break
        }
    }
}
