import Basics
import Foundation
import Testing

@testable import TextMerge

struct CrossingTests {
    /// `FIRST:COUNT` in NOTEFOLDER_HISTORIES asks for a long run over those seeds.
    private static let seeds: Range<Int> = {
        let numbers = ProcessInfo.processInfo.environment["NOTEFOLDER_HISTORIES"]?.split(separator: ":")
            .compactMap { Int($0) }
        return numbers?.count == 2 ? numbers![0]..<numbers![0] + numbers![1] : 0..<240
    }()

    private static let onceFailed: [Int] = [
        19492, 21406, 23344, 37708, 69124, 118_876, 331_936, 628_210, 920_036, 974_474,
    ]

    @Test func noWordIsLostAndEachAuthorsOrderStands() throws {
        var tallies = CrossingHistory.styles.map { _ in (histories: 0, listed: 0, faulty: 0) }
        for seed in Self.onceFailed + Self.seeds {
            var history = try CrossingHistory(seed: seed)
            // Short histories are many times cheaper, and most faults show in them.
            try history.run(
                saves: seed % 97 == 0 ? 40 : seed % 11 == 0 ? 20 : 5 + seed % 7, mixed: seed % 13 == 0)
            let document = try history.settle()
            #expect(history.faults == [], "seed \(seed): \(document.text.debugDescription)")
            let style = seed % tallies.count
            tallies[style].histories += 1
            if history.hadConflict { tallies[style].listed += 1 }
            if !history.faults.isEmpty { tallies[style].faulty += 1 }
        }
        if Self.seeds.count > 240 { print("Seeds \(Self.seeds), by style: \(tallies)") }
    }

    /// Each save reads the note and puts one new word in. Nobody deletes, and changes arrive `lag` ticks late.
    private func addWords(
        to base: String, saves: [(tick: Int, who: Int, line: Int, place: Int)], lag: Int = 3, salt: Int64
    ) throws {
        var machines = Array(repeating: try Document(base), count: 1 + saves.map(\.who).max()!)
        var (past, typed) = ([[Document]](), base.words)
        for tick in 0...saves.last!.tick {
            for save in saves where save.tick == tick {
                var lines = machines[save.who].text.lines.map(\.words)
                let line = save.line % lines.count
                typed.append("\(["A", "B", "C"][save.who])\(tick)")
                lines[line].insert(typed.last!, at: save.place % (lines[line].count + 1))
                try machines[save.who].save2(
                    lines.map { $0.joined(separator: " ") + "\n" }.joined(), by: "m\(save.who)", at: salt)
            }
            past.append(machines)
            for sender in tick >= lag ? past[tick - lag] : [] {
                for index in machines.indices { try machines[index].merge(sender) }
            }
        }
        for other in machines { try machines[0].merge(other) }
        #expect(machines[0].text.words.sorted() == typed.sorted())
        #expect(machines[0].text.lines.count == base.lines.count && machines[0].conflicts.isEmpty)
    }

    @Test func anUndoSticksThoughTheOtherSideOnceHadTheSameText() throws {
        var desk = try Document("one\ntwo\n")
        var laptop = desk.fork()
        try laptop.save2("one\ntwo\nbrief\n", by: "laptop", at: 1)
        try laptop.save2("one\ntwo\n", by: "laptop", at: 2)
        try desk.save2("one\nslip\ntwo\n", by: "desk", at: 3)
        try laptop.merge(desk)
        try laptop.save2("one\nslip\ntwo\nthree\n", by: "laptop", at: 4)
        try desk.save2("one\ntwo\n", by: "desk", at: 5)
        try desk.merge(laptop)
        #expect(desk.text == "one\ntwo\nthree\n")
    }

    @Test(arguments: Int64(0)..<20) func thirteenSavesKeepEveryWord(salt: Int64) throws {
        let saves = [
            (0, 0, 0, 0), (3, 0, 0, 1), (4, 1, 0, 1), (6, 0, 0, 2), (6, 1, 0, 3), (7, 0, 0, 0), (8, 0, 1, 7),
            (9, 1, 0, 3), (10, 1, 0, 1),
            (11, 1, 0, 3), (13, 0, 0, 4), (14, 0, 1, 0), (15, 1, 1, 1),
        ]
        try addWords(to: "one two three four five\n", saves: saves, salt: salt)
    }

    @Test(arguments: 0..<6) func randomSavesKeepEveryWord(seed: Int) throws {
        var random = SeededRandom(seed: seed)
        let saves = (0..<(seed < 4 ? 60 : 25)).flatMap { tick in
            (0..<(seed < 4 ? 2 : 3)).map { (tick, $0, random.below(999), random.below(999)) }
        }
        try addWords(to: "one two three four five\nsix seven eight nine ten\n", saves: saves, salt: 0)
    }

    /// The writer's editor holds the file open, so some of its saves are made on what it last wrote.
    @Test(arguments: 0..<8) func oneWritersLinesStayInOrder(seed: Int) throws {
        var (random, document) = (SeededRandom(seed: seed), try Document("head\n"))
        var (versions, buffer, next) = ([document.version], document.version, 0)
        for step in 0..<60 {
            let base = random.below(3) == 0 ? buffer : document.version
            let lines = next..<next + 1 + random.below(5)
            buffer = try document.save2(
                document.content(at: base).string + lines.map { "\($0)\n" }.joined(), on: base, by: "writer")
            next = lines.upperBound
            versions.append(buffer)
            if step % 20 == 10 {
                let old = versions[step - random.below(8)]
                try document.save2(document.content(at: old).string + "peer\(step)\n", on: old, by: "peer")
            }
        }
        #expect(document.text.words.compactMap { Int($0) } == Array(0..<next))
        #expect(document.text.words.count == next + 4 && document.conflicts.isEmpty)
    }

    @Test(arguments: Int64(0)..<8) func anOldVersionBroughtByGitRevivesNothing(salt: Int64) throws {
        let note = "Trip\n\nBook the train.\nPack two jumpers.\nWater the plants.\n"
        let committed = note.replacing("train", with: "night train") + "Buy hay.\n"
        var ahead = try Document(note)
        var behind = ahead
        for text in [
            committed, note.replacing("train", with: "night train"),
            note.replacing("train", with: "morning train"),
        ] {
            try ahead.save2(text, by: "a", at: salt)
        }
        let pulled = try behind.save2(committed, by: "b", at: salt)
        try behind.pull(ahead)
        #expect(behind.text == ahead.text && behind.conflicts.isEmpty)
        try behind.save2("Plans\n" + committed, on: pulled, by: "b")
        #expect(behind.text == "Plans\n" + ahead.text && behind.conflicts.isEmpty)
    }

    /// One machine's merge moves `figs` out of a passage that was deleted, while another machine removes it.
    @Test(arguments: Int64(0)..<12) func aLineThatARepairMovedAndASaveRemovedGoesOrIsListed(salt: Int64)
        throws
    {
        var document = try Document("List\ndates\nkale\nrice\nnuts\n")
        @discardableResult
        func save(_ words: String, on bases: Version..., by author: String) throws -> Version {
            let base = Version(bases.flatMap(\.heads))
            return try document.save2(
                "List \(words) ".replacing(" ", with: "\n"), on: base, by: author, at: salt)
        }
        let start = document.version
        let figs = try save("dates figs kale rice nuts", on: start, by: "c")
        let early = try save("milk dates kale rice", on: start, by: "a")
        let late = try save(
            "oats dates rice salt", on: save("milk oats dates rice", on: early, by: "a"), by: "a")
        let bare = try save("tea jam oats salt", on: save("oats salt", on: late, by: "a"), by: "a")
        let moved = try save("jam oats salt figs", on: bare, figs, by: "a")
        try save("jam oats salt figs eggs", on: moved, by: "a")
        try save("oats salt figs", on: moved, by: "a")
        let stale = try save("leek milk dates figs kale rice", on: early, figs, by: "c")
        let trimmed = try save("leek milk figs kale rice", on: stale, by: "c")
        let removed = try save("leek oats rice salt", on: trimmed, late, by: "b")
        let last = try save("leek oats salt peas", on: removed, by: "c")
        try save("leek salt peas", on: last, by: "b")
        try save("oats corn salt peas", on: last, by: "c")
        let listed = document.conflicts.flatMap(\.versions).flatMap(\.text)
        #expect(document.text.contains("figs") == String(decoding: listed, as: UTF8.self).contains("figs"))
    }

    /// Every machine saves in every round before it hears of the others' last saves, so there is no quiet moment.
    @Test(arguments: ["fixed", "changed-by-#"], 0..<2) func repairsDieOutWhileSavesKeepCrossing(
        word: String, seed: Int
    ) throws {
        var random = SeededRandom(seed: seed)
        var machines = Array(repeating: try Document("the line says teh\n"), count: 4)
        var lastRepair = 0
        for round in 0..<24 {
            let before = machines
            for index in machines.indices {
                let start =
                    round == 0
                    ? "the line says \(word.replacing("#", with: "m\(index)"))\n" : machines[index].text
                let made = try machines[index].change(
                    to: Bytes(start + "r\(round)m\(index)\n"), author: [UInt8(index)], timeMillis: 0,
                    rules: .format2)
                if made[0].isRepair { lastRepair = round }
                for other in before where random.below(3) > 0 { try machines[index].merge(other) }
            }
        }
        for other in machines { try machines[0].merge(other) }
        let lines = machines[0].text.lines
        #expect(Set(lines).count == lines.count && lines.count == 96 + (word == "fixed" ? 1 : 4))
        #expect(machines[0].conflicts.map(\.versions.count) == (word == "fixed" ? [] : [4]))
        #expect((1..<14).contains(lastRepair))
    }
}
