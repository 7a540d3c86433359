import Basics
import Testing

@testable import TextMerge

private func applying(_ hunks: [Hunk], from old: Bytes, to new: Bytes) -> Bytes {
    var (result, offset) = (Bytes(), 0)
    for hunk in hunks {
        result += old[offset..<hunk.old.lowerBound]
        #expect(result.count == hunk.new.lowerBound)
        result += new[hunk.new]
        offset = hunk.old.upperBound
    }
    return result + old[offset...]
}

struct DiffTests {
    @Test(arguments: 0..<60) func distantEditsAreFoundAsByTheWholeDiff(seed: Int) {
        var random = SeededRandom(seed: seed)
        let isRepetitive = seed % 3 == 0
        var lines = (0..<400).map { "line \(isRepetitive ? $0 % 7 : $0) of a note" }
        let old = Bytes(lines.joined(separator: "\n"))
        for _ in 0...random.below(3) {
            let index = random.below(lines.count)
            switch random.below(3) {
            case 0: lines[index] += " more"
            case 1: lines.remove(at: index)
            default: lines.insert("Something else \(index).", at: index)
            }
        }
        let new = Bytes(lines.joined(separator: "\n"))
        let hunks = TextDiff.distantWords(from: old, to: new)
        #expect(applying(hunks, from: old, to: new) == new)
        #expect(hunks == TextDiff.words(from: old, to: new))
    }

    @Test(arguments: [
        ("a cat sat\n", "a cart sat\n", ["cat>cart"]),
        ("one two\n", "one and two\n", [">and "]),
        ("I don't know\n", "I didn't know\n", ["don't>didn't"]),
        ("at 12:30.\n", "at 12:45.\n", ["12:30>12:45"]),
        ("- [ ] a\n", "- [ ] ab\n- [ ] a\n", [">- [ ] ab\n"]),
        ("cafe now\n", "cafe\u{301} now\n", ["cafe>cafe\u{301}"]),
        ("今日は晴れ\n", "今日は雨\n", ["晴れ>雨"]),
        ("か\n", "か\u{3099}\n", ["か>か\u{3099}"]),
        ("กินน้ำ\n", "กันน้ำ\n", ["กิ>กั"]),
        ("किताब पढ़ो\n", "किताबें पढ़ो\n", ["किताब>किताबें"]),
        ("학교에 간다\n", "학교로 간다\n", ["학교에>학교로"]),
        ("👩‍👩‍👧 👍\n", "👩‍👩‍👦 👍🏽\n", ["👩‍👩‍👧>👩‍👩‍👦", "👍>👍🏽"]),
        ("🇩🇪🇫🇷\n", "🇩🇪🇫🇮\n", ["🇫🇷>🇫🇮"]),
        ("a\r\n", "a\n", ["\r\n>\n"]),
    ])
    func editsAreWholeWordsAndClusters(old: String, new: String, edits: [String]) {
        let (before, after) = (Bytes(old), Bytes(new))
        let found = TextDiff.words(from: before, to: after).map { before[$0.old] + [0x3E] + after[$0.new] }
        #expect(found.map { Bytes($0) } == edits.map { Bytes($0) })
    }

    @Test func hunksRebuildAnyBytesAndEndAtTokens() {
        let fragments =
            ["a", "b", " ", " ", "\n", "\n", "\r", "é", "\u{301}", "。", "字", "-", "🇩", "\u{200D}", "👧"].map {
                Bytes($0)
            } + [[0xE3], [0x80]]
        var random = SeededRandom(seed: 2)
        for round in 0..<1500 {
            var parts = (0..<random.below(round % 10 == 0 ? 300 : 25)).map { _ in random.pick(fragments) }
            let old = parts.flatMap { $0 }
            for _ in 0..<random.below(5) {
                let start = random.below(parts.count + 1)
                parts.replaceSubrange(
                    start..<min(parts.count, start + random.below(4)),
                    with: (0..<random.below(4)).map { _ in random.pick(fragments) })
            }
            let new = parts.flatMap { $0 }
            let (words, lines) = (TextDiff.words(from: old, to: new), TextDiff.lines(from: old, to: new))
            #expect(applying(words, from: old, to: new) == new && applying(lines, from: old, to: new) == new)
            let ends = Set(
                old.lineRanges(in: old.indices).flatMap { Token.all(in: old, $0) }.map(\.range.upperBound) + [
                    0
                ])
            #expect(
                words.allSatisfy { ends.contains($0.old.lowerBound) && ends.contains($0.old.upperBound) },
                "round \(round)")
            #expect(
                lines.allSatisfy {
                    [0, old.count].contains($0.old.lowerBound) || old[$0.old.lowerBound - 1] == newline
                })
        }
    }

    @Test func smallDiffsAreShortest() {
        var random = SeededRandom(seed: 3)
        for _ in 0..<500 {
            let (old, new) = (
                (0..<random.below(12)).map { _ in random.below(3) },
                (0..<random.below(12)).map { _ in random.below(4) }
            )
            var longest = [Int](repeating: 0, count: new.count + 1)
            for element in old {
                let above = longest
                for index in new.indices {
                    longest[index + 1] =
                        element == new[index] ? above[index] + 1 : max(above[index + 1], longest[index])
                }
            }
            #expect(
                SequenceDiff.hunks(old, new, anchored: false).reduce(0) { $0 + $1.old.count } == old.count
                    - longest[new.count])
        }
    }

    @Test func aHopelessDiffFallsBackToOneCoarseEdit() {
        var random = SeededRandom(seed: 4)
        let (old, new) = ((0..<4000).map { _ in random.below(50) }, (0..<4000).map { _ in random.below(50) })
        #expect(SequenceDiff.hunks(old, new, anchored: false).count == 1)
    }

    @Test func manyEditsInALongTextStayFine() {
        let old = Bytes((0..<1500).map { "item \($0) is open\n" }.joined())
        let new = Bytes((0..<1500).map { "item \($0) is shut\n" }.joined())
        #expect(TextDiff.words(from: old, to: new).map(\.old.count) == Array(repeating: 4, count: 1500))
    }
}
