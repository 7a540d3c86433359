import Basics
import Foundation
import Testing

@testable import TextMerge

private struct EditedPair {
    let base: String
    let sides: [String]
    let hasMoved: Bool

    /// In every fourth pair, both sides start with the same edit.
    init(seed: Int) {
        var random = SeededRandom(seed: seed)
        var start = Prose(&random)
        base = start.text
        start.tag = "both"
        if seed % 4 == 0 { start.edit(&random) }
        let edited = ["left", "right"].map { tag in
            var prose = start
            prose.tag = tag
            for _ in 0...random.below(3) { prose.edit(&random) }
            return prose
        }
        (sides, hasMoved) = (edited.map(\.text), edited.contains(where: \.hasMoved))
    }

    func merge(under rules: MergeRules) throws -> Document {
        try rules == .format1 ? merged(base, sides[0], sides[1]) : merged2(base, sides)
    }
}

struct ProseMergeTests {
    @Test(arguments: 0..<10, MergeRules.allCases) func noWordIsInventedOrLost(batch: Int, rules: MergeRules)
        throws
    {
        for seed in batch * 200..<(batch + 1) * 200 {
            let pair = EditedPair(seed: seed)
            let result = try pair.merge(under: rules).text.words
            let (base, left, right) = (
                Set(pair.base.words), Set(pair.sides[0].words), Set(pair.sides[1].words)
            )
            #expect(Set(result).subtracting(left).subtracting(right) == [], "invented, seed \(seed)")
            let own = left.symmetricDifference(right).subtracting(base).filter {
                $0.hasPrefix("left") || $0.hasPrefix("right")
            }
            #expect(
                own.filter { word in result.count { $0 == word } != 1 } == [], "lost or doubled, seed \(seed)"
            )
            let kept = left.intersection(right).filter { $0.contains("q") && $0.contains(where: \.isNumber) }
            #expect(kept.subtracting(result) == [], "lost though both kept it, seed \(seed)")
        }
    }

    @Test(
        .enabled(if: FileManager.default.isExecutableFile(atPath: "/usr/bin/git"), "Install git."),
        arguments: MergeRules.allCases)
    func agreesWithGitWhereGitMergesCleanly(rules: MergeRules) throws {
        let directory = FileManager.default.temporaryDirectory.appendingPathComponent("prose-\(UUID())")
        try FileManager.default.createDirectory(at: directory, withIntermediateDirectories: true)
        defer { try? FileManager.default.removeItem(at: directory) }
        let pairs = (10_000..<12_500).map(EditedPair.init).filter { !$0.hasMoved }
        for (index, pair) in pairs.enumerated() {
            for (suffix, text) in zip(["base", "left", "right"], [pair.base] + pair.sides) {
                try Data(text.utf8).write(to: directory.appendingPathComponent("\(index).\(suffix)"))
            }
        }
        let git = Process()
        git.executableURL = URL(fileURLWithPath: "/bin/sh")
        git.currentDirectoryURL = directory
        git.arguments = [
            "-c",
            #"for b in *.base; do n=${b%.*}; git merge-file -q $n.left $b $n.right || rm $n.left; done"#,
        ]
        try git.run()
        git.waitUntilExit()
        var (clean, differing) = (0, [Int]())
        for (index, pair) in pairs.enumerated() {
            guard let expected = try? Data(contentsOf: directory.appendingPathComponent("\(index).left"))
            else { continue }
            clean += 1
            let got = try pair.merge(under: rules).content
            if got != Bytes(expected) { differing.append(index) }
        }

        #expect(clean > 800)
        #expect(differing.count * (rules == .format1 ? 100 : 200) <= clean, "\(differing) of \(clean)")
    }
}
