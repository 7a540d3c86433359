import Basics
import Posix
import SyncCore

/// Who a folder is on this machine.
struct FolderIdentity {
    enum Origin {
        case existing
        case new
        /// The path was a notes folder, but `.notefolder` has gone.
        case startedAnew
        /// The folder came without its key, as a copy from another machine does.
        case copiedWithoutKey
    }

    let id: ID
    /// The secret that the key pair is made from.
    let seed: Bytes
    let origin: Origin
}

extension FolderHome {
    /// The version of the layout of `.notefolder`.
    static let format: Int = 1

    /// The id in `.notefolder`, or nil if it is missing or damaged. Throws if a newer notefolder wrote it.
    func storedID() throws -> ID? {
        guard let bytes = try Files.read(markerPath), let marker = try? JSON(parsing: bytes) else {
            return nil
        }
        if let format = marker["format"].integer, format > FolderHome.format {
            throw Failure(
                "\(path) has format \(format), from a newer notefolder, and this one reads format "
                    + "\(FolderHome.format). Update notefolder. Nothing was changed.")
        }
        return ID(hex: marker["id"].bytes ?? [])
    }

    /// Refuses a place that cannot be this user's notes folder. It writes nothing.
    func checkPlace() throws {
        if let info = try Files.info(path), !info.isDirectory {
            throw Failure("\(path) is not a directory. Name the directory that holds your notes.")
        }
        guard !path.contains(state.path), !state.path.contains(path) else {
            throw Failure(
                "\(path) cannot be a notes folder, because private keys are kept in \(state.path). Choose a "
                    + "directory of its own, such as ~/Notes, or set XDG_STATE_HOME to a place outside it.")
        }
        if let outer = enclosingFolder {
            throw Failure(
                "\(path) lies inside the notes folder \(outer.path), and notes folders cannot be nested. "
                    + "Use \(outer.path), or move this one out of it.")
        }
        if let id = try storedID(), try state.seed(of: id) != nil { return }
        // Under sudo, say, the key is only out of sight, and a new identity would undo the owner's pairings.
        if let owner = try Files.info(markerPath)?.user, owner != ThisProcess.user {
            throw Failure(
                "\(path) was set up by another user. Run notefolder as that user, or make the folder yours "
                    + "with chown.")
        }
        if let inner = FolderSurvey(of: path).nestedFolder {
            throw Failure(
                "\(path) holds the notes folder \(inner), and notes folders cannot be nested. Use \(inner), or "
                    + "delete its .notefolder, which has its history and pairings, to join it to this one.")
        }
    }

    /// Whether this path was a notes folder and has lost both `.notefolder` and its notes, as an unmounted
    /// disk has.
    var isAway: Bool {
        !isSetUp && record != nil && !FolderSurvey(of: path).holdsNotes
    }

    /// Finds or makes the folder's id and key. The caller holds the folder's lock.
    ///
    /// The key is durable before the id that names it, so a crash at any step leaves a folder that the next
    /// call completes.
    func establishIdentity() throws -> FolderIdentity {
        let (stored, wasSetUp, known) = (try storedID(), isSetUp, record)
        let identity: FolderIdentity
        // Where only the file with the id was lost, the record of this path still has it.
        if let id = stored ?? (wasSetUp ? known?.id : nil), let seed = try state.seed(of: id) {
            identity = FolderIdentity(id: id, seed: seed, origin: .existing)
        } else {
            var generator = SystemRandomNumberGenerator()
            let id = ID(using: &generator)
            let origin: FolderIdentity.Origin =
                wasSetUp ? .copiedWithoutKey : known == nil ? .new : .startedAnew
            identity = FolderIdentity(id: id, seed: try state.makeKey(for: id), origin: origin)
            for inherited in [addressBookPath, pausePath] { try Files.remove(inherited) }
            try writeFirstSettings(asCopy: wasSetUp)
        }
        let gitignore = privateDirectory.appending(Bytes(".gitignore"))
        if try Files.info(gitignore) == nil { try Files.write(Bytes("*\n"), to: gitignore) }
        if identity.id != stored {
            let marker: JSON = ["format": JSON(FolderHome.format), "id": JSON(identity.id)]
            try Files.write(marker.encoded(indented: true), to: markerPath)
        }
        if identity.id != known?.id { try enlist(identity.id, replacing: known) }
        return identity
    }

    /// Other paths where a folder with this id is running now.
    func runningCopies(of id: ID) -> [Path] {
        others(with: id).filter { FolderLock.isHeld(.running, at: $0.lockPath) && (try? $0.storedID()) == id }
            .map(\.path)
    }

    private func others(with id: ID) -> [FolderHome] {
        state.records.filter { $0.id == id && $0.path != path }.map {
            FolderHome(path: $0.path, state: state)
        }
    }

    /// Records this path, and forgets those that the folder has moved from. It keeps their way of listening.
    private func enlist(_ id: ID, replacing known: FolderRecord?) throws {
        let formerHomes = others(with: id).filter { !$0.isSetUp }
        var record = known ?? formerHomes.first?.record ?? FolderRecord(path: path, id: id)
        (record.path, record.id) = (path, id)
        try record.write(in: place)
        for former in formerHomes where !former.isWatched { try FolderRecord.remove(in: former.place) }
    }

    /// A copy is another machine, so it keeps neither the original's name nor a hook written for that one.
    private func writeFirstSettings(asCopy: Bool) throws {
        try Configuration.update(at: configPath) { settings in
            if asCopy { (settings.name, settings.hook) = (nil, []) }
            if settings.name == nil, let name = distinctName() { settings.name = name }
        }
    }

    /// A name that no other folder of this user has, or nil if the host's name is free.
    private func distinctName() -> Bytes? {
        let others = state.presentFolders.filter { $0.path != path }
        let taken = Set(others.compactMap { try? $0.settings().machineName })
        let host = Settings().machineName
        guard taken.contains(host) else { return nil }
        let named = host + Bytes("-") + path.name
        let numbered = (2...taken.count + 1).map {
            Names.shortened(host, to: Limits.machineNameBytes - 8) + Bytes("-\($0)")
        }
        return ([named] + numbered).first { MachineName.isValid($0) && !taken.contains($0) }
    }
}
