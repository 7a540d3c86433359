extension Collection<UInt8> {
    /// As part of a URL: every byte but the unreserved ones of RFC 3986 is escaped.
    package func percentEncoded(keepingSlashes: Bool = true) -> Bytes {
        flatMap { byte in
            byte.isLetterOrDigit || "-._~".utf8.contains(byte) || (keepingSlashes && byte == Path.separator)
                ? [byte] : Bytes("%" + [byte].hex.uppercased())
        }
    }

    /// A percent sign that starts no escape stands for itself, as people and some editors write it.
    package var percentDecoded: Bytes {
        var (rest, decoded) = (self[...], Bytes())
        while let byte = rest.popFirst() {
            let escaped = byte == 0x25 ? Bytes(hex: rest.prefix(2))?.first : nil
            if escaped != nil { rest = rest.dropFirst(2) }
            decoded.append(escaped ?? byte)
        }
        return decoded
    }
}
