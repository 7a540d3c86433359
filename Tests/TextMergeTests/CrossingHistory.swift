import Basics

@testable import TextMerge

/// Two to five authors who edit one note and hear of each other's saves late, so that their histories cross.
///
/// It keeps its own account of who wrote and removed what, apart from the library. Traced words are written once,
/// and every line that an author starts has one that nobody replaces.
struct CrossingHistory {
    enum Habit: CaseIterable {
        case addWord, append, insertLine, shortLine, repeatedLine, entry, replaceWord, deleteWord, deleteLine,
            moveLine
    }

    /// The habits of each kind of history. The first three only add.
    static let styles: [[Habit]] = [
        [.addWord], [.append, .append, .insertLine, .shortLine],
        [.addWord, .addWord, .append, .shortLine, .repeatedLine, .entry],
        [.addWord, .replaceWord, .deleteWord, .append, .shortLine], Habit.allCases.filter { $0 != .moveLine },
        Habit.allCases,
    ]
    private static let repeatedLines: [[String]] = [
        ["Decision:"], [], ["-", "todo"], ["}"], ["", "", "cash"],
    ]

    private var random: SeededRandom
    let habits: [Habit]
    private(set) var machines: [Document]
    private var buffers: [Version]
    private var inFlight: [(due: Int, machine: Int, sender: Document)] = []
    private var written: Set<String> = []
    /// The words of which some save left fewer than it found.
    private var removed: Set<String> = []
    private var lineAuthors: [String: Int] = [:]
    /// Pairs of lines by one author, by their first traced words, in the order that the author gave them.
    private var orders: [(String, String)] = []
    private var wordCount: Int = 0
    private(set) var hadConflict: Bool = false
    private(set) var faults: [String] = []

    init(seed: Int) throws {
        random = SeededRandom(seed: seed)
        habits = Self.styles[seed % Self.styles.count]
        let text = (0..<1 + random.below(3)).map { "S\($0) s\($0)a s\($0)b\n" }.joined()
        machines = Array(repeating: try Document(text), count: 2 + random.below(4))
        buffers = machines.map(\.version)
        written = Set(text.words)
    }

    /// With `mixed`, the first author goes on writing format 1.
    mutating func run(saves: Int, mixed: Bool = false) throws {
        let delay = 1 + random.below(3 * machines.count)
        for step in 0..<saves {
            for message in inFlight where message.due == step {
                try machines[message.machine].merge(message.sender)
            }
            inFlight.removeAll { $0.due == step }
            let author = step == 0 && mixed ? 1 : random.below(machines.count)
            try save(by: author, rules: mixed && author == 0 ? .format1 : .format2)
            for other in machines.indices where other != author {
                inFlight.append(
                    (
                        step + (step == 0 && mixed ? 1 : 1 + delay / 2 + random.below(delay)), other,
                        machines[author]
                    ))
            }
        }
    }

    private mutating func word(_ prefix: String) -> String {
        wordCount += 1
        return "\(prefix)\(wordCount)"
    }

    private mutating func save(by author: Int, rules: MergeRules) throws {
        let base = rules == .format2 && random.below(10) == 0 ? buffers[author] : machines[author].version
        let before = try machines[author].content(at: base).string
        var lines = before.utf8.split(separator: 0x0A, omittingEmptySubsequences: false).dropLast().map {
            $0.split(separator: 0x20, omittingEmptySubsequences: false).map {
                String(decoding: $0, as: UTF8.self)
            }
        }
        var started: [String] = []
        for _ in 0...(random.below(4) == 0 ? random.below(3) : 0) { started += edit(&lines) }
        let after = lines.map { $0.joined(separator: " ") + "\n" }.joined()
        let (old, new) = (before.words, after.words)
        var surplus: [String: Int] = [:]
        for word in old { surplus[word, default: 0] += 1 }
        for word in new { surplus[word]? -= 1 }
        removed.formUnion(surplus.filter { $1 > 0 }.keys)
        written.formUnion(new)
        for tag in started { lineAuthors[tag] = author }
        let own = new.filter { tag in lineAuthors[tag] == author && new.count { $0 == tag } == 1 }
        orders += zip(own, own.dropFirst()).filter { started.contains($0) || started.contains($1) }
        let made = try machines[author].change(
            to: Bytes(after), on: base, author: [UInt8(author)], timeMillis: 0, rules: rules)
        buffers[author] = Version([made.last!.id])
        hadConflict = hadConflict || !made[0].verdicts.disputes.isEmpty || !made[0].marks.isEmpty
        if try machines[author].content(at: buffers[author]) != Bytes(after) {
            faults.append("a save lost its bytes")
        }
    }

    /// Gives the first word of a line that it started.
    private mutating func edit(_ lines: inout [[String]]) -> [String] {
        let traced = lines.indices.filter { lines[$0].contains { $0.utf8.last?.isDigit == true } }
        let (line, gap) = (traced.isEmpty ? 0 : random.pick(traced), random.below(lines.count + 1))
        let habit = traced.isEmpty ? .append : random.pick(habits)
        switch habit {
        case .addWord: lines[line].insert(word("w"), at: random.below(lines[line].count + 1))
        case .repeatedLine: lines.insert(random.pick(Self.repeatedLines), at: gap)
        case .deleteLine: lines.remove(at: random.below(lines.count))
        case .moveLine: lines.insert(lines.remove(at: line), at: random.below(lines.count + 1))
        case .replaceWord, .deleteWord:
            let place = random.below(lines[line].count)
            guard lines[line][place].utf8.first.map({ $0 >= 0x61 }) == true else { break }
            lines[line].replaceSubrange(place...place, with: habit == .replaceWord ? [word("w")] : [])
        case .append, .insertLine, .shortLine, .entry:
            let tag = word("L")
            let words = habit == .shortLine ? [tag] : [tag, word("w"), word("w")]
            lines.insert(
                contentsOf: habit == .entry ? [[], words, ["Decision:"]] : [words],
                at: habit == .append || habit == .entry ? lines.count : gap)
            return [tag]
        }
        return []
    }

    /// Brings two machines level, and checks the promises on the result.
    mutating func settle() throws -> Document {
        for other in machines { try machines[0].merge(other) }
        var fresh = Document()
        for other in machines.reversed() { try fresh.merge(other) }
        let repairs = [machines[0], fresh].map { $0.storage.replica.repair(at: $0.history.graph.heads)?.id }
        if fresh.content != machines[0].content || repairs[0] != repairs[1] {
            faults.append("machines disagree")
        }
        hadConflict = hadConflict || !fresh.conflicts.isEmpty
        let words = fresh.text.words
        let places = Dictionary(grouping: words.indices) { words[$0] }
        for word in written.subtracting(removed)
        where places[word] == nil && word.utf8.contains(where: \.isLetter) { faults.append("lost \(word)") }
        for word in places.keys where !written.contains(word) { faults.append("invented \(word)") }
        // A line that was deleted, and that an edit brought back, has lost its place among later ones.
        for (first, second) in orders
        where !habits.contains(.moveLine) && removed.isDisjoint(with: [first, second]) {
            guard let one = places[first], let two = places[second], one.count == 1, two.count == 1 else {
                continue
            }
            if one[0] > two[0] { faults.append("\(second) came before \(first)") }
        }
        if !hadConflict { faults += doubled(in: fresh).map { "doubled \($0)" } }
        return fresh
    }

    func doubled(in document: Document) -> [String] {
        Dictionary(grouping: document.text.words.filter { $0.utf8.last!.isDigit }) { $0 }.filter {
            $1.count > 1
        }.keys.sorted()
    }
}
