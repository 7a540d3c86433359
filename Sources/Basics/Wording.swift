extension [UInt8] {
    /// The bytes as one word of a command that a person may paste into a shell. It holds no control code.
    package var shellWord: String {
        func isPlain(_ byte: UInt8) -> Bool {
            (0x30...0x39).contains(byte) || (0x61...0x7A).contains(byte | 0x20)
                || "_-+./:,@".utf8.contains(byte)
        }
        let shown = printable
        guard Bytes(shown) == self else {
            return "$'" + map { isPlain($0) ? [$0].printable : "\\x" + [$0].hex }.joined() + "'"
        }
        if !isEmpty && allSatisfy({ $0 >= 0x80 || isPlain($0) }) { return shown }
        return "'" + shown.unicodeScalars.map { $0 == "'" ? "'\\''" : String($0) }.joined() + "'"
    }
}

/// Such as `1 note` or `3 notes`.
package func counted(_ number: Int, _ noun: String) -> String {
    "\(number) \(noun)\(number == 1 ? "" : "s")"
}
