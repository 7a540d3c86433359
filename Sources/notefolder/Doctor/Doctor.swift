import Basics
import FolderAPI
import Glibc
import NoteFolderKit
import NoteStore
import Posix
import SyncCore

/// Checks a folder's surroundings. It mends nothing and leaves nothing behind, beyond syncing each mailbox once.
final class Doctor {
    let place: Place
    /// Empty if it cannot be had; one of the checks then says why.
    let status: Status

    private var (hasKey, hasSoundDatabase) = (false, false)

    /// Whether commands may be run on the folder, which would otherwise replace a lost key or database.
    var isSafeToOpen: Bool { isWatching || hasKey && hasSoundDatabase && (try? home.settings()) != nil }
    var home: FolderHome { place.home }
    var isWatching: Bool { status.isWatching }

    init(of place: Place) throws {
        guard try Files.info(place.folder)?.isDirectory == true else {
            throw Failure(
                "\(place.folder) is not there. Mount its disk, or name another folder with --folder DIR.")
        }
        self.place = place
        status = (try? place.perform(StatusRequest())) ?? Status()
    }

    /// In the order in which they must run.
    var checks: [(name: String, run: () throws -> [Finding])] {
        [
            ("settings", settings), ("inotify", inotify), ("file system", fileSystem), ("key", key),
            ("free space", freeSpace), ("database", database), ("other synchronizers", otherSynchronizers),
            ("port", port), ("multicast", multicast), ("relay", relays), ("peers", peers),
            ("web app", webApp), ("mailboxes", mailboxes),
        ]
    }

    /// A check that cannot be made fails, and the others go on.
    static func findings(of check: () throws -> [Finding]) -> [Finding] {
        do {
            return try check()
        } catch {
            return [
                .failed("\(error)", mend: "Check the permissions of what is named, then run doctor again.")
            ]
        }
    }

    var notSetUp: [Finding] { [.skipped("The folder is not set up yet; `notefolder watch` does that.")] }

    private func settings() -> [Finding] {
        let remedy = "Edit \(home.configPath)."
        do {
            let warnings = try home.configuration().warnings
            return warnings.isEmpty
                ? [.ok("Nothing is amiss in config.json.")] : warnings.map { .warning($0, mend: remedy) }
        } catch {
            return [.failed("\(error)", mend: remedy)]
        }
    }

    private func key() throws -> [Finding] {
        guard let path = home.keyPath else { return notSetUp }
        guard let key = try Files.info(path) else {
            return [
                .failed(
                    "\(path) is missing, so the next `watch` would start as a new, unpaired machine.",
                    mend:
                        "Run as the user who set the folder up, restore the key from a backup, or pair again."
                )
            ]
        }
        hasKey = key.user == ThisProcess.user
        let (file, directory) = (path.bytes.shellWord, path.parent.bytes.shellWord)
        if !hasKey {
            return [
                .failed("\(path) belongs to another user.", mend: "sudo chown \(ThisProcess.user) \(file)")
            ]
        }
        if key.mode & 0o777 != 0o600 && key.mode & 0o777 != 0o400 {
            let mode = String(key.mode, radix: 8)
            return [
                .failed("\(path) has mode \(mode), and should be yours alone.", mend: "chmod 600 \(file)")
            ]
        }
        if try (Files.info(path.parent)?.mode ?? 0) & 0o022 != 0 {
            return [
                .failed("Other users can replace the keys in \(path.parent).", mend: "chmod 700 \(directory)")
            ]
        }
        return [.ok("Only you can read it.")]
    }

    /// Each is given a round, since nothing less shows that it takes what is written.
    private func mailboxes() throws -> [Finding] {
        guard !status.mailboxes.isEmpty else { return [] }
        guard isSafeToOpen, !status.isPaused else {
            return [.skipped("They are not tried while syncing is held up.")]
        }
        return try place.perform(MailboxRequest { $0.action = .check }).mailboxes.map { mailbox in
            let place = mailbox.place.printable
            let lack = Views.lack(of: mailbox)
            if let problem = mailbox.problem {
                return .failed("\(place) fails\(lack.map { ", and \($0)" } ?? "").", mend: problem)
            }
            return .ok(
                "\(place) \(lack ?? "has every change"). Its history is in \(counted(mailbox.objects, "object")) of \(Wording.size(mailbox.bytes))."
            )
        }
    }

    private func freeSpace() throws -> [Finding] {
        let (free, total) = try Directory.current.open(home.path, flags: O_RDONLY | O_DIRECTORY).space()
        return [Finding.space(freeBytes: free, reserveBytes: Limits.reserveBytes(ofTotal: total))]
    }

    private func database() throws -> [Finding] {
        guard let file = try Files.info(home.databasePath) else {
            let remedy = "Run `notefolder watch`: it rebuilds the history from the notes and from peers."
            return home.isSetUp ? [.warning("history.db is missing.", mend: remedy)] : notSetUp
        }
        do {
            try Store(path: home.databasePath, readOnly: true).checkIntegrity()
            hasSoundDatabase = true
            return [.ok("history.db is intact (\(Wording.size(file.size))).")]
        } catch let error as StoreError where error.kind == .damaged {
            let remedy =
                "Stop `watch`, move \(home.databasePath) aside and start again. The notes stay, and peers refill the history."
            return [.failed("\(error)", mend: remedy)]
        } catch let error as StoreError where error.kind == .newerFormat {
            return [.failed("\(error)", mend: "Update notefolder.")]
        }
    }

    /// What other programs leave at the top of a directory that they manage.
    private static let marks: KeyValuePairs<String, String> = [
        ".stfolder": "Syncthing", ".dropbox": "Dropbox", ".dropbox.cache": "Dropbox",
        ".sync/ID": "Resilio Sync",
        ".nextcloudsync.log": "Nextcloud", ".owncloudsync.log": "ownCloud", ".debris": "MEGA",
        ".SynologyWorkingDirectory": "Synology Drive",
    ]

    private func otherSynchronizers() -> [Finding] {
        var findings: [Finding] = []
        for directory in sequence(first: home.path, next: { $0.parent == $0 ? nil : $0.parent }) {
            // In a home directory, .dropbox is only the program's settings.
            var programs = Doctor.marks.filter {
                $0.key != ".dropbox" || directory != ThisProcess.homeDirectory
            }
            .filter { (try? Files.info(directory.appending(Bytes($0.key)))) != nil }.map(\.value)
            if ((try? Files.names(in: directory)) ?? []).contains(where: { name in
                [".sync_", "._sync_"].contains { name.starts(with: $0.utf8) } && name.ends(with: ".db".utf8)
            }) {
                programs.append("Nextcloud")
            }
            findings += Set(programs).sorted().map {
                .warning(
                    "\($0) seems to manage \(directory). Two synchronizers undo each other's merges, and a "
                        + "database that is copied while in use gets damaged.",
                    mend: "Have \($0) leave out \(home.path), or move the notes elsewhere.")
            }
        }
        return findings.isEmpty ? [.ok("None has left its marks in or above the folder.")] : findings
    }
}

extension Finding {
    static func space(freeBytes: Int, reserveBytes: Int) -> Finding {
        let (free, reserve) = (Wording.size(freeBytes), Wording.size(reserveBytes))
        let remedy =
            "Free some space. `notefolder storage` shows what the folder takes, and --trim frees some."
        if freeBytes < reserveBytes {
            return .failed(
                "\(free) is free, under the reserve of \(reserve), so incoming changes wait.", mend: remedy)
        }
        if freeBytes < 2 * reserveBytes {
            return .warning("\(free) is free. Under \(reserve), incoming changes will wait.", mend: remedy)
        }
        return .ok("\(free) is free.")
    }
}
