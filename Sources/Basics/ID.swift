import CSodium

/// 128 bits that name a record, note, directory or machine. Ids sort as their bytes do.
package struct ID: Hashable, Comparable, Sendable, CustomStringConvertible {
    package let high: UInt64
    package let low: UInt64

    package static let zero: ID = ID(high: 0, low: 0)

    package init(high: UInt64, low: UInt64) {
        self.high = high
        self.low = low
    }

    package init?(bytes: Bytes) {
        guard bytes.count == 16 else { return nil }
        let words = bytes.withUnsafeBytes { $0.loadUnaligned(as: (UInt64, UInt64).self) }
        self.init(high: words.0.bigEndian, low: words.1.bigEndian)
    }

    package init?(hex: some Collection<UInt8>) {
        self.init(bytes: Bytes(hex: hex) ?? [])
    }

    /// The 128-bit BLAKE2b hash of `bytes`.
    package init(hashing bytes: Bytes) {
        precondition(sodiumIsReady, "libsodium failed to start")
        var words: (UInt64, UInt64) = (0, 0)
        withUnsafeMutableBytes(of: &words) {
            let output = $0.assumingMemoryBound(to: UInt8.self)
            _ = crypto_generichash(output.baseAddress!, 16, bytes, UInt64(bytes.count), nil, 0)
        }
        self.init(high: words.0.bigEndian, low: words.1.bigEndian)
    }

    package init(using generator: inout some RandomNumberGenerator) {
        self.init(high: generator.next(), low: generator.next())
    }

    package var bytes: Bytes {
        withUnsafeBytes(of: (high.bigEndian, low.bigEndian)) { Bytes($0) }
    }

    package var description: String { bytes.hex }

    package static func < (left: ID, right: ID) -> Bool {
        (left.high, left.low) < (right.high, right.low)
    }
}

/// Starts libsodium on first use, which also selects its fastest code for this processor.
package let sodiumIsReady: Bool = sodium_init() >= 0
