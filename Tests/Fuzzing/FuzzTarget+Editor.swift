import Basics
import FolderAPI
import FolderLive
import TextMerge

extension FuzzTarget {
    /// An editor's stream however it is cut, against a stand-in for the folder that answers each edit with one of its own.
    /// The first byte says where the stream is cut, and which text the note has.
    static let editor: FuzzTarget = FuzzTarget("editor", seeds: editorSeeds) { input in
        let mode = Int(input.first ?? 0)
        var (framing, session) = (Framing(), EditorSession(folder: "/n") { $0 })
        var folder = StandIn(start: noteTexts[mode % noteTexts.count])
        var isAccepted = true
        for start in stride(from: 1, to: input.count, by: mode + 1) {
            framing.add(Bytes(input[start...].prefix(mode + 1)))
            while true {
                guard let next = try accepted({ try framing.next() }) else { return false }
                guard let message = next else { break }
                session.take(message: message)
                while case let outputs = session.takeOutputs(), !outputs.isEmpty {
                    for case .toEditor(let json) in outputs {
                        try require(
                            try JSON(parsing: json.encoded())["jsonrpc"] == "2.0", "an answer is JSON-RPC")
                        try require(json["method"] != "closed", "the folder's edits fit the buffer")
                        isAccepted = isAccepted && json["error"] == .null
                    }
                    for case .toFolder(let input) in outputs {
                        for news in try folder.take(input) { session.take(news) }
                    }
                }
            }
        }
        return isAccepted
    }

    /// Packed keystrokes, applied to a text and merged with a save.
    static let keystrokes: FuzzTarget = FuzzTarget("keystrokes", seeds: keystrokeSeeds) { input in
        guard let packed = try accepted({ try PackedChanges(decoding: input) }) else { return false }
        try require(
            try PackedChanges(decoding: packed.encoded()).changes.map(\.id) == packed.changes.map(\.id),
            "keystrokes round-trip")
        var document = try typedStart()
        let root = document.version
        try document.change(to: Bytes("one three\nfour\n"), author: [9], timeMillis: 0, rules: .format2)
        for change in packed.changes {
            guard try accepted({ try document.apply(change) }) != nil else { return false }
        }
        let delta = try document.delta(from: root, to: document.version)
        try require(
            try delta.splices.applied(to: document.text(at: root)) == document.text(at: document.version),
            "a delta leads to its version")
        for step in document.steps {
            _ = try (document.content(without: step.change), document.content(undoing: step.change.id))
        }
        _ = (document.blame(), document.conflicts)
        return true
    }
}

private let noteTexts: [Bytes] = [
    Bytes("one é\ntwo 🚆\n"), Bytes("one é\r\ntwo 🚆\n"), Bytes("one ") + [0xFF] + Bytes("\ntwo 🚆\n"),
]

private struct StandIn {
    let start: Bytes
    /// For each buffer, its text after each number of updates from `applied` on.
    var buffers: [Int: (texts: [Bytes], applied: Int, taken: Int)] = [:]

    mutating func take(_ input: LiveInput) throws -> [LiveNews] {
        var news = LiveNews { $0.buffer = input.buffer }
        switch input.kind {
        case .open:
            buffers[input.buffer] = ([start], 0, 0)
            // The folder refuses a text that is not the note's.
            let isKnown = input.content == Bytes(String(decoding: NoteText.plain(start), as: UTF8.self))
            (news.kind, news.delta.splices) = (isKnown ? .opened : .closed, [Splice(0..<0, start)])
        case .edit:
            guard let (texts, applied, taken) = buffers[input.buffer] else { return [] }
            try require(
                texts.indices.contains(input.revision - applied), "an edit's revision is one that was sent")
            try require(
                input.delta.splices.fit(length: texts[input.revision - applied].count),
                "an edit fits the note")
            let text = input.delta.splices.applied(to: texts[input.revision - applied])
            try require(text.last ?? 0x0A == 0x0A, "the note's text ends in a newline")
            news.delta = TextDelta(
                [Splice(0..<0, Bytes("é\n"))], hasFinalNewline: input.delta.hasFinalNewline)
            (news.kind, news.revision) = (.edit, taken + 1)
            buffers[input.buffer] = ([text, news.delta.splices.applied(to: text)], input.revision, taken + 1)
        case .save: news.kind = .saved
        case .cursor, .close: return []
        }
        return [news]
    }
}

private func editorSeeds() -> [Bytes] {
    func message(_ method: String, _ parameters: JSON = .object([])) -> Bytes {
        let uri = JSON.Member(key: Bytes("uri"), value: "file:///n/a%20b.txt")
        return Framing.framed([
            "id": 1, "method": JSON(method), "params": .object([uri] + (parameters.members ?? [])),
        ])
    }
    func range(_ line: Int, _ character: Int, _ endLine: Int, _ end: Int) -> JSON {
        [
            "start": ["line": JSON(line), "character": JSON(character)],
            "end": ["line": JSON(endLine), "character": JSON(end)],
        ]
    }
    return noteTexts.enumerated().map { index, text in
        let messages = [
            message("open", ["content": JSON(String(decoding: NoteText.plain(text), as: UTF8.self))]),
            message("edit", ["revision": 0, "delta": [["range": range(0, 5, 1, 1), "replacement": "ü\n"]]]),
            message(
                "edit",
                [
                    "revision": 0,
                    "delta": [
                        ["range": range(1, 4, 2, 0), "replacement": ""],
                        ["range": range(0, 0, 0, 1), "replacement": "x"],
                    ],
                ]),
            message("cursor", ["ranges": [range(1, 1, 0, 0)]]),
            message("edit", ["revision": 1, "delta": [["range": range(2, 4, 2, 4), "replacement": "\n"]]]),
            message("save"), message("close"),
        ]
        return [UInt8(index + 30)] + messages.joined()
    }
}

private func typedStart() throws -> Document {
    var document = Document()
    try document.change(to: Bytes("one two\n"), author: [], timeMillis: 0)
    return document
}

private func keystrokeSeeds() throws -> [Bytes] {
    var document = try typedStart()
    let root = document.version
    var versions = [root]
    for (index, splice) in [
        Splice(3..<3, [0x73]), Splice(4..<4, [0x74]), Splice(4..<5), Splice(0..<2, Bytes("é\n")),
        Splice(1..<1, [0x20]),
    ].enumerated() {
        let base = index == 3 ? versions[1] : document.version
        _ = try document.type(
            TextDelta([splice], hasFinalNewline: true), on: base, author: [UInt8(index / 3)], timeMillis: 5)
        versions.append(document.version)
    }
    return [PackedChanges(document.changes(since: root)).encoded()]
}
