import Basics
import TextMerge

/// The versions of one file that some editor may still hold, with what was seen of each while it was on disk.
package struct Lineage: Equatable, Sendable {
    package struct Candidate: Equatable, Sendable {
        package var version: Version
        /// The start of the SHA-256 of its bytes.
        package var fingerprint: UInt64
        package var size: Int
        /// When it came to the disk, in uptime. Zero if that was before the machine started.
        package var sinceMillis: Int64 = 0
        /// How many buffers may hold it: one for each lone read, and one for the editor that saved it.
        package var holders: Int = 0
        /// Whether a sweep over its directory, or the hook, read it.
        package var wasSwept: Bool = false
        /// Whether it was on disk at a time when reads went unseen.
        package var wasUnwatched: Bool = false
        /// Whether it was found by a scan, unread. Only the program that wrote it may hold it.
        package var wasFound: Bool = false
        /// Whether a known editor was opened on it. Such a version is kept, however many follow.
        package var isPinned: Bool = false
        /// Whether a buffer may hold a version just before it that was dropped, or was never seen.
        package var followsGap: Bool = false
        /// Whether it is an editor's save that no later one has built on.
        package var isSave: Bool = false
        /// Whether that save came from the only editor that had the note open.
        package var isBySoleEditor: Bool = false
        /// Whether it was saved in a manner that bears its editor's mark.
        package var isMarked: Bool = false
        /// The buffer that saved it, if that named itself in a hint.
        package var token: UInt64 = 0

        package init(version: Version, fingerprint: UInt64, size: Int) {
            self.size = size
            self.version = version
            self.fingerprint = fingerprint
        }

        package var mayBeHeld: Bool { mayBeLoaded || wasSwept }

        /// Whether more than a sweep speaks for that.
        package var mayBeLoaded: Bool { holders > 0 || wasUnwatched || wasFound || isPinned }

        /// Whether a save is by a program that was not seen to have this version: nobody has read it since an editor
        /// saved it, and the save lacks that editor's mark.
        package func isStrange(to evidence: SaveEvidence) -> Bool {
            isSave && isMarked && holders == 1 && !wasSwept && !wasUnwatched && evidence.hint == nil
                && (evidence.manner == .inPlace || evidence.manner == .replacing)
                && !evidence.followsRead && !evidence.mayBeSeveral
        }
    }

    /// The last local save.
    package struct Save: Equatable, Sendable {
        package var base: Version
        package var manner: SaveManner
        /// Whether its editor can only have held `base`.
        package var isCertain: Bool = true
        /// The guess that kept text which this save's buffer lacks.
        package var guess: ID?

        package init(base: Version, manner: SaveManner) {
            (self.base, self.manner) = (base, manner)
        }
    }

    /// What came from elsewhere between two local saves, kept for a few more to notice its removal.
    package struct Arrival: Equatable, Sendable {
        package var before: Version
        package var after: Version
        var savesSince: Int = 0
    }

    /// A version that has been on disk, by which to know it if it is put back.
    package struct Former: Equatable, Sendable {
        package let fingerprint: UInt64
        package let version: Version
    }

    /// The token of a version that counts as saved only because a live editor has it.
    private static let liveToken: UInt64 = 1
    private static let unreadKept: Int = 3
    private static let sweptKept: Int = 8
    private static let currentKept: Int = 256
    private static let earlierKept: Int = 16
    /// More are kept of those that had a lone read, as far as a doubtful save can afford to compare them.
    private static let earlierReadKept: (count: Int, bytes: Int) = (64, 4 << 20)
    private static let formerKept: Int = 8
    private static let arrivalsKept: Int = 4
    private static let savesWatchingArrival: Int = 20

    /// From before the last local save, oldest first. Only a second editor can hold these.
    package internal(set) var earlier: [Candidate] = []
    /// The last local save, or else the first version written, and those on disk since. Never empty.
    package internal(set) var current: [Candidate]
    package var lastSave: Save?
    /// Oldest first.
    package internal(set) var arrivals: [Arrival] = []
    /// The latest few that were replaced, oldest first.
    package internal(set) var former: [Former] = []
    /// The start of the machine that the candidates' times count from.
    var boot: UInt32 = 0

    package init(_ first: Candidate) {
        current = [first]
    }

    package var onDisk: Candidate {
        get { current[current.count - 1] }
        set { current[current.count - 1] = newValue }
    }

    /// `earlier`, then `current`: the order in which they came to the disk.
    package var all: [Candidate] { earlier + current }

    package mutating func noteReads(_ count: Int) {
        onDisk.holders = min(onDisk.holders + count, 255)
    }

    /// Every program that runs now is younger than a version from before the machine started.
    package mutating func enter(boot present: UInt32) {
        guard boot != present else { return }
        boot = present
        for index in earlier.indices { earlier[index].sinceMillis = 0 }
        for index in current.indices { current[index].sinceMillis = 0 }
    }

    /// Keeps the version that an editor which loaded at this time would hold.
    package mutating func pin(loadedAt millis: Int64) {
        // An editor that is older than them all holds the first, if that is its own save.
        let first = current.lastIndex { $0.sinceMillis <= millis } ?? (current[0].isSave ? 0 : nil)
        if let first, let index = current[first...].firstIndex(where: \.mayBeHeld) {
            current[index].isPinned = true
            // Its read may have passed for a sweep's. An editor that came after a save is not the one that made it,
            // and after a gap it is not known who did.
            if index == first, current[index].isSave, current[index].token != Lineage.liveToken,
                current[index].sinceMillis <= millis || current[index].followsGap
            {
                current[index].holders = max(current[index].holders, 2)
            }
        }
    }

    /// The file has another name now, so the editors that have that name open are not those that saved it.
    package mutating func noteRenamed() {
        for index in earlier.indices { earlier[index].isBySoleEditor = false }
        for index in current.indices { current[index].isBySoleEditor = false }
    }

    /// The bytes on disk turn out to be those of `version` as well.
    package mutating func relabel(as version: Version) {
        onDisk.version = version
    }

    /// We put a new version on the disk.
    package mutating func wrote(_ candidate: Candidate) {
        if arrivals.last?.savesSince == 0 {
            arrivals[arrivals.count - 1].after = candidate.version
        } else {
            arrivals =
                arrivals.suffix(Lineage.arrivalsKept - 1) + [
                    Arrival(before: onDisk.version, after: candidate.version)
                ]
        }
        rememberOnDisk()
        current.append(candidate)
        dropOldest(beyond: Lineage.unreadKept) { !$0.mayBeHeld }
        dropOldest(beyond: Lineage.sweptKept) { $0.wasSwept && $0.holders == 0 && !$0.wasUnwatched }
        // The oldest reads are kept along with the newest: an editor may have been open all along.
        if current.count > Lineage.currentKept {
            let middle = Lineage.currentKept / 2
            drop(at: current[middle...].dropLast().firstIndex { !$0.isPinned } ?? middle)
        }
    }

    /// A save was recorded on the candidate at `baseIndex` of `all`, or on a version that is not among them.
    package mutating func saved(_ candidate: Candidate, as save: Save, onCandidate baseIndex: Int?) {
        var others = all
        if let baseIndex, save.manner != .append {
            let isNamed = candidate.token != 0
            let isAnotherBuffer = isNamed && others[baseIndex].token != candidate.token
            if isNamed, !isAnotherBuffer { others[baseIndex].token = 0 }
            if others[baseIndex].token == Lineage.liveToken, save.manner.keepsBuffer {
                (others[baseIndex].isSave, others[baseIndex].isPinned, others[baseIndex].token) = (
                    false, false, 0
                )
            }
            if save.isCertain { others[baseIndex].release(by: save.manner, isAnotherBuffer: isAnotherBuffer) }
        }
        rememberOnDisk()
        // An editor that has been open since before a gap may hold the version after it, whose place this save takes.
        let isGapDropped =
            baseIndex.map {
                others[$0].followsGap && !others[$0].mayBeHeld && others[..<$0].contains(where: \.isPinned)
            } ?? false
        earlier = others.filter(\.mayBeHeld)
        while earlier.count > Lineage.earlierKept {
            let older = earlier.dropLast()
            let unread = older.dropLast(Lineage.sweptKept).firstIndex { $0.holders == 0 && !$0.isPinned }
            let (count, bytes) = Lineage.earlierReadKept
            guard unread != nil || earlier.count > min(count, bytes / (candidate.size + 1)) else { break }
            let index =
                older.firstIndex { $0.holders == 0 && !$0.isPinned }
                ?? older.firstIndex { !$0.isSave && !$0.isPinned } ?? 0
            earlier.remove(at: index)
            earlier[index].followsGap = true
        }
        current = [candidate]
        if save.manner.keepsBuffer { (onDisk.holders, onDisk.isSave) = (1, true) }
        (onDisk.isMarked, onDisk.followsGap) = (save.manner.bearsMark, isGapDropped)
        lastSave = save
        for index in arrivals.indices { arrivals[index].savesSince += 1 }
        arrivals.removeAll { $0.savesSince > Lineage.savesWatchingArrival }
    }

    /// A live editor has come from the candidate at `index` of `all` to the version on disk, without reading the file. Should
    /// it save by itself from now on, that version is its base, as if it were its own last save.
    package mutating func noteFollowed(from index: Int?) {
        let (kept, all) = ((former, arrivals), all)
        var save = Save(base: all[index ?? max(all.count - 2, 0)].version, manner: .withBackup)
        save.isCertain = index != nil
        var latest = Candidate(version: onDisk.version, fingerprint: onDisk.fingerprint, size: onDisk.size)
        latest.sinceMillis = onDisk.sinceMillis
        saved(latest, as: save, onCandidate: index)
        onDisk.token = Lineage.liveToken
        // Others who have read this very version hold it still.
        if let twin = earlier.last, twin.version == latest.version {
            earlier.removeLast()
            (onDisk.holders, onDisk.wasSwept) = (min(twin.holders + 1, 255), twin.wasSwept)
            onDisk.wasUnwatched = twin.wasUnwatched
            if twin.isSave { onDisk.token = twin.token }
        }
        (former, arrivals, onDisk.isMarked) = (kept.0, kept.1, false)
    }

    /// A save reached the file that was swapped out for `successor`, and left it with the lineage `raced`.
    /// The editor that made it builds on that save from now on.
    package mutating func adopt(_ raced: Lineage, before successor: Version) {
        guard let index = current.firstIndex(where: { $0.version == successor }), index > 0 else { return }
        let written = current[index...]
        self = raced
        current += written
    }

    private mutating func rememberOnDisk() {
        former =
            former.suffix(Lineage.formerKept - 1) + [
                Former(fingerprint: onDisk.fingerprint, version: onDisk.version)
            ]
    }

    private mutating func dropOldest(beyond count: Int, where matches: (Candidate) -> Bool) {
        let found = current.indices.dropFirst().filter { !current[$0].isPinned && matches(current[$0]) }
        if found.count > count { drop(at: found[0]) }
    }

    private mutating func drop(at index: Int) {
        let dropped = current.remove(at: index)
        if dropped.mayBeHeld || dropped.followsGap { current[index].followsGap = true }
    }
}

extension Lineage.Candidate {
    /// One of the buffers that held it has moved on.
    /// - Parameter isAnotherBuffer: Whether a hint shows that buffer not to be the one that is known to have saved it.
    fileprivate mutating func release(by manner: SaveManner, isAnotherBuffer: Bool) {
        // A tool may never have read the note, and does not take over the buffer of the editor that saved it.
        let mayBeSaver = manner.keepsBuffer && !(isSave && isAnotherBuffer)
        guard mayBeSaver || holders > (isSave ? 1 : 0) else { return }
        // After what may have been `>>`, an editor may hold it still. That is more than likely of a known one.
        if manner == .inPlaceOrAppend {
            guard !isPinned else { return }
            wasUnwatched = true
        }
        // A known editor loaded it, and this save may be from another program, whose mapping of the file went unseen.
        if isPinned, !isSave, manner == .inPlace { wasUnwatched = true }
        // The editor that saved it while nobody watched may be another than the one that was seen to read it.
        (wasFound, holders) = (wasFound && followsGap && holders > 0, max(0, holders - 1))
        if holders == 0 { (isSave, isPinned) = (false, false) }
    }
}
