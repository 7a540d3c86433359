import Basics
import Testing

@testable import TextMerge

/// Machines that edit one note and hear from each other at random. Every word is written once, so it can be traced.
private struct Group {
    enum Habit { case append, insertLine, deleteLine, addWord, replaceWord, moveLine, sameLine }

    var random: SeededRandom
    var machines: [Document]
    private(set) var written: Set<String> = []
    private(set) var removed: Set<String> = []
    private(set) var hadConflict: Bool = false
    /// Each machine's last save, which its editor may go on from.
    private var buffers: [Version]

    init(seed: Int, machines count: Int, lines: Int) throws {
        random = SeededRandom(seed: seed)
        let text = (0..<lines).map { "s\($0)a s\($0)b s\($0)c s\($0)d\n" }.joined()
        written = Set(text.words)
        machines = Array(repeating: try Document(text), count: count)
        buffers = machines.map(\.version)
    }

    private mutating func word() -> String {
        let word = "w\(written.count)"
        written.insert(word)
        return word
    }

    mutating func edit(on index: Int, _ habits: [Habit], stale: Bool = false) throws {
        let base = stale ? buffers[index] : machines[index].version
        let before = try machines[index].content(at: base).string
        hadConflict = hadConflict || !machines[index].conflicts.isEmpty
        var lines = before.lines.map(\.words)
        let line = random.below(max(1, lines.count))
        switch lines.count < 2 ? .append : random.pick(habits) {
        case .append: lines.append([word(), word(), word()])
        case .insertLine: lines.insert([word(), word(), word()], at: line)
        case .deleteLine: removed.formUnion(lines.remove(at: line))
        case .addWord: lines[line].insert(word(), at: random.below(lines[line].count + 1))
        case .replaceWord:
            let place = random.below(lines[line].count)
            removed.insert(lines[line][place])
            lines[line][place] = word()
        case .moveLine: lines.insert(lines.remove(at: line), at: random.below(lines.count))
        case .sameLine:
            if let line = lines.firstIndex(where: { $0[0].hasPrefix("s") }) {
                lines[line][0] = "fixed" + lines[line][0]
            }
        }
        let after = lines.map { $0.joined(separator: " ") + "\n" }.joined()
        written.formUnion(after.words)
        removed.formUnion(Set(before.words).subtracting(after.words))
        buffers[index] = try machines[index].save(after, on: base, by: "m\(index)")
        #expect(try machines[index].content(at: buffers[index]).string == after)
    }

    mutating func run(steps: Int, among indices: Range<Int>, _ habits: [Habit], staleOneIn odds: Int = .max)
        throws
    {
        for _ in 0..<steps {
            let index = indices.lowerBound + random.below(indices.count)
            try edit(on: index, habits, stale: random.below(odds) == 0)
            // Hearing of an earlier moment than now is what makes histories cross.
            let (first, second) = (index, indices.lowerBound + random.below(indices.count))
            guard random.below(2) == 0 else { continue }
            let snapshot = machines[first]
            try machines[first].pull(machines[second])
            if random.below(2) == 0 { try edit(on: second, habits) }
            try machines[second].pull(snapshot)
        }
    }

    /// Brings all machines level, checks that they agree with one that has only just heard it all, and gives the text.
    mutating func settle() throws -> String {
        for other in machines.shuffled(using: &random) { try machines[0].pull(other) }
        let fresh = try Document(loading: machines[0].saved())
        for index in machines.indices.prefix(4) {
            try machines[index].pull(machines[0])
            #expect(machines[index].content == fresh.content)
            #expect(machines[index].conflicts == fresh.conflicts)
            #expect(
                machines[index].storage.replica.repair(at: machines[index].history.graph.heads)?.id
                    == fresh.storage.replica.repair(at: fresh.history.graph.heads)?.id)
        }
        hadConflict = hadConflict || !fresh.conflicts.isEmpty
        #expect(fresh.blame().map(\.text.string) == fresh.text.lines)
        #expect(fresh.blame().allSatisfy { fresh.change($0.change)?.isRepair == false })
        return fresh.text
    }
}

private func repeats(in words: [String]) -> [String] {
    Dictionary(grouping: words) { $0 }.filter { $1.count > 1 }.keys.sorted()
}

struct CrissCrossTests {
    @Test(arguments: 0..<30) func addedLinesNeedNoRepairs(seed: Int) throws {
        var group = try Group(seed: seed, machines: 2 + seed % 4, lines: 4)
        try group.run(
            steps: 40, among: group.machines.indices, [.append, .append, .insertLine], staleOneIn: 5)
        #expect(try group.settle().words.sorted() == group.written.sorted())
        #expect(group.machines[0].repairCount == 0 && !group.hadConflict)
    }

    @Test(arguments: 0..<60) func wholeLinesSurviveExactlyOnce(seed: Int) throws {
        var group = try Group(seed: seed, machines: 2 + seed % 4, lines: 8)
        try group.run(
            steps: 30, among: group.machines.indices, [.append, .insertLine, .deleteLine, .moveLine],
            staleOneIn: 5)
        let words = try group.settle().words
        #expect(group.written.subtracting(group.removed).subtracting(words) == [])
        #expect(repeats(in: words) == [])
        #expect(group.removed.intersection(words) == [])
    }

    @Test(arguments: 0..<60) func theSameFixesLandOnce(seed: Int) throws {
        var group = try Group(seed: seed, machines: 2 + seed % 4, lines: 20)
        try group.run(
            steps: 30, among: group.machines.indices, [.append, .insertLine, .sameLine], staleOneIn: 5)
        #expect(try group.settle().words.sorted() == group.written.subtracting(group.removed).sorted())
        #expect(!group.hadConflict)
    }

    @Test(arguments: 0..<150) func wordsRepeatOnlyThroughConflicts(seed: Int) throws {
        var group = try Group(seed: seed, machines: 2 + seed % 4, lines: 4 + seed % 21)
        let deletes = seed % 3 == 0
        try group.run(
            steps: 30, among: group.machines.indices,
            [.append, .insertLine, .addWord, .replaceWord] + (deletes ? [.deleteLine] : []), staleOneIn: 5)
        let text = try group.settle()
        #expect(group.written.subtracting(group.removed).subtracting(text.words) == [])
        #expect(Set(text.words).subtracting(group.written) == [])
        #expect(repeats(in: text.lines) == [])
        // Two authors who each edited a line that a third deleted both keep their version, and no conflict is listed.
        #expect(group.hadConflict || deletes || repeats(in: text.words) == [])
    }

    @Test func twoMachinesAppendingWithoutPauseKeepEveryLine() throws {
        var group = try Group(seed: 1, machines: 2, lines: 1)
        var inFlight: [[Document]] = []
        for _ in 0..<100 {
            for index in 0..<2 { try group.edit(on: index, [.append]) }
            inFlight.append(group.machines)
            guard inFlight.count > 2 else { continue }
            for (index, sender) in inFlight.removeFirst().enumerated() {
                try group.machines[1 - index].merge(sender)
            }
        }
        #expect(try group.settle().words.sorted() == group.written.sorted())
        #expect(group.machines[0].repairCount == 0)
    }

    /// Every machine saves in every round before it hears of the others' last saves, so there is no quiet moment.
    @Test(arguments: ["fixed", "changed by #"]) func repairsDieOutWhileSavesKeepCrossing(line: String) throws
    {
        var random = SeededRandom(seed: 1)
        var machines = Array(repeating: try Document("the line says teh\n"), count: 4)
        var lastRepair = 0
        for round in 0..<24 {
            let before = machines
            for index in machines.indices {
                let start =
                    round == 0
                    ? "the line says \(line.replacing("#", with: "m\(index)"))\n" : machines[index].text
                let content = Bytes(start + "r\(round)m\(index)\n")
                if try machines[index].change(to: content, author: [UInt8(index)], timeMillis: 0)[0].isRepair
                {
                    lastRepair = round
                }
                for other in before where random.below(3) > 0 { try machines[index].merge(other) }
            }
        }
        for other in machines { try machines[0].merge(other) }
        let lines = machines[0].text.lines
        #expect(repeats(in: lines) == [] && lines.count == 96 + (line == "fixed" ? 1 : 4))
        #expect((1..<14).contains(lastRepair))
    }

    @Test(arguments: 0..<2) func twentyMachinesKeepEveryLineThroughAPartition(seed: Int) throws {
        var group = try Group(seed: seed, machines: 20, lines: 10)
        let habits: [Group.Habit] =
            seed % 2 == 0 ? [.append, .insertLine] : [.append, .append, .insertLine, .sameLine]
        for side in [0..<10, 10..<20, 0..<20] { try group.run(steps: 30, among: side, habits) }
        #expect(try group.settle().words.sorted() == group.written.subtracting(group.removed).sorted())
    }
}
