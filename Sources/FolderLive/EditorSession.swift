import Basics
import FolderAPI
import SyncCore
import TextMerge

/// Translates between one editor's JSON-RPC and the folder's API, without any I/O. docs/protocols.md has the protocol.
package struct EditorSession {
    package enum Output: Equatable {
        case toEditor(JSON)
        case toFolder(LiveInput)
    }

    /// JSON-RPC's numbers.
    private enum Code: Int {
        case notJSON = -32700
        case notRequest = -32600
        case unknownMethod = -32601
        case badParameters = -32602
        case refused = -32000
    }

    private let folder: Path
    private let resolve: (Path) throws -> Path
    /// By address.
    private var buffers: [Bytes: EditorBuffer] = [:]
    private var opening: (id: JSON, uri: Bytes, content: Bytes)?
    /// The ids of the `save`s that wait for an answer, by buffer.
    private var saves: [Int: [JSON]] = [:]
    private var count: Int = 0
    private var outputs: [Output] = []

    /// - Parameter resolve: Turns an absolute path into one within the folder, or throws.
    package init(folder: Path, resolve: @escaping (Path) throws -> Path) {
        (self.folder, self.resolve) = (folder, resolve)
    }

    /// While the folder has yet to answer an `open`, the editor's next messages must wait.
    package var isWaiting: Bool { opening != nil }

    package var awaitsSave: Bool { !saves.isEmpty }

    package mutating func takeOutputs() -> [Output] {
        defer { outputs = [] }
        return outputs
    }

    /// Tells the editor why the session ends.
    package mutating func refuseStream(_ failure: any Error) {
        outputs.append(.toEditor(EditorSession.error(.null, .notJSON, "\(failure)")))
    }

    // MARK: From the editor

    package mutating func take(message bytes: Bytes) {
        guard let message = try? JSON(parsing: bytes) else {
            return outputs.append(
                .toEditor(EditorSession.error(.null, .notJSON, "A message is not JSON. Send it again.")))
        }
        let id = message["id"]
        guard let method = message["method"].text else {
            return outputs.append(
                .toEditor(
                    EditorSession.error(id, .notRequest, "A message has no `method`. Send it again with one.")
                ))
        }
        guard let kind = LiveInput.Kind(rawValue: method) else {
            return fail(id, .unknownMethod, "There is no such method. Use open, edit, cursor, save or close.")
        }
        guard let uri = message["params"]["uri"].bytes, uri.count <= 4 * Limits.pathBytes else {
            return fail(id, .badParameters, "The request has no valid `uri`. Send it again with one.")
        }
        do {
            try take(kind, id: id, uri: uri, parameters: message["params"])
        } catch {
            // The editor's text now has an edit that the note has not, so later edits would land in wrong places.
            if kind == .edit { close(uri) }
            fail(id, .badParameters, "\(error)")
        }
    }

    private mutating func take(_ kind: LiveInput.Kind, id: JSON, uri: Bytes, parameters: JSON) throws {
        func parameter<Value: JSONValue>(_ name: String) throws -> Value {
            guard let value = Value(json: parameters[name]) else {
                throw Failure("The request has no valid `\(name)`. Send it again with one.")
            }
            return value
        }
        var input = LiveInput { $0.kind = kind }
        if kind != .open, kind != .close {
            guard let number = buffers[uri]?.number else {
                throw Failure("That note is not open. Open it first.")
            }
            input.buffer = number
        }
        switch kind {
        case .open:
            (input.path, input.content) = try (resolve(FileURI.path(of: uri)), parameter("content"))
            guard input.content.count <= Limits.noteBytes else {
                throw Failure("A note can have at most \(Limits.noteBytes >> 20) MiB. Split the text.")
            }
            close(uri)
            count += 1
            (input.buffer, opening) = (count, (id, uri, input.content))
        case .edit:
            let (replacements, revision): ([Replacement], Int) = try (
                parameter("delta"), parameter("revision")
            )
            guard let typed = try buffers[uri]?.type(replacements, revision: revision) else { return }
            (input.delta, input.revision) = typed
        case .cursor:
            input.ranges = Array((try parameter("ranges") as [TextRange]).prefix(Presence.mostRanges))
        case .save: saves[input.buffer, default: []].append(id)
        case .close:
            close(uri)
            return answer(id)
        }
        outputs.append(.toFolder(input))
        if kind == .edit || kind == .cursor { answer(id) }
    }

    private mutating func close(_ uri: Bytes) {
        guard let number = buffers.removeValue(forKey: uri)?.number else { return }
        outputs.append(.toFolder(LiveInput { ($0.kind, $0.buffer) = (.close, number) }))
        for id in saves.removeValue(forKey: number) ?? [] {
            fail(id, .refused, "The note was closed before its file was written. Save it as usual.")
        }
    }

    // MARK: From the folder

    package mutating func take(_ news: LiveNews) {
        if news.kind == .opened || news.kind == .closed, news.buffer == count,
            let (id, uri, content) = opening.take()
        {
            guard news.kind == .opened else { return fail(id, .refused, news.message) }
            buffers[uri] = EditorBuffer(content, opened: news)
            return answer(id, ["readOnly": JSON(news.isReadOnly)])
        }
        guard news.kind != .cursor else { return tell(ofCursor: news) }
        guard let uri = buffers.first(where: { $0.value.number == news.buffer })?.key else { return }
        switch news.kind {
        case .edit:
            do {
                guard let delta = try buffers[uri]?.follow(news.delta, revision: news.revision),
                    !delta.isEmpty
                else { return }
                notify("edit", ["uri": .string(uri), "revision": JSON(news.revision), "delta": delta.json])
            } catch {
                end(uri, because: "\(error)")
            }
        case .saved:
            guard let ids = saves[news.buffer] else { return }
            saves[news.buffer] = ids.count > 1 ? Array(ids.dropFirst()) : nil
            if news.message.isEmpty { answer(ids[0]) } else { fail(ids[0], .refused, news.message) }
        case .closed: end(uri, because: news.message)
        case .opened, .cursor, .recorded: break
        }
    }

    /// A note that was renamed keeps the address that the editor opened it by.
    private mutating func tell(ofCursor news: LiveNews) {
        let open = buffers.filter { $0.value.note == news.note }.map(\.key)
        let own = FileURI.address(of: folder.appending(news.path))
        for uri in open.isEmpty && buffers[own] == nil ? [own] : open {
            notify(
                "cursor",
                [
                    "userid": JSON(news.editor), "name": .string(news.name), "uri": .string(uri),
                    "ranges": news.ranges.json,
                ])
        }
    }

    private mutating func end(_ uri: Bytes, because message: String) {
        close(uri)
        notify("closed", ["uri": .string(uri), "message": JSON(message)])
    }

    // MARK: JSON-RPC

    private mutating func notify(_ method: String, _ parameters: JSON) {
        outputs.append(.toEditor(["jsonrpc": "2.0", "method": JSON(method), "params": parameters]))
    }

    /// A message without an id is a notification, and gets no answer.
    private mutating func answer(_ id: JSON, _ result: JSON = .object([])) {
        if id != .null { outputs.append(.toEditor(["jsonrpc": "2.0", "id": id, "result": result])) }
    }

    private mutating func fail(_ id: JSON, _ code: Code, _ message: String) {
        if id != .null { outputs.append(.toEditor(EditorSession.error(id, code, message))) }
    }

    private static func error(_ id: JSON, _ code: Code, _ message: String) -> JSON {
        ["jsonrpc": "2.0", "id": id, "error": ["code": JSON(code.rawValue), "message": JSON(message)]]
    }
}
