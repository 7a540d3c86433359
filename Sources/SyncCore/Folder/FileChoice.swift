import Basics

/// Which kinds of file a group syncs.
package enum FileChoice: String, Sendable, BinaryValue {
    /// `.txt`, `.md`, and the endings in `attachmentExtensions`.
    case notes
    case all

    package func write(to writer: inout ByteWriter) {
        writer.flag(self == .all)
    }

    package init(from reader: inout ByteReader) throws {
        self = try reader.flag() ? .all : .notes
    }
}

/// What the group's history allows to travel, before this machine's settings and the ignore file.
package struct Breadth: Equatable, Sendable {
    package var files: FileChoice
    /// Whether every member can take in a name that starts with a dot. Format 1 refuses one.
    package var allowsDotNames: Bool

    package init(files: FileChoice, allowsDotNames: Bool = false) {
        (self.files, self.allowsDotNames) = (files, allowsDotNames)
    }
}
