import Basics

/// Numbers and names as people read them.
enum Wording {
    /// Such as `1 note` or `12,000 notes`.
    static func count(_ number: Int, _ noun: String) -> String {
        "\(grouped(number)) \(noun)\(number == 1 ? "" : "s")"
    }

    static func grouped(_ number: Int) -> String {
        number < 1000
            ? String(number) : grouped(number / 1000) + "," + String(1000 + number % 1000).dropFirst()
    }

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

extension UInt8 {
    /// Whether a shell takes this byte as itself, without quotes.
    var isPlainInShell: Bool { self >= 0x80 || isLetterOrDigit || "_-+./:,@".utf8.contains(self) }

    var isDigit: Bool { (0x30...0x39).contains(self) }

    var isLetterOrDigit: Bool { isDigit || (0x61...0x7A).contains(self | 0x20) }
}

extension JSON {
    /// A string from a reply, safe to print. Empty if there is none.
    var shown: String { bytes?.printable ?? "" }

    var items: [JSON] { array ?? [] }

    var number: Int { integer ?? 0 }

    var isTrue: Bool { bool ?? false }

    /// The start of an id, which is enough to name it.
    var shortID: String { (bytes ?? []).prefix(8).printable }
}
