import Basics
import FolderAPI
import FolderLive
import SyncCore
import TextMerge

/// Translates between one tab's live typing and the folder's API, without any I/O. The tab has one note open at most.
struct BrowserSession {
    enum Output: Equatable {
        case toBrowser(JSON)
        case toFolder(LiveInput)
    }

    private struct Opening {
        let number: Int
        let note: Path
        /// Nil until the folder has answered.
        var buffer: EditorBuffer?
    }

    private var open: Opening?
    private var outputs: [Output] = []

    mutating func takeOutputs() -> [Output] {
        defer { outputs = [] }
        return outputs
    }

    // MARK: From the browser

    /// A message that is wrong closes its buffer, and the page then sends its text whole.
    mutating func take(_ message: JSON) {
        guard let number = message["buffer"].integer else { return }
        do {
            if message["type"] == "open" {
                let (note, version): (Path, Version) = try (message.required("note"), message.required("on"))
                close()
                open = Opening(number: number, note: note)
                return send(.open) { ($0.path, $0.version) = (note, version) }
            }
            guard open?.number == number else { return }
            switch message["type"].text {
            case "edit":
                let (replacements, revision): ([Replacement], Int) = try (
                    message.required("delta"), message.required("revision")
                )
                guard let typed = try open?.buffer?.type(replacements, revision: revision) else {
                    throw Failure("An edit came before its note was open. Open the note again.")
                }
                send(.edit) { ($0.delta, $0.revision) = typed }
            case "cursor":
                let ranges: [TextRange] = try message.required("ranges")
                send(.cursor) { $0.ranges = Array(ranges.prefix(Presence.mostRanges)) }
            case "close": close()
            default: throw Failure("There is no such message. Load the app again.")
            }
        } catch {
            end(number, because: (error as? Refusal)?.message ?? "\(error)")
        }
    }

    /// The browser is about to send this note's text whole. An edit that was held up on its way would then count twice.
    mutating func giveWay(to note: Path) {
        if let open, open.note == note {
            end(open.number, because: "The note's text was sent whole. Open it again.")
        }
    }

    private mutating func send(_ kind: LiveInput.Kind, _ fill: (inout LiveInput) -> Void = { _ in }) {
        guard let number = open?.number else { return }
        var input = LiveInput { ($0.kind, $0.buffer) = (kind, number) }
        fill(&input)
        outputs.append(.toFolder(input))
    }

    private mutating func close() {
        send(.close)
        open = nil
    }

    // MARK: From the folder

    mutating func take(_ news: LiveNews) {
        guard news.kind != .cursor else {
            return tell([
                "type": "cursor", "editor": JSON(news.editor), "name": .string(news.name),
                "note": JSON(news.note),
                "ranges": news.ranges.json,
            ])
        }
        guard open?.number == news.buffer else { return }
        let (buffer, revision, version) = (JSON(news.buffer), JSON(news.revision), news.version.json)
        switch news.kind {
        case .opened:
            open?.buffer = EditorBuffer(showing: news)
            tell(["type": "opened", "buffer": buffer, "readOnly": JSON(news.isReadOnly)])
        case .edit:
            do {
                guard let delta = try open?.buffer?.follow(news.delta, revision: news.revision),
                    !delta.isEmpty
                else { return }
                tell([
                    "type": "edit", "buffer": buffer, "revision": revision, "delta": delta.json,
                    "version": version,
                ])
            } catch {
                end(news.buffer, because: "\(error)")
            }
        case .recorded:
            tell(["type": "recorded", "buffer": buffer, "revision": revision, "version": version])
        case .closed: end(news.buffer, because: news.message)
        case .cursor, .saved: break
        }
    }

    private mutating func end(_ number: Int, because message: String) {
        if open?.number == number { close() }
        tell(["type": "closed", "buffer": JSON(number), "message": JSON(message)])
    }

    private mutating func tell(_ message: JSON) {
        outputs.append(.toBrowser(message))
    }
}
