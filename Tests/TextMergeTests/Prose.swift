import Basics

/// A made-up note of wrapped paragraphs, one-line paragraphs and lists, and the ways that people edit one.
struct Prose {
    private static let common: [String] = "the the the a of to and in it we is for on with that was at".words
    private static let rare: [String] = """
        garden window letter morning river ticket kitchen market bridge winter basket evening doctor station \
        pencil harbour meadow ladder candle orchard carried opened noticed painted mended borrowed followed \
        counted quiet narrow early heavy bright distant didn't well-worn café 12:30 yesterday perhaps slowly
        """.words

    /// Paragraphs of lines of words.
    private var paragraphs: [[[String]]] = []
    private(set) var hasMoved: Bool = false
    /// Goes into each new word, which therefore occurs once.
    var tag: String = "o"
    private var wordCount: Int = 0

    init(_ random: inout SeededRandom) {
        for _ in 0..<5 + random.below(5) { paragraphs.append(paragraph(&random)) }
    }

    var text: String {
        paragraphs.map { $0.map { $0.joined(separator: " ") + "\n" }.joined() }.joined(separator: "\n")
    }

    mutating func edit(_ random: inout SeededRandom) {
        let index = random.below(paragraphs.count)
        let line = random.below(paragraphs[index].count)
        let isList = paragraphs[index][0][0] == "-"
        let words = paragraphs[index][line]
        let word = isList ? words.count - 1 : random.below(words.count)
        switch random.below(12) {
        case 0, 1, 2: paragraphs[index][line][word] = newWord()
        case 3: paragraphs[index][line].insert(contentsOf: sentence(&random), at: word + 1)
        case 4 where words.count > 4: paragraphs[index][line].remove(at: word)
        case 5 where paragraphs.count > 2: paragraphs.remove(at: index)
        case 6: paragraphs.insert(paragraph(&random), at: random.below(paragraphs.count + 1))
        case 7:
            paragraphs.insert(paragraphs.remove(at: index), at: random.below(paragraphs.count))
            hasMoved = true
        case 8 where isList:
            paragraphs[index].insert(["-", "[ ]"] + sentence(&random), at: line + random.below(2))
        case 9 where isList && paragraphs[index].count > 1: paragraphs[index].remove(at: line)
        case _ where isList: paragraphs[index][line][1] = "[x]"
        default:
            paragraphs[index][line].insert(newWord(), at: word)
            paragraphs[index] = Self.wrap(paragraphs[index].flatMap { $0 }, width: 6 + random.below(6))
        }
    }

    private mutating func newWord() -> String {
        wordCount += 1
        return "\(tag)\(wordCount)q"
    }

    private mutating func sentence(_ random: inout SeededRandom) -> [String] {
        (0..<2 + random.below(7)).map { _ in random.pick(random.below(2) == 0 ? Self.common : Self.rare) }
            + [newWord() + random.pick([".", ".", ",", ""])]
    }

    private mutating func paragraph(_ random: inout SeededRandom) -> [[String]] {
        let sentences = (0..<1 + random.below(5)).map { _ in sentence(&random) }
        switch random.below(3) {
        case 0: return sentences.map { ["-", "[ ]"] + $0 }
        case 1: return [sentences.flatMap { $0 }]
        default: return Self.wrap(sentences.flatMap { $0 }, width: 9)
        }
    }

    private static func wrap(_ words: [String], width: Int) -> [[String]] {
        stride(from: 0, to: words.count, by: width).map { Array(words[$0..<min(words.count, $0 + width)]) }
    }
}
