import Basics
import FolderEngine
import NoteStore
import Posix
import SyncCore

/// `history.db` as a file: checking it, and setting it aside when it is damaged.
struct HistoryFile {
    let home: FolderHome

    private var stampPath: Path { home.place.appending(Bytes("closed")) }
    /// Names the file that was set aside, until its records have been taken over.
    private var salvagePath: Path { home.place.appending(Bytes("salvage")) }

    private static let trustedMillis: Int64 = 7 * 86_400_000

    /// Reading the whole log takes time, so it is done only if the file is not as the last clean stop left it,
    /// and once a week, since a bit that flips changes no time.
    func open() throws -> Store {
        let isTrusted = stamp != nil && stamp == (try? Files.read(stampPath))
        let store = try Store(path: home.databasePath, readOnly: false)
        if isTrusted { try store.checkStateMeanwhile() } else { try store.checkIntegrity() }
        return store
    }

    /// Call once the store is closed.
    func recordCleanStop() {
        if let stamp { try? Files.write(stamp, to: stampPath, mode: 0o600) }
    }

    /// Call once the store is closed. Returns what to tell the person.
    func setAside(at now: Now) throws -> String {
        let time = CalendarTime(wallMillis: now.wallMillis).rfc3339.filter { $0 != ":" }
        var target = home.privateDirectory.appending(Bytes("history-damaged-\(time).db"))
        while try Files.info(target) != nil { target = Path(target.bytes.dropLast(3) + "+.db".utf8) }
        // The log goes with it, since it may hold the newest versions.
        for suffix in ["", "-wal", "-shm"].map({ Bytes($0) }) {
            let source = Path(home.databasePath.bytes + suffix)
            if try Files.info(source) != nil { try Files.move(source, to: Path(target.bytes + suffix)) }
        }
        try? Files.write(target.name, to: salvagePath, mode: 0o600)
        return "history.db was damaged and is set aside as \(target). \(HistoryFile.recovery)"
    }

    /// Gives a new history what can still be read of the one that was set aside. Call before the first turn.
    func salvage(into engine: Engine) throws {
        guard let name = try? Files.read(salvagePath) else { return }
        if Names.mayTravel(name),
            let damaged = try? Store(path: home.privateDirectory.appending(name), readOnly: true)
        {
            try engine.salvage(from: damaged)
        }
        try Files.remove(salvagePath)
    }

    static let recovery: String = "The notes are unharmed, and paired machines will refill the history."

    private var stamp: Bytes? {
        (try? Files.info(home.databasePath)).map {
            let week = Now.current().wallMillis / HistoryFile.trustedMillis
            return Bytes("\($0.inode) \($0.size) \($0.modifiedNanos) \($0.changedNanos) \(week)\n")
        }
    }
}
