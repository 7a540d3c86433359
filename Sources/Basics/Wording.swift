extension UInt8 {
    /// Whether a shell takes this byte as itself, without quotes.
    package var isPlainInShell: Bool { self >= 0x80 || isLetterOrDigit || "_-+./:,@".utf8.contains(self) }
}

extension [UInt8] {
    /// The bytes as one word of a command that a person may paste into a shell. It holds no control code.
    package var shellWord: String {
        let shown = printable
        guard Bytes(shown) == self else {
            return "$'" + map { $0 < 0x80 && $0.isPlainInShell ? [$0].printable : "\\x" + [$0].hex }.joined()
                + "'"
        }
        if !isEmpty && allSatisfy(\.isPlainInShell) { return shown }
        return "'" + shown.unicodeScalars.map { $0 == "'" ? "'\\''" : String($0) }.joined() + "'"
    }
}

/// Such as `1 note` or `12,000 notes`.
package func counted(_ number: Int, _ noun: String) -> String {
    "\(grouped(number)) \(noun)\(number == 1 ? "" : "s")"
}

/// Such as `12,000`.
package func grouped(_ number: Int) -> String {
    number < 1000 ? String(number) : grouped(number / 1000) + "," + String(1000 + number % 1000).dropFirst()
}
