import Basics

/// A place in a text, counted from 0 in lines and in Unicode scalars.
package struct TextPosition: Hashable, Sendable, BinaryValue {
    package var line: Int = 0
    package var character: Int = 0

    package init() {}

    package init(line: Int, character: Int) {
        (self.line, self.character) = (line, character)
    }

    /// Whether any note could have such a place.
    package var isPossible: Bool { [line, character].allSatisfy((0...Limits.messageBytes).contains) }

    package func write(to writer: inout ByteWriter) {
        writer.count(line)
        writer.count(character)
    }

    package init(from reader: inout ByteReader) throws {
        (line, character) = try (
            reader.count(atMost: Limits.messageBytes), reader.count(atMost: Limits.messageBytes)
        )
    }
}

/// A cursor, a selection, or the text that an edit replaces. In a selection, `end` is the end that moves.
package struct TextRange: Hashable, Sendable, BinaryValue {
    package var start: TextPosition = TextPosition()
    package var end: TextPosition = TextPosition()

    package init() {}

    package init(start: TextPosition, end: TextPosition) {
        (self.start, self.end) = (start, end)
    }

    package func write(to writer: inout ByteWriter) {
        writer.put(start)
        writer.put(end)
    }

    package init(from reader: inout ByteReader) throws {
        (start, end) = try (reader.take(), reader.take())
    }
}

/// An editor has a note open. This is never stored.
package struct Presence: Equatable, Sendable, BinaryValue {
    /// In one message.
    package static let limit: Int = 512
    /// Further ones are left out. A block selection has one for each line.
    package static let mostRanges: Int = 256

    /// Random, and new for each run of the editor.
    package var editor: ID
    /// Between a guest and an owner, the share's id.
    package var note: ID
    /// Of the editor's machine.
    package var name: Bytes
    /// Empty unless the editor's cursor is in this note.
    package var ranges: [TextRange]
    /// Whether a share lies between that editor and the receiver, so that only recorded text passes between them.
    package var isAcrossShare: Bool = false

    package init(editor: ID, note: ID, name: Bytes, ranges: [TextRange]) {
        (self.editor, self.note, self.name, self.ranges) = (editor, note, name, ranges)
    }

    package func write(to writer: inout ByteWriter) {
        writer.id(editor)
        writer.id(note)
        writer.blob(name)
        writer.put(ranges)
        writer.flag(isAcrossShare)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(
            editor: reader.id(), note: reader.id(), name: reader.machineName(),
            ranges: reader.takeList(atMost: Presence.mostRanges))
        isAcrossShare = try reader.flag()
    }
}
