import Basics
import FolderAPI
import FolderEngine

/// `live`: carries an editor's input to the engine, and the engine's news back, for as long as both are there.
struct LiveJob: Job {
    let editor: ID
    private(set) var deadline: Int64?
    /// An `open` that waits for saves to be recorded, and what came after it.
    private var waiting: [LiveInput] = []

    init(editor: ID) {
        self.editor = editor
    }

    mutating func take(_ messages: [JSON], in folder: RunningFolder, at now: Now) throws {
        waiting += try messages.map { try LiveInput(reading: $0, strictly: true) }
        try pass(to: folder, at: now)
    }

    mutating func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws -> (
        any JSONValue
    )? {
        try pass(to: folder, at: now)
        for news in try folder.engine.news(forEditor: editor) { interim(news) }
        return nil
    }

    func cancel(in folder: RunningFolder) {
        let now = Now.current()
        for input in waiting { try? folder.engine.take(input, from: editor, at: now) }
        folder.engine.detachEditor(editor, at: now)
        folder.requestTurn()
    }

    private mutating func pass(to folder: RunningFolder, at now: Now) throws {
        guard !waiting.isEmpty else { return }
        var ready = waiting.count
        if let opening = waiting.firstIndex(where: { $0.kind == .open }) {
            let isOverdue = folder.hasSettled && deadline ?? .max <= now.uptimeMillis
            // A turn must have come since it arrived, so that the editor's last save has been seen.
            if deadline == nil || !(folder.engine.isSettled || isOverdue) { ready = opening }
            if deadline == nil { folder.requestTurn() }
        }
        let inputs = waiting.prefix(ready)
        waiting.removeFirst(ready)
        let later = now.uptimeMillis + RequestQueue.patienceMillis
        deadline = waiting.isEmpty ? nil : deadline.flatMap { $0 > now.uptimeMillis ? $0 : nil } ?? later
        for input in inputs {
            folder.requestTurn()
            try folder.engine.take(input, from: editor, at: now)
        }
    }
}

extension LiveRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        LiveJob(editor: try folder.engine.attachEditor())
    }
}
