import Basics

/// What an offer grants, as the offering machine tells the joining one.
package enum Terms: BinaryValue {
    /// A machine that cannot read the folder's history cannot read these terms either, and says so.
    case folder(historyFormat: Format)
    case note(share: ID, name: Bytes, isReadOnly: Bool)

    package func write(to writer: inout ByteWriter) {
        switch self {
        case .folder(let format): writer.byte(format == .first ? 0 : 2)
        case .note(let share, let name, let isReadOnly):
            writer.byte(1)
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
            default: throw MalformedData("the terms are unknown")
            }
    }
}
