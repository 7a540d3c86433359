import Basics
import TextMerge

extension FuzzTarget {
    /// Texts with zero bytes between them: a base, and up to three saves on it, which are merged under format 2.
    /// This reaches the readers of outlines, tables, front matter, timestamps and JSON.
    static let merges: FuzzTarget = FuzzTarget("merges", seeds: mergeSeeds) { input in
        let texts = input.split(separator: 0, omittingEmptySubsequences: false).prefix(4).map { Bytes($0) }
        guard texts.count > 2 else { return false }
        var document = Document()
        try document.change(to: texts[0], author: [0], timeMillis: 0)
        var (other, saves) = (document, [Change]())
        let root = document.version
        for (author, text) in texts.dropFirst().enumerated() {
            saves += try document.change(
                to: text, on: root, author: [UInt8(author)], timeMillis: 1, rules: .format2)
            try require(
                try document.content(at: Version([saves.last!.id])) == text, "a save holds exactly its bytes")
        }
        for save in saves.reversed() { try other.apply(Change(decoding: save.encoded())) }
        let (content, conflicts) = (document.content, document.conflicts)
        try require(other.content == content, "order does not matter")

        let isJSON = texts.allSatisfy(isPlainJSON)
        try require(!isJSON || (try? JSON(parsing: content)) != nil, "JSON merges into JSON")
        for conflict in conflicts.prefix(3) {
            for index in conflict.versions.indices {
                let settled = try accepted { try document.content(settling: conflict, keeping: index) }
                try require(
                    !isJSON || settled.flatMap { try? JSON(parsing: $0) } != nil, "settled JSON is JSON")
            }
        }
        try requireNewWords(of: texts, in: [content] + conflicts.flatMap(\.versions).map(\.text))

        let repair = try document.recordMerge()
        try require(try other.recordMerge()?.id == repair?.id, "a repair is the same on every machine")
        let loaded = try Document(loading: document.saved())
        try require(loaded.content == content, "a repair holds the merge")
        try require(
            loaded.conflicts.map(\.versions) == conflicts.map(\.versions), "a repair holds the conflicts")
        return true
    }

    /// Changes of format 2, for the target that applies changes.
    static let verdicts: FuzzTarget = FuzzTarget("verdicts", seeds: verdictSeeds, run: changes.run)
}

/// The program's own parser forgives some faults in strings and numbers, so this passes only texts that avoid those.
private func isPlainJSON(_ text: Bytes) -> Bool {
    guard let json = try? JSON(parsing: text), text.first == 0x7B || text.first == 0x5B else { return false }
    let tight = text.filter { $0 != 0x20 && $0 != 0x0A }
    return json.encoded().filter { $0 != 0x20 && $0 != 0x0A } == tight
        && !text.contains { $0 == 0x5C || $0 == 0x2E || $0 > 0x7E }
}

/// A word of small letters that a save has between spaces, and that the base lacks, must be in one of `results`.
private func requireNewWords(of texts: [Bytes], in results: [Bytes]) throws {
    guard texts.allSatisfy({ $0.allSatisfy { $0 < 0x80 } }) else { return }
    func holds(_ text: Bytes, _ word: ArraySlice<UInt8>) -> Bool {
        text.indices.contains { text[$0...].starts(with: word) }
    }
    for text in texts.dropFirst() {
        for word in text.split(whereSeparator: { $0 == 0x20 || $0 == 0x0A }).prefix(200)
        where word.count > 1 && word.allSatisfy({ (0x61...0x7A).contains($0) }) && !holds(texts[0], word) {
            try require(results.contains { holds($0, word) }, "a new word is kept: \(Bytes(word).printable)")
        }
    }
}

private let stories: [[String]] = [
    [
        "# A\n- a b\n  - c\n\n# B\nsome text\nwraps here\n",
        "# B\nsome text wraps\nhere\n\n# A\n- a b\n  - c\n",
        "# A\n- a b\n  - c\n  - new\n\n# B\nsome words\nwraps here\n", "# A\n- [x] a b\n\n```sh\nls\n```\n",
    ],
    [
        "1. one\n2. two\n   1. deep\n", "1. nought\n2. one\n3. two\n",
        "1. one more\n2. two\n   1. deeper\n3. three\n",
    ],
    [
        "| a | b |\n|---|--:|\n| 1 |   |\n", "| a | mid | b |\n|---|---|--:|\n| 1 | m | yes |\n",
        "| a      | b |\n|--------|--:|\n| 1,200  | no |\n| x \\| y | 2 |\n",
    ],
    [
        "---\ntags: [a, \"b\"]\nat: 2026-03-01T09:00\nto: x\n---\nbody\n",
        "---\ntags:\n  - a\n  - c\nat: 2026-03-02 10:15:00.5+01:00\nto: y\n---\nbody\n",
        "---\nat: '2026-03-03'\ntags: a, d\nto: z\nnew:\n  in: 1\n---\nmore body\n",
    ],
    [
        #"{"a":[{"id":1,"x":2},{"id":2}],"b":[1,[2]],"c":"s"}"#,
        #"{"a":[{"id":2,"y":null},{"id":1,"x":3}],"b":[1,[2,3]]}"#,
        "{\n \"a\": [{\"id\": 1, \"x\": 4}],\n \"b\": [0, 1, [2]],\n \"c\": \"t\"\n}\n",
        #"{"c":-1e3,"d":"\u00e9\n"}"#,
    ],
    ["x\nb\nc\nd\ne\n", "b\nc\nd\nx\ne\n", "b\nc\nd\ne\nx\n"],
    ["共二十五人。 1 200 EUR\n", "共三十五人。 1 500 EUR\n", "共二十六人。好。 2 200 USD\n"],
]

@Sendable private func mergeSeeds() -> [Bytes] {
    stories.map { Bytes($0.joined(separator: "\0")) }
}

/// Each story's changes as steps of the kind 0, which applies an encoded change.
@Sendable private func verdictSeeds() throws -> [Bytes] {
    try stories.map { texts in
        var document = Document()
        let root = Version(try document.change(to: Bytes(texts[0]), author: [0], timeMillis: 0).map(\.id))
        for text in texts[1...2] {
            try document.change(to: Bytes(text), on: root, author: [1], timeMillis: 1, rules: .format2)
        }
        try document.recordMerge()
        if texts.count > 3 {
            try document.change(to: Bytes(texts[3]), author: [2], timeMillis: 2, rules: .format2)
        }
        return Script(document.changes(since: .empty).map { (0, $0.encoded()) }).input
    }
}
