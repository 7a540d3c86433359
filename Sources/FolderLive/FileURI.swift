import Basics

/// Absolute paths as `file://` addresses.
enum FileURI {
    static func address(of path: Path) -> Bytes {
        Bytes("file://") + path.bytes.percentEncoded()
    }

    static func path(of address: Bytes) throws -> Path {
        let refusal = Failure(
            "\(address.prefix(200).printable) is not the address of a file. Give one that starts with file:///."
        )
        guard let start = ["file:///", "file://localhost/"].first(where: { address.starts(with: $0.utf8) })
        else { throw refusal }
        let path = address.dropFirst(start.utf8.count - 1).percentDecoded
        guard !path.contains(0) else { throw refusal }
        return Path(path)
    }
}
