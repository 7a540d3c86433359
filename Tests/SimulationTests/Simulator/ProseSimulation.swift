import Basics
import SyncCore
import TextMerge

/// One seeded run of live typing with words from a small alphabet. `TypingSimulation` never types a letter twice, so there no
/// two texts are alike by chance; here most are. Every word must end up whole, unless somebody erased it or `review` showed it.
final class ProseSimulation {
    private static let path: Path = "n.txt"

    let cluster: Cluster
    private var editors: [LiveEditor] = []
    private var written: Set<String> = []
    private var excused: Set<String> = []

    init(seed: Int) {
        cluster = Cluster(seed: seed)
    }

    func run() throws {
        try setUp()
        for _ in 0..<4 {
            for _ in 0..<2 + roll(5) { try act() }
            cluster.sides = [:]
            for computer in cluster.computers { try cluster.start(computer) }
            try cluster.run(millis: roll(2) == 0 ? 100 : 3000)
            for editor in editors {
                try editor.attach()
                try cluster.run(with: editors)
            }
            try check()
        }
    }

    private func roll(_ sides: Int) -> Int {
        Int.random(in: 0..<sides, using: &cluster.dice)
    }

    private func words(_ count: Int) -> String {
        var fresh: [String] = []
        while fresh.count < count {
            let word = String((0..<6).map { _ in Array("aeinrst")[roll(7)] })
            if written.insert(word).inserted { fresh.append(word) }
        }
        return fresh.joined(separator: " ")
    }

    private func setUp() throws {
        let text = (0..<4).map { _ in words(1 + roll(4)) + "\n" }.joined()
        let isFormat1 = roll(3) == 0
        for number in 0..<3 {
            let computer = Computer(name: "m\(number)")
            if isFormat1, number == 2 { computer.format = .first }
            try cluster.add(computer, files: number == 0 ? [Self.path: text] : [:])
            try cluster.run()
            if number > 0 { try cluster.pair(cluster.computers[0], computer) }
        }
        try cluster.run()
        editors = [0, 1, 0].prefix(2 + roll(2)).map {
            LiveEditor(Self.path, on: cluster.computers[$0], in: cluster)
        }
        for editor in editors { try editor.attach() }
        try cluster.run(with: editors)
    }

    private func act() throws {
        let (editor, computer) = (editors[roll(editors.count)], cluster.computers[roll(3)])
        switch roll(10) {
        case 0:
            cluster.log("the machines are apart")
            cluster.sides = [0: 0, 1: 1, 2: roll(3)]
            for _ in 0..<3 { cluster.breakSomeLink() }
        case 1: cluster.stop(editor.computer)
        case 2:
            cluster.log("a client on \(editor.computer.name) is killed")
            editor.detach()
        case 3:
            try cluster.run(with: editors)
            guard computer.isCaughtUp(at: cluster.uptime) else { return }
            var text = Array(
                String(decoding: computer.files.tree[Self.path] ?? [], as: UTF8.self).unicodeScalars)
            let (range, typed) = edit(of: text)
            text.replaceSubrange(range, with: typed.unicodeScalars)
            let saved = String(String.UnicodeScalarView(text))
            cluster.log("\(computer.name) saves \(saved.debugDescription) with sed")
            try computer.filter(Self.path, to: Bytes(saved))
            try cluster.run(with: editors, millis: 50)
        default:
            let (range, typed) = edit(of: editor.text)
            editor.cursor = range.upperBound
            if !range.isEmpty { editor.type("", erasing: range.count) }
            for letter in typed { editor.type(String(letter)) }
            cluster.log("\(editor.computer.name) has typed \(editor.string.debugDescription)")
            try cluster.run(with: editors, millis: roll(2) == 0 ? 50 : 1500)
        }
    }

    /// Adds, erases or replaces a line, or adds words to one.
    private func edit(of text: [Unicode.Scalar]) -> (range: Range<Int>, typed: String) {
        let starts = [0] + text.indices.filter { text[$0] == "\n" }.map { $0 + 1 }
        let number = roll(2) == 0 ? starts.count - 1 : roll(starts.count)
        let (start, fresh) = (starts[number], { [self] in words([1, 1, 2, 8][roll(4)]) })
        guard number + 1 < starts.count, case let kind = roll(4), kind > 0 else {
            return (start..<start, fresh() + "\n")
        }
        let line = start..<starts[number + 1]
        guard kind > 1 else { return (line.upperBound - 1..<line.upperBound - 1, " " + fresh()) }
        let erased = String(String.UnicodeScalarView(text[line]))
        excused.formUnion(written.filter(erased.contains))
        return (line, kind == 2 ? "" : fresh() + "\n")
    }

    private func check() throws {
        let text = String(decoding: cluster.computers[0].files.tree[Self.path] ?? [], as: UTF8.self)
        let listed = try Oracle.review(on: cluster.computers[0], at: cluster.uptime).flatMap {
            $0["texts"].array ?? []
        }
        .compactMap(\.["text"].text).joined(separator: "\n")
        excused.formUnion(written.filter { !text.contains($0) && listed.contains($0) })
        if let word = written.subtracting(excused).sorted().first(where: { !text.contains($0) }) {
            throw Violation("\(word) is lost from \(text.debugDescription)")
        }
        guard cluster.computers.allSatisfy({ $0.files.tree == [Self.path: Bytes(text)] }),
            editors.allSatisfy({ $0.string == text })
        else { throw Violation("not all have \(text.debugDescription)") }
    }
}
