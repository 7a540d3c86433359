/// Guesses what a mistyped word was meant to be.
package enum Spelling {
    /// A question to append to an error, or nothing if no word is close.
    package static func hint(for typed: String, among words: [String]) -> String {
        let close = closest(to: typed, among: words)
        return close.isEmpty ? "" : " Did you mean \(close.map { "`\($0)`" }.joined(separator: " or "))?"
    }

    /// The words that are fewest slips away. Stopping early counts as one slip.
    package static func closest(to typed: String, among words: [String]) -> [String] {
        func bare(_ word: String) -> Bytes { word.utf8.drop { $0 == UInt8(ascii: "-") }.asciiLowercased }
        let typed = bare(typed)
        guard (1...40).contains(typed.count) else { return [] }
        let scores = words.map(bare).map {
            min(typed.editDistance(to: $0), $0.starts(with: typed) ? 1 : .max)
        }
        guard let best = scores.min(), best <= (typed.count > 4 ? 2 : 1) else { return [] }
        return zip(words, scores).filter { $1 == best }.prefix(3).map(\.0)
    }
}

extension [UInt8] {
    /// How many bytes must be added, dropped, changed or swapped to get `other`, ignoring ASCII case.
    /// - Complexity: O(count × other.count).
    package func editDistance(to other: Bytes) -> Int {
        let (one, two) = (asciiLowercased, other.asciiLowercased)
        var (older, old, row) = ([Int](0...two.count), [Int](0...two.count), [Int](0...two.count))
        for (i, byte) in one.enumerated() {
            row[0] = i + 1
            for (j, rival) in two.enumerated() {
                var best = Swift.min(old[j] + (byte == rival ? 0 : 1), old[j + 1] + 1, row[j] + 1)
                if i > 0, j > 0, byte == two[j - 1], one[i - 1] == rival {
                    best = Swift.min(best, older[j - 1] + 1)
                }
                row[j + 1] = best
            }
            swap(&older, &old)
            swap(&old, &row)
        }
        return old[two.count]
    }
}
