import Basics
import TextMerge

/// The two things about a file's mode that travel.
package struct FileModes: OptionSet, Sendable, BinaryValue {
    /// Nobody but its owner has any access.
    package static let isPrivate: FileModes = FileModes(rawValue: 1)
    package static let isExecutable: FileModes = FileModes(rawValue: 2)

    package let rawValue: UInt8

    package init(rawValue: UInt8) {
        self.rawValue = rawValue
    }

    package init(mode: UInt32) {
        rawValue = (mode & 0o077 == 0 ? 1 : 0) | (mode & 0o100 != 0 ? 2 : 0)
    }

    /// These modes, with those in `changed` as `other` has them.
    package func taking(_ changed: FileModes, from other: FileModes) -> FileModes {
        subtracting(changed).union(other.intersection(changed))
    }

    /// `mode`, altered so that it agrees with these modes in those that have `changed`.
    /// - Parameter usual: The mode that a new file gets there, for one that is no longer private.
    package func applied(to mode: UInt32, changed: FileModes, usual: UInt32) -> UInt32 {
        var mode = mode
        if changed.contains(.isPrivate) {
            mode = contains(.isPrivate) ? mode & ~0o077 : mode | (usual & 0o066)
        }
        guard changed.contains(.isExecutable) || (changed.contains(.isPrivate) && mode & 0o100 != 0) else {
            return mode
        }
        // Whoever may read it may run it.
        return contains(.isExecutable) ? mode | 0o100 | (mode & 0o044) >> 2 : mode & ~0o111
    }

    package func write(to writer: inout ByteWriter) {
        writer.byte(rawValue)
    }

    package init(from reader: inout ByteReader) throws {
        rawValue = try reader.byte() & 3
    }
}

/// A time of modification that a person has set, as `touch -d` and `cp -p` do. It holds for one version only.
package struct FileDate: Equatable, Sendable, BinaryValue {
    package let version: Version
    package let wallMillis: Int64

    package init(version: Version, wallMillis: Int64) {
        (self.version, self.wallMillis) = (version, wallMillis)
    }

    package func write(to writer: inout ByteWriter) {
        writer.version(version)
        writer.signed(wallMillis)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(version: reader.version(atMost: Message.mostIDs), wallMillis: reader.signed())
    }
}

/// What the records say of a file's mode and time.
package struct FileAttributes: Equatable, Sendable, BinaryValue {
    package var modeClaims: Register<FileModes> = Register()
    package var dateClaims: Register<FileDate> = Register()

    package init() {}

    /// Where machines set them at the same time, the file is private, or executable, if any made it so.
    package var modes: FileModes {
        modeClaims.losers.reduce(modeClaims.winner?.value ?? []) { $0.union($1.value) }
    }

    package func dateMillis(of version: Version) -> Int64? {
        dateClaims.winner.flatMap { $0.value.version == version ? $0.value.wallMillis : nil }
    }

    package mutating func absorb(_ other: FileAttributes) {
        modeClaims.absorb(other.modeClaims)
        dateClaims.absorb(other.dateClaims)
    }

    package func write(to writer: inout ByteWriter) {
        writer.put(modeClaims)
        writer.put(dateClaims)
    }

    package init(from reader: inout ByteReader) throws {
        (modeClaims, dateClaims) = try (reader.take(), reader.take())
    }
}
