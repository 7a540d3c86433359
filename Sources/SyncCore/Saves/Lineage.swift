import Basics
import TextMerge

/// The versions of one file that some editor may still hold.
package struct Lineage: Equatable, Sendable {
    package struct Candidate: Equatable, Sendable {
        package var version: Version
        /// The start of the SHA-256 of its bytes.
        package var fingerprint: UInt64
        package var size: Int
        /// How many buffers may hold it: one for each read, and one for the save that made it.
        package var holders: Int = 0
        /// Whether an editor's swap or lock file has stood since before it came to the disk.
        package var isLocked: Bool = false
        /// Whether it is a local save that no later one has built on. An editor holds it for certain.
        package var isSave: Bool = false
        /// The buffer that saved it, if that named itself in a hint.
        package var token: UInt64 = 0

        package init(version: Version, fingerprint: UInt64, size: Int) {
            self.size = size
            self.version = version
            self.fingerprint = fingerprint
        }
    }

    /// The last local save.
    package struct Save: Equatable, Sendable {
        package var base: Version
        /// Whether it kept the file's inode. One program saves the same way each time.
        package var wasInPlace: Bool
    }

    /// What came from elsewhere between two local saves, kept for a few more to notice its removal.
    package struct Arrival: Equatable, Sendable {
        package var before: Version
        package var after: Version
        var savesSince: Int = 0
    }

    private static let unreadKept: Int = 3
    private static let heldKept: Int = 12
    private static let earlierKept: Int = 8
    private static let arrivalsKept: Int = 4
    private static let savesWatchingArrival: Int = 20

    /// From before the last local save, oldest first. Only a second editor can hold these.
    package private(set) var earlier: [Candidate] = []
    /// The last local save, or else the first version written, and those on disk since. Never empty.
    package private(set) var current: [Candidate]
    package private(set) var lastSave: Save?
    /// Oldest first.
    package private(set) var arrivals: [Arrival] = []

    package init(_ first: Candidate) {
        current = [first]
    }

    package var onDisk: Candidate { current[current.count - 1] }

    /// `earlier`, then `current`: the order in which a choice of base counts them.
    package var all: [Candidate] { earlier + current }

    package mutating func noteReads(_ count: Int) {
        current[current.count - 1].holders = min(onDisk.holders + count, 255)
    }

    package mutating func releaseLocks() {
        for index in current.indices { current[index].isLocked = false }
    }

    /// The bytes on disk turn out to be those of `version` as well.
    package mutating func relabel(as version: Version) {
        current[current.count - 1].version = version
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
        current.append(candidate)
        let unread = current.indices.dropFirst().filter { current[$0].holders == 0 }
        if unread.count > Lineage.unreadKept { current.remove(at: unread[0]) }
        // The oldest reads are kept along with the newest: an editor may have been open all along.
        if current.count > Lineage.heldKept + Lineage.unreadKept { current.remove(at: Lineage.heldKept / 2) }
    }

    /// A save was recorded on the candidate at `baseIndex` of `all`.
    package mutating func saved(_ save: Candidate, onCandidate baseIndex: Int, inPlace: Bool) {
        var others = all
        let base = others[baseIndex].version
        others[baseIndex].holders = max(0, others[baseIndex].holders - 1)
        others[baseIndex].isSave = false
        if baseIndex > earlier.count { others[earlier.count].isSave = false }
        if save.token != 0, others[baseIndex].token == save.token { others[baseIndex].token = 0 }
        // A program that saves another way may never have loaded the note, as with `>>`.
        let anotherProgramSaved = lastSave?.wasInPlace != inPlace
        let keptAlready = earlier.count
        earlier = others.indices.filter {
            others[$0].holders > 0 || $0 < keptAlready || ($0 == baseIndex && anotherProgramSaved)
        }.map { others[$0] }
        while earlier.count > Lineage.earlierKept {
            let older = earlier.dropLast()
            earlier.remove(
                at: older.firstIndex { $0.holders == 0 } ?? older.dropFirst().firstIndex { !$0.isSave } ?? 1)
        }
        current = [save]
        (current[0].holders, current[0].isSave) = (1, true)
        lastSave = Save(base: base, wasInPlace: inPlace)
        for index in arrivals.indices { arrivals[index].savesSince += 1 }
        arrivals.removeAll { $0.savesSince > Lineage.savesWatchingArrival }
    }

    /// A save reached the file that was swapped out for `successor`, and left it with the lineage `raced`.
    /// The editor that made it builds on that save from now on.
    package mutating func adopt(_ raced: Lineage, before successor: Version) {
        guard let index = current.firstIndex(where: { $0.version == successor }), index > 0 else { return }
        let written = current[index...]
        self = raced
        current += written
    }
}

extension Lineage.Candidate: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.version(version)
        writer.fixed(fingerprint)
        writer.count(size)
        writer.count(holders)
        writer.flag(isLocked)
        writer.flag(isSave)
        writer.unsigned(token)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(
            version: reader.version(), fingerprint: reader.fixed(), size: reader.count(atMost: .max))
        holders = try reader.count(atMost: 255)
        isLocked = try reader.flag()
        isSave = try reader.flag()
        token = try reader.unsigned()
    }
}

extension Lineage: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.put(earlier)
        writer.put(current)
        writer.optional(lastSave) {
            $0.version($1.base)
            $0.flag($1.wasInPlace)
        }
        writer.list(arrivals) {
            $0.version($1.before)
            $0.version($1.after)
            $0.count($1.savesSince)
        }
    }

    package init(from reader: inout ByteReader) throws {
        earlier = try reader.takeList()
        current = try reader.takeList()
        lastSave = try reader.optional { try Save(base: $0.version(), wasInPlace: $0.flag()) }
        arrivals = try reader.list {
            try Arrival(before: $0.version(), after: $0.version(), savesSince: $0.count(atMost: 255))
        }
        guard !current.isEmpty else { throw MalformedData("a file has no version") }
    }
}
