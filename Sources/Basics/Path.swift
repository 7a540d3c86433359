import Glibc

/// A file path as bytes, absolute or relative to a notes folder. The empty path is the folder itself.
/// Paths sort bytewise.
package struct Path: Hashable, Comparable, Sendable, ExpressibleByStringLiteral, CustomStringConvertible {
    package static let root: Path = Path(Bytes())
    package static let separator: UInt8 = 0x2F

    package let bytes: Bytes

    package init(_ bytes: Bytes) {
        self.bytes = bytes
    }

    package init(stringLiteral text: String) {
        bytes = Bytes(text)
    }

    package var isRoot: Bool { bytes.isEmpty }

    package var isAbsolute: Bool { bytes.first == Path.separator }

    private var isTop: Bool { bytes.count == 1 && isAbsolute }

    package var components: [Bytes] {
        var (names, start) = ([Bytes](), 0)
        for end in 0...bytes.count where end == bytes.count || bytes[end] == Path.separator {
            if end > start { names.append(Bytes(bytes[start..<end])) }
            start = end + 1
        }
        return names
    }

    /// The last component.
    package var name: Bytes {
        bytes.lastIndex(of: Path.separator).map { Bytes(bytes[($0 + 1)...]) } ?? bytes
    }

    /// The path without its last component. The parent of `/` is `/`, and of `root` is `root`.
    package var parent: Path {
        bytes.lastIndex(of: Path.separator).map { Path(Bytes(bytes[..<max($0, 1)])) } ?? .root
    }

    /// The directories above this path, nearest first, without the root or `/`.
    package var ancestors: [Path] {
        Array(sequence(first: parent) { $0.parent }.prefix { !$0.isRoot && !$0.isTop })
    }

    /// Safe to show to a person; see `printable`.
    package var description: String { bytes.printable }

    package func appending(_ tail: Bytes) -> Path {
        guard !isRoot else { return Path(tail) }
        var joined = Bytes()
        joined.reserveCapacity(bytes.count + 1 + tail.count)
        joined += bytes
        if !tail.isEmpty, !isTop { joined.append(Path.separator) }
        joined += tail
        return Path(joined)
    }

    package func appending(_ tail: Path) -> Path {
        appending(tail.bytes)
    }

    /// Whether `other` is this path or lies beneath it.
    package func contains(_ other: Path) -> Bool {
        guard other.bytes.starts(with: bytes) else { return false }
        return isRoot || isTop || other.bytes.count == bytes.count
            || other.bytes[bytes.count] == Path.separator
    }

    /// What follows `ancestor`, or nil if `ancestor` does not contain this path.
    package func relative(to ancestor: Path) -> Path? {
        guard ancestor.contains(self) else { return nil }
        return Path(Bytes(bytes[ancestor.bytes.count...].drop { $0 == Path.separator }))
    }

    package func hash(into hasher: inout Hasher) {
        bytes.withUnsafeBytes { hasher.combine(bytes: $0) }
    }

    package static func < (left: Path, right: Path) -> Bool {
        let order = memcmp(left.bytes, right.bytes, min(left.bytes.count, right.bytes.count))
        return order == 0 ? left.bytes.count < right.bytes.count : order < 0
    }
}
