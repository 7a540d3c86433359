import Basics

/// How long each deleted attachment has been kept.
///
/// Ages are added up as time passes, and never worked out from a file's date. A clock that is wrong, or is put
/// right, therefore neither expires a file at once nor keeps it for ever.
package struct TrashAges: Equatable, Sendable, BinaryValue {
    /// Only the wall clock tells how long the program was not running, and it is believed up to this much.
    package static let longestPauseMillis: Int64 = 7 * 86_400_000

    private var ages: [ID: Int64] = [:]
    private var wallMillis: Int64 = 0
    /// Nil until the first count in this run.
    private var uptimeMillis: Int64?

    package init() {}

    package var isEmpty: Bool { ages.isEmpty }

    package func ageMillis(of file: ID) -> Int64 { ages[file] ?? 0 }

    /// Adds the time since the last count. Files that are new start at zero, and those not named are forgotten.
    package mutating func count(_ files: [ID], at now: Now) {
        let passed =
            uptimeMillis.map { now.uptimeMillis - $0 }
            ?? min(max(now.wallMillis &- wallMillis, 0), TrashAges.longestPauseMillis)
        ages = Dictionary(files.map { file in (file, ages[file].map { $0 &+ passed } ?? 0) }) { $1 }
        (wallMillis, uptimeMillis) = (now.wallMillis, now.uptimeMillis)
    }

    package func write(to writer: inout ByteWriter) {
        writer.signed(wallMillis)
        writer.list(ages.sorted { $0.key < $1.key }) {
            $0.id($1.key)
            $0.signed($1.value)
        }
    }

    package init(from reader: inout ByteReader) throws {
        wallMillis = try reader.signed()
        ages = Dictionary(try reader.list { try ($0.id(), $0.signed()) }) { $1 }
    }
}
