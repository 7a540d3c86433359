import Basics
import TextMerge

/// Numbers and names as people read them.
enum Wording {
    /// Such as `512 B`, `1.5 KiB` or `120 MiB`.
    static func size(_ bytes: Int) -> String {
        guard bytes >= 1024 else { return "\(bytes) B" }
        var (value, units) = (Double(bytes) / 1024, ["KiB", "MiB", "GiB", "TiB", "PiB"][...])
        while value >= 1023.5 && units.count > 1 { (value, units) = (value / 1024, units.dropFirst()) }
        let tenths = Int((value * 10).rounded())
        let number = tenths < 100 ? "\(tenths / 10).\(tenths % 10)" : "\(Int(value.rounded()))"
        return "\(number) \(units[units.startIndex])"
    }

    /// Such as `a, b and c`.
    static func list(_ words: [String]) -> String {
        guard let last = words.last, words.count > 1 else { return words.joined() }
        return words.dropLast().joined(separator: ", ") + " and " + last
    }

    /// Such as `\040`.
    static func octalEscape(_ byte: UInt8) -> String {
        "\\" + String(512 + Int(byte), radix: 8).dropFirst()
    }
}

extension ID {
    /// The start of the id, which is enough to name it.
    var shortID: String { String(description.prefix(8)) }
}

extension Version {
    var shortID: String { heads.first?.raw.shortID ?? "" }
}
