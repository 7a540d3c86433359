import Basics
import SyncCore
import TextMerge

/// What a scan compares to tell that a file is as it was.
package struct FileStamp: Equatable, Sendable, BinaryValue {
    package var size: Int = 0
    package var inode: UInt64 = 0
    package var modifiedNanos: Int64 = 0
    package var changedNanos: Int64 = 0
    /// Zero where the file system does not say.
    package var bornNanos: Int64 = 0

    package init() {}

    /// The stamp of a file that may never have reached its place. It still tells that file from any other.
    package var unconfirmed: FileStamp {
        var stamp = self
        stamp.changedNanos = -1
        return stamp
    }

    /// Never zero.
    package var hash: UInt64 {
        [
            UInt64(truncatingIfNeeded: size), inode, UInt64(bitPattern: modifiedNanos),
            UInt64(bitPattern: changedNanos),
        ]
        .reduce(0) { (hash: UInt64, part: UInt64) in
            var mixer = SeededRandom(seed: hash ^ part)
            return mixer.next()
        } | 1
    }

    /// Inode numbers are reused at once, so one alone proves nothing.
    package func isSameFile(as other: FileStamp) -> Bool {
        inode == other.inode && (bornNanos == 0 ? isUnwritten(since: other) : bornNanos == other.bornNanos)
    }

    /// Whether at most a rename or a change of attributes lies between the two.
    package func isUnwritten(since other: FileStamp) -> Bool {
        inode == other.inode && size == other.size && modifiedNanos == other.modifiedNanos
    }

    package func write(to writer: inout ByteWriter) {
        writer.count(size)
        writer.unsigned(inode)
        writer.signed(changedNanos)
        writer.signed(changedNanos &- modifiedNanos)
        writer.signed(changedNanos &- bornNanos)
    }

    package init(from reader: inout ByteReader) throws {
        size = try reader.count(atMost: Limits.attachmentBytes)
        inode = try reader.unsigned()
        changedNanos = try reader.signed()
        modifiedNanos = try changedNanos &- reader.signed()
        bornNanos = try changedNanos &- reader.signed()
    }
}

/// A file as it was when last read or written.
package struct FileRecord: Equatable, Sendable {
    package var path: Path
    package var stamp: FileStamp
    /// A note's SHA-256, or the id of an attachment's blob.
    package var digest: Bytes
    package var lineage: Lineage
    /// The stretch of unbroken watching in which reads were last counted. In any other, some were missed.
    package var watch: UInt32
    /// Set when the stamp cannot vouch for the bytes, as when a second write could share its times.
    package var needsReading: Bool = false
    /// Set while the path is not synced. The file's absence then is no deletion.
    package var isDormant: Bool = false

    package init(path: Path, stamp: FileStamp, digest: Bytes, version: Version, watch: UInt32) {
        (self.path, self.stamp, self.digest, self.watch) = (path, stamp, digest, watch)
        lineage = Lineage(
            Lineage.Candidate(
                version: version, fingerprint: SideFiles.fingerprint(of: digest), size: stamp.size))
    }

    package var version: Version { lineage.onDisk.version }

    /// Whether we were writing the file at a crash, so that it may never have reached its place.
    package var wasNeverSeen: Bool { stamp.inode == 0 || stamp == stamp.unconfirmed }

    /// Whether that file was its first, so that the path may never have held the note at all.
    package var mayNeverHaveStood: Bool { wasNeverSeen && lineage.former.isEmpty }

    /// Whether `bytes` are this note's and then some more.
    package func isExtended(by bytes: Bytes) -> Bool {
        bytes.count > lineage.onDisk.size && sha256(bytes[..<lineage.onDisk.size]) == digest
    }

    /// Zero if a scan must not pass the file over.
    package var trustedStampHash: UInt64 { needsReading || isDormant ? 0 : stamp.hash }

    func writeWithoutPath(to writer: inout ByteWriter) {
        writer.put(stamp)
        writer.blob(digest)
        writer.put(lineage)
        writer.unsigned(UInt64(watch))
        writer.flag(needsReading)
        writer.flag(isDormant)
    }

    init(path: Path, from reader: inout ByteReader) throws {
        self.path = path
        stamp = try reader.take()
        digest = try reader.blob(atMost: 32)
        lineage = try reader.take()
        watch = UInt32(try reader.count(atMost: Int(UInt32.max)))
        needsReading = try reader.flag()
        isDormant = try reader.flag()
    }
}

/// A write-back or removal that may be under way, committed before its first visible step.
package struct Intent: Equatable, Sendable, BinaryValue {
    package let path: Path
    /// Holds the complete new bytes before the swap, and the old file after it.
    package let temporary: Path
    /// Nil for a removal.
    package let version: Version?
    package let digest: Bytes
    package let size: Int
    /// That of the temporary file. After a crash it tells where that has been moved to.
    package var stamp: FileStamp?

    package init(path: Path, temporary: Path, version: Version? = nil, digest: Bytes = [], size: Int = 0) {
        self.size = size
        (self.path, self.temporary, self.version, self.digest) = (path, temporary, version, digest)
    }

    /// Leaves out `stamp`, which format 1 lacks.
    package func write(to writer: inout ByteWriter) {
        writer.put(path)
        writer.put(temporary)
        writer.optional(version) { $0.version($1) }
        writer.blob(digest)
        writer.count(size)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(
            path: reader.take(), temporary: reader.take(), version: reader.optional { try $0.version() },
            digest: reader.blob(atMost: 32), size: reader.count(atMost: Limits.attachmentBytes))
    }
}

/// A file that was swapped out, and that a racing writer may still reach.
package struct Leftover: Equatable, Sendable, BinaryValue {
    package let temporary: Path
    /// Its `path` is where it stood.
    package var file: FileRecord
    /// The version that took its place, if any did.
    package let successor: Version?

    package init(temporary: Path, file: FileRecord, successor: Version?) {
        (self.temporary, self.file, self.successor) = (temporary, file, successor)
    }

    package func write(to writer: inout ByteWriter) {
        writer.put(temporary)
        writer.put(file.path)
        file.writeWithoutPath(to: &writer)
        writer.optional(successor) { $0.version($1) }
    }

    package init(from reader: inout ByteReader) throws {
        temporary = try reader.take()
        let path: Path = try reader.take()
        file = try FileRecord(path: path, from: &reader)
        successor = try reader.optional { try $0.version() }
    }
}

/// A sidecar as we last wrote it. A title there that differs from this one is the person's.
package struct SidecarRecord: Equatable, Sendable, BinaryValue {
    package let notePath: Path
    package let stampHash: UInt64
    package let title: Bytes

    package init(notePath: Path, stampHash: UInt64, title: Bytes) {
        (self.notePath, self.stampHash, self.title) = (notePath, stampHash, title)
    }

    package func write(to writer: inout ByteWriter) {
        writer.put(notePath)
        writer.fixed(stampHash)
        writer.blob(title)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(notePath: reader.take(), stampHash: reader.fixed(), title: reader.blob())
    }
}
