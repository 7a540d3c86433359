import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore

/// Gathers the evidence about who has loaded a note and who is saving it. `BaseChoice` does the deciding.
final class Witness {
    private(set) var reads: ReadTracker = ReadTracker()
    /// Names the present stretch of watching without lost events. Never zero.
    private(set) var watch: UInt32 = 0

    private let context: DiskContext
    private let lookout: Lookout
    private let accessTimes: AccessTimes
    private var hints: Hints
    /// Whether events have been lost since the last scan of the whole folder.
    private var hasGap: Bool = true
    /// The files swapped out in this turn that were closed without a read being seen.
    private var closedUnseen: Set<Path> = []

    /// When the hook last ended, in uptime.
    private var hookEndMillis: Int64 = .min

    var nextDeadline: Int64? { lookout.nextDeadline }

    private var disk: any Disk { context.disk }
    private var desktop: (any Desktop)? { context.desktop }

    init(context: DiskContext) {
        (self.context, lookout, hints) = (context, Lookout(context: context), Hints(disk: context.disk))
        accessTimes = AccessTimes(context: context)
        startWatch()
    }

    /// Events may have been missed until now.
    func startWatch() {
        watch = context.random(in: 1...UInt32.max)
        hasGap = true
        lookout.register.forgetLocks()
        lookout.planLook()
    }

    /// A scan has found a file that has changed, is new or is missing, or could not look at it.
    func noteScanned(changed path: Path, isRecorded: Bool) {
        if !isRecorded, Names.isHidden(path) { hints.noteListed(path) }
        if hasGap, isRecorded || reads.isBeingSaved(path) { reads.noteMissedSave(of: path) }
    }

    func noteScannedAll() {
        hasGap = false
    }

    /// Reads by the hook are no loads, and its work in git is no checkout.
    func noteHook(isRunning: Bool) {
        if reads.isHookRunning { hookEndMillis = context.uptime }
        reads.isHookRunning = isRunning
    }

    /// Nothing is at the path, so who has read it no longer matters.
    func forgetReads(of path: Path) {
        reads.forget(path, now: context.uptime)
    }

    /// What looked like the start of a save has left no new bytes at the path.
    func noteNoSave(of path: Path) {
        reads.saveCameToNothing(path)
    }

    /// A move has brought the file to the path, which is no save. If it has been written too, nothing there has shown how often.
    func noteArrival(of file: FileRecord?, at path: Path) {
        reads.saveCameToNothing(path)
        guard let file, let status = try? disk.status(of: path),
            !FileStamp(status).isUnwritten(since: file.stamp)
        else { return }
        reads.noteMissedSave(of: path)
    }

    // MARK: Events

    /// An event on a file that is synced, or the listing of a directory.
    func observe(_ event: DiskEvent) {
        let (path, now) = (event.path, context.uptime)
        switch event.kind {
        case .listed: reads.noteListing(of: path, now: now)
        case .read: noteRead(of: path)
        case .closedAfterReading:
            if !reads.noteClosing(of: path) { noteReadIfAccessed(path, try? disk.status(of: path)) }
        default: reads.note(event.kind, at: path, now: now)
        }
    }

    /// A file was closed just before we swapped it out, most often by us. The time of access at its path is now its
    /// successor's, so whether it was mapped is left to `takeSightings`, which knows where it has gone.
    func observeClosing(ofReplaced path: Path) {
        if !reads.noteClosing(of: path) { closedUnseen.insert(path) }
    }

    func observeSideFile(_ event: DiskEvent) {
        hints.observe(event)
        reads.sideFile(event, now: context.uptime)
        lookout.register.sideFile(event, now: context.uptime, isSaving: reads.isBeingSaved)
    }

    /// - Parameter isQuiet: Whether this turn has had no save or arrival to hurry for.
    func endTurn(isQuiet: Bool) {
        lookout.endTurn(isQuiet: isQuiet)
        closedUnseen = []
    }

    private func noteRead(of path: Path) {
        let read = reads.noteRead(of: path, now: context.uptime)
        let wasAwaited = accessTimes.endWait(for: path) != nil
        guard read != .ignored, FileKinds.mayBeText(path.name) else { return }
        lookout.register.noteRead(of: path, isLone: read == .lone, now: context.uptime)
        if read == .lone { desktop?.countWrites(to: path) }
        guard read == .lone || wasAwaited else { return }
        lookout.register.noteLoad(of: path, isLone: read == .lone, now: context.uptime)
        lookout.planLook()
    }

    /// Mapping a file raises no event, but moves its time of access.
    private func noteReadIfAccessed(_ path: Path, _ status: @autoclosure () -> FileStatus?) {
        guard accessTimes.mayHaveBeenRead(path, status: status) else { return }
        noteRead(of: path)
        reads.noteClosingExplained(of: path)
    }

    // MARK: Versions

    /// Credits the reads seen so far to the version that is on disk, which is being replaced.
    /// - Parameter place: Where its file now stands, if that still exists.
    @discardableResult
    func takeSightings(into file: inout FileRecord, at place: Path? = nil) -> ReadTracker.Sightings {
        if closedUnseen.remove(file.path) != nil {
            noteReadIfAccessed(file.path, accessTimes.status(of: file, at: place))
        }
        let sightings = reads.take(file.path)
        file.lineage.enter(boot: desktop?.boot ?? 0)
        file.lineage.noteReads(sightings.reads)
        if sightings.wasSwept { file.lineage.onDisk.wasSwept = true }
        // A read that passed for the echo of the last save was a load after all, by a script that goes on at
        // once.
        if sightings.saveFollowsRead, file.lineage.onDisk.holders == 0 { file.lineage.noteReads(1) }
        let unreadNanos = accessTimes.endWait(for: file.path)
        // Only the first read moves the time of access, so this is all that shows of a second program that maps the file.
        // But two sweeps that overlap look the same.
        if sightings.wasClosedUnread, case let version = file.lineage.onDisk,
            version.holders > 0 || version.wasFound || (unreadNanos == nil && !version.wasSwept)
        {
            file.lineage.onDisk.wasUnwatched = true
        }
        if file.watch != watch {
            if accessTimes.wasEverRead(file, at: place) != false { file.lineage.onDisk.wasUnwatched = true }
        } else if let unreadNanos, !file.lineage.onDisk.mayBeHeld, sightings.manner == nil,
            sightings.laterReads == 0, !sightings.wasSweptLater,
            accessTimes.status(of: file, at: place)?.wasAccessed(since: unreadNanos) == true
        {
            file.lineage.noteReads(1)
        }
        file.watch = watch
        pinLoads(in: &file)
        return sightings
    }

    private func pinLoads(in file: inout FileRecord) {
        for editor in lookout.register.editors(of: file.path, now: context.uptime) where editor.loadedThen {
            file.lineage.pin(loadedAt: editor.sinceMillis)
        }
    }

    /// We have just put `file` in place.
    /// - Parameter lineage: That of the file which it replaces.
    /// - Parameter placed: Its status since, if it is known.
    func noteWritten(_ file: inout FileRecord, after lineage: Lineage?, placed: FileStatus?) {
        // A search of the whole folder may have read it while it was still a temporary file.
        let earlyNanos = placed.map { min($0.accessedNanos, $0.changedNanos) }
        if file.stamp.bornNanos != 0 {
            accessTimes.awaitRead(of: file.path, accessedNanos: earlyNanos ?? file.stamp.bornNanos)
        }
        guard let lineage else {
            // An editor that has this name open already holds the text of some other note.
            if lookout.register.editors(of: file.path, now: context.uptime).isEmpty { return }
            file.lineage.enter(boot: desktop?.boot ?? 0)
            (file.lineage.onDisk.followsGap, file.lineage.onDisk.sinceMillis) = (true, context.uptime)
            return
        }
        desktop?.countWrites(to: file.path)
        if lookout.register.noteArrival(at: file.path, now: context.uptime) { lookout.planLook() }
        var candidate = file.lineage.onDisk
        // A turn takes time, so the file's own time is the nearer. It counts unless the clock has just been
        // set.
        let lateMillis = min(
            max(context.uptime(of: file.stamp.changedNanos) &- context.uptime, 0), DiskContext.clockSetMillis)
        candidate.sinceMillis = context.uptime + lateMillis + DiskContext.tickMillis
        file.lineage = lineage
        file.lineage.enter(boot: desktop?.boot ?? 0)
        file.lineage.wrote(candidate)
    }

    // MARK: Saves

    /// - Parameter file: The record of the file that the save replaces, with its `sightings` taken.
    func evidence(
        for reading: FileReading, digest: Bytes, replacing file: FileRecord, sightings: ReadTracker.Sightings,
        extendsDisk: Bool
    ) -> SaveEvidence {
        let status = reading.status
        var evidence = SaveEvidence(fingerprint: SideFiles.fingerprint(of: digest))
        (evidence.followsRead, evidence.followsSweep) = (
            sightings.saveFollowsRead, sightings.saveFollowsSweep
        )
        (evidence.extendsDisk, evidence.wasUnwatched) = (extendsDisk, !sightings.sawSave)
        evidence.mayBeSeveral = !sightings.sawSave || sightings.sawSeveral
        // A time in the future shows that the clock has been set since, and then nothing is known.
        let time = context.uptime(of: status.changedNanos)
        evidence.timeMillis =
            time > context.uptime + DiskContext.clockSetMillis ? -1 : time + DiskContext.tickMillis
        let known = lookout.register.editors(of: file.path, before: evidence.timeMillis, now: context.uptime)
        evidence.hasSeveralEditors = known.leastCount > 1
        evidence.hint =
            sightings.hasLaterHint ? nil : hints.take(for: file.path, savedAs: status, over: file.stamp)
        // No editor saves by one write to the end of the file, so the hint is one that could not be taken in
        // time.
        if extendsDisk, sightings.writes == 1, sightings.manner == nil { evidence.hint = nil }
        evidence.isBackdated =
            status.modifiedNanos < file.stamp.modifiedNanos
            && status.changedNanos &- status.modifiedNanos > 50_000_000
        if let manner = sightings.manner {
            evidence.manner = manner
        } else if isByGit(status, at: file.path, sightings: sightings) {
            evidence.manner = .byGit
        } else if file.stamp.inode != status.inode || file.stamp.bornNanos != status.bornNanos {
            evidence.manner = .replacing
        } else if extendsDisk, evidence.hint == nil {
            // Emptying the file counts as a write. A script may append each line by itself.
            let lines = reading.bytes.dropFirst(file.lineage.onDisk.size).count { $0 == 0x0A }
            let isUnloaded = !file.lineage.all.contains {
                $0.mayBeHeld && $0.size >= file.lineage.onDisk.size
            }
            if sightings.writes == 1 || (isUnloaded && !evidence.mayBeSeveral) {
                evidence.manner = .append
            } else if sightings.writes ?? 1 <= lines, !known.account(for: .inPlace) {
                evidence.manner = .inPlaceOrAppend
            }
        }
        // sed and git leave no hints.
        if !evidence.manner.keepsBuffer { evidence.hint = nil }
        return evidence
    }

    /// The editors that have the note open, by a fresh look.
    func editors(of note: Path, before saveMillis: Int64 = .max) -> [OpenEditor] {
        lookout.editors(of: note, before: saveMillis)
    }

    /// Whether a program has loaded the note and ended unseen, by the latest look since a save.
    func hasStrayLoad(of note: Path, since saveMillis: Int64) -> Bool {
        lookout.register.hasStrayLoad(of: note, since: saveMillis - DiskContext.tickMillis)
    }

    /// Brings the new version's candidate up to date, once a save has been recorded in `file`.
    /// - Parameter replaced: The file's lineage until then.
    /// - Parameter unloadedMillis: When a version came that the save has lines of, and that nobody was seen to load.
    func noteSaved(
        _ file: inout FileRecord, over replaced: Lineage, unloadedMillis: Int64?,
        status: FileStatus, sightings: ReadTracker.Sightings
    ) {
        let (path, since) = (file.path, min(context.uptime(of: status.changedNanos), context.uptime))
        file.lineage.enter(boot: desktop?.boot ?? 0)
        // After a gap in watching, or if it is long past, the file's own time may be off by a change of the
        // clock.
        let isTimed = sightings.sawSave && since >= context.uptime - DiskContext.clockSetMillis
        file.lineage.onDisk.sinceMillis = (isTimed ? since : context.uptime) + DiskContext.tickMillis
        if !sightings.sawSave { file.lineage.onDisk.wasUnwatched = true }
        if !sightings.sawSave || sightings.sawSeveral || sightings.hasLaterHint {
            file.lineage.onDisk.followsGap = true
        }
        if sightings.wasSweptLater { file.lineage.onDisk.wasSwept = true }
        // Among several saves, a read may have come long after the first, however close it is to the last.
        if !reads.noteSaved(path, at: since, now: context.uptime) || sightings.sawSeveral {
            file.lineage.noteReads(sightings.laterReads)
            if sightings.wasClosedUnreadLater { file.lineage.onDisk.wasUnwatched = true }
        }
        // A save that raced our write is in a file that has left the path, and its successor is awaited already.
        if !accessTimes.isAwaited(path) {
            accessTimes.awaitRead(of: path, accessedNanos: status.accessedNanos)
        }
        lookout.dateLocks(of: path, heardAfter: since)
        if let manner = file.lineage.lastSave?.manner, sightings.sawSave, !sightings.sawSeveral {
            file.lineage.onDisk.isBySoleEditor = lookout.isBySoleEditor(
                path, manner: manner, unloadedMillis: unloadedMillis, sightings: sightings, saveMillis: since,
                foundMillis: Witness.foundMillis(in: replaced))
        }
        desktop?.countWrites(to: path)
        if let manner = file.lineage.lastSave?.manner, !manner.keepsBuffer {
            lookout.register.noteSavedByTool(path, hasRead: manner != .append, now: context.uptime)
        } else {
            lookout.register.noteSaved(path)
        }
    }

    /// An editor that started before this did not find the version on disk, or was there for the last save already.
    private static func foundMillis(in lineage: Lineage) -> Int64 {
        let first = lineage.current[0]
        return max(
            lineage.onDisk.sinceMillis - DiskContext.tickMillis, first.isSave ? first.sinceMillis : .min)
    }

    /// The file was written again with the bytes that it had, so some program holds them. If its stamp is as it
    /// was, the events are late ones of a save that has been dealt with.
    func noteUnchanged(_ file: inout FileRecord, status: FileStatus) {
        let path = file.path
        let isRewritten = !file.stamp.isUnwritten(since: FileStamp(status))
        // It may have had other bytes in between, which any editor that is open by now may hold.
        if isRewritten, !reads.sawOneSave(of: path) {
            file.lineage.enter(boot: desktop?.boot ?? 0)
            pinLoads(in: &file)
            (file.lineage.onDisk.followsGap, file.lineage.onDisk.sinceMillis) = (true, context.uptime)
        }
        if isRewritten, file.lineage.onDisk.holders == 0 {
            // A read that has been seen counts later, but would not outlast a crash.
            if reads.lastRead(of: path) == nil {
                file.lineage.noteReads(1)
            } else {
                file.lineage.onDisk.wasFound = true
            }
        }
        hints.discard(of: path)
        desktop?.countWrites(to: path)
        lookout.register.noteSaved(path)
    }

    /// A save that changed nothing has reached the file which we swapped out. It has used its hint up all the same.
    func noteIdleSave(ofReplaced note: Path) {
        hints.discard(of: note)
    }

    /// A file has been recorded for the first time. Whoever made it may still have it open.
    /// - Parameter isFirstScan: Whether the folder has never been watched before.
    func noteFound(_ file: inout FileRecord, status: FileStatus, isFirstScan: Bool) {
        let sightings = reads.take(file.path)
        if sightings.sawSave { hints.discard(of: file.path) } else { hints.discardIfListed(of: file.path) }
        file.lineage.enter(boot: desktop?.boot ?? 0)
        let since = context.uptime(of: status.changedNanos)
        // A save may have been seen, but not the one that made the file, in a directory that was not watched yet.
        let followsGap = sightings.sawSeveral || (sightings.sawSave ? !sightings.sawArrival : !isFirstScan)
        // A time from before the machine started may also show that the clock has been set since.
        file.lineage.onDisk.sinceMillis =
            since < 0 && followsGap ? context.uptime : min(max(since, 0), context.uptime)
        file.lineage.onDisk.followsGap = followsGap
        if followsGap { lookout.dateLocks(of: file.path, heardAfter: since) }
        file.lineage.noteReads(sightings.laterReads)
        if !sightings.sawSave, accessTimes.areKept, status.bornNanos != 0,
            status.accessedNanos <= status.bornNanos
        {
            file.lineage.onDisk.wasFound = true
        } else {
            file.lineage.onDisk.wasUnwatched = true
        }
        if sightings.sawSave { desktop?.countWrites(to: file.path) }
    }

    /// Somebody has moved the file to `target`. If no event told of that, its directory was not watched yet, and nor was a read.
    func noteMoved(_ file: inout FileRecord, to target: Path) {
        guard !reads.isBeingSaved(target), let status = accessTimes.status(of: file, at: target),
            !accessTimes.areKept || status.wasAccessed(since: status.changedNanos - 1)
        else { return }
        file.lineage.onDisk.wasUnwatched = true
    }

    /// A note's file is gone. What its last save left behind says nothing about the next file of that name.
    func noteGone(_ note: Path) {
        hints.discard(of: note)
        lookout.register.noteSaved(note)
    }

    /// Whether an editor that had the note open at this time, by the wall clock, has it still.
    func hasEditor(of note: Path, sinceWallMillis millis: Int64) -> Bool {
        editors(of: note).contains {
            $0.family != .unknown && $0.sinceMillis <= context.uptime(of: millis &* 1_000_000)
        }
    }

    /// git removes a file and makes it again, while its index is locked. It may have gone on to lock it anew.
    private func isByGit(_ status: FileStatus, at path: Path, sightings: ReadTracker.Sightings) -> Bool {
        guard sightings.wasUnlinked || !sightings.sawSave, !reads.isHookRunning,
            let work = desktop?.latestGitWork(in: path.parent),
            work.upperBound == .max || context.uptime(of: work.upperBound) > hookEndMillis
        else { return false }
        let slackNanos: Int64 = sightings.sawSave ? 500_000_000 : 0
        return work.lowerBound &- slackNanos <= status.modifiedNanos
            && status.modifiedNanos <= work.upperBound
            && (sightings.sawSave || work.upperBound != .max)
    }
}
