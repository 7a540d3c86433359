import Basics
import NoteStore
import Posix

/// `history.db` as a file: checking it, and setting it aside when it is damaged.
struct HistoryFile {
    let home: FolderHome

    private var stampPath: Path { home.place.appending(Bytes("closed")) }

    /// Reading every page takes time, so it is done only if the file is not as the last clean stop left it.
    func open() throws -> Store {
        let isTrusted = stamp != nil && stamp == (try? Files.read(stampPath))
        let store = try Store(path: home.databasePath, readOnly: false)
        if !isTrusted { try store.checkIntegrity() }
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
        return "history.db was damaged and is set aside as \(target). \(HistoryFile.recovery)"
    }

    static let recovery: String = "The notes are unharmed, and paired machines will refill the history."

    private var stamp: Bytes? {
        (try? Files.info(home.databasePath)).map {
            Bytes("\($0.inode) \($0.size) \($0.modifiedNanos) \($0.changedNanos)\n")
        }
    }
}
