import Basics

/// Absolute paths as `file://` addresses.
enum FileURI {
    static func address(of path: Path) -> Bytes {
        Bytes("file://")
            + path.bytes.flatMap { byte in
                byte.isLetterOrDigit || "/-._~".utf8.contains(byte)
                    ? [byte] : Bytes("%" + [byte].hex.uppercased())
            }
    }

    static func path(of address: Bytes) throws -> Path {
        let refusal = Failure(
            "\(address.prefix(200).printable) is not the address of a file. Give one that starts with file:///."
        )
        guard let start = ["file:///", "file://localhost/"].first(where: { address.starts(with: $0.utf8) })
        else { throw refusal }
        var (rest, path) = (address.dropFirst(start.utf8.count - 1), Bytes())
        while let byte = rest.popFirst() {
            // Some editors leave a percent sign as it is.
            let escaped = byte == 0x25 ? Bytes(hex: rest.prefix(2))?.first : nil
            if escaped != nil { rest = rest.dropFirst(2) }
            path.append(escaped ?? byte)
        }
        guard !path.contains(0) else { throw refusal }
        return Path(path)
    }
}
