import Basics
import FolderAPI
import SyncCore
import TextMerge

/// One editor's buffer on a live note. Its text is always exactly that of some version, so its edits need no
/// transforming: each is a keystroke on that version, and an update leads from there to the latest.
final class LiveBuffer {
    /// A pause of this length ends a burst.
    static let pauseMillis: Int64 = 3000
    private static let longestBurstMillis: Int64 = 60_000

    let note: LiveNote
    let isReadOnly: Bool
    /// False for a browser, which never saves the note's file, and so is no evidence about who did.
    let hasFile: Bool
    /// How many `save`s wait for the file.
    var awaitedSaves: Int = 0
    /// The version that the editor is known to have had, and then the one after each update that it was sent since.
    private(set) var versions: [Version]
    /// How many updates it had applied at `versions[0]`.
    private var applied: Int = 0
    private var taken: Int = 0
    /// The first update is sent in any case, since the editor's text may have line ends that the note's has not.
    private var isNew: Bool = true
    private var hasFinalNewline: [Bool]
    private var burst: (timeMillis: Int64, sinceMillis: Int64, lastMillis: Int64)?
    private var toldRecorded: (version: Version, taken: Int)?

    init(on note: LiveNote, at version: Version, hasFinalNewline: Bool, isReadOnly: Bool, hasFile: Bool) {
        self.hasFile = hasFile
        (self.note, versions, self.hasFinalNewline, self.isReadOnly) = (
            note, [version], [hasFinalNewline], isReadOnly
        )
    }

    /// - Parameter newBurst: Gives a time that no other burst on this machine has.
    func take(_ delta: TextDelta, revision: Int, context: Context, newBurst: () -> Int64) throws {
        guard !isReadOnly else {
            throw Failure("This note is shared read-only. Ask its owner to share it for writing.")
        }
        guard (applied..<applied + versions.count).contains(revision) else {
            throw Failure("An edit names a revision that this buffer cannot have. Open the note again.")
        }
        var version = versions[revision - applied]
        let length = try note.document.length(at: version)
        guard delta.splices.fit(length: length), !delta.splices.contains(where: { $0.inserted.contains(0) })
        else {
            throw Failure("An edit lies outside the text, or holds a NUL. Open the note again.")
        }
        guard delta.splices.growth <= max(0, Limits.noteBytes - length) else {
            throw Failure("A note can have at most \(Limits.noteBytes >> 20) MiB. Split the text.")
        }
        if delta.hasFinalNewline != hasFinalNewline[revision - applied]
            || delta.splices.contains(where: { !$0.range.isEmpty || !$0.inserted.isEmpty })
        {
            let signature = Signature(
                author: context.machine.id, timeMillis: burstMillis(at: context.uptime, new: newBurst))
            version = try note.type(delta, on: version, by: signature, at: context.uptime)
            if hasFile { note.noteHeld(version, at: context.uptime) }
        }
        // The editor has dropped the later updates, or will.
        (versions, hasFinalNewline, applied, taken) = (
            [version], [delta.hasFinalNewline], revision, taken + 1
        )
    }

    /// Nil if the editor has been sent everything.
    func takeUpdate(at now: Int64) throws -> (delta: TextDelta, revision: Int)? {
        let (last, latest) = (versions[versions.count - 1], note.document.version)
        guard last != latest || isNew else { return nil }
        let delta = try Ledger.trusting { try note.document.delta(from: last, to: latest) }
        isNew = false
        versions.append(latest)
        hasFinalNewline.append(delta.hasFinalNewline)
        if hasFile { note.noteHeld(latest, at: now) }
        if versions.count > 2 * LiveRequest.mostUnconfirmed {
            versions.removeFirst(LiveRequest.mostUnconfirmed)
            hasFinalNewline.removeFirst(LiveRequest.mostUnconfirmed)
            applied += LiveRequest.mostUnconfirmed
        }
        return (delta, taken)
    }

    /// The ledger's name for the last version that the editor was sent or has made, once that is committed.
    var recordedVersion: Version? { note.committedVersion(for: versions[versions.count - 1]) }

    /// As `recordedVersion`, but given once.
    func takeRecorded() -> (version: Version, revision: Int)? {
        guard let version = recordedVersion, toldRecorded.map({ $0 != (version, taken) }) ?? true else {
            return nil
        }
        toldRecorded = (version, taken)
        return (version, taken)
    }

    private func burstMillis(at now: Int64, new: () -> Int64) -> Int64 {
        let goesOn = burst.flatMap {
            now - $0.lastMillis < LiveBuffer.pauseMillis
                && now - $0.sinceMillis < LiveBuffer.longestBurstMillis ? $0 : nil
        }
        let time = goesOn?.timeMillis ?? new()
        burst = (time, goesOn?.sinceMillis ?? now, now)
        return time
    }
}
