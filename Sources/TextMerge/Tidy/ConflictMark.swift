import Basics

/// Remembers a place where a merge kept several versions. It applies wherever those lines still stand together.
struct ConflictMark: Sendable {
    /// The fingerprint of each line.
    let lines: [UInt64]
    /// A change by each author who edited there.
    let changes: Version
}

extension ConflictMark {
    /// The ranges of lines to which the marks apply, by their first lines.
    static func places(of marks: [ConflictMark], in text: Bytes) -> [(lines: Range<Int>, mark: ConflictMark)]
    {
        guard !marks.isEmpty else { return [] }
        let byFirstLine = Dictionary(grouping: marks) { $0.lines[0] }
        let lines = text.lineRanges(in: text.indices).map { text.fingerprint($0) }
        var places: [(lines: Range<Int>, mark: ConflictMark)] = []
        for start in lines.indices {
            for mark in byFirstLine[lines[start]] ?? [] where lines[start...].starts(with: mark.lines) {
                places.append((start..<start + mark.lines.count, mark))
            }
        }
        return places
    }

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
