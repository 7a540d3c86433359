import Basics

/// A list of changes in a form that gives a typed letter two bytes, where `Change.encoded` takes over forty.
///
/// A keystroke mostly follows on from the change before it, in the same burst and at the place where that burst left
/// off. Flags say which of these hold, and only the rest is written. Ids are worked out again on reading.
package struct PackedChanges: BinaryValue {
    private struct Flags: OptionSet {
        static let isKeystroke: Flags = Flags(rawValue: 1)
        /// Its only parent is the change before it.
        static let follows: Flags = Flags(rawValue: 2)
        /// It has the burst and the text format of the keystroke before it.
        static let keepsBurst: Flags = Flags(rawValue: 4)
        /// It puts one byte at its burst's cursor.
        static let typesByte: Flags = Flags(rawValue: 8)
        /// It deletes the byte before its burst's cursor.
        static let erasesByte: Flags = Flags(rawValue: 16)

        let rawValue: UInt8
    }

    private struct Burst: Equatable {
        let stamp: Stamp
        let format: TextFormat
    }

    /// The bursts so far, each with the offset at which its last edit ended.
    private struct Cursors {
        var bursts: [Burst] = []
        var offsets: [Int] = []
        var current: Int = -1

        mutating func add(_ burst: Burst) {
            bursts.append(burst)
            offsets.append(0)
        }

        var typing: [Edit] { [Edit(position: offsets[current], deleted: 0, inserted: 1)] }
        var erasing: [Edit] { [Edit(position: offsets[current] - 1, deleted: 1, inserted: 0)] }

        mutating func follow(_ patch: Patch) {
            if let last = patch.edits.last { offsets[current] = last.position + last.inserted }
        }
    }

    package static let limit: Int = 8192

    package let changes: [Change]

    package init(_ changes: [Change]) {
        self.changes = changes
    }

    package func write(to writer: inout ByteWriter) {
        var (cursors, indices) = (Cursors(), [ChangeID: Int]())
        writer.count(changes.count)
        for (index, change) in changes.enumerated() {
            defer { indices[change.id] = index }
            guard change.isKeystroke else {
                writer.byte(0)
                writer.blob(change.encoded())
                continue
            }
            let (burst, former, known) = (
                Burst(stamp: change.stamp, format: change.format), cursors.current, cursors.bursts.count
            )
            cursors.current = cursors.bursts.lastIndex(of: burst) ?? known
            if cursors.current == known { cursors.add(burst) }
            var flags = Flags.isKeystroke
            if index > 0, change.parents.heads == [changes[index - 1].id] { flags.insert(.follows) }
            if cursors.current == former { flags.insert(.keepsBurst) }
            if change.patch.edits == cursors.typing { flags.insert(.typesByte) }
            if change.patch.edits == cursors.erasing { flags.insert(.erasesByte) }
            writer.byte(flags.rawValue)
            if !flags.contains(.follows) {
                writer.list(change.parents.heads) { writer, parent in
                    writer.count(indices[parent].map { index - $0 } ?? 0)
                    if indices[parent] == nil { writer.id(parent.raw) }
                }
            }
            if !flags.contains(.keepsBurst) { writer.count(cursors.current) }
            if cursors.current == known {
                writer.blob(change.author)
                writer.signed(change.timeMillis)
                writer.byte(change.format.byte)
            }
            if flags.isDisjoint(with: [.typesByte, .erasesByte]) { change.patch.writeEdits(to: &writer) }
            writer.raw(change.patch.inserted)
            cursors.follow(change.patch)
        }
    }

    package init(from reader: inout ByteReader) throws {
        var (cursors, changes) = (Cursors(), [Change]())
        for _ in 0..<(try reader.count(atMost: Self.limit)) {
            let flags = Flags(rawValue: try reader.byte())
            guard flags.contains(.isKeystroke) else {
                changes.append(try Change(decoding: reader.blob()))
                continue
            }
            let parents =
                flags.contains(.follows)
                ? changes.suffix(1).map(\.id)
                : try reader.list { reader in
                    let distance = try reader.count(atMost: changes.count)
                    return distance == 0 ? ChangeID(try reader.id()) : changes[changes.count - distance].id
                }
            if !flags.contains(.keepsBurst) {
                cursors.current = try reader.count(atMost: cursors.bursts.count)
            }
            guard !parents.isEmpty, cursors.current >= 0 else {
                throw MalformedData("a keystroke follows on from nothing")
            }
            if cursors.current == cursors.bursts.count {
                let stamp = try Stamp(
                    author: reader.blob(atMost: Stamp.maximumAuthorBytes), timeMillis: reader.signed())
                cursors.add(Burst(stamp: stamp, format: try TextFormat(byte: reader.byte())))
            }
            let (edits, count) =
                flags.contains(.typesByte)
                ? (cursors.typing, 1)
                : flags.contains(.erasesByte) ? (cursors.erasing, 0) : try Patch.readEdits(from: &reader)
            guard edits.allSatisfy({ (0...Int(Int32.max)).contains($0.position) }) else {
                throw MalformedData("an edit lies outside any text")
            }
            let (burst, patch) = (
                cursors.bursts[cursors.current], Patch(edits: edits, inserted: try reader.raw(count))
            )
            changes.append(
                Change(
                    parents: Version(parents), isKeystroke: true, rules: .format2, format: burst.format,
                    patch: patch,
                    stamp: burst.stamp))
            cursors.follow(patch)
        }
        self.changes = changes
    }
}
