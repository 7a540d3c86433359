import Basics
import Foundation
import Testing

@testable import TextMerge

/// Two machines keep one log, in which every word stands in several lines. Their saves cross all the time.
struct AlikeLinesTests {
    enum Habit: CaseIterable { case appending, moving, removing }

    private struct Log {
        static let names = ["a", "b"]

        var random: SeededRandom
        var machines: [Document]
        /// What each machine's file holds.
        var files: [Version]
        var counts = [0, 0]
        var removed: Set<String> = []

        init(seed: Int) throws {
            let start = try Document("Log\n")
            (random, machines, files) = (
                SeededRandom(seed: seed), [start, start], [start.version, start.version]
            )
        }

        var written: [String] {
            ["Log"]
                + (0..<2).flatMap { who in (0..<counts[who]).map { "\(Log.names[who]) wrote line \($0 + 1)" }
                }
        }

        mutating func save(by who: Int, _ edit: (inout [String], inout Log) -> Void) throws {
            var lines = try machines[who].content(at: files[who]).string.lines
            edit(&lines, &self)
            files[who] = try machines[who].save2(
                lines.map { $0 + "\n" }.joined(), on: files[who], by: Log.names[who])
        }

        mutating func append(by who: Int, atMost most: Int) throws {
            try save(by: who) { lines, log in
                for _ in 0...log.random.below(most) {
                    log.counts[who] += 1
                    lines.append("\(Log.names[who]) wrote line \(log.counts[who])")
                }
            }
        }
    }

    private func check(_ habit: Habit, seed: Int) throws {
        var log = try Log(seed: seed)
        var unsent: [[Document]] = [[], []]
        for _ in 0..<200 {
            let (who, step) = (log.random.below(2), log.random.below(6))
            guard step < 4 else {
                if case let count = unsent[who].count - 1 - seed % 7, count > 0 {
                    try log.machines[1 - who].merge(unsent[who][count - 1])
                    unsent[who].removeFirst(count)
                }
                continue
            }
            if step > 1 {
                // The append reaches the file just as a merge is swapped in.
                let swapped = log.machines[who].version
                try log.append(by: who, atMost: 1 + seed % 4)
                log.files[who] = swapped
            } else if habit == .removing, log.random.below(8) == 0 {
                guard try log.machines[who].content(at: log.files[who]).string.lines.count > 2 else {
                    continue
                }
                try log.save(by: who) { $1.removed.insert($0.remove(at: $1.random.below($0.count))) }
            } else if habit != .appending, log.random.below(2) == 0 {
                try log.save(by: who) { lines, log in
                    let line = lines.remove(at: log.random.below(lines.count))
                    lines.insert(line, at: log.random.below(lines.count + 1))
                }
            } else {
                try log.append(by: who, atMost: 1 + seed % 4)
            }
            unsent[who].append(log.machines[who])
        }
        try log.machines[0].merge(log.machines[1])
        let (lines, written) = (log.machines[0].text.lines, Set(log.written))
        #expect(written.subtracting(log.removed).subtracting(lines) == [], "lost: \(habit) \(seed)")
        #expect(Set(lines).subtracting(written) == [], "invented: \(habit) \(seed)")
        #expect(lines.count == Set(lines).count, "doubled: \(habit) \(seed)")
    }

    @Test(arguments: [
        (Habit.appending, 74), (.moving, 16), (.moving, 80), (.removing, 181), (.removing, 245),
    ])
    func noLineIsLostOrDoubled(habit: Habit, seed: Int) throws {
        try check(habit, seed: seed)
    }

    /// The base of these saves is itself a merge, and has the line twice by right.
    @Test(arguments: [false, true]) func eachSideEditsAnotherCopyOfALine(isAddedApart: Bool) throws {
        func note(_ first: String, _ second: String) -> String { "# Mon\n\(first)one\n# Tue\n\(second)two\n" }
        let (open, done) = ("- [ ] feed the hens\n", "- [x] feed the hens\n")
        var document =
            try isAddedApart
            ? merged2(note("", ""), [note(open, ""), note("", open)])
            : merged2(
                note(open, open) + "x\ny\nz\n", ["x\ny\n", "y\nz\n", "x\nz\n"].map { note(open, open) + $0 })
        let base = document.version
        #expect(document.text == note(open, open))
        try document.save2(note(done, open), on: base, by: "a")
        try document.save2(note(open, done), on: base, by: "b")
        #expect(document.text == note(done, done) && document.conflicts.isEmpty)
    }

    /// NOTEFOLDER_LOGS asks for a long run over so many seeds.
    @Test(arguments: Habit.allCases) func norInOtherRuns(habit: Habit) throws {
        for seed in 0..<(ProcessInfo.processInfo.environment["NOTEFOLDER_LOGS"].flatMap { Int($0) } ?? 1) {
            try check(habit, seed: seed)
        }
    }
}
