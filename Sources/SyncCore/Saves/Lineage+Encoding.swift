import Basics
import TextMerge

extension Lineage.Candidate: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.version(version)
        writer.fixed(fingerprint)
        writer.count(size)
        writer.count(holders)
        writer.count(
            [wasSwept, wasUnwatched, isPinned, followsGap, isSave, isBySoleEditor, wasFound, isMarked]
                .reversed().reduce(0) { $0 << 1 | ($1 ? 1 : 0) })
        writer.signed(sinceMillis)
        writer.unsigned(token)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(startingAt: &reader)
        let bits = try reader.count(atMost: 255)
        func isSet(_ place: Int) -> Bool { bits >> place & 1 == 1 }
        (wasSwept, wasUnwatched, isPinned, followsGap, isSave) = (
            isSet(0), isSet(1), isSet(2), isSet(3), isSet(4)
        )
        (isBySoleEditor, wasFound, isMarked) = (isSet(5), isSet(6), isSet(7))
        sinceMillis = try reader.signed()
        token = try reader.unsigned()
    }

    fileprivate init(format1 reader: inout ByteReader) throws {
        try self.init(startingAt: &reader)
        // Whether a lock file stood, which is now asked of the disk when it matters.
        _ = try reader.flag()
        isSave = try reader.flag()
        token = try reader.unsigned()
        // Format 1 kept a version without holders only if a buffer might hold it all the same.
        wasUnwatched = holders == 0
    }

    /// Reads the fields that both formats begin with.
    private init(startingAt reader: inout ByteReader) throws {
        try self.init(
            version: reader.version(), fingerprint: reader.fixed(), size: reader.count(atMost: .max))
        holders = try reader.count(atMost: 255)
    }
}

extension Lineage: BinaryValue {
    /// Format 1 begins with the count of `earlier`, which was never this high.
    private static let format2Mark: Int = 0x7F

    package func write(to writer: inout ByteWriter) {
        writer.count(Lineage.format2Mark)
        writer.put(earlier)
        writer.put(current)
        writer.optional(lastSave) {
            $0.version($1.base)
            $0.byte($1.manner.rawValue)
            $0.flag($1.isCertain)
            $0.put(optional: $1.guess)
        }
        writer.list(arrivals) {
            $0.version($1.before)
            $0.version($1.after)
            $0.count($1.savesSince)
        }
        writer.list(former) {
            $0.fixed($1.fingerprint)
            $0.version($1.version)
        }
        writer.unsigned(UInt64(boot))
    }

    package init(from reader: inout ByteReader) throws {
        let mark = try reader.count(atMost: Lineage.format2Mark)
        if mark == Lineage.format2Mark {
            earlier = try reader.takeList()
            current = try reader.takeList()
            lastSave = try reader.optional(Lineage.readSave)
            arrivals = try reader.list(Lineage.readArrival)
            former = try reader.list { try Former(fingerprint: $0.fixed(), version: $0.version()) }
            boot = UInt32(try reader.count(atMost: Int(UInt32.max)))
        } else {
            earlier = try (0..<mark).map { _ in try Candidate(format1: &reader) }
            current = try reader.list(Candidate.init(format1:))
            lastSave = try reader.optional {
                try Save(base: $0.version(), manner: $0.flag() ? .inPlace : .replacing)
            }
            arrivals = try reader.list(Lineage.readArrival)
        }
        guard !current.isEmpty else { throw MalformedData("a file has no version") }
    }

    private static func readSave(_ reader: inout ByteReader) throws -> Save {
        let base = try reader.version()
        guard let manner = SaveManner(rawValue: try reader.byte()) else {
            throw MalformedData("a manner of saving is unknown")
        }
        var save = Save(base: base, manner: manner)
        (save.isCertain, save.guess) = try (
            reader.flag(), reader.takeOptional()
        )
        return save
    }

    private static func readArrival(_ reader: inout ByteReader) throws -> Arrival {
        try Arrival(before: reader.version(), after: reader.version(), savesSince: reader.count(atMost: 255))
    }
}
