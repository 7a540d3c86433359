import Basics

extension UInt8 {
    var isBlank: Bool { self == 0x20 || self == 0x09 }

    /// Compares with an ASCII character.
    @inline(__always) func `is`(_ character: Unicode.Scalar) -> Bool { UInt32(self) == character.value }
}

extension [UInt8] {
    /// The range without the spaces, control characters and line ends at either end.
    func trimmed(_ range: Range<Int>) -> Range<Int> {
        var (start, end) = (range.lowerBound, range.upperBound)
        while start < end, self[start] <= 0x20 { start += 1 }
        while start < end, self[end - 1] <= 0x20 { end -= 1 }
        return start..<end
    }

    /// The fingerprint as a number for a diff to compare.
    func key(_ range: Range<Int>, seed: Int = 0) -> Int {
        Int(truncatingIfNeeded: fingerprint(range, seed: UInt64(truncatingIfNeeded: seed)))
    }

    /// Visits the tokens that are words, and not spaces or punctuation.
    func forEachWord(in range: Range<Int>, visit: (Range<Int>) -> Void) {
        var start = range.lowerBound
        while start < range.upperBound {
            var (end, isPlain) = (start, true)
            while end < range.upperBound, self[end] > 0x20 {
                isPlain = isPlain && self[end].isLetterOrDigit
                end += 1
            }
            if !isPlain {
                for token in Token.all(in: self, start..<end)
                where token.kind == .letter || token.kind == .unspaced {
                    visit(token.range)
                }
            } else if start < end {
                visit(start..<end)
            }
            start = end + 1
        }
    }

    /// The keys of the words, in order.
    func words(in range: Range<Int>) -> [Int] {
        var words: [Int] = []
        words.reserveCapacity(range.count / 4)
        forEachWord(in: range) { words.append(key($0)) }
        return words
    }
}

/// One key for a pair of keys. The order matters.
func combined(_ first: Int, _ second: Int) -> Int {
    let mixed = UInt64(truncatingIfNeeded: first) &* 0xD6E8_FEB8_6659_FD93 &+ 0x2545_F491_4F6C_DD1D
    let product = (mixed ^ UInt64(truncatingIfNeeded: second)).multipliedFullWidth(by: 0x9E37_79B9_7F4A_7C15)
    return Int(truncatingIfNeeded: product.high ^ product.low)
}

extension [Int] {
    /// How many elements two sorted lists have in common.
    func sharedCount(with other: [Int]) -> Int {
        var (mine, theirs, shared) = (0, 0, 0)
        while mine < count, theirs < other.count {
            let (first, second) = (self[mine], other[theirs])
            if first == second { shared += 1 }
            if first <= second { mine += 1 }
            if second <= first { theirs += 1 }
        }
        return shared
    }

    /// Makes repeated keys distinct, by counting their occurrences.
    var numberingRepeats: [Int] {
        var seen: [Int: Int] = [:]
        return map { key in
            seen[key, default: 0] += 1
            return combined(key, seen[key]!)
        }
    }

    /// The starts of all the places where `pattern` occurs, by Knuth, Morris and Pratt's search.
    func occurrences(of pattern: [Int]) -> [Int] {
        guard !pattern.isEmpty, pattern.count <= count else { return [] }
        var borders = [Int](repeating: 0, count: pattern.count)
        var length = 0
        func step(_ key: Int) {
            while length > 0, length == pattern.count || pattern[length] != key {
                length = borders[length - 1]
            }
            if pattern[length] == key { length += 1 }
        }
        for index in pattern.indices.dropFirst() {
            step(pattern[index])
            borders[index] = length
        }
        length = 0
        return indices.compactMap { index in
            step(self[index])
            return length == pattern.count ? index + 1 - length : nil
        }
    }
}
