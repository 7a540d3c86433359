import Basics

/// Keeps count of who may have loaded each note, from the events on it and on its side files.
///
/// An indexer may read every note, so an entry is small and is keyed by the hash of the path.
package struct ReadTracker: Sendable {
    /// What happened to a version while it was on disk.
    package struct Sightings: Equatable, Sendable {
        package var reads: Int = 0
        /// Whether the writing of a save began within a second of a read.
        package var saveFollowsRead: Bool = false
        /// Whether an editor closed or reloaded the note, going by its lock file.
        package var lockWasReleased: Bool = false
        /// Reads since the writing of a save began, which belong to that save.
        package var laterReads: Int = 0

        package init() {}
    }

    private struct Activity {
        var lastReadMillis: Int64 = .min / 2
        var lockRemovedMillis: Int64 = .min / 2
        var reads: UInt8 = 0
        var laterReads: UInt8 = 0
        var isSaving: Bool = false
        var saveFollowsRead: Bool = false
        var lockIsMissing: Bool = false
        var lockWasReleased: Bool = false
        var lockIsNew: Bool = false
        var lockEndedWithSave: Bool = false
    }

    private static let togetherMillis: Int64 = 1000

    private var activity: [Int: Activity] = [:]
    private var lastBackup: (note: Path, uptimeMillis: Int64)?

    package init() {}

    /// An event on the note itself, other than one that we caused.
    package mutating func note(_ kind: DiskEvent.Kind, at note: Path, now: Int64) {
        let key = note.hashValue
        switch kind {
        case .read:
            // vim reads the note to copy it, just after making the backup file.
            if let lastBackup, lastBackup.note == note, now - lastBackup.uptimeMillis < Self.togetherMillis {
                return
            }
            var seen = activity[key] ?? Activity()
            if seen.isSaving {
                seen.laterReads = min(seen.laterReads, 254) + 1
            } else {
                seen.reads = min(seen.reads, 254) + 1
                if now - seen.lockRemovedMillis <= Self.togetherMillis { seen.lockWasReleased = true }
            }
            seen.lastReadMillis = now
            activity[key] = seen
        case .created, .modified, .movedHere, .movedAway, .removed:
            if lastBackup?.note == note { lastBackup = nil }
            var seen = activity[key] ?? Activity()
            guard !seen.isSaving else { return }
            seen.isSaving = true
            seen.saveFollowsRead = now - seen.lastReadMillis <= Self.togetherMillis
            if seen.lockIsMissing, now - seen.lockRemovedMillis > Self.togetherMillis {
                seen.lockWasReleased = true
            }
            seen.lockIsMissing = false
            activity[key] = seen
        default: break
        }
    }

    /// An event on a file that is not synced, which may be a note's side file.
    package mutating func sideFile(_ event: DiskEvent, now: Int64) {
        if event.kind == .created, let note = SideFiles.note(backedUpBy: event.path) {
            lastBackup = (note, now)
        }
        guard event.kind == .created || event.kind == .removed,
            let key = SideFiles.note(lockedBy: event.path)?.hashValue
        else { return }
        var seen = activity[key] ?? Activity()
        defer { activity[key] = seen }
        if event.kind == .created { seen.lockIsNew = true }
        guard !seen.isSaving else {
            seen.lockEndedWithSave = event.kind == .removed
            return
        }
        // nano makes its swap file anew on the first keystroke; only a gap or a read means a reload.
        if event.kind == .removed {
            seen.lockRemovedMillis = now
            if now - seen.lastReadMillis <= Self.togetherMillis { seen.lockWasReleased = true }
        } else if seen.lockIsMissing, now - seen.lockRemovedMillis > Self.togetherMillis {
            seen.lockWasReleased = true
        }
        // Emacs reads a changed note at the first keystroke without loading it, and then locks it.
        if event.kind == .created, event.path.name.starts(with: ".#".utf8) { seen.lastReadMillis = .min / 2 }
        seen.lockIsMissing = event.kind == .removed
    }

    /// Hands over what was seen of the version that is now being replaced, and starts afresh.
    package mutating func take(_ note: Path) -> Sightings {
        var sightings = Sightings()
        guard let seen = activity.removeValue(forKey: note.hashValue) else { return sightings }
        sightings.reads = Int(seen.reads)
        sightings.saveFollowsRead = seen.saveFollowsRead
        sightings.lockWasReleased = seen.lockWasReleased || seen.lockIsMissing
        sightings.laterReads = Int(seen.laterReads)
        if seen.laterReads > 0 { activity[note.hashValue] = Activity(lastReadMillis: seen.lastReadMillis) }
        return sightings
    }

    /// What looked like the start of a save left the note as it was.
    package mutating func saveCameToNothing(_ note: Path) {
        guard var seen = activity[note.hashValue], seen.isSaving else { return }
        seen.reads = UInt8(clamping: Int(seen.reads) + Int(seen.laterReads))
        (seen.laterReads, seen.isSaving) = (0, false)
        activity[note.hashValue] = seen.reads == 0 && !seen.lockWasReleased ? nil : seen
    }

    /// Whether a lock from before the last `take` stood until the present save had begun, as with `:wq`.
    package func oldLockEndedWithSave(_ note: Path) -> Bool {
        activity[note.hashValue].map { $0.lockEndedWithSave && !$0.lockIsNew } ?? false
    }

    /// In milliseconds of uptime.
    package func lastRead(of note: Path) -> Int64? {
        wasRead(note) ? activity[note.hashValue]?.lastReadMillis : nil
    }

    package func wasRead(_ note: Path) -> Bool {
        activity[note.hashValue]?.reads ?? 0 > 0
    }
}
