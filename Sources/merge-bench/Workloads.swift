import Basics
import TextMerge

/// Someone who saves a note of 200 lines again and again, changing one word each time.
private struct Writer {
    var document: Document = Document()
    var rules: MergeRules = .format1
    var lines: [String] = (0..<200).map {
        "Line \($0) of the note says word\(10_000 + $0) and then a little more.\n"
    }
    private var random: SeededRandom = SeededRandom(seed: 1)
    private var wordCount: Int = 20_000

    init() throws {
        try document.change(to: content, author: Bytes("laptop"), timeMillis: 1_800_000_000_000)
    }

    var content: Bytes { Bytes(lines.joined()) }

    @discardableResult
    mutating func save(within range: Range<Int>) throws -> (changes: [Change], millis: Double) {
        let line = Int.random(in: range, using: &random)
        wordCount += 1
        lines[line] = "Line \(line) of the note says word\(wordCount) and then a little more.\n"
        let (content, time) = (content, 1_800_000_000_000 + Int64(wordCount))
        var changes: [Change] = []
        let spent = try millis {
            changes = try document.change(
                to: content, author: Bytes("laptop"), timeMillis: time, rules: rules)
        }
        return (changes, spent)
    }
}

private func rebuilt(from log: [Bytes]) throws -> Document {
    var document = Document()
    for encoded in log { try document.apply(Change(decoding: encoded)) }
    return document
}

private func log(of document: Document) -> [Bytes] {
    document.changes(since: .empty).map { $0.encoded() }
}

/// Each prints its figures, and throws if a result is wrong.
enum Workloads {
    static func replay(_ trace: Trace, named name: String) throws {
        let history = trace.document.saved()
        let time = try medianMillis {
            try check(Document(loading: history).content == trace.finalText, name)
        }
        print(
            "\(name.padded(-16)) history \("\(history.count)".padded(7)) bytes, to text in \(time.twoPlaces.padded(6)) ms"
        )
    }

    static func oneWord(in sample: Bytes) throws {
        let old = Bytes(
            repeatElement(sample, count: 1_000_000 / max(1, sample.count) + 1).joined().prefix(1_000_000))
        let new = Bytes(old.prefix(500_000) + Bytes(" zebra") + old.dropFirst(500_000))
        func holding() throws -> Document {
            var document = Document()
            try document.change(to: old, author: [], timeMillis: 0)
            try check(document.content == old, "1 MB")
            return document
        }
        var change: Bytes = []
        let saving = try medianMillis(given: holding) {
            change = try $0.change(to: new, author: [], timeMillis: 0)[0].encoded()
        }
        print("one word in 1 MB, text to operations in \(saving.twoPlaces) ms")
        var content: Bytes = []
        let applying = try medianMillis(given: holding) {
            try $0.apply(Change(decoding: change))
            content = $0.content
        }
        try check(content == new, "one word in 1 MB")
        print("one word in 1 MB, operations to text in \(applying.twoPlaces) ms")
    }

    static func newNote(from sample: Bytes) throws {
        let note = Bytes(sample.prefix(2048))
        let time = try medianMillis {
            for _ in 0..<1000 {
                var document = Document()
                try document.change(to: note, author: [], timeMillis: 0)
            }
        }
        print("a new 2 KB note in \(time.twoPlaces) µs")
    }

    static func longHistory() throws {
        var writer = try Writer()
        let saves = try (0..<10_007).map { _ in try writer.save(within: 0..<200) }
        for number in [10, 10_000] {
            let time = saves[number - 8..<number + 7].map(\.millis).median * 1000
            print(
                "save \(number) in \(time.twoPlaces) µs and \(saves[number - 1].changes[0].encoded().count) bytes"
            )
        }
        let (log, expected) = (log(of: writer.document), writer.content)
        let loading = try medianMillis {
            try check(rebuilt(from: log).content == expected, "10,000 saves")
        }
        func loaded() throws -> Document { try rebuilt(from: log) }
        let reading = try medianMillis(given: loaded) {
            try check(
                $0.content(at: Version([saves[5000].changes[0].id])).count == expected.count, "an old version"
            )
            try check($0.blame().count == 200, "blame")
        }
        print(
            "10000 saves load in \(loading.twoPlaces) ms, an old version and blame in \(reading.twoPlaces) ms"
        )
    }

    /// The branches edit all of 200 lines between them, and 20 of those both.
    static func twoBranches(under rules: MergeRules) throws {
        var (left, right) = (try Writer(), try Writer())
        (left.rules, right.rules) = (rules, rules)
        for _ in 0..<5000 {
            try left.save(within: 0..<110)
            try right.save(within: 90..<200)
        }
        let (mine, theirs) = (log(of: left.document), log(of: right.document))
        let expected = (left.lines[..<110] + right.lines[90...]).map { Bytes($0.dropLast().utf8) }
        var content: Bytes = []
        func loaded() throws -> Document { try rebuilt(from: mine) }
        let time = try medianMillis(given: loaded) { document in
            for encoded in theirs { try document.apply(Change(decoding: encoded)) }
            content = document.content
        }
        let lines = content.split(separator: 0x0A).map { Bytes($0) }
        try check(lines.count == expected.count && Set(lines) == Set(expected), "two branches")
        print("format \(rules.rawValue): two branches of 5000 saves merge in \(time.twoPlaces) ms")
    }

    /// Every machine adds a line before it hears of the others' last, so no version is ever common to all.
    static func crissCross(machines count: Int, rounds: Int, under rules: MergeRules) throws {
        var machines = [Document](repeating: try Writer().document, count: count)
        var last = 0.0
        for round in 0..<rounds {
            last = try millis {
                let changes = try machines.indices.flatMap { index in
                    let content = machines[index].content + Bytes("round \(round) on \(index)\n")
                    return try machines[index].change(
                        to: content, author: Bytes("\(index)"), timeMillis: 0, rules: rules)
                }
                for index in machines.indices {
                    for change in changes { try machines[index].apply(change) }
                }
            }
        }
        let lines = machines[0].content.split(separator: 0x0A)
        try check(lines.count == 200 + count * rounds && Set(lines).count == lines.count, "\(count) machines")
        print(
            "format \(rules.rawValue): \(count) machines appending at once, round \(rounds) in \((last / Double(count)).twoPlaces) ms each"
        )
    }
}
