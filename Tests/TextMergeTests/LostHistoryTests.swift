import Basics
import Testing

@testable import TextMerge

/// A machine that has lost its history begins again from its file, gets the past back bit by bit, and saves meanwhile.
struct LostHistoryTests {
    private struct Run {
        var dice: SeededRandom
        var machines: [Document]
        var (typed, removed) = (["w1", "w2", "w3", "w4"], Set<String>())
        var clock: Int64 = 0

        init(seed: Int) throws {
            dice = SeededRandom(seed: UInt64(seed))
            machines = Array(repeating: try Document("w1\nw2\nw3\nw4\n"), count: 2)
        }

        mutating func roll(_ sides: Int) -> Int { Int.random(in: 0..<sides, using: &dice) }

        mutating func edited(_ text: String) -> String {
            var words = text.words
            for _ in 0...roll(2) {
                if roll(3) == 0, !words.isEmpty {
                    removed.insert(words.remove(at: roll(words.count)))
                } else {
                    typed.append("w\(typed.count + 1)")
                    words.insert(typed.last!, at: roll(words.count + 1))
                }
            }
            return words.map { $0 + "\n" }.joined()
        }

        mutating func save(on who: Int) throws {
            clock += 1
            let text = edited(machines[who].text)
            try machines[who].save2(text, by: "m\(who)", at: clock)
        }

        mutating func work(steps: Int) throws {
            for _ in 0..<steps {
                let who = roll(2)
                if roll(4) == 0 { try machines[who].merge(machines[1 - who]) } else { try save(on: who) }
            }
        }

        mutating func loseHistory() throws {
            try machines[0].merge(machines[1])
            var again = Document()
            let text = roll(3) == 0 ? edited(machines[1].text) : machines[1].text
            _ = try again.addRoot(
                Bytes(text), copyOf: machines[1].version, author: Bytes("m1"), timeMillis: 0)
            machines[1] = again
            let past = machines[0].changes(since: .empty)
            for change in past.prefix(1 + roll(past.count)) { try machines[1].apply(change) }
            try save(on: 1)
        }
    }

    @Test(arguments: Array(0..<100) + [477, 517, 945, 1635, 3501])
    func eachWordStandsOnce(seed: Int) throws {
        var run = try Run(seed: seed)
        for _ in 0...seed % 2 {
            try run.work(steps: 2 + run.roll(10))
            try run.loseHistory()
            try run.work(steps: run.roll(4))
            try run.machines[1].merge(run.machines[0])
        }
        let words = run.machines[1].text.words
        #expect(Set(words).count == words.count)
        #expect(Set(run.typed).subtracting(run.removed).isSubset(of: words))
    }

    @Test func whatWasRemovedBeforeAndAfterTheCopyStaysAway() throws {
        var desk = try Document("tea\njam\nrice\n")
        var laptop = Document()
        let first = desk
        let copied = try desk.save2("tea\nrice\nsalt\noil\n", by: "desk")
        _ = try laptop.addRoot(desk.content, copyOf: copied, author: Bytes("laptop"), timeMillis: 2)
        try desk.save2("tea\nrice\noil\n", by: "desk")
        try laptop.merge(first)
        #expect(laptop.lacksAnOrigin && laptop.text.lines.contains("jam"))
        try laptop.save2("List\n" + laptop.text, by: "laptop")
        try laptop.merge(desk)
        #expect(laptop.text == "List\ntea\nrice\noil\n")
        #expect(!laptop.lacksAnOrigin && laptop.conflicts.isEmpty)
    }

    @Test func aLineThatTheCopiedMergeReallyRepeatsIsNoSpare() throws {
        func minutes(_ days: String...) -> String { days.map { "# \($0)\nAgreed.\n" }.joined() }
        var desk = try merged2(
            minutes("Mon", "Tue"), [minutes("Sun", "Mon", "Tue"), minutes("Mon", "Tue", "Wed")])
        var laptop = Document()
        _ = try laptop.addRoot(
            Bytes("Minutes\n") + desk.content, copyOf: desk.version, author: Bytes("laptop"), timeMillis: 2)
        try laptop.save2("Minutes\n" + minutes("Sun", "Mon", "Tue"), by: "laptop")
        try desk.save2(minutes("Mon", "Tue", "Wed"), by: "desk")
        try desk.merge(laptop)
        #expect(desk.text == "Minutes\n" + minutes("Mon", "Tue"))
    }
}
