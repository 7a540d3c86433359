import Basics
import FolderHistory
import FolderIO
import NoteStore
import Posix
import SyncCore
import TextMerge

/// Carries a file's modes and time of modification to history, and back.
final class Attributes {
    /// A time of modification that is further than this from the time of the write has been set on purpose.
    private static let setApartMillis: Int64 = 2000

    private let context: DiskContext
    private let ledger: Ledger
    private let staging: Staging
    /// The mode that a new file gets, by the file system's mount point.
    private var usualModes: [Path: UInt32] = [:]

    private var disk: any Disk { context.disk }
    private var store: any DiskStore { context.store }

    init(context: DiskContext, ledger: Ledger, staging: Staging) {
        (self.context, self.ledger, self.staging) = (context, ledger, staging)
    }

    // MARK: From the disk

    /// On a disk that shows every file as executable, such as FAT, that says nothing.
    func modes(of status: FileStatus, at path: Path) -> FileModes {
        let modes = FileModes(mode: status.mode)
        return modes.contains(.isExecutable) && usualMode(at: path) & 0o100 != 0
            ? modes.subtracting(.isExecutable) : modes
    }

    /// Records the modes that a person has changed. For before the file's bytes are recorded; the caller saves the entry.
    func recordModes(of status: FileStatus, at path: Path, entry: Entry) throws {
        let found = modes(of: status, at: path)
        let changed = found.symmetricDifference(entry.disk.shown.modesOnDisk)
        guard !changed.isEmpty else { return }
        let note = try ledger.principal(of: entry)
        try ledger.setModes(note.history.attributes.modes.taking(changed, from: found), of: note)
        store[disk: entry].shown.modesOnDisk = found
        store[disk: entry].shown.modesInHistory = entry.disk.shown.modesInHistory.taking(changed, from: found)
    }

    /// The entry has come to a file that it had no record of. Modes that history has and the file lacks are put on it.
    func recordModes(ofNewFile status: FileStatus, at path: Path, entry: Entry) throws {
        store[disk: entry].shown = ShownAttributes()
        try recordModes(of: status, at: path, entry: entry)
    }

    /// Records a time that has been set on the file of `version`. The caller saves the entry.
    /// - Parameter former: The file's stamp before.
    func recordDate(of status: FileStatus, since former: FileStamp, version: Version, entry: Entry) throws {
        let millis = min(max(status.modifiedNanos / 1_000_000, 0), context.now.wallMillis)
        guard status.modifiedNanos != former.modifiedNanos, former.inode != 0, entry.joinedInto == nil,
            status.changedNanos / 1_000_000 &- millis > Attributes.setApartMillis,
            version == entry.node.version,
            (millis &- authoredMillis(of: entry)).magnitude > Attributes.setApartMillis
        else { return }
        try ledger.setDate(FileDate(version: version, wallMillis: millis), of: entry)
        store[disk: entry].shown.dateMillis = millis
    }

    // MARK: To the disk

    /// When the entry's latest version was made, as its author's disk had it.
    func authoredMillis(of entry: Entry) -> Int64 {
        let now = min(max(context.now.wallMillis, 0), .max / 2_000_000)
        let millis =
            entry.history.attributes.dateMillis(of: entry.node.version) ?? entry.node.modified?.timeMillis
        return min(max(millis ?? now, 0), now)
    }

    /// Gives history's modes to a file that is about to become the entry's. The caller saves the entry.
    func prepare(_ temporary: Path, withStatus known: FileStatus? = nil, for entry: Entry, at path: Path)
        throws
    {
        var status = try known ?? disk.status(of: temporary)
        guard let mode = status?.mode else { return }
        let wanted = entry.history.attributes.modes
        // It may have been made like the entry's former file, whose modes history has taken away since.
        let gone = entry.disk.shown.modesInHistory.subtracting(wanted)
        let usual = gone.contains(.isPrivate) ? usualMode(at: path) : 0
        if case let next = wanted.applied(to: mode, changed: wanted.union(gone), usual: usual), next != mode {
            try change { try disk.setMode(next, of: temporary) }
            status = try disk.status(of: temporary)
        }
        store[disk: entry].shown.modesOnDisk =
            status.map { modes(of: $0, at: path) } ?? []
        store[disk: entry].shown.modesInHistory = wanted
    }

    /// A write has given the file its time. The caller saves the entry.
    func noteDated(_ entry: Entry) {
        store[disk: entry].shown.dateMillis = entry.history.attributes.dateMillis(of: entry.node.version)
    }

    /// Puts on the entry's file what has changed in history. Returns false if the file must be looked at first.
    func apply(to entry: Entry) throws -> Bool {
        let (wanted, shown) = (entry.history.attributes.modes, entry.disk.shown)
        let date = entry.history.attributes.dateMillis(of: entry.node.version)
        guard var file = entry.file else { return true }
        let needsDate = date != nil && date != shown.dateMillis && file.version == entry.node.version
        guard wanted != shown.modesInHistory || needsDate else { return true }
        guard let status = try disk.status(of: file.path), FileStamp(status) == file.stamp else {
            return false
        }
        let mode = wanted.applied(
            to: status.mode, changed: wanted.symmetricDifference(shown.modesInHistory),
            usual: usualMode(at: file.path))
        if mode != status.mode { try change { try disk.setMode(mode, of: file.path) } }
        var expected = file.stamp
        // An editor that holds an earlier version tells that it is stale by the time alone.
        if needsDate, !file.lineage.current.dropLast().contains(where: \.mayBeHeld) {
            try change { try disk.setModified(nanos: authoredMillis(of: entry) * 1_000_000, of: file.path) }
            expected.modifiedNanos = try disk.status(of: file.path)?.modifiedNanos ?? 0
            // Setting the time may have covered up a write.
            file.needsReading = true
        }
        // A save may have put another file there meanwhile. Its mode does not show what this disk refuses.
        guard let after = try disk.status(of: file.path), FileStamp(after).isSameFile(as: expected) else {
            return false
        }
        if FileStamp(after).isUnwritten(since: expected) { file.stamp = FileStamp(after) }
        store[disk: entry].shown.modesOnDisk = shown.modesOnDisk.taking(
            modes(of: after, at: file.path).symmetricDifference(modes(of: status, at: file.path)),
            from: FileModes(mode: after.mode))
        (store[disk: entry].file, store[disk: entry].shown.modesInHistory) = (file, wanted)
        if needsDate { noteDated(entry) }
        context.syncBeforeCommit(file.path)
        try store.save(entry)
        return true
    }

    /// A disk that keeps no modes or times, or another user's file, must not hold up the content.
    func change(_ step: () throws -> Void) throws {
        do {
            try step()
        } catch let error as SystemError where error.isUnsupported || error.isRefused {}
    }

    /// Only a file that is made there can tell, since the umask, a default ACL and the mount's options all count.
    private func usualMode(at path: Path) -> UInt32 {
        let point = context.mountPoints.last { $0.contains(path) } ?? .root
        if let known = usualModes[point] { return known }
        let probe = staging.temporary(for: point.appending(path.name), isNew: false)
        defer { try? disk.remove(probe) }
        usualModes[point] = try? disk.create(probe, holding: [], like: nil, modifiedNanos: nil).mode
        return usualModes[point] ?? 0o644
    }
}
