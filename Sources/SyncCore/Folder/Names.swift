import Basics

/// The rules for the names of files and directories.
package enum Names {
    package static let ignoreFile: Path = ".notefolderignore"
    private static let dot: UInt8 = 0x2E
    private static let noteExtensions: [Bytes] = [Bytes("txt"), Bytes("md")]

    /// Whether any machine, a guest or one of format 1 too, may be sent this name. That rules out dot names.
    package static func mayTravel(_ name: Bytes) -> Bool {
        mayBeRecorded(name) && name[0] != dot
    }

    /// Whether a guest may send or be sent this path within a subfolder.
    package static func mayBeShared(_ path: Path) -> Bool {
        path.bytes.split(separator: Path.separator, omittingEmptySubsequences: false).allSatisfy {
            mayTravel(Bytes($0))
        }
    }

    /// Whether history may hold a file or directory of this name. It has no control code but tab and line ends.
    package static func mayBeRecorded(_ name: Bytes) -> Bool {
        !name.isEmpty && name.count <= Limits.nameBytes && !isReserved(name)
            && !name.contains { $0 == Path.separator || isControl($0) }
    }

    /// `.`, `..`, `.git` and our own names, in every spelling that some disk takes for them.
    package static func isReserved(_ name: Bytes) -> Bool {
        guard name.first == dot else { return false }
        // Some disks pass over invisible characters, so only what is ASCII after folding is compared.
        let plain = Folding.fold(name: Folding.fold(name: name).filter { $0 < 0x80 })
        return name.allSatisfy { $0 == dot || $0 == 0x20 } || plain == Bytes(".git")
            || plain.starts(with: ".notefolder".utf8)
    }

    package static func isHidden(_ path: Path) -> Bool {
        let bytes = path.bytes
        return bytes.indices.contains { bytes[$0] == dot && ($0 == 0 || bytes[$0 - 1] == Path.separator) }
            && path != ignoreFile
    }

    package static func isNote(_ name: Bytes) -> Bool {
        guard let start = name.lastIndex(of: dot).map({ $0 + 1 }) else { return false }
        return noteExtensions.contains { name[start...].elementsEqual($0) { $0 | 0x20 == $1 } }
    }

    /// In lower case, without the dot.
    package static func fileExtension(of name: Bytes) -> Bytes {
        name.lastIndex(of: dot).map { name[($0 + 1)...].asciiLowercased } ?? []
    }

    /// The name without its extension, which is also a note's default title.
    package static func stem(of name: Bytes) -> Bytes {
        name.lastIndex(of: dot).flatMap { $0 > 0 ? Bytes(name[..<$0]) : nil } ?? name
    }

    /// `path` with ` (label)` before the extension, shortened as needed to remain a valid name.
    package static func suffixed(_ path: Path, with label: String) -> Path {
        let name = path.name
        let stem = stem(of: name)
        let tail = Bytes(" (\(label))") + name[stem.count...].prefix(32)
        return path.parent.appending(shortened(stem, to: Limits.nameBytes - tail.count) + tail)
    }

    /// The name that a node has while another holds the one that it wants.
    package static func suffixed(_ path: Path, for node: ID) -> Path {
        suffixed(path, with: String(node.description.prefix(6)))
    }

    /// A valid name that reads like `text`, with room left for an extension and a suffix.
    package static func made(from text: Bytes) -> Bytes {
        let plain = text.map { $0 == Path.separator || $0 < 0x20 || $0 == 0x7F ? 0x2D : $0 }
        let name = shortened(Bytes(plain.drop { $0 == dot || $0 == 0x20 }), to: 200)
        return name.isEmpty ? Bytes("untitled") : name
    }

    /// `name` as the roster can hold it.
    package static func machineName(from name: Bytes) -> Bytes {
        shortened(name.map { $0 < 0x20 || $0 == 0x7F ? 0x3F : $0 }, to: Limits.machineNameBytes)
    }

    /// At most `limit` bytes, cut between UTF-8 sequences.
    package static func shortened(_ bytes: Bytes, to limit: Int) -> Bytes {
        guard bytes.count > limit else { return bytes }
        var end = limit
        while end > limit - 3, bytes[end] & 0xC0 == 0x80 { end -= 1 }
        return Bytes(bytes[..<end])
    }

    private static func isControl(_ byte: UInt8) -> Bool {
        (byte < 0x20 && byte != 0x09 && byte != 0x0A && byte != 0x0D) || byte == 0x7F
    }
}
