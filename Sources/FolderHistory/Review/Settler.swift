import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// Accepts or reverses an item of `review`, for all members.
package struct Settler {
    private let history: History
    private let isOnDisk: (Path) -> Bool

    private var ledger: Ledger { history.ledger }
    private var context: Context { ledger.context }

    /// - Parameter isOnDisk: Whether something stands at a path. Parting two notes takes a free one.
    package init(history: History, isOnDisk: @escaping (Path) -> Bool) {
        (self.history, self.isOnDisk) = (history, isOnDisk)
    }

    package func settle(_ request: SettleRequest) throws -> Settlement {
        let item = try item(named: request.id)
        let isReversed = request.action == .reverse
        guard request.keep == nil || (isReversed && item.kind == .text) else {
            throw Failure("--keep is for reversing a conflict in text. Leave it out here.")
        }
        if isReversed { try reverse(item, keeping: request.keep) } else { try accept(item) }
        try ledger.add(.review(.settle(item: item.id, isReversed: isReversed, context.signature)))
        if case .crossed(let guess, _, _, _) = item.source {
            try ledger.add(.review(.settle(item: guess, isReversed: isReversed, context.signature)))
        }
        return Settlement {
            ($0.id, $0.path, $0.action) = (Bytes(item.id.reviewName), item.path, request.action)
            $0.message =
                request.keep.map { "Only version \($0) stays." } ?? (isReversed ? item.reverse : item.accept)
        }
    }

    private func item(named name: Bytes) throws -> OpenItem {
        let matches = try history.openItems().filter {
            !name.isEmpty && $0.id.hasHexPrefix(name.asciiLowercased)
        }
        guard let item = matches.first else {
            throw Failure(
                "No open item has the id '\(name.printable)'. It may have been settled; `notefolder review` lists the rest."
            )
        }
        guard matches.allSatisfy({ $0.id == item.id }) else {
            throw Failure("Several items start with '\(name.printable)'. Give more digits.")
        }
        return item
    }

    private func accept(_ item: OpenItem) throws {
        // Setting a name again is what ends its conflict for a machine of format 1.
        switch item.source {
        case .name(let id, _, let current): try ledger.place(entry(id), at: current)
        case .directoryName(let id, _, let current): try ledger.moveDirectory(id, to: current)
        case .title(let id, _): try ledger.retitle(entry(id), to: entry(id).node.title)
        case .guess, .lines, .crossed, .olderFile, .stray: break
        }
    }

    private func reverse(_ item: OpenItem, keeping number: Int?) throws {
        let message = "reverse \(item.id.reviewName)"
        func chosen() throws -> Int {
            let count = item.texts.count
            guard case let chosen = number ?? count, chosen >= 1, chosen <= count else {
                throw Failure(
                    "That conflict has \(counted(count, "version")). Give --keep a number from 1 to \(count)."
                )
            }
            return chosen - 1
        }
        switch item.source {
        case .name(let id, let other, _): try ledger.place(entry(id), at: other)
        case .directoryName(let id, let other, _): try ledger.moveDirectory(id, to: other)
        case .title(let id, let other): try ledger.retitle(entry(id), to: other.bytes)
        case .olderFile(let id):
            for rival in try ledger.rivals(of: entry(id)) where rival.isAttachment {
                try ledger.rename(rival, to: Names.suffixed(item.path, for: rival.id))
            }
        case .stray(let id, let share):
            let file = try entry(id)
            try ledger.place(file, at: ledger.place(for: file.wanted ?? item.path, in: share))
        case .guess(let guess): try reverse(guess, message: message)
        case .lines(let id, let conflict):
            let merged = try entry(id)
            let content = try ledger.document(of: merged).content(settling: conflict, keeping: chosen())
            try ledger.edit(
                ledger.note(lentThrough: merged) ?? merged, to: content, message: message,
                settling: [conflict])
        case .crossed(_, let id, let version, let lines):
            try ledger.edit(
                entry(id), to: lines.content(keeping: chosen()), on: version, message: message)
        }
    }

    private func reverse(_ guess: Guess, message: String) throws {
        let note = try entry(guess.note)
        switch guess.subject {
        case .base:
            // As an edit of the note as the guess left it, this merges with all that came later.
            guard let outcomes = try Outcomes(of: guess, in: ledger.document(of: note)) else { return }
            let byTexts = try outcomes.other(after: ledger.document(of: note))
            try ledger.edit(note, to: outcomes.other, on: outcomes.version, message: message)
            if try !outcomes.isRestored(in: ledger.content(of: note)) {
                // Another save removed the same lines at the same time, and has won over that edit.
                try ledger.edit(note, to: byTexts, message: message)
            }
        case .match(let save): try split(note, at: save, signature: guess.signature, message: message)
        case .lookalike(let other):
            let (shared, path) = (try entry(other), note.wanted ?? note.path)
            var content = try ledger.content(of: note)
            if shared.isLive {
                var both = try ledger.document(of: shared)
                try both.merge(ledger.document(of: note))
                content = both.content
            }
            try ledger.delete(note, seen: note.node.version)
            try ledger.rename(shared, to: path)
            if shared.isBorrowed { try ledger.undeleteBorrowed(shared) }
            try ledger.edit(shared, to: content, message: message)
        case .crossed, .echo, .loss: break
        case .audience(let share, _): try ledger.add(.roster(.unshare(share, context.signature)))
        }
    }

    /// Makes two notes of one. Edits that did not know of the match stay with the old note, and keep it alive.
    private func split(_ note: Entry, at save: ChangeID, signature: Signature, message: String) throws {
        let document = try ledger.document(of: note)
        var line: Set<ChangeID> = [save]
        var others = false
        for change in document.changes(since: Version([save]))
        where !change.isRepair || !line.isDisjoint(with: change.parents.heads) {
            if line.isDisjoint(with: change.parents.heads) { others = true } else { line.insert(change.id) }
        }
        let (path, former) = (note.wanted ?? note.path, try ledger.formerPath(of: note, before: signature))
        let (own, old) = try (document.content, document.content(undoing: save))
        try ledger.rename(note, to: ledger.freePath(like: former, isOnDisk: isOnDisk))
        try ledger.edit(note, to: old, message: message)
        if !others { try ledger.delete(note, seen: note.node.version) }
        _ = try ledger.createNote(
            own, at: path, timeMillis: context.now.wallMillis, modes: note.history.attributes.modes)
    }

    private func entry(_ id: ID) throws -> Entry {
        guard let entry = try ledger.entry(id: id) else {
            throw StoreError.damaged("an item's note has no entry")
        }
        return try ledger.principal(of: entry)
    }
}
