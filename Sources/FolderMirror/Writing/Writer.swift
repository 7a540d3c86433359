import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore
import TextMerge

/// Swaps prepared files into the folder, and removes files from it. After a crash, it finds out how far that
/// had got.
struct Writer: MirrorPart {
    let workspace: Workspace
    private let progress: WriteProgress
    private let leftovers: Leftovers
    private let renamer: Renamer

    init(workspace: Workspace, progress: WriteProgress, leftovers: Leftovers, renamer: Renamer) {
        (self.workspace, self.progress, self.leftovers, self.renamer) = (
            workspace, progress, leftovers, renamer
        )
    }

    /// Takes the visible steps. Their intents, and the records that call for them, are committed.
    func perform(_ steps: [WriteStep]) throws {
        guard !steps.isEmpty else { return try renamer.moveDirectories() }
        var touched: Set<Path> = []
        var done: [WriteStep] = []
        for step in steps {
            do {
                if try carryOut(step, touched: &touched) { done.append(step) }
            } catch let error as SystemError {
                try progress.abandon(step, error)
            }
        }
        // Reads that come in with our own events may have been of the old file, so they count for it.
        listener.observe(placed: touched)
        for step in done { try conclude(step) }
        // Whole directories go last, as no step's path may change under it.
        try renamer.moveDirectories()
        for case .move(let entry, let target) in steps {
            do {
                try renamer.move(entry, to: target)
            } catch let error as SystemError {
                try progress.abandon(.move(entry, to: target), error)
            }
        }
    }

    /// Settles the intents that a crash left, and removes temporary files that nothing refers to.
    func recover(moves: Moves) throws {
        var needed: Set<Path> = []
        for entry in try ledger.entries(store.entries(marked: .busy)) {
            if let intent = entry.disk.intent {
                if try wasCarriedOut(intent, replacing: entry.file != nil) {
                    context.syncDirectory(holding: intent.path)
                    try takeEffect(of: intent, on: entry, status: nil)
                } else {
                    store[disk: entry].intent = nil
                    leftovers.discard(intent.temporary, intent.aside)
                    needed.formUnion([intent.temporary, intent.aside])
                }
                try queues.unsettle(entry)
            }
            needed.formUnion(entry.disk.leftovers.map(\.temporary))
            leftovers.adopt(entry)
        }
        try moves.followUnrecordedMoves()
        for item in try disk.list(Layout.temporaries, watching: false) {
            let path = Layout.temporaries.appending(item.name)
            if !needed.contains(path) { try? disk.remove(path) }
        }
    }

    private func wasCarriedOut(_ intent: Intent, replacing: Bool) throws -> Bool {
        let temporary = try disk.status(of: intent.temporary)
        guard intent.version != nil else { return temporary != nil }
        guard replacing else { return temporary == nil }
        if let aside = try disk.status(of: intent.aside) {
            guard temporary != nil else { return true }
            // If the file was only linked, somebody else has moved it since.
            if !aside.hasOtherName, try disk.status(of: intent.path) == nil {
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
    private func carryOut(_ step: WriteStep, touched: inout Set<Path>) throws -> Bool {
        switch step {
        case .move: return false
        case .place(_, let source, let target):
            try context.makingParents(of: target) {
                try staging.carry(source, to: target, replacing: false)
            }
            touched.insert(target)
        case .remove(let entry):
            guard let intent = entry.disk.intent else { return false }
            try disk.move(intent.path, to: intent.temporary, replacing: false)
            touched.insert(intent.path)
        case .write(let entry, _):
            guard let intent = entry.disk.intent else { return false }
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

    private func conclude(_ step: WriteStep) throws {
        switch step {
        case .move: break
        case .place(let entry, _, let target):
            let digest = entry.node.blob?.id.bytes ?? []
            store[disk: entry].file = FileRecord(
                path: target, stamp: FileStamp(), digest: digest, version: .empty,
                watch: witness.watch)
            if let status = try? disk.status(of: target), status.size == entry.node.blob?.size {
                store[disk: entry].file?.stamp = FileStamp(status)
            } else {
                agenda.look(at: target)
            }
            context.syncBeforeCommit(target.parent)
            try progress.finish(entry)
            report(.received, "Received", target, by: entry.node.modified)
        case .remove(let entry):
            guard let intent = entry.disk.intent else { return }
            let isDeletion = !entry.disk.isDropped && entry.joinedInto == nil
            if entry.isLive { try forwarders.leaveForwarder(for: entry, at: intent.path) }
            try takeEffect(of: intent, on: entry, status: nil)
            context.removeEmptyDirectories(from: intent.path.parent)
            try progress.wakeClaimants(of: intent.path)
            if isDeletion, entry.isLive, let wanted = entry.wanted {
                context.reporter.report(
                    .renamed, "Moving \(intent.path) to \(wanted).", path: wanted, incoming: [intent.path])
            } else if isDeletion {
                report(.deleted, "Removed", intent.path, by: entry.node.deletion)
            }
            try queues.unsettle(entry)
            try leftovers.check(entry)
        case .write(let entry, let written):
            guard let intent = entry.disk.intent else { return }
            let former = entry.file?.version
            try takeEffect(of: intent, on: entry, status: written)
            if intent.version == entry.node.version {
                try progress.finishWriting(entry)
            } else {
                try queues.unsettle(entry)
            }
            if let former, let version = intent.version {
                // The latest save by the clock need not be among those that arrived.
                let arrived = try ledger.document(of: entry, holding: [former, version]).changes(
                    in: version, notIn: former)
                let save = arrived.last { !$0.isRepair && $0.author != context.machine.id.bytes }
                if arrived.last?.isTyped == true {
                    let message = sentence("Updated", intent.path, by: save.map(Signature.init(of:)))
                    context.reporter.reportAfterTyping(message, path: intent.path, at: context.uptime)
                } else {
                    report(.received, "Updated", intent.path, by: save.map(Signature.init(of:)))
                }
            } else {
                report(.received, "Added", intent.path, by: entry.node.modified)
            }
            try leftovers.check(entry)
        }
    }

    /// Brings the entry up to date with an intent that was carried out. The caller saves it.
    /// - Parameter written: The new file's status before it was moved, unless a crash came between.
    private func takeEffect(of intent: Intent, on entry: Entry, status written: FileStatus?) throws {
        store[disk: entry].intent = nil
        context.syncBeforeCommit(intent.path.parent)
        if intent.path == Names.ignoreFile { rules.markStale() }
        queues.describeLater(entry)
        var former = entry.file
        if var old = former {
            // An error must not pass for absence, or a save that raced this write would never be read.
            let wasLinked = try intent.version != nil && disk.status(of: intent.temporary) == nil
            let place = wasLinked ? intent.aside : intent.temporary
            witness.takeSightings(into: &old, at: place)
            store[disk: entry].leftovers.append(
                Leftover(
                    temporary: place, file: old,
                    successor: intent.version))
            former = old
        }
        let lineage = former?.lineage ?? entry.disk.formerLineage
        store[disk: entry].formerLineage =
            intent.version == nil && (entry.isNote || entry.isForwarder) ? lineage : nil
        guard let version = intent.version else {
            store[disk: entry].file = nil
            return
        }
        var unknown = FileStamp()
        unknown.size = intent.size
        var file = FileRecord(
            path: intent.path, stamp: unknown, digest: intent.digest, version: version,
            watch: written == nil ? 0 : witness.watch)
        let placed = written.flatMap { written in
            (try? disk.status(of: intent.path)).flatMap {
                FileStamp($0).isUnwritten(since: FileStamp(written)) ? $0 : nil
            }
        }
        if let placed {
            file.stamp = FileStamp(placed)
        } else {
            if let written { file.stamp = FileStamp(written) }
            file.needsReading = true
            agenda.look(at: intent.path)
        }
        witness.noteWritten(&file, after: lineage, placed: placed)
        if written == nil, let stamp = intent.stamp {
            // Only a swap leaves proof that it was done. A power cut may have taken a new file's every name.
            file.stamp = former == nil ? stamp.unconfirmed : stamp
        }
        store[disk: entry].file = file
    }

    private func report(_ kind: Event.Kind, _ verb: String, _ path: Path, by signature: Signature?) {
        context.reporter.report(kind, sentence(verb, path, by: signature), path: path, incoming: [path])
    }

    private func sentence(_ verb: String, _ path: Path, by signature: Signature?) -> String {
        let author = signature?.author
        let credit =
            author.flatMap { $0 == context.machine.id ? nil : " (\(ledger.name(of: $0).printable))" } ?? ""
        return "\(verb) \(path)\(credit)."
    }
}

extension Intent {
    /// Where the old file goes when the two cannot be exchanged.
    var aside: Path { Path(temporary.bytes + Bytes(".old")) }
}
