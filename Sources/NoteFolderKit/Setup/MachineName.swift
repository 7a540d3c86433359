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

    /// The name without spaces around it, which nobody would see or type again.
    static func checked(_ typed: Bytes) throws -> Bytes {
        let name = Bytes(typed.drop { $0 == 0x20 }.reversed().drop { $0 == 0x20 }.reversed())
        guard isValid(name) else {
            throw Failure("`\(name.printable)` cannot name a machine. Choose \(rule).")
        }
        return name
    }
}

extension Settings {
    /// The chosen name, or else the host's without its domain.
    package var machineName: Bytes {
        if let name { return name }
        let host = Names.shortened(
            Bytes(ThisProcess.hostName.prefix { $0 != UInt8(ascii: ".") }), to: Limits.machineNameBytes)
        return MachineName.isValid(host) ? host : Bytes("notefolder")
    }
}
