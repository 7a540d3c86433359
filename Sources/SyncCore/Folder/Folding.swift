import Basics

/// Names that some disks take for one: those that differ only in letter case, in how an accent is encoded,
/// or in dots and spaces at the end.
///
/// Folding is broader than any one disk's rule. It finds the names that may clash, and the disk then says
/// whether they do.
package enum Folding {
    /// The same for all spellings of a path. It has as many components as the path.
    package static func fold(_ path: Path) -> Path {
        guard !isPlain(path.bytes) else { return Path(path.bytes.asciiLowercased) }
        return Path(Bytes(path.components.map { fold(name: $0) }.joined(separator: [Path.separator])))
    }

    package static func fold(name: Bytes) -> Bytes {
        fold(line: trimmed(name))
    }

    /// The same for all ways of writing some text that differ in letter case, or in how an accent is encoded.
    package static func fold(line: Bytes) -> Bytes {
        guard let text = nonASCIIText(line) else { return line.asciiLowercased }
        return composed(text.uppercased().lowercased())
    }

    /// The same for all ways of encoding an accent.
    static func composed(name: Bytes) -> Bytes {
        nonASCIIText(name).map(composed) ?? name
    }

    /// Whether a listing shows that its disk keeps letter case, where some show every name in one case.
    package static func showsCase(in names: some Sequence<Bytes>) -> Bool {
        names.contains { name in
            name.contains { (0x41...0x5A).contains($0) } && name.contains { (0x61...0x7A).contains($0) }
        }
    }

    /// Whether two spellings of one name differ in letter case, and not only in what a disk may change.
    package static func differInCase(_ one: Bytes, _ other: Bytes) -> Bool {
        let plain = [one, other].map { composed(name: trimmed($0)) }
        return plain[0] != plain[1]
    }

    /// Whether a path is ASCII, and none of its names is empty or would be trimmed.
    private static func isPlain(_ path: Bytes) -> Bool {
        func mayEndName(_ byte: UInt8) -> Bool { byte != 0x2E && byte != 0x20 && byte != Path.separator }
        var previous = Path.separator
        for byte in path {
            guard byte < 0x80, byte != Path.separator || mayEndName(previous) else { return false }
            previous = byte
        }
        return mayEndName(previous)
    }

    private static func trimmed(_ name: Bytes) -> Bytes {
        var name = name
        while name.count > 1, name.last == 0x2E || name.last == 0x20 { name.removeLast() }
        return name
    }

    private static func nonASCIIText(_ name: Bytes) -> String? {
        name.contains { $0 >= 0x80 } ? String(validating: name, as: UTF8.self) : nil
    }

    /// Unicode's normal form C, for which the standard library has only this name.
    private static func composed(_ text: String) -> Bytes {
        var bytes = Bytes()
        text._withNFCCodeUnits { bytes.append($0) }
        return bytes
    }
}
