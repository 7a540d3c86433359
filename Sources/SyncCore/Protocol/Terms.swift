import Basics

/// What an offer grants, as the offering machine tells the joining one.
package enum Terms: BinaryValue {
    /// A machine that cannot read the folder's history cannot read these terms either, and says so.
    case folder(historyFormat: Format)
    case note(share: ID, name: Bytes, isReadOnly: Bool)
    case subfolder(share: ID, name: Bytes, isReadOnly: Bool)

    /// Nil for the whole folder.
    package var share: (id: ID, name: Bytes, isReadOnly: Bool)? {
        switch self {
        case .folder: nil
        case .note(let id, let name, let isReadOnly), .subfolder(let id, let name, let isReadOnly):
            (id, name, isReadOnly)
        }
    }

    package var isSubfolder: Bool { if case .subfolder = self { true } else { false } }

    package func write(to writer: inout ByteWriter) {
        switch self {
        case .folder(let format): writer.byte(format == .first ? 0 : 2)
        case .note(let share, let name, let isReadOnly), .subfolder(let share, let name, let isReadOnly):
            writer.byte(isSubfolder ? 3 : 1)
            writer.id(share)
            writer.blob(name)
            writer.flag(isReadOnly)
        }
    }

    package init(from reader: inout ByteReader) throws {
        self =
            switch try reader.byte() {
            case 0: .folder(historyFormat: .first)
            case 1:
                try .note(
                    share: reader.id(), name: reader.blob(atMost: Limits.nameBytes), isReadOnly: reader.flag()
                )
            case 2: .folder(historyFormat: .current)
            case 3:
                try .subfolder(
                    share: reader.id(), name: reader.blob(atMost: Limits.nameBytes), isReadOnly: reader.flag()
                )
            default: throw MalformedData("the terms are unknown")
            }
    }
}
