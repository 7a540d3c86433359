import Basics
import FolderIO
import NoteStore
import Posix
import SyncCore
import TextMerge

extension WriteBack {
    /// Takes the visible steps. Their intents, and the records that call for them, are committed.
    func perform(_ steps: [Step]) throws {
        guard !steps.isEmpty else { return try moveDirectories() }
        var touched: Set<Path> = []
        var done: [Step] = []
        for step in steps {
            do {
                if try carryOut(step, touched: &touched) { done.append(step) }
            } catch let error as SystemError {
                try abandon(step, error)
            }
        }
        // Reads that come in with our own events may have been of the old file, so they count for it.
        workspace.observe(placed: touched)
        for step in done { try conclude(step) }
        // Whole directories go last, as no step's path may change under it.
        try moveDirectories()
        for case .move(let entry, let target) in steps {
            do {
                try move(entry, to: target)
            } catch let error as SystemError {
                try abandon(.move(entry, to: target), error)
            }
        }
    }

    /// Settles the intents that a crash left, and removes temporary files that nothing refers to.
    func recover() throws {
        var needed: Set<Path> = []
        for entry in try ledger.entries(context.store.entries(marked: .busy)) {
            if let intent = entry.intent {
                if try wasCarriedOut(intent, replacing: entry.file != nil) {
                    try takeEffect(of: intent, on: entry, status: nil)
                } else {
                    entry.intent = nil
                    leftovers.discard(intent.temporary, intent.aside)
                    needed.formUnion([intent.temporary, intent.aside])
                }
                try ledger.unsettle(entry)
            }
            needed.formUnion(entry.leftovers.map(\.temporary))
            leftovers.adopt(entry)
        }
        try workspace.followUnrecordedMoves()
        for item in try disk.list(Layout.temporaries, watching: false) {
            let path = Layout.temporaries.appending(item.name)
            if !needed.contains(path) { try? disk.remove(path) }
        }
    }

    private func wasCarriedOut(_ intent: Intent, replacing: Bool) throws -> Bool {
        let temporary = try disk.status(of: intent.temporary)
        guard intent.version != nil else { return temporary != nil }
        guard replacing else { return temporary == nil }
        if try disk.status(of: intent.aside) != nil {
            guard temporary != nil else { return true }
            if try disk.status(of: intent.path) == nil {
                try disk.move(intent.aside, to: intent.path, replacing: false)
            }
            return false
        }
        guard let temporary else { return false }
        guard temporary.size <= Limits.messageBytes else { return true }
        return try sha256(disk.read(intent.temporary, atMost: Limits.messageBytes).bytes[...])
            != intent.digest
    }

    /// Returns whether the step needs concluding.
    private func carryOut(_ step: Step, touched: inout Set<Path>) throws -> Bool {
        switch step {
        case .move: return false
        case .place(_, let source, let target):
            try context.makingParents(of: target) {
                try workspace.staging.carry(source, to: target, replacing: false)
            }
            touched.insert(target)
        case .remove(let entry):
            guard let intent = entry.intent else { return false }
            try disk.move(intent.path, to: intent.temporary, replacing: false)
            touched.insert(intent.path)
        case .write(let entry, _):
            guard let intent = entry.intent else { return false }
            if entry.file == nil {
                try context.makingParents(of: intent.path) {
                    try disk.move(intent.temporary, to: intent.path, replacing: false)
                }
            } else {
                try swapIn(intent)
            }
            touched.insert(intent.path)
        }
        return true
    }

    /// Where files cannot be exchanged, the old one gets a second name first, so that it can be reread.
    private func swapIn(_ intent: Intent) throws {
        do {
            return try disk.exchange(intent.temporary, intent.path)
        } catch let error as SystemError where error.isUnsupported {}
        do {
            try disk.link(intent.path, as: intent.aside)
        } catch let error as SystemError where !error.isMissing && !error.crossesFileSystems {
            try disk.move(intent.path, to: intent.aside, replacing: false)
            do {
                return try disk.move(intent.temporary, to: intent.path, replacing: false)
            } catch {
                try? disk.move(intent.aside, to: intent.path, replacing: false)
                throw error
            }
        }
        try disk.move(intent.temporary, to: intent.path, replacing: true)
    }

    private func abandon(_ step: Step, _ error: SystemError) throws {
        let entry =
            switch step {
            case .move(let entry, _), .write(let entry, _), .remove(let entry), .place(let entry, _, _): entry
            }
        let intent = entry.intent
        if let intent {
            entry.intent = nil
            leftovers.discard(intent.temporary, intent.aside)
            try ledger.save(entry)
        }
        if error.crossesFileSystems,
            intent.map(workspace.staging.noteCrossing) ?? crossings.insert(entry.number).inserted
        {
            return ledger.unsettled.add(entry.number)
        }
        var mayPass = error.isMissing || error.isTaken
        // A note may hold the name that a directory needs.
        for path in (entry.wanted ?? .root).ancestors where error.isBlockedByNonDirectory {
            guard let blocker = try ledger.entry(withFileAt: path), blocker !== entry else { continue }
            mayPass = true
            // One that is marked has its own tries, and two that block each other must not wake each other.
            if !blocker.marks.contains(.unsettled) { try ledger.unsettle(blocker) }
        }
        if mayPass, ledger.unsettled.attempts(of: entry.number) < 8 {
            wait(entry)
        } else {
            fail(entry, error)
        }
    }

    private func conclude(_ step: Step) throws {
        switch step {
        case .move: break
        case .place(let entry, _, let target):
            let digest = entry.node.blob?.id.bytes ?? []
            entry.file = FileRecord(
                path: target, stamp: FileStamp(), digest: digest, version: .empty,
                watch: workspace.witness.watch)
            if let status = try? disk.status(of: target), status.size == entry.node.blob?.size {
                entry.file?.stamp = FileStamp(status)
            } else {
                workspace.looks.add(target, now: context.uptime)
            }
            context.syncBeforeCommit(target.parent)
            try finish(entry)
            report(.received, "Received", target, by: entry.node.modified)
        case .remove(let entry):
            guard let intent = entry.intent else { return }
            let isDeletion = !entry.marks.contains(.dropped) && entry.joinedInto == nil
            if entry.isLive { try workspace.leaveForwarder(for: entry, at: intent.path) }
            try takeEffect(of: intent, on: entry, status: nil)
            context.removeEmptyDirectories(from: intent.path.parent)
            try wakeClaimants(of: intent.path)
            if isDeletion, entry.isLive, let wanted = entry.wanted {
                context.reporter.report(
                    .renamed, "Moving \(intent.path) to \(wanted).", path: wanted, incoming: [intent.path])
            } else if isDeletion {
                report(.deleted, "Removed", intent.path, by: entry.node.deletion)
            }
            try ledger.unsettle(entry)
            try leftovers.check(entry)
        case .write(let entry, let written):
            guard let intent = entry.intent else { return }
            let former = entry.file?.version
            try takeEffect(of: intent, on: entry, status: written)
            if intent.version == entry.node.version {
                try finishWriting(entry)
            } else {
                try ledger.unsettle(entry)
            }
            if let former, let version = intent.version {
                // The latest save by the clock need not be among those that arrived.
                let arrived = try ledger.document(of: entry).changes(in: version, notIn: former)
                let save = arrived.last { !$0.isRepair && $0.author != context.machine.id.bytes }
                report(.received, "Updated", intent.path, by: save.map(Signature.init(of:)))
            } else {
                report(.received, "Added", intent.path, by: entry.node.modified)
            }
            try leftovers.check(entry)
        }
    }

    /// Brings the entry up to date with an intent that was carried out. The caller saves it.
    /// - Parameter written: The new file's status before it was moved, unless a crash came between.
    private func takeEffect(of intent: Intent, on entry: Entry, status written: FileStatus?) throws {
        entry.intent = nil
        context.syncBeforeCommit(intent.path.parent)
        if intent.path == Names.ignoreFile { workspace.scopeIsStale = true }
        ledger.describeLater(entry)
        var former = entry.file
        if var old = former {
            let wasLinked = intent.version != nil && (try? disk.status(of: intent.temporary)) == nil
            let place = wasLinked ? intent.aside : intent.temporary
            workspace.witness.takeSightings(into: &old, at: place)
            entry.leftovers.append(
                Leftover(
                    temporary: place, file: old,
                    successor: intent.version))
            former = old
        }
        let lineage = former?.lineage ?? entry.formerLineage
        entry.formerLineage = intent.version == nil && (entry.isNote || entry.isForwarder) ? lineage : nil
        guard let version = intent.version else {
            entry.file = nil
            return
        }
        var unknown = FileStamp()
        unknown.size = intent.size
        var file = FileRecord(
            path: intent.path, stamp: unknown, digest: intent.digest, version: version,
            watch: written == nil ? 0 : workspace.witness.watch)
        if let written, let status = try? disk.status(of: intent.path),
            FileStamp(status).isUnwritten(since: FileStamp(written))
        {
            file.stamp = FileStamp(status)
        } else {
            if let written { file.stamp = FileStamp(written) }
            file.needsReading = true
            workspace.looks.add(intent.path, now: context.uptime)
        }
        workspace.witness.noteWritten(&file, after: lineage)
        entry.file = file
    }

    private func move(_ entry: Entry, to target: Path) throws {
        guard let source = entry.file?.path, source != target, try target == ledger.target(of: entry) else {
            return ledger.unsettled.add(entry.number)
        }
        guard !workspace.mounts.waits(target), try !respell(entry, from: source, to: target) else { return }
        // In a swap each waits for the other, so one steps aside to the name that it would have in a contest.
        let taken = try workspace.spellings.clashingFile(at: target) ?? target
        if let occupant = try ledger.entry(withFileAt: taken), let wanted = occupant.wanted, occupant.isLive,
            ledger.unsettled.attempts(of: entry.number) > 0, try ledger.target(of: occupant) != taken,
            case let aside = Names.suffixed(wanted, for: occupant.id), !workspace.mounts.waits(aside),
            try disk.status(of: taken).map(FileStamp.init) == occupant.file?.stamp,
            try workspace.spellings.clashingDirectory(above: aside) == nil
        {
            do {
                try rename(occupant, from: taken, to: aside)
            } catch let error as SystemError where error.crossesFileSystems {
                try abandon(.move(occupant, to: aside), error)
            }
        }
        guard try vacancies.isFree(target, for: entry) else { return wait(entry) }
        try rename(entry, from: source, to: target)
        try workspace.leaveForwarder(for: entry, at: source)
        context.reporter.report(
            .renamed, "Moved \(source) to \(target).", path: target, incoming: [source, target])
        if target != entry.wanted {
            context.reporter.report(
                .conflict, "Two files were named \(entry.wanted ?? source). One is now \(target).",
                path: target)
        }
    }

    /// Takes a step towards a name that this disk takes for the one that the file or its directory has already.
    /// Returns whether it did.
    private func respell(_ entry: Entry, from source: Path, to target: Path) throws -> Bool {
        if let (wanted, recorded) = try workspace.spellings.clashingDirectory(above: target) {
            guard try !context.store.hasLiveEntry(beneath: recorded) else { return false }
            // Some disks keep the old spelling, which does no harm.
            try? disk.move(recorded, to: wanted, replacing: true)
            let entries = try workspace.relocateFiles(from: recorded, to: wanted)
            ledger.unsettled.add(entry.number)
            workspace.scansDue.insert(wanted)
            context.reporter.report(
                .renamed, "Moved \(recorded)/ to \(wanted)/.", path: wanted, incoming: entries.map(\.path))
            return true
        }
        guard try workspace.spellings.clashingFile(at: target) == source else { return false }
        // A rename between two names of one file does nothing, so it goes by way of a third.
        try rename(entry, from: source, to: Names.suffixed(entry.wanted ?? target, for: entry.id))
        return true
    }

    /// Whether the files in a directory would all be synced as before, if it were renamed as a whole.
    private func canMoveWhole(_ source: Path, to target: Path) throws -> Bool {
        let mounts = workspace.mounts
        guard !mounts.hasPoint(within: source), !mounts.waits(source), !mounts.waits(target),
            try workspace.spellings.clashingDirectory(above: target) == nil
        else { return false }
        return try context.store.files(beneath: source).keys.allSatisfy { path in
            let moved = target.appending(path.relative(to: source) ?? .root)
            return moved.components.count <= Limits.directoryDepth + 1
                && moved.bytes.count <= Limits.pathBytes
        }
    }

    private func rename(_ entry: Entry, from source: Path, to target: Path) throws {
        try context.makingParents(of: target) { try disk.move(source, to: target, replacing: false) }
        context.syncBeforeCommit(source.parent, target.parent)
        if let status = try? disk.status(of: target), let stamp = entry.file?.stamp,
            FileStamp(status).isUnwritten(since: stamp)
        {
            entry.file?.stamp = FileStamp(status)
        }
        try workspace.relocate(entry, to: target)
        context.removeEmptyDirectories(from: source.parent)
        try wakeClaimants(of: source)
    }

    /// Renames directories as a whole where that is possible, so that unsynced files in them come along.
    private func moveDirectories() throws {
        let moves = ledger.movedDirectories
        ledger.movedDirectories = []
        for (source, target) in moves {
            guard ledger.tree.directories(at: source).isEmpty, !source.contains(target),
                workspace.scope.exclusion(of: source, isDirectory: true) == nil,
                (try? disk.status(of: source))?.kind == .directory,
                try context.store.files(beneath: target).isEmpty, try canMoveWhole(source, to: target),
                (try? context.makingParents(of: target) {
                    try disk.move(source, to: target, replacing: false)
                }) != nil
            else { continue }
            let entries = try workspace.relocateFiles(from: source, to: target)
            context.removeEmptyDirectories(from: source.parent)
            workspace.scansDue.insert(target)
            context.reporter.report(
                .renamed, "Moved \(source)/ to \(target)/.", path: target, incoming: entries.map(\.path))
        }
    }

    /// Those who want a path that has come free, or that of a directory which has.
    private func wakeClaimants(of path: Path) throws {
        for freed in [path] + path.ancestors {
            for entry in try ledger.entries(context.store.entries(wanting: freed))
            where entry.isLive && entry.file?.path != freed {
                try ledger.unsettle(entry)
            }
        }
    }

    private func report(_ kind: FolderEvent.Kind, _ verb: String, _ path: Path, by signature: Signature?) {
        let author = signature?.author
        let credit =
            author.flatMap { $0 == context.machine.id ? nil : " (\(ledger.name(of: $0).printable))" } ?? ""
        context.reporter.report(kind, "\(verb) \(path)\(credit).", path: path, incoming: [path])
    }
}

extension Intent {
    /// Where the old file goes when the two cannot be exchanged.
    var aside: Path { Path(temporary.bytes + Bytes(".old")) }
}
