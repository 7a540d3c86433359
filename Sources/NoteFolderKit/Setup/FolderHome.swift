import Basics
import Posix
import SyncCore

/// The place of a notes folder, and of the files that belong to it. The folder need not exist yet.
package struct FolderHome: Sendable {
    static let privateName: Bytes = Bytes(".notefolder")

    /// Absolute, and free of links.
    package let path: Path
    package let state: StateDirectory

    package init(path: Path) throws {
        do {
            self.init(path: try Files.canonical(path), state: try .current())
        } catch let error as SystemError {
            throw Failure(
                "Cannot reach \(error.subject.printable): \(error.reason). Check the path and its permissions."
            )
        }
    }

    init(path: Path, state: StateDirectory) {
        self.path = path
        self.state = state
    }

    /// The folder that a command means: the one named, else the one that holds the current directory, else
    /// this user's only one.
    package static func locate(explicit: Path?, currentDirectory: Path) throws -> FolderHome {
        if let explicit {
            return try FolderHome(path: explicit.isAbsolute ? explicit : currentDirectory.appending(explicit))
        }
        return try FolderHome(path: currentDirectory).implied()
    }

    /// This user's notes folders. One that has gone counts only while it is watched.
    package static var known: [Path] {
        (try? StateDirectory.current())?.presentFolders.map(\.path) ?? []
    }

    /// The folder that is meant by a command given in this directory.
    func implied() throws -> FolderHome {
        if let holder = isSetUp ? self : enclosingFolder { return holder }
        var folders = state.presentFolders
        if folders.isEmpty { folders = state.records.map { FolderHome(path: $0.path, state: state) } }
        if folders.count == 1 { return folders[0] }
        guard !folders.isEmpty else {
            throw Failure(
                "There is no notes folder yet. Start one with `notefolder watch DIR`, or name one with --folder DIR."
            )
        }
        let list = folders.map(\.path.description).joined(separator: ", ")
        throw Failure("There are several notes folders: \(list). Choose one with --folder DIR.")
    }

    /// The nearest notes folder above this path.
    var enclosingFolder: FolderHome? {
        guard path.parent != path else { return nil }
        let parent = FolderHome(path: path.parent, state: state)
        return parent.isSetUp ? parent : parent.enclosingFolder
    }

    package var privateDirectory: Path { path.appending(FolderHome.privateName) }
    package var configPath: Path { privateFile("config.json") }
    package var databasePath: Path { privateFile("history.db") }
    var markerPath: Path { privateFile("folder.json") }
    var addressBookPath: Path { privateFile("addresses") }
    /// Exists while the folder is paused.
    var pausePath: Path { privateFile("paused") }
    /// Keeps out a process that reaches the folder by another path, or from another home.
    var folderLockPath: Path { privateFile("lock") }

    /// Nil until the folder has an id.
    package var keyPath: Path? { (try? storedID()).map(state.keyPath) }

    var place: Path { state.place(for: path) }
    var record: FolderRecord? { FolderRecord(in: place) }
    /// Guards the control socket, also while the folder is missing.
    var lockPath: Path { place.appending(Bytes("lock")) }

    /// Holds the web app's settings and keys.
    package var webDirectory: Path { place.appending(Bytes("web")) }
    /// Exists while the web app is switched on.
    package var webSwitchPath: Path { webDirectory.appending(Bytes("on")) }

    /// Where the control socket may be. The first does not depend on a login session, so that a service, a
    /// cron job and a shell agree on it. The second is for homes that cannot hold a socket.
    package var socketPaths: [Path] {
        let spare = ThisProcess.directory(in: "XDG_RUNTIME_DIR")?
            .appending(Bytes("notefolder-\(ID(hashing: place.bytes))"))
        return [place.appending(Bytes("control"))] + (spare.map { [$0] } ?? [])
    }

    /// Whether the folder is here with its id or its history.
    package var isSetUp: Bool {
        [markerPath, databasePath].contains { (try? Files.info($0)) != nil }
    }

    package var isWatched: Bool { FolderLock.isHeld(.watching, at: lockPath) }

    /// The `--listen` of the last `watch`, and whether it ran without `--no-discovery`.
    package var lastWatch: (listen: String?, discovery: Bool) {
        (record?.listen, record?.discovery ?? true)
    }

    /// The defaults, where `config.json` is missing or silent.
    package func settings() throws -> Settings {
        try configuration().settings
    }

    package func configuration() throws -> Configuration {
        try Configuration(at: configPath)
    }

    private func privateFile(_ name: String) -> Path {
        privateDirectory.appending(Bytes(name))
    }
}

extension StateDirectory {
    var presentFolders: [FolderHome] {
        records.map { FolderHome(path: $0.path, state: self) }.filter { $0.isSetUp || $0.isWatched }
    }
}
