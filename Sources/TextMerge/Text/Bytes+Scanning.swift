import Basics

let newline: UInt8 = 0x0A
let carriageReturn: UInt8 = 0x0D

private let lowBits: UInt64 = 0x0101_0101_0101_0101
private let highBits: UInt64 = 0x8080_8080_8080_8080

extension UnsafeRawPointer {
    @inline(__always) fileprivate func word(_ offset: Int) -> UInt64 {
        loadUnaligned(fromByteOffset: offset, as: UInt64.self)
    }

    /// Compares 32 bytes without branching, which compiles to vector instructions.
    @inline(__always) fileprivate func blockEquals(_ other: UnsafeRawPointer) -> Bool {
        let first = (word(0) ^ other.word(0)) | (word(8) ^ other.word(8))
        return first | (word(16) ^ other.word(16)) | (word(24) ^ other.word(24)) == 0
    }

    @inline(__always) fileprivate var blockIsASCII: Bool {
        (word(0) | word(8) | word(16) | word(24)) & highBits == 0
    }

    @inline(__always) fileprivate func blockHolds(_ byte: UInt8) -> Bool {
        (marks(0, of: byte) | marks(8, of: byte) | marks(16, of: byte) | marks(24, of: byte)) & highBits != 0
    }

    @inline(__always) fileprivate func word(_ offset: Int, holds byte: UInt8) -> Bool {
        marks(offset, of: byte) & highBits != 0
    }

    /// Has one of `highBits` set if the word holds the byte.
    @inline(__always) private func marks(_ offset: Int, of byte: UInt8) -> UInt64 {
        let difference = word(offset) ^ (lowBits &* UInt64(byte))
        return (difference &- lowBits) & ~difference
    }
}

/// Searches and comparisons that take many bytes at a step.
extension [UInt8] {
    @inline(__always) private func scan<Result>(
        _ range: Range<Int>, _ body: (UnsafePointer<UInt8>) -> Result
    ) -> Result? {
        precondition(range.lowerBound >= 0 && range.upperBound <= count, "scanning outside the bytes")
        return withUnsafeBufferPointer { $0.baseAddress.map(body) }
    }

    func commonPrefix(_ range: Range<Int>, with other: Bytes, _ otherRange: Range<Int>) -> Int {
        let limit = Swift.min(range.count, otherRange.count)
        return scan(range) { mine in
            other.scan(otherRange) { theirs in
                let (left, right) = (mine + range.lowerBound, theirs + otherRange.lowerBound)
                var length = 0
                while length + 32 <= limit, UnsafeRawPointer(left + length).blockEquals(right + length) {
                    length += 32
                }
                while length < limit, left[length] == right[length] { length += 1 }
                return length
            } ?? 0
        } ?? 0
    }

    func commonSuffix(_ range: Range<Int>, with other: Bytes, _ otherRange: Range<Int>) -> Int {
        let limit = Swift.min(range.count, otherRange.count)
        return scan(range) { mine in
            other.scan(otherRange) { theirs in
                let (left, right) = (mine + range.upperBound, theirs + otherRange.upperBound)
                var length = 0
                while length + 32 <= limit,
                    UnsafeRawPointer(left - length - 32).blockEquals(right - length - 32)
                {
                    length += 32
                }
                while length < limit, left[-length - 1] == right[-length - 1] { length += 1 }
                return length
            } ?? 0
        } ?? 0
    }

    func matches(_ range: Range<Int>, _ other: Bytes, _ otherRange: Range<Int>) -> Bool {
        range.count == otherRange.count && commonPrefix(range, with: other, otherRange) == range.count
    }

    func matches(_ other: Bytes) -> Bool {
        matches(indices, other, other.indices)
    }

    func first(_ byte: UInt8, in range: Range<Int>) -> Int? {
        let end = range.upperBound
        let found = scan(range) { bytes in
            var offset = range.lowerBound
            while offset + 32 <= end, !UnsafeRawPointer(bytes + offset).blockHolds(byte) { offset += 32 }
            while offset + 8 <= end, !UnsafeRawPointer(bytes).word(offset, holds: byte) { offset += 8 }
            while offset < end, bytes[offset] != byte { offset += 1 }
            return offset
        }
        return found == end ? nil : found
    }

    func last(_ byte: UInt8, in range: Range<Int>) -> Int? {
        let start = range.lowerBound
        let found = scan(range) { bytes in
            var offset = range.upperBound
            while offset - 8 >= start, !UnsafeRawPointer(bytes).word(offset - 8, holds: byte) { offset -= 8 }
            while offset > start, bytes[offset - 1] != byte { offset -= 1 }
            return offset - 1
        }
        return found == start - 1 ? nil : found
    }

    /// The offset of the first byte from `start` on that is not ASCII, or else `count`.
    func endOfASCII(from start: Int) -> Int {
        let end = count
        return scan(start..<end) { bytes in
            var offset = start
            while offset + 32 <= end, UnsafeRawPointer(bytes + offset).blockIsASCII { offset += 32 }
            while offset < end, bytes[offset] < 0x80 { offset += 1 }
            return offset
        } ?? end
    }

    /// A quick hash, not proof against forgery. With seed 0 it is part of the format.
    func fingerprint(_ range: Range<Int>, seed: UInt64 = 0) -> UInt64 {
        scan(range) { bytes in
            var hash = seed &+ UInt64(range.count)
            var offset = range.lowerBound
            while offset < range.upperBound {
                var word: UInt64 = 0
                if offset + 8 <= range.upperBound {
                    word = UnsafeRawPointer(bytes).word(offset).littleEndian
                } else {
                    var last = range.upperBound
                    while last > offset {
                        last -= 1
                        word = word << 8 | UInt64(bytes[last])
                    }
                }
                let product = (hash ^ word).multipliedFullWidth(by: 0x9E37_79B9_7F4A_7C15)
                hash = product.high ^ product.low
                offset += 8
            }
            return hash
        } ?? seed
    }

    /// Each line with its newline; the last may have none.
    func lineRanges(in range: Range<Int>) -> [Range<Int>] {
        var lines: [Range<Int>] = []
        var start = range.lowerBound
        while start < range.upperBound {
            let end = first(newline, in: start..<range.upperBound).map { $0 + 1 } ?? range.upperBound
            lines.append(start..<end)
            start = end
        }
        return lines
    }

    mutating func append(_ range: Range<Int>, of source: Bytes) {
        source.withUnsafeBufferPointer { append(contentsOf: UnsafeBufferPointer(rebasing: $0[range])) }
    }
}
