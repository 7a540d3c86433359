import Basics

/// A public number that picks an offer, and three secret words: `4172-amber-otter-lamp`.
package struct PairingCode: Equatable, Sendable, CustomStringConvertible {
    /// Numbers that offers are given. Two at once on one network seldom share one.
    static let offerNumbers: ClosedRange<Int> = 1000...9999
    static let largestNumber: Int = 999_999
    private static let wordCount: Int = 3

    package let number: Int
    private let secret: [Bytes]

    package init(number: Int, using random: inout some RandomNumberGenerator) {
        self.number = number
        secret = (0..<PairingCode.wordCount).map { _ in
            PairingCode.words[.random(in: PairingCode.words.indices, using: &random)]
        }
    }

    /// Takes any letter case, and spaces, hyphens or other punctuation between the parts.
    package init(parsing text: String) throws {
        let parts = Bytes(text).asciiLowercased.split { !$0.isLetterOrDigit }
        guard parts.count == 1 + PairingCode.wordCount, let number = Int(parts[0].printable),
            number <= PairingCode.largestNumber
        else {
            throw Failure(
                "That is not a pairing code. A code is a number and three words, such as 4172-amber-otter-lamp; "
                    + "`notefolder pair` on the other machine prints one.")
        }
        self.number = number
        secret = parts.dropFirst().map { Bytes($0) }
        if let word = secret.first(where: { !PairingCode.words.contains($0) }) {
            let hint = PairingCode.words.first { PairingCode.isSlip(word, for: $0) }.map {
                " Did you mean \"\($0.printable)\"?"
            }
            throw Failure(
                "The code is mistyped: no code has the word \"\(word.prefix(20).printable)\".\(hint ?? "") "
                    + "It has not been used up, so check it and try again.")
        }
    }

    package var description: String { ([String(number)] + secret.map(\.printable)).joined(separator: "-") }

    /// Whether one letter was added, dropped or changed, or two neighbours were swapped.
    package static func isSlip(_ typed: Bytes, for word: Bytes) -> Bool {
        let start = zip(typed, word).prefix { $0 == $1 }.count
        let end = zip(typed[start...].reversed(), word[start...].reversed()).prefix { $0 == $1 }.count
        let (left, right) = (typed[start...].dropLast(end), word[start...].dropLast(end))
        return left.count <= 1 && right.count <= 1 || left.count == 2 && left.elementsEqual(right.reversed())
    }
}
