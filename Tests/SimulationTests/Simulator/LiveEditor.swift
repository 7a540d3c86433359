import Basics
import FolderAPI
import FolderEngine
import FolderLive
import SyncCore
import TextMerge

/// An editor with a plugin, and its `notefolder client`. Like a real one it never transforms, drops the edits that its
/// typing has overtaken, and attaches again with whatever text it has. Each message waits until it is moved on.
final class LiveEditor {
    let computer: Computer
    let path: Path
    private(set) var text: [Unicode.Scalar]
    /// It stays ahead of what others put in at the same place.
    var cursor = 0
    private(set) var cursors: [String: [TextRange]] = [:]
    private(set) var errors: [String] = []
    private(set) var droppedCount = 0
    private(set) var isAttached = false
    private let cluster: Cluster
    private weak var engine: Engine?
    private var id = ID.zero
    private var session = EditorSession(folder: "/") { $0 }
    private var counts = (made: 0, applied: 0)
    private var fromEditor: [JSON] = []
    private var toFolder: [LiveInput] = []
    private var fromFolder: [LiveNews] = []
    private var toEditor: [JSON] = []

    /// Loads the file.
    init(_ path: Path, on computer: Computer, in cluster: Cluster) {
        (self.path, self.computer, self.cluster) = (path, computer, cluster)
        text = Array(String(decoding: NoteText.plain(computer.read(path)), as: UTF8.self).unicodeScalars)
    }

    var string: String { String(String.UnicodeScalarView(text)) }

    func attach() throws {
        noticeLoss()
        guard !isAttached, let running = computer.engine else { return }
        if running !== engine { (engine, id) = (running, try running.attachEditor()) }
        session = EditorSession(folder: "/") { $0.relative(to: "/") ?? $0 }
        (isAttached, counts, cursors) = (true, (0, 0), [:])
        (fromEditor, toFolder, fromFolder, toEditor) = ([], [], [], [])
        send("open", ["content": JSON(string)])
    }

    /// The client is killed, with all that was on its way.
    func detach() {
        engine?.detachEditor(id, at: computer.now(cluster.uptime))
        (engine, isAttached) = (nil, false)
    }

    /// Types at the cursor, after erasing some characters before it.
    func type(_ letters: String, erasing count: Int = 0) {
        let range = cursor - count..<cursor
        let edit: JSON = ["range": self.range(range).json, "replacement": JSON(letters)]
        send("edit", ["revision": JSON(counts.applied), "delta": [edit]])
        text.replaceSubrange(range, with: letters.unicodeScalars)
        (cursor, counts.made) = (range.lowerBound + letters.unicodeScalars.count, counts.made + 1)
    }

    func place(after words: String) {
        cursor = text.firstRange(of: words.unicodeScalars)?.upperBound ?? text.count
    }

    func showCursor() {
        send("cursor", ["ranges": [range(cursor..<cursor).json]])
    }

    func range(_ range: Range<Int>) -> TextRange {
        func position(_ offset: Int) -> TextPosition {
            let lines = text[..<offset].split(separator: "\n", omittingEmptySubsequences: false)
            return TextPosition(line: lines.count - 1, character: lines.last?.count ?? 0)
        }
        return TextRange(start: position(range.lowerBound), end: position(range.upperBound))
    }

    /// Moves one message on, in the first of the four queues that has one, counting from `start`.
    @discardableResult
    func move(from start: Int = 0) throws -> Bool {
        noticeLoss()
        guard isAttached, let engine else { return false }
        fromFolder += try engine.news(forEditor: id).map {
            try LiveNews(reading: JSON(parsing: $0.json.encoded()))
        }
        let isReady = [
            !fromEditor.isEmpty && !session.isWaiting,
            toFolder.first.map { $0.kind != .open || computer.isCaughtUp(at: cluster.uptime) } ?? false,
            !fromFolder.isEmpty, !toEditor.isEmpty,
        ]
        switch (start..<start + 4).map({ $0 % 4 }).first(where: { isReady[$0] }) {
        case 0: session.take(message: fromEditor.removeFirst().encoded())
        case 1:
            let input = try LiveInput(
                reading: JSON(parsing: toFolder.removeFirst().json.encoded()), strictly: true)
            if input.kind == .open {
                cluster.log(
                    "an editor on \(computer.name) attaches \(String(decoding: input.content, as: UTF8.self).debugDescription)"
                )
            }
            _ = try computer.surviving { try engine.take(input, from: id, at: computer.now(cluster.uptime)) }
            try cluster.turn(computer, evenIfIdle: true)
        case 2: session.take(fromFolder.removeFirst())
        case 3: try take(toEditor.removeFirst())
        default: return false
        }
        for output in session.takeOutputs() {
            switch output {
            case .toEditor(let message): toEditor.append(message)
            case .toFolder(let input): toFolder.append(input)
            }
        }
        return true
    }

    private func noticeLoss() {
        if engine == nil || engine !== computer.engine { isAttached = false }
    }

    private func send(_ method: String, _ parameters: JSON) {
        let uri = JSON.Member(key: Bytes("uri"), value: .string(Bytes("file:///") + path.bytes))
        fromEditor.append([
            "id": 1, "method": JSON(method), "params": .object([uri] + (parameters.members ?? [])),
        ])
    }

    private func take(_ message: JSON) throws {
        let parameters = message["params"]
        if let error = message["error"]["message"].text ?? parameters["message"].text {
            errors.append(error)
            return detach()
        }
        if message["method"] == "cursor" {
            cursors[parameters["name"].text ?? ""] = [TextRange](json: parameters["ranges"])
        }
        guard message["method"] == "edit" else { return }
        guard parameters["revision"].integer == counts.made else {
            droppedCount += 1
            return
        }
        let lines = text.split(separator: "\n", omittingEmptySubsequences: false)
        func offset(_ json: JSON) throws -> Int {
            guard let place = TextPosition(json: json), place.line < lines.count,
                place.character <= lines[place.line].count
            else {
                throw Violation(
                    "an edit lies outside the buffer \(string.debugDescription): \(message.encoded().printable)"
                )
            }
            return lines[place.line].startIndex + place.character
        }
        for edit in (parameters["delta"].array ?? []).reversed() {
            let range = try offset(edit["range"]["start"])..<offset(edit["range"]["end"])
            let letters = (edit["replacement"].text ?? "").unicodeScalars
            text.replaceSubrange(range, with: letters)
            if cursor > range.lowerBound {
                cursor = max(cursor, range.upperBound) - range.count + letters.count
            }
        }
        counts.applied += 1
    }
}

extension Cluster {
    /// Lets editors and machines go on for this long, or else until all is quiet.
    func run(with editors: [LiveEditor], millis: Int64? = nil) throws {
        for _ in 0..<100 {
            var hasMoved = false
            for editor in editors { while try editor.move() { hasMoved = true } }
            try run(millis: hasMoved ? 8 : millis)
            if try !hasMoved && !editors.contains(where: { try $0.move() }) { return }
        }
        throw Violation("editors never come to rest")
    }
}
