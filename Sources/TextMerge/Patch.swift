import Basics

/// Replaces `deleted` bytes at `position` of the text, as the edits before it left it, by `inserted` bytes.
struct Edit: Equatable {
    var position: Int
    var deleted: Int
    var inserted: Int
}

/// Edits in order, with all the bytes that they insert.
package struct Patch: Sendable {
    /// No version's text is longer. It leaves room for 16 MiB that grow in decoding and double in a merge.
    static let maximumTextBytes: Int = 1 << 27

    var edits: [Edit] = []
    var inserted: Bytes = []
}

extension Patch {
    package static let empty: Patch = Patch()

    init(inserting text: Bytes) {
        self.init(
            edits: text.isEmpty ? [] : [Edit(position: 0, deleted: 0, inserted: text.count)], inserted: text)
    }

    init(from old: Bytes, to new: Bytes) {
        self.init()
        // A lone space between two changed words costs less to repeat than to skip.
        for hunk in TextDiff.words(from: old, to: new).joined(across: {
            $0.count == 1 && old[$0.lowerBound] == 0x20
        }) {
            append(hunk, of: new)
        }
    }

    /// Adds the next of some ascending hunks.
    mutating func append(_ hunk: Hunk, of new: Bytes) {
        edits.append(Edit(position: hunk.new.lowerBound, deleted: hunk.old.count, inserted: hunk.new.count))
        inserted.append(hunk.new, of: new)
    }

    /// Adds an edit, as part of the last one if it goes on typing or deleting from there.
    package mutating func splice(at position: Int, deleting deleted: Int, inserting text: Bytes) {
        guard deleted > 0 || !text.isEmpty else { return }
        inserted += text
        if let last = edits.last, deleted == 0 || last.inserted == 0 {
            let goesForward = position == last.position + last.inserted
            if goesForward || last.inserted == 0 && position + deleted == last.position {
                edits[edits.count - 1] = Edit(
                    position: min(position, last.position), deleted: last.deleted + deleted,
                    inserted: last.inserted + text.count)
                return
            }
        }
        edits.append(Edit(position: position, deleted: deleted, inserted: text.count))
    }

    /// The length of a text of `length` bytes after the edits, or nil if one of them does not fit.
    func length(after length: Int) -> Int? {
        var length = length
        for edit in edits {
            guard edit.position + edit.deleted <= length else { return nil }
            length += edit.inserted - edit.deleted
        }
        return length
    }
}

extension Patch {
    /// Writes the edits without the inserted bytes. Each position is relative to the end of the edit before.
    func writeEdits(to writer: inout ByteWriter) {
        writer.count(edits.count)
        var cursor = 0
        for edit in edits {
            writer.signed(Int64(edit.position - cursor))
            writer.count(edit.deleted)
            writer.count(edit.inserted)
            cursor = edit.position + edit.inserted
        }
    }

    /// Reads what `writeEdits` wrote, and how many inserted bytes go with it.
    static func readEdits(from reader: inout ByteReader) throws -> (edits: [Edit], insertedBytes: Int) {
        var patch = Patch()
        let insertedBytes = try patch.readEdits(from: &reader)
        return (patch.edits, insertedBytes)
    }

    /// The same, in the memory that the edits have.
    mutating func readEdits(from reader: inout ByteReader) throws -> Int {
        let count = try reader.count(atMost: reader.remaining / 3)
        edits.removeAll(keepingCapacity: true)
        edits.reserveCapacity(count)
        var (cursor, total) = (0, 0)
        while edits.count < count {
            let step = try reader.signed()
            guard step >= -cursor, step <= Int32.max - Int32(clamping: cursor) else {
                throw MalformedData("an edit lies outside any text")
            }
            let edit = Edit(
                position: cursor + Int(step), deleted: try reader.count(atMost: Int(Int32.max)),
                inserted: try reader.count(atMost: Patch.maximumTextBytes - total))
            guard edit.deleted > 0 || edit.inserted > 0 else { throw MalformedData("an edit does nothing") }
            edits.append(edit)
            (cursor, total) = (edit.position + edit.inserted, total + edit.inserted)
        }
        return total
    }
}
