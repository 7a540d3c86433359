import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore

/// Keeps each note's sidecar and list of conflicts up to date, and takes in titles that people edit there.
/// All of it trails behind the notes, and none of it need survive a power cut.
package final class Sidecars: MirrorPart {
    private static let entriesPerTurn: Int = 128
    private static let auditedPerTurn: Int = 32

    let workspace: Workspace
    private var edits: LookQueue = LookQueue()
    private var watched: Set<Path> = []
    /// How far the check of every sidecar has got, which follows a start or lost events.
    private var auditedUpTo: Path? = .root
    /// How many places in each note the person has been told of.
    private var conflictsTold: [Int: Int] = [:]

    init(workspace: Workspace) {
        self.workspace = workspace
    }

    /// How many sidecars are out of date, and when the first may be written.
    package var dueCount: Int { queues.undescribed.count }
    package var writeDeadline: Int64? { queues.undescribed.nextDeadline }

    package var isAuditing: Bool { auditedUpTo != nil }

    package var lookDeadline: Int64? {
        isAuditing || !listener.sidecarEvents.isEmpty ? 0 : edits.nextDeadline
    }

    /// Reads the sidecars that may have been edited.
    /// - Parameter isAnswering: Whether a peer waits for this turn. A check of all that is under way then gives way.
    package func look(isAnswering: Bool) throws {
        try takeEvents(ignoring: [])
        for (path, cause) in edits.takeDue(at: context.uptime) {
            guard let entry = try entry(withSidecarAt: path), try !isReady(entry, cause: cause) else {
                continue
            }
            edits.postpone(path, cause, until: context.uptime + 250)
        }
        if !isAnswering || auditedUpTo == .root { try audit() }
    }

    /// Sidecars name a note's guests, so they follow the roster.
    package func noteRosterChanged() throws {
        for note in Set(ledger.roster.loans.values.map(\.note)).sorted() {
            guard let entry = try ledger.entry(id: note).map(ledger.principal), entry.file != nil else {
                continue
            }
            _ = try requeue(entry)
        }
        for share in ledger.roster.allLent where !share.directories.isEmpty {
            let (key, state) = ("described \(share.id)", ledger.roster.hasEnded(share.id) ? 2 : 1)
            guard try store.number(for: key) != state else { continue }
            try store.setNumber(state, for: key)
            for entry in try ledger.borders.entries(beneath: share) where entry.file != nil {
                _ = try requeue(entry)
            }
        }
    }

    /// Writes some of the sidecars that are due.
    package func write() throws {
        queues.undescribed.admitDue(at: context.uptime)
        var written: Set<Path> = []
        for _ in 0..<Sidecars.entriesPerTurn {
            guard let number = queues.undescribed.next() else { break }
            guard let entry = try ledger.entry(number), entry.disk.isSidecarDue else { continue }
            do {
                try describe(entry, written: &written)
                queues.undescribed.finish(number)
                context.reporter.clear(.sidecar)
            } catch let error as SystemError {
                watched = []
                if !error.isMissing {
                    context.reporter.raise(.sidecar, "Cannot write sidecars: \(error.advice)")
                }
                queues.undescribed.retry(number, at: context.uptime, longestMillis: 30_000)
            }
        }
        listener.observe()
        try takeEvents(ignoring: written)
    }

    private func takeEvents(ignoring own: Set<Path>) throws {
        for event in listener.takeSidecarEvents() where !own.contains(event.path) {
            if event.kind == .overflow {
                (watched, auditedUpTo) = ([], .root)
            } else if event.kind == .directoryChanged, let notes = Sidecar.notes(in: event.path) {
                guard !watched.contains(event.path) || (try? disk.status(of: event.path)) == nil else {
                    continue
                }
                watched = watched.filter { !event.path.contains($0) }
                if try store.hasLiveEntry(beneath: notes) { auditedUpTo = .root }
            } else if Sidecar.note(for: event.path) != nil {
                edits.note(event.kind, at: event.path, now: context.uptime)
            }
        }
    }

    private func entry(withSidecarAt path: Path) throws -> Entry? {
        guard let note = Sidecar.note(for: path) else { return nil }
        if let entry = try ledger.entry(withFileAt: spellings.file(note)) { return entry }
        guard path.name.count > 200 else { return nil }
        return try ledger.entry(
            store.files(beneath: note.parent).first { Sidecar.path(for: $0.key) == path }?.value.entry
        )
    }

    private func audit() throws {
        guard let after = auditedUpTo, !agenda.isStarting else { return }
        let entries = try store.entries(withFileAfter: after, limit: Sidecars.auditedPerTurn)
        auditedUpTo = entries.count < Sidecars.auditedPerTurn ? nil : entries.last?.file?.path
        for listed in entries {
            guard let record = listed.disk.sidecar else { continue }
            let path = Sidecar.path(for: record.notePath)
            try? watch(path.parent)
            guard (try? disk.status(of: path)).map({ FileStamp($0).hash }) != record.stampHash,
                let entry = try ledger.entry(listed.number)
            else { continue }
            if try !isReady(entry, cause: nil) { edits.add(path, now: context.uptime) }
        }
    }

    private func moveFromFormerPlace(of note: Path) {
        guard let former = Sidecar.formerPath(for: note), (try? disk.status(of: former)) != nil else {
            return
        }
        try? watch(Sidecar.path(for: note).parent)
        try? disk.move(former, to: Sidecar.path(for: note), replacing: false)
        try? disk.remove(former)
        context.removeEmptyDirectories(from: former.parent, below: Sidecar.directory)
    }

    /// Takes in what somebody did to the sidecar, and queues it to be written again. Returns false if they
    /// may not have finished. Without a `cause`, a missing sidecar counts at once.
    private func isReady(_ entry: Entry, cause: LookQueue.Cause?) throws -> Bool {
        guard let record = entry.disk.sidecar else { return true }
        moveFromFormerPlace(of: record.notePath)
        let path = Sidecar.path(for: record.notePath)
        let isYoung = cause.map { context.uptime - $0.sinceMillis < LookQueue.graceMillis } ?? false
        guard let status = try? disk.status(of: path) else {
            guard !isYoung else { return false }
            return try requeue(entry)
        }
        guard FileStamp(status).hash != record.stampHash || cause?.wasWritten == true else { return true }
        var title = record.title
        do {
            let reading = try disk.read(path, atMost: Sidecar.mostBytes)
            guard reading.writers != .present, !(reading.bytes.isEmpty && isYoung) else { return false }
            let sidecar = try Sidecar(parsing: reading.bytes)
            // Another note's may stand here, after a swap or on a disk that takes their names for one.
            let owner = try ledger.entry(id: sidecar.id).map(ledger.principal)
            if try owner == nil || owner === ledger.principal(of: entry) { title = sidecar.title }
        } catch let error where !(error is StoreError) {
            context.reporter.report(
                .problem, "The sidecar of \(record.notePath) was broken (\(error)), and is written anew.",
                path: record.notePath)
        }
        store[disk: entry].sidecar = SidecarRecord(
            notePath: record.notePath, stampHash: FileStamp(status).hash, title: title)
        // After a crash it may be one that we wrote. A title that follows the name must not become one that outlasts it.
        if title != record.title, title != entry.title, entry.isLive { try ledger.retitle(entry, to: title) }
        return try requeue(entry)
    }

    private func requeue(_ entry: Entry) throws -> Bool {
        queues.describeLater(entry)
        try store.save(entry)
        return true
    }

    private func describe(_ entry: Entry, written: inout Set<Path>) throws {
        guard try isReady(entry, cause: nil) else {
            return queues.undescribed.retry(entry.number, at: context.uptime, longestMillis: 1000)
        }
        let file = entry.isNote && entry.joinedInto == nil ? entry.file : nil
        if let record = entry.disk.sidecar, record.notePath != file?.path {
            // In a swap, the other note's sidecar may stand there already.
            if try ledger.entry(withFileAt: record.notePath)?.disk.sidecar?.notePath != record.notePath {
                let path = Sidecar.path(for: record.notePath)
                try? disk.remove(path)
                context.removeEmptyDirectories(from: path.parent, below: Sidecar.directory)
                written.insert(path)
            }
            store[disk: entry].sidecar = nil
            if entry.node.purged != nil { try store.requireScrub() }
        }
        if let file {
            let path = Sidecar.path(for: file.path)
            let status = try put(encode(entry, file: file), at: path, isNew: entry.disk.sidecar == nil)
            store[disk: entry].sidecar = SidecarRecord(
                notePath: file.path, stampHash: status.map { FileStamp($0).hash } ?? 0, title: entry.title)
            written.insert(path)
        }
        try reviewConflicts(of: entry)
        store[disk: entry].isSidecarDue = false
        try store.save(entry)
    }

    private func encode(_ entry: Entry, file: FileRecord) throws -> Bytes {
        try Sidecar.encode(
            entry, file: file, author: ledger.author(of: entry.node.modified),
            members: ledger.audience(of: entry).map(\.name))
    }

    private func put(_ bytes: Bytes, at path: Path, isNew: Bool) throws -> FileStatus? {
        try watch(path.parent)
        if isNew {
            do {
                return try disk.create(path, holding: bytes, like: nil, modifiedNanos: nil)
            } catch let error as SystemError where error.isTaken {}
        } else if let reading = try? disk.read(path, atMost: Sidecar.mostBytes), reading.bytes == bytes {
            return reading.status
        }
        let temporary = Layout.temporaries.appending(Bytes(String(context.randomBits(), radix: 16)))
        _ = try disk.create(temporary, holding: bytes, like: nil, modifiedNanos: nil)
        do {
            try disk.move(temporary, to: path, replacing: true)
        } catch {
            try? disk.remove(temporary)
            throw error
        }
        return try disk.status(of: path)
    }

    /// Makes the directory if need be.
    private func watch(_ directory: Path) throws {
        guard !watched.contains(directory) else { return }
        if directory != Sidecar.directory { try watch(directory.parent) }
        try? disk.makeDirectory(directory)
        _ = try disk.list(directory, watching: true)
        watched.insert(directory)
    }

    private func reviewConflicts(of entry: Entry) throws {
        guard entry.history.isConflicted || entry.flags.contains(.disputed) else {
            conflictsTold[entry.number] = nil
            return
        }
        let places = try ledger.countConflicts(in: entry)
        let count = places + entry.node.renames.losers.count + entry.node.titles.losers.count
        if count > conflictsTold[entry.number] ?? 0 {
            let what =
                places > 0
                ? "Both versions were kept in \(counted(places, "place")) of"
                : "Two names or titles were given to"
            context.reporter.report(
                .conflict, "\(what) \(entry.path). See `notefolder conflicts`.", path: entry.path)
        }
        conflictsTold[entry.number] = count == 0 ? nil : count
    }
}
