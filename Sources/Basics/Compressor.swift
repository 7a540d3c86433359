import CZstd

/// Zstandard, with contexts that are kept between calls because making one costs more than a small note.
package final class Compressor {
    private var packer: OpaquePointer?
    private var unpacker: OpaquePointer?

    package init() {}

    deinit { releaseMemory() }

    package func compress(_ bytes: Bytes, level: Int32 = 1) -> Bytes {
        packer = packer ?? ZSTD_createCCtx()
        let bound = ZSTD_compressBound(bytes.count)
        return Bytes(unsafeUninitializedCapacity: bound) { output, length in
            length = ZSTD_compressCCtx(packer, output.baseAddress, bound, bytes, bytes.count, level)
            precondition(ZSTD_isError(length) == 0, "the output has room for the worst case")
        }
    }

    /// Refuses, before allocating, a frame that does not declare a size of at most `limit`.
    package func decompress(_ frame: Bytes, atMost limit: Int) throws -> Bytes {
        let declared = ZSTD_getFrameContentSize(frame, frame.count)
        guard declared <= UInt64(limit) else {
            throw MalformedData("compressed data is damaged or unpacks to more than \(limit) bytes")
        }
        unpacker = unpacker ?? ZSTD_createDCtx()
        let size = Int(declared)
        return try Bytes(unsafeUninitializedCapacity: size) { output, length in
            guard ZSTD_decompressDCtx(unpacker, output.baseAddress, size, frame, frame.count) == size else {
                throw MalformedData("compressed data is damaged")
            }
            length = size
        }
    }

    /// Frees the contexts; the next call makes them again.
    package func releaseMemory() {
        ZSTD_freeCCtx(packer)
        ZSTD_freeDCtx(unpacker)
        (packer, unpacker) = (nil, nil)
    }
}
