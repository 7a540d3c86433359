import Basics
import Posix
import SyncCore

/// The names that people give their machines.
package enum MachineName {
    package static let rule: String =
        "1 to \(Limits.machineNameBytes) bytes of printable text, without a slash"

    /// A name also becomes a directory under `Shared` on a guest's machine.
    package static func isValid(_ name: Bytes) -> Bool {
        (1...Limits.machineNameBytes).contains(name.count) && Bytes(name.printable) == name
            && !name.contains(Path.separator)
    }

    /// Drops whole characters until `room` more bytes would fit.
    static func shortened(_ name: Bytes, by room: Int) -> Bytes {
        var end = min(name.count, Limits.machineNameBytes - room)
        while end > 0, end < name.count, name[end] & 0xC0 == 0x80 { end -= 1 }
        return Bytes(name[..<end])
    }
}

extension Settings {
    /// The chosen name, or else the host's without its domain.
    package var machineName: Bytes {
        if let name { return name }
        let host = MachineName.shortened(
            Bytes(ThisProcess.hostName.prefix { $0 != UInt8(ascii: ".") }), by: 0)
        return MachineName.isValid(host) ? host : Bytes("notefolder")
    }
}
