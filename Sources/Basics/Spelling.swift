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
        let scores = words.map(bare).map { min(distance(typed, $0), $0.starts(with: typed) ? 1 : .max) }
        guard let best = scores.min(), best <= (typed.count > 4 ? 2 : 1) else { return [] }
        return zip(words, scores).filter { $1 == best }.prefix(3).map(\.0)
    }

    /// Insertions, deletions, replacements and swaps of neighbours.
    private static func distance(_ one: Bytes, _ two: Bytes) -> Int {
        var cost = (0...one.count).map { row in (0...two.count).map { row + $0 } }
        for i in one.indices {
            for j in two.indices {
                var least = min(
                    cost[i][j + 1] + 1, cost[i + 1][j] + 1, cost[i][j] + (one[i] == two[j] ? 0 : 1))
                if i > 0, j > 0, one[i] == two[j - 1], one[i - 1] == two[j] {
                    least = min(least, cost[i - 1][j - 1] + 1)
                }
                cost[i + 1][j + 1] = least
            }
        }
        return cost[one.count][two.count]
    }
}
