import Basics
import FolderAPI
import FolderHistory
import FolderMirror
import NoteStore
import SyncCore
import TextMerge

// The requests that give a file a name, which must be free on the disk as well as in history.

extension NewRequest: EngineRequest {
    func answer(from parts: Parts) throws -> NewNote {
        try Title.check(title)
        let name = Names.made(from: title)
        let hasEnding = FileKinds.isProse(name) && parts.mirror.mayBeNote(Path(name))
        let wanted = directory.appending(hasEnding ? name : try name + [0x2E] + parts.usualEnding())
        if let exclusion = parts.mirror.exclusion(of: wanted) {
            throw Failure(
                "A note at \(wanted) would not be synced: \(exclusion.reason). Choose another directory.")
        }
        let path = try parts.freePath(like: wanted)
        try parts.checkVacancy(at: path, forNote: false)
        let entry = try parts.ledger.createNote(
            [], at: path, timeMillis: parts.context.now.wallMillis, title: title)
        return NewNote { ($0.path, $0.id, $0.title) = (entry.path, entry.id, entry.title) }
    }
}

extension CreateRequest: EngineRequest {
    func answer(from parts: Parts) throws -> NoteVersion {
        try NoteVersion.check(content: content)
        try parts.checkVacancy(at: path, forNote: true)
        let entry = try parts.ledger.createNote(content, at: path, timeMillis: parts.context.now.wallMillis)
        return try NoteVersion(of: entry, in: parts.ledger)
    }
}

extension RenameRequest: EngineRequest {
    func answer(from parts: Parts) throws -> NotePlace {
        let entry = try parts.history.finder.live(parts.history.finder.file(note))
        guard entry.isNote || entry.isAttachment else {
            throw Failure(
                "\(entry.path) holds the folder's rules, and keeps its name. Edit or delete it instead.")
        }
        if try path != parts.ledger.target(of: entry) {
            try parts.checkVacancy(at: path, forNote: entry.isNote, leaving: entry.file?.path)
            if entry.isInBorrowedFolder { try parts.history.requireWritable(entry) }
            guard !parts.ledger.borders.changesHands(entry, at: path) else {
                let copy = try parts.handOver(entry, to: path)
                return NotePlace { ($0.path, $0.id) = (path, copy.id) }
            }
            try parts.ledger.rename(entry, to: path)
        }
        return NotePlace { ($0.path, $0.id) = (path, entry.id) }
    }
}

extension VacancyRequest: EngineRequest {
    func answer(from parts: Parts) throws -> Vacancy {
        let entry = try parts.history.finder.liveNote(note)
        guard !entry.isBorrowedAlone else {
            throw Failure(
                "\(entry.path) was shared with you, and its owner would not get the file. Send it another way."
            )
        }
        guard Names.mayTravel(name) else {
            throw Failure("A file cannot be called \"\(name.printable)\" here. Rename it, and add it again.")
        }
        let path = try parts.freePath(like: entry.path.parent.appending(name))
        try parts.checkVacancy(at: path, forNote: false)
        return Vacancy { $0.path = path }
    }
}

extension Parts {
    func freePath(like path: Path) throws -> Path {
        try ledger.freePath(like: path, isOnDisk: surroundings.files.isOnDisk)
    }

    /// Moves a file into or out of a borrowed subfolder. Neither history may hold the other's, so it starts anew.
    fileprivate func handOver(_ entry: Entry, to path: Path) throws -> Entry {
        guard entry.isNote || entry.isHere else {
            throw Failure("\(entry.path) is not held here. Run `notefolder fetch`, and move it then.")
        }
        let time = context.now.wallMillis
        let copy =
            try entry.node.blob.map { try ledger.createAttachment($0, at: path, timeMillis: time, modes: []) }
            ?? ledger.createNote(
                ledger.content(of: entry), at: path, timeMillis: time, title: entry.node.title)
        try ledger.delete(entry, seen: entry.node.version)
        return copy
    }

    /// The ending that most of the folder's prose has.
    fileprivate func usualEnding() throws -> Bytes {
        var counts: [Bytes: Int] = [:]
        try store.forEachEntry { entry in
            if entry.isLive, entry.isNote, !entry.isBorrowed, FileKinds.isProse(entry.path.name),
                mirror.mayBeNote(Path(entry.path.name))
            {
                counts[Names.fileExtension(of: entry.path.name), default: 0] += 1
            }
        }
        let plain = Bytes("txt")
        return counts.max {
            ($0.value, $0.key == plain ? 1 : 0, Path($1.key)) < (
                $1.value, $1.key == plain ? 1 : 0, Path($0.key)
            )
        }?.key ?? plain
    }

    /// Refuses a path at which a file would not be synced, or would displace another.
    /// - Parameter former: Where the file stands now. On a disk that ignores case, that may be the same place.
    fileprivate func checkVacancy(at path: Path, forNote isNote: Bool, leaving former: Path? = nil) throws {
        guard !path.isRoot, path == path.components.reduce(Path.root, { $0.appending($1) }),
            !path.components.contains(where: { $0 == Bytes("..") || $0 == Bytes(".") })
        else {
            throw Failure("\"\(path)\" is no path within the folder. Give one such as trips/lisbon.txt.")
        }
        guard !isNote || mirror.mayBeNote(path) else {
            throw Failure("\(path) is no name for a note here. End it in .txt or .md.")
        }
        if let reason = (path == Names.ignoreFile ? .hidden : mirror.exclusion(of: path))?.reason {
            throw Failure("\(path) would not be synced: \(reason). Choose another path.")
        }
        if let (share, root) = ledger.borders.borrowed(around: path),
            ledger.roster.borrowed[share]?.isReadOnly == true
        {
            throw Failure(
                "\(root)/ is shared read-only. Choose another path, or ask its owner to share it for writing."
            )
        }
        let isOwnPlace = former.map(Folding.fold) == Folding.fold(path)
        guard try ledger.claimants(of: path).isEmpty, try !store.hasLiveEntry(beneath: path),
            isOwnPlace || !surroundings.files.isOnDisk(path)
        else {
            throw Failure("\(path) is taken. Choose another path, or delete what is there first.")
        }
        if let file = try path.ancestors.first(where: {
            try !ledger.claimants(of: $0).isEmpty || surroundings.files.blocksDirectory(at: $0)
        }) {
            throw Failure("\(file) is no directory, so nothing can be put inside it. Choose another path.")
        }
    }
}
