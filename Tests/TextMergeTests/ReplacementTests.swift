import Basics
import Testing
import TextMerge

/// Somebody replaces a whole text while others go on editing the old one, so that merges put it back again and again.
@Suite struct ReplacementTests {
    @Test(arguments: Array(0..<60) + [488, 3449, 13482])
    func noLineStandsTwice(seed: Int) throws {
        var (dice, count) = (SeededRandom(seed: seed), 0)
        func roll(_ sides: Int) -> Int { Int.random(in: 0..<sides, using: &dice) }
        func newLine() -> Bytes {
            count += 1
            return Bytes("w\(count)\n")
        }
        func lines(of document: Document) -> [Bytes] {
            document.content.split(separator: 0x0A).map { $0 + [0x0A] }
        }
        var start = Document()
        try start.change(to: (0..<3 + roll(6)).flatMap { _ in newLine() }, author: [9], timeMillis: 0)
        var documents = Array(repeating: start, count: 2 + roll(2))
        var buffers = documents.map { (version: $0.version, lines: lines(of: $0)) }
        for step in 0..<24 {
            let own = roll(documents.count)
            if roll(5) < 2 {
                let other = documents[roll(documents.count)]
                try documents[own].merge(other)
            } else {
                if roll(3) == 0 { buffers[own] = (documents[own].version, lines(of: documents[own])) }
                var text = buffers[own].lines
                if roll(12) == 0 {
                    text = (0..<2 + roll(3)).map { _ in newLine() }
                } else {
                    for _ in 0..<1 + roll(2) {
                        if roll(3) == 0, text.count > 1 {
                            text.remove(at: 1 + roll(text.count - 1))
                        } else {
                            text.insert(newLine(), at: 1 + roll(text.count))
                        }
                    }
                }
                let changes = try documents[own].change(
                    to: text.flatMap { $0 }, on: buffers[own].version, author: [UInt8(own)],
                    timeMillis: Int64(step), rules: .format2)
                buffers[own] = (Version(changes.suffix(1).map(\.id)), text)
            }
            let merged = lines(of: documents[own])
            try #require(
                Set(merged).count == merged.count, "step \(step): \(documents[own].content.printable)")
        }
    }
}
