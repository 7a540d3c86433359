import Basics
import FolderAPI
import FolderLive
import SyncCore
import TextMerge

/// Whole texts, in and out. A browser holds each as Unicode with LF endings, whatever its file has.
struct Texts {
    /// Bounds the work on one trail: its steps times the text's length. A trail spans a second or two of typing.
    private static let mostReplayedBytes: Int = 4 << 30

    let folder: FolderLink

    func read(_ message: JSON) throws -> JSON {
        let note: Path = try message.required("note")
        var version: Version? = try message.required("version")
        if let save: Bytes = try message.required("at") as Bytes? {
            version = try folder.ask(ShowRequest { ($0.note, $0.at.typed) = (note, save) }).version
        }
        var reply = try folder.ask(ReadRequest { ($0.note, $0.version) = (note, version) })
        reply.content = NoteText.shown(reply.content)
        return reply.json
    }

    func change(_ message: JSON) throws -> JSON {
        let (note, save): (Path, Bytes) = try (message.required("note"), message.required("at"))
        let reply = try folder.ask(DiffRequest { ($0.note, $0.at.typed, $0.isAlone) = (note, save, true) })
        return ["old": .string(NoteText.shown(reply.old)), "new": .string(NoteText.shown(reply.new))]
    }

    func save(_ message: JSON) throws -> JSON {
        var draft = try DraftRequest {
            ($0.note, $0.base, $0.content) = try (
                message.required("note"), message.required("on"), message.required("content")
            )
        }
        guard draft.content.count <= Limits.noteBytes, draft.content.isUTF8, !draft.content.contains(0) else {
            throw Refusal(
                .tooLarge,
                "A note is text of at most \(Limits.noteBytes >> 20) MiB, without a NUL. Change it, or split it."
            )
        }
        if let steps = message["trail"].array, !steps.isEmpty {
            // If the base cannot be read, the draft is sent only to learn whether that is for good.
            let base = try? folder.ask(ReadRequest { ($0.note, $0.version) = (draft.note, draft.base) })
            draft.isDryRun = base == nil
            draft.trail = base.map { Texts.replay(steps, on: NoteText.shown($0.content)) } ?? []
        }
        let outcome: DraftOutcome
        do {
            outcome = try folder.ask(draft)
        } catch let failure as Failure {
            throw Refusal(.unavailable, failure.description)
        }
        if let refusal = outcome.refusal { throw Refusal(.conflict, refusal) }
        guard let version = outcome.version else { throw FolderLink.gone }
        return ["version": version.json]
    }

    /// A trail that stops fitting is followed as far as it does. The draft is saved in any case.
    static func replay(_ steps: [JSON], on base: Bytes) -> [DraftRequest.Step] {
        var (text, trail, replayedBytes) = (EditorText(base), [DraftRequest.Step](), 0)
        for step in steps where replayedBytes < mostReplayedBytes {
            guard let delta = [Replacement](json: step["delta"]), (try? text.type(delta)) != nil else {
                break
            }
            let content = text.content
            replayedBytes += content.count
            trail.append(
                DraftRequest.Step {
                    ($0.textHash, $0.version) = (ID(hashing: content), Version(json: step["version"]))
                })
        }
        return trail
    }
}

extension JSON {
    func required<Value: JSONValue>(_ key: String) throws(Refusal) -> Value {
        guard let value = Value(json: self[key]) else {
            throw Refusal(
                .malformed, "The request has no valid `\(key)`, so nothing was done. Load the app again.")
        }
        return value
    }
}
