import Basics

extension Compressor {
    private static let smallestWorthPacking: Int = 160

    /// A byte that says whether the rest is compressed, and the rest.
    package func pack(_ bytes: Bytes) -> Bytes {
        if bytes.count >= Compressor.smallestWorthPacking {
            let frame = compress(bytes)
            if frame.count < bytes.count { return [1] + frame }
        }
        return [0] + bytes
    }

    package func unpack(_ packed: Bytes, atMost limit: Int) throws -> Bytes {
        var reader = ByteReader(packed)
        let isCompressed = try reader.flag()
        let rest = try reader.raw(reader.remaining)
        if isCompressed { return try decompress(rest, atMost: limit) }
        guard rest.count <= limit else { throw MalformedData("the data is longer than \(limit) bytes") }
        return rest
    }
}
