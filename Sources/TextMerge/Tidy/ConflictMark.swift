import Basics

/// Remembers a place where a merge kept several versions. It applies wherever those lines still stand together.
struct ConflictMark: Sendable {
    /// The fingerprint of each line.
    let lines: [UInt64]
    /// A change by each author who edited there.
    let changes: Version
}

extension ConflictMark {
    init(from reader: inout ByteReader) throws {
        lines = try reader.list { try $0.fixed() }
        changes = try Version(from: &reader)
        guard !lines.isEmpty else { throw MalformedData("a conflict has no lines") }
    }

    func write(to writer: inout ByteWriter) {
        writer.list(lines) { $0.fixed($1) }
        changes.write(to: &writer)
    }
}
