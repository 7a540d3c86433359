import Basics

/// Tells, from the events on a note and around it, who may have loaded it and how it was saved.
///
/// An indexer may read every note, so an entry is small and is keyed by the hash of the path.
package struct ReadTracker: Sendable {
    /// What happened to a version while it was on disk, and how it was replaced.
    package struct Sightings: Equatable, Sendable {
        /// Lone reads, each of which may have been a load.
        package var reads: Int = 0
        package var wasSwept: Bool = false
        /// Whether it was closed with no read being seen, as after it was mapped.
        package var wasClosedUnread: Bool = false
        /// Whether any event told of the save.
        package var sawSave: Bool = false
        /// Whether the file was seen to come to its name.
        package var sawArrival: Bool = false
        /// Whether one save had ended and another begun before we could look.
        package var sawSeveral: Bool = false
        package var saveFollowsRead: Bool = false
        /// When the lone read before that one was, in uptime.
        package var priorReadMillis: Int64?
        package var saveFollowsSweep: Bool = false
        /// Lone reads since the writing of a save began, which belong to that save.
        package var laterReads: Int = 0
        package var wasSweptLater: Bool = false
        package var wasClosedUnreadLater: Bool = false
        /// What the side files say of the save, if anything.
        package var manner: SaveManner?
        /// Whether the name stood empty before a new file took it.
        package var wasRemoved: Bool = false
        /// Whether it was emptied by deleting the file, as git does, and no save bore an editor's mark.
        package var wasUnlinked: Bool = false
        /// How many times the file was emptied or written to, if that was counted.
        package var writes: Int?
        /// Whether a hint was written after the save had ended, and so is for the next one.
        package var hasLaterHint: Bool = false

        package init() {}
    }

    package enum Read: Sendable { case lone, swept, ignored }

    private struct Activity {
        var lastReadMillis: Int64 = .min / 2
        var priorReadMillis: Int64 = .min / 2
        var lastSweptMillis: Int64 = .min / 2
        /// Until then, a read is the saver's own or that of a program which follows every change.
        var echoUntilMillis: Int64 = .min
        var listing: UInt32 = 0
        var reads: UInt8 = 0
        var laterReads: UInt8 = 0
        var writes: UInt8 = 0
        /// The directory's events for those. There are more of them if the count began in the middle of a save.
        var modifications: UInt8 = 0
        var manner: SaveManner?
        var isReading: Bool = false
        var isSaving: Bool = false
        var hasFinished: Bool = false
        var sawArrival: Bool = false
        var wasClosedUnread: Bool = false
        var sawSeveral: Bool = false
        var missedSave: Bool = false
        var hasLaterHint: Bool = false
        var wasRemoved: Bool = false
        var wasUnlinked: Bool = false
        var wasSwept: Bool = false
        var wasSweptLater: Bool = false
        var wasClosedUnreadLater: Bool = false
        var saveFollowsRead: Bool = false
        var saveFollowsSweep: Bool = false
    }

    static let togetherMillis: Int64 = 1000
    private static let instantMillis: Int64 = 100
    /// Too soon after a save for a person to have opened the note in another editor.
    private static let echoMillis: Int64 = 250

    /// While it runs, every read counts as a sweep's.
    package var isHookRunning: Bool = false

    private var activity: [Int: Activity] = [:]
    private var sweeps: Sweeps = Sweeps()
    private var lastBackup: (path: Path, uptimeMillis: Int64)?
    /// The directory in which vim last tried whether it can make files.
    private var lastProbe: (directory: Path, uptimeMillis: Int64)?
    /// A new file that had gone again when we looked. An editor may only have been saving it a second time.
    private var lastUnrecorded: (key: Int, uptimeMillis: Int64)?
    /// The program whose temporary file has just been moved.
    private var mover: SaveManner?

    package init() {}

    package mutating func noteListing(of directory: Path, now: Int64) {
        sweeps.noteListing(of: directory, now: now)
    }

    /// Some program has read from the note.
    @discardableResult
    package mutating func noteRead(of note: Path, now: Int64) -> Read {
        // vim reads the note to copy it, just after making the backup file.
        if let lastBackup, SideFiles.isBackup(lastBackup.path, of: note),
            now - lastBackup.uptimeMillis < Self.togetherMillis
        {
            return .ignored
        }
        let key = note.hashValue
        var seen = activity[key] ?? Activity()
        defer { activity[key] = seen }
        // A large file is read in several steps, up to its closing.
        if seen.isReading, now - max(seen.lastReadMillis, seen.lastSweptMillis) < Self.togetherMillis {
            return .ignored
        }
        seen.isReading = true
        let listing = sweeps.noteRead(of: note, latest: seen.listing, now: now)
        seen.listing = listing ?? seen.listing
        guard listing == nil, !isHookRunning else {
            seen.lastSweptMillis = now
            if seen.isSaving { seen.wasSweptLater = true } else { seen.wasSwept = true }
            return .swept
        }
        if !seen.isSaving { seen.priorReadMillis = seen.lastReadMillis }
        seen.lastReadMillis = now
        if seen.isSaving {
            seen.laterReads = min(seen.laterReads, 254) + 1
        } else if now > seen.echoUntilMillis {
            seen.reads = min(seen.reads, 254) + 1
        }
        return .lone
    }

    /// A program has closed the note without writing. Returns whether it was seen to read.
    @discardableResult
    package mutating func noteClosing(of note: Path) -> Bool {
        guard activity[note.hashValue]?.isReading == true else {
            if !isBeingSaved(note) {
                activity[note.hashValue, default: Activity()].wasClosedUnread = true
            } else if activity[note.hashValue]?.hasFinished == true {
                activity[note.hashValue]?.wasClosedUnreadLater = true
            }
            return false
        }
        activity[note.hashValue]?.isReading = false
        return true
    }

    /// The read that went with the last closing has been noted after all.
    package mutating func noteClosingExplained(of note: Path) {
        activity[note.hashValue]?.isReading = false
        activity[note.hashValue]?.wasClosedUnread = false
    }

    /// Any other event on the note itself, unless we caused it.
    package mutating func note(_ kind: DiskEvent.Kind, at note: Path, now: Int64) {
        if kind == .closedAfterWriting, isBeingSaved(note) { activity[note.hashValue]?.hasFinished = true }
        guard [.created, .modified, .movedHere, .movedAway, .removed, .writeCounted].contains(kind) else {
            return
        }
        let key = note.hashValue
        var seen = activity[key] ?? Activity()
        defer { (activity[key], mover) = (seen, nil) }
        if kind == .writeCounted {
            seen.writes = min(seen.writes, 254) + 1
            return
        }
        if kind == .modified { seen.modifications = min(seen.modifications, 254) + 1 }
        if seen.hasFinished { (seen.sawSeveral, seen.hasLaterHint) = (true, false) }
        seen.hasFinished = kind == .movedHere
        if kind == .created || kind == .movedHere { seen.sawArrival = true }
        if kind == .movedHere, let mover { seen.manner = mover }
        if kind == .removed || kind == .movedAway {
            (seen.wasRemoved, seen.wasUnlinked) = (true, kind == .removed)
        }
        let hasBackup =
            lastBackup.map { SideFiles.isBackup($0.path, of: note) && now - $0.uptimeMillis < 10_000 }
            ?? false
        let hasProbe = lastProbe.map { $0.directory == note.parent && now - $0.uptimeMillis < 1000 } ?? false
        if hasBackup || hasProbe { (seen.manner, lastBackup, lastProbe) = (.withBackup, nil, nil) }
        guard !seen.isSaving else { return }
        if let last = lastUnrecorded, last.key == key, now - last.uptimeMillis < 10_000 {
            (seen.sawSeveral, lastUnrecorded) = (true, nil)
        }
        (seen.isSaving, seen.isReading) = (true, false)
        seen.saveFollowsRead = now - seen.lastReadMillis <= Self.togetherMillis
        seen.saveFollowsSweep = now - seen.lastSweptMillis <= Self.instantMillis
    }

    /// The note changed at a time when events were lost, so any save that is seen may have followed others.
    package mutating func noteMissedSave(of note: Path) {
        activity[note.hashValue, default: Activity()].missedSave = true
    }

    /// An event on a file that is not synced, which may be a note's side file.
    package mutating func sideFile(_ event: DiskEvent, now: Int64) {
        if event.kind.isWrite, let key = SideFiles.note(hintedBy: event.path)?.hashValue,
            activity[key]?.hasFinished == true
        {
            activity[key]?.hasLaterHint = true
        }
        switch event.kind {
        case .read: _ = sweeps.noteRead(of: event.path, now: now)
        case .movedAway: mover = SideFiles.manner(ofTemporary: event.path)
        case .created where SideFiles.isProbe(event.path): lastProbe = (event.path.parent, now)
        case .created, .movedHere:
            if SideFiles.isBackup(event.path) { lastBackup = (event.path, now) }
        default: break
        }
    }

    /// Hands over what was seen of the version that is now being replaced, and starts afresh.
    package mutating func take(_ note: Path) -> Sightings {
        var sightings = Sightings()
        guard let seen = activity.removeValue(forKey: note.hashValue) else { return sightings }
        (sightings.reads, sightings.laterReads) = (Int(seen.reads), Int(seen.laterReads))
        (sightings.wasSwept, sightings.wasSweptLater) = (seen.wasSwept, seen.wasSweptLater)
        (sightings.saveFollowsRead, sightings.saveFollowsSweep) = (
            seen.saveFollowsRead, seen.saveFollowsSweep
        )
        (sightings.manner, sightings.wasRemoved) = (seen.manner, seen.wasRemoved)
        sightings.wasUnlinked = seen.wasUnlinked && seen.manner == nil
        sightings.wasClosedUnread = seen.wasClosedUnread
        sightings.wasClosedUnreadLater = seen.wasClosedUnreadLater
        if seen.reads > 1 { sightings.priorReadMillis = seen.priorReadMillis }
        sightings.sawSave = seen.isSaving && !seen.missedSave
        (sightings.hasLaterHint, sightings.sawArrival) = (seen.hasLaterHint, seen.sawArrival)
        sightings.writes = seen.writes > 0 ? Int(max(seen.writes, seen.modifications)) : nil
        if seen.sawSeveral || seen.missedSave {
            // What was seen of the manner may belong to any of them.
            (sightings.sawSeveral, sightings.manner, sightings.writes) = (true, nil, nil)
            sightings.saveFollowsRead = false
        }
        if seen.laterReads > 0 || seen.listing != 0 {
            activity[note.hashValue] = Activity(
                lastReadMillis: seen.laterReads > 0 ? seen.lastReadMillis : .min / 2, listing: seen.listing)
        }
        return sightings
    }

    /// Nothing is at the path, and nothing is recorded there.
    package mutating func forget(_ note: Path, now: Int64) {
        if take(note).sawSeveral { lastUnrecorded = (note.hashValue, now) }
    }

    /// A save has been recorded, which reached the disk at `millis`. Returns whether reads until now were echoes.
    package mutating func noteSaved(_ note: Path, at millis: Int64, now: Int64) -> Bool {
        guard now <= millis + Self.echoMillis else { return false }
        activity[note.hashValue, default: Activity()].echoUntilMillis = millis + Self.echoMillis
        return true
    }

    /// What looked like the start of a save left the note as it was.
    package mutating func saveCameToNothing(_ note: Path) {
        guard let seen = activity[note.hashValue], seen.isSaving || seen.missedSave else { return }
        let reads = UInt8(clamping: Int(seen.reads) + Int(seen.laterReads))
        var rest = Activity(lastReadMillis: seen.lastReadMillis, listing: seen.listing, reads: reads)
        rest.wasClosedUnread = seen.wasClosedUnread || seen.wasClosedUnreadLater
        rest.wasSwept = seen.wasSwept || seen.wasSweptLater
        activity[note.hashValue] = reads == 0 && !rest.wasSwept ? nil : rest
    }

    /// Whether the save that is under way is known to be by a program such as sed.
    package func isBeingSavedByTool(_ note: Path) -> Bool {
        activity[note.hashValue]?.manner?.keepsBuffer == false
    }

    package func isBeingSaved(_ note: Path) -> Bool {
        activity[note.hashValue]?.isSaving == true
    }

    /// Whether the note is being saved, and no other save can have come before that unseen.
    package func sawOneSave(of note: Path) -> Bool {
        activity[note.hashValue].map { $0.isSaving && !$0.sawSeveral && !$0.missedSave } ?? false
    }

    /// Whether a file was seen to be moved onto the note, which stood there until then.
    package func wasOverwrittenByRename(_ note: Path) -> Bool {
        activity[note.hashValue].map { $0.isSaving && !$0.wasRemoved } ?? false
    }

    /// In milliseconds of uptime. A sweep's read does not count.
    package func lastRead(of note: Path) -> Int64? {
        activity[note.hashValue].flatMap { $0.reads > 0 ? $0.lastReadMillis : nil }
    }

    /// Whether any program may have loaded the version on disk.
    package func wasRead(_ note: Path) -> Bool {
        activity[note.hashValue].map { $0.reads > 0 || $0.laterReads > 0 || $0.wasSwept } ?? false
    }

    /// Whether the file that is yet to be recorded was seen to come to this name.
    package func sawArrival(at note: Path) -> Bool {
        activity[note.hashValue]?.sawArrival == true
    }
}
