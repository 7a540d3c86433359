import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

extension ShowRequest: HistoryRequest {
    package func answer(from history: History) throws -> ShownVersion {
        let (ledger, entry) = (history.ledger, try history.finder.note(note))
        let version = try at.typed == nil ? entry.node.version : ledger.version(at, of: entry).version
        return try ShownVersion {
            ($0.path, $0.version, $0.content) = (
                entry.path, version, try ledger.content(of: entry, at: version)
            )
        }
    }
}

extension DiffRequest: HistoryRequest {
    package func answer(from history: History) throws -> Difference {
        let (ledger, entry) = (history.ledger, try history.finder.note(note))
        let (version, save) = try ledger.version(at, of: entry)
        let document = try ledger.document(of: entry)
        let isAlone = isAlone || at.typed == nil
        let (old, new) = isAlone ? (document.start(of: save), version) : (version, entry.node.version)
        return try Difference {
            ($0.path, $0.from, $0.to) = (entry.path, old, new)
            $0.old = try Ledger.trusting {
                try isAlone ? document.content(without: save) : document.content(at: old)
            }
            $0.new = try ledger.content(of: entry, at: new)
        }
    }
}

extension BlameRequest: HistoryRequest {
    package func answer(from history: History) throws -> Blame {
        let (ledger, entry) = (history.ledger, try history.finder.note(note))
        let document = try ledger.document(of: entry)
        let blamed = document.blame()
        // Getting a change copies its text, so each is got once.
        let signatures = Dictionary(
            uniqueKeysWithValues: Set(blamed.map(\.change)).compactMap(document.change).map {
                ($0.id, Signature(of: $0))
            })
        let lines = blamed.enumerated().map { index, line in
            let signature = signatures[line.change]
            return Blame.Line {
                ($0.number, $0.text, $0.version) = (index + 1, line.text, line.change.raw)
                ($0.author, $0.time) = (ledger.author(of: signature), Timestamp(of: signature))
            }
        }
        return Blame { ($0.path, $0.lines) = (entry.path, lines) }
    }
}

extension UndoRequest: HistoryRequest {
    package func answer(from history: History) throws -> Restoration {
        let (ledger, entry) = (history.ledger, try history.finder.liveNote(note))
        let timeline = try Timeline(of: ledger.document(of: entry), at: ledger.context.now)
        guard
            let save = try at.typed == nil
                ? timeline.latestInForce : timeline.version(at, of: entry.path).save
        else {
            throw Failure(
                "Every version of \(entry.path) has been undone. `notefolder log \(entry.path.commandWord)` lists them."
            )
        }
        guard try at.typed != nil || ledger.document(of: entry).origin(of: save) != .empty else {
            throw Failure(
                "What is left to undo in \(entry.path) is a first version, so undoing it would remove all its text. To do that, add --at \(save.id.description.prefix(8))."
            )
        }
        let content = try Ledger.trusting { try ledger.slot(of: entry).document.content(undoing: save.id) }
        let short = save.id.description.prefix(8)
        guard try content != ledger.content(of: entry) else {
            return Restoration(of: entry, "Nothing of \(short) is left to take back.")
        }
        let undo = try ledger.edit(entry, to: content, message: "undo \(short)")
        return Restoration(
            of: entry,
            "Took back \(short) by \(ledger.name(of: Signature(of: save).author).printable). "
                + "To redo it: notefolder undo \(entry.path.commandWord) --at \(undo.id.description.prefix(8))"
        )
    }
}

extension Restoration {
    package init(of entry: Entry, _ message: String) {
        self.init()
        (path, version, self.message) = (entry.wanted ?? entry.path, entry.node.version, message)
    }
}
