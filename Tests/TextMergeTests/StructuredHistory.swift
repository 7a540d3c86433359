@testable import Basics
@testable import TextMerge

/// Three authors who edit JSON, or careless Markdown of every kind, while their saves cross. They settle some of the
/// conflicts that they see.
struct StructuredHistory {
    private static let markdown: [String] = [
        "---", "tags: [a, #]", "tags:", "  - #", "at: 2026-03-01", "at: 2026-04-01", "key: #", "", "", "## #",
        "- #", "- [ ] # to do", "\t- #",
        "1. #", "2. # step", "3. same", "| a | b |", "|---|---|", "| # | 1,200 |", "| a | # | b |", "```",
        "Some # prose here.", "Decision:",
    ]
    private static let start: String = """
        ---\ntags: [a]\nat: 2026-01-01\n---\n## One\n- x y\n\t- z\n\n1. first\n2. second\n\n| a | b |\n|---|---|\n| p | q |\n\n## Two\nSome prose\nthat wraps.\n
        """

    private var random: SeededRandom
    private let isJSON: Bool
    private var wordCount: Int = 0
    private var written: Set<String> = []
    private var removed: Set<String> = []

    /// What went wrong in the history of this seed. Even seeds are JSON.
    static func faults(seed: Int) throws -> [String] {
        var history = StructuredHistory(random: SeededRandom(seed: seed), isJSON: seed.isMultiple(of: 2))
        return try history.run()
    }

    private mutating func run() throws -> [String] {
        var machines = Array(
            repeating: try Document(isJSON ? #"{"list": [{"id": 1, "x": [1, 2]}], "x": {}}"# : Self.start),
            count: 3)
        var past = [machines]
        for _ in 0..<10 {
            let author = random.below(3)
            if random.below(2) == 0 { try machines[author].merge(random.pick(random.pick(past.suffix(4)))) }
            var text = machines[author].content
            if isJSON, JSONTree(text) == nil { return ["not JSON: \(text.string)"] }
            let (seen, settling) = (traced(in: text), machines[author].conflicts.prefix(random.below(2)))
            for conflict in settling {
                text = (try? machines[author].content(settling: conflict, keeping: random.below(2))) ?? text
            }
            for _ in 0...random.below(2) {
                text = isJSON ? edited(try JSON(parsing: text)).encoded(indented: author == 0) : edited(text)
            }
            let left = traced(in: text)
            written.formUnion(left.keys)
            removed.formUnion(seen.filter { $1 > left[$0] ?? 0 }.keys)
            let made = try machines[author].change(
                to: text, author: [UInt8(author)], timeMillis: 0, rules: .format2, settling: Array(settling))
            for change in made { _ = try Change(decoding: change.encoded()) }
            past.append(machines)
        }
        for other in machines { try machines[0].merge(other) }
        let loaded = try Document(loading: machines[0].saved())
        guard loaded.content == machines[0].content else { return ["machines disagree"] }
        if isJSON, JSONTree(loaded.content) == nil { return ["not JSON: \(loaded.text)"] }
        // Of two JSON values only one stands, and the other is in the dispute that a repair recorded.
        let disputes =
            loaded.history.verdicts.values.flatMap(\.disputes)
            + loaded.storage.replica.openDisputes(at: loaded.history.graph.heads)
        let carried = disputes.flatMap(\.choices).flatMap {
            if case .value(let text) = $0.content { text + [0x20] } else { Bytes() }
        }
        return written.subtracting(removed).subtracting(traced(in: loaded.content + carried).keys).sorted()
            .map { "lost \($0) from \(loaded.text)" }
    }

    private func traced(in text: Bytes) -> [String: Int] {
        text.split { !$0.isLetterOrDigit }.filter { $0.first == 0x57 }.reduce(into: [:]) {
            $0[Bytes($1).string, default: 0] += 1
        }
    }

    private mutating func word() -> String {
        wordCount += 1
        return "W\(wordCount)"
    }

    private mutating func edited(_ text: Bytes) -> Bytes {
        var lines = text.lineRanges(in: text.indices).map { Bytes(text[$0]) }
        let range = lines.indices.dropFirst(random.below(lines.count + 1)).prefix(1 + random.below(4))
        switch range.isEmpty ? 0 : random.below(5) {
        case 0, 1:
            let parts = random.pick(Self.markdown).utf8.split(
                separator: 0x23, omittingEmptySubsequences: false
            ).map { Bytes($0) }
            let line =
                parts.count > 1
                ? Bytes(parts.dropLast().joined(separator: [0x23])) + Bytes(word()) + parts.last! : parts[0]
            lines.insert(line + [0x0A], at: range.lowerBound)
        case 2: lines.removeSubrange(range)
        case 3:
            let moved = lines[range]
            lines.removeSubrange(range)
            lines.insert(contentsOf: moved, at: random.below(lines.count + 1))
        default:
            let spaces = lines[range.lowerBound].indices.filter { lines[range.lowerBound][$0] <= 0x20 }
            lines[range.lowerBound].insert(contentsOf: Bytes(" " + word()), at: random.pick(spaces))
        }
        return Bytes(lines.joined())
    }

    private mutating func edited(_ json: JSON) -> JSON {
        switch json {
        case .array(var elements):
            let index = random.below(elements.count + 1)
            switch index == elements.count ? 0 : random.below(6) {
            case 0: elements.insert(value(), at: index)
            case 1: elements.remove(at: index)
            case 2: elements.append(elements.remove(at: index))
            default: elements[index] = edited(elements[index])
            }
            return .array(elements)
        case .object(var members):
            let index = random.below(members.count + 1)
            switch index == members.count ? 0 : random.below(6) {
            case 0:
                members.insert(
                    JSON.Member(key: Bytes(random.pick(["a", "b", "x"])), value: value()), at: index)
            case 1: members.remove(at: index)
            default:
                members[index] = JSON.Member(key: members[index].key, value: edited(members[index].value))
            }
            return .object(members)
        default: return value()
        }
    }

    private mutating func value() -> JSON {
        let text = JSON.string(Bytes(word()))
        return random.pick([
            text, text, .array([text]), .object([JSON.Member(key: Bytes("id"), value: text)]),
        ])
    }
}
