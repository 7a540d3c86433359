import Basics

/// Writes the commits of a `git fast-import` stream, and keeps the tree that they come to.
package struct GitStream {
    package struct File: Equatable {
        /// The number that its blob was given.
        package let mark: Int
        package let isExecutable: Bool

        package init(mark: Int, isExecutable: Bool) {
            (self.mark, self.isExecutable) = (mark, isExecutable)
        }
    }

    package private(set) var files: [Path: File] = [:]
    package private(set) var commitCount: Int = 0
    /// How many files lie beneath each directory.
    private var directories: [Path: Int] = [:]
    private var operations: Bytes = []

    package init() {}

    /// What goes before a blob's bytes.
    package static func blobHeader(mark: Int, size: Int) -> Bytes {
        Bytes("blob\nmark :\(mark)\ndata \(size)\n")
    }

    /// The path, with `_` before each name that git keeps for itself in some spelling, and would refuse.
    package static func admitted(_ path: Path) -> Path {
        path.components.reduce(Path.root) { parent, name in
            let plain = name.filter { $0 < 0x80 }.asciiLowercased
            let isGits = plain.split(separator: UInt8(ascii: "\\")).contains { part in
                let stem = Bytes(
                    part.prefix { $0 != UInt8(ascii: ":") }.reversed().drop { $0 == 0x2E || $0 == 0x20 }
                        .reversed())
                return stem == Bytes(".git") || stem == Bytes(".gitmodules")
                    || (stem.starts(with: "gi".utf8) && stem.count <= 8 && stem.dropLast().last == 0x7E)
            }
            return parent.appending(
                isGits ? Bytes("_") + name.map { $0 == UInt8(ascii: "\\") ? 0x5F : $0 } : name)
        }
    }

    /// Whether a file there would displace none.
    package func isFree(_ path: Path) -> Bool {
        files[path] == nil && directories[path, default: 0] == 0
            && !path.ancestors.contains { files[$0] != nil }
    }

    package mutating func put(_ file: File, at path: Path) {
        if files.updateValue(file, forKey: path) == nil {
            for directory in path.ancestors { directories[directory, default: 0] += 1 }
        }
        operations +=
            Bytes("M \(file.isExecutable ? 100755 : 100644) :\(file.mark) ") + GitStream.quoted(path) + [0x0A]
    }

    package mutating func remove(_ path: Path) {
        guard files.removeValue(forKey: path) != nil else { return }
        for directory in path.ancestors { directories[directory, default: 0] -= 1 }
        operations += Bytes("D ") + GitStream.quoted(path) + [0x0A]
    }

    /// The commit of all that was put and removed since the last. Empty if nothing was.
    package mutating func commit(_ message: String, by name: Bytes, _ signature: Signature) -> Bytes {
        guard !operations.isEmpty else { return [] }
        defer { (operations, commitCount) = ([], commitCount + 1) }
        let plain = name.printable.filter { $0 != "<" && $0 != ">" }
        let seconds = min(max(signature.timeMillis / 1000, 0), 253_402_300_799)
        let person =
            "\(plain.allSatisfy(\.isWhitespace) ? "unknown" : plain) <\(signature.author)@notefolder.invalid> \(seconds) +0000"
        return Bytes(
            "commit refs/heads/main\nauthor \(person)\ncommitter \(person)\ndata \(message.utf8.count + 1)\n\(message)\n"
        ) + operations + [0x0A]
    }

    private static func quoted(_ path: Path) -> Bytes {
        [0x22]
            + path.bytes.flatMap { $0 == 0x0A ? Bytes("\\n") : $0 == 0x22 || $0 == 0x5C ? [0x5C, $0] : [$0] }
            + [0x22]
    }
}
