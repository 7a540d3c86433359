import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

extension DraftRequest: HistoryRequest {
    package func answer(from history: History) throws -> DraftOutcome {
        do {
            return try DraftOutcome { $0.version = try save(in: history) }
        } catch let failure as Failure {
            return DraftOutcome { $0.refusal = failure.description }
        }
    }

    /// Like any edit, this brings back a note that was deleted meanwhile.
    private func save(in history: History) throws -> Version? {
        let (ledger, entry) = (history.ledger, try history.finder.note(note))
        try history.requireWritable(entry)
        try history.require(base, of: entry)
        guard !isDryRun else { return nil }
        var walk = TrailWalk(
            from: base, in: try ledger.document(of: entry), own: ledger.context.machine.id.bytes)
        try Ledger.trusting { for step in trail { try walk.follow(step) } }
        let old = try ledger.content(of: entry, at: walk.version)
        guard NoteText.shown(old) != content else { return walk.version }
        let new = NoteText.editing(old, toShow: content)
        try NoteVersion.check(content: new)
        return Version([try ledger.edit(entry, to: new, on: walk.version).id])
    }
}

/// Follows a client's trail through history, to the last of its texts that arrived.
///
/// It goes forwards, and each find must build on the one before, since a text can come twice: a letter is typed, removed
/// and typed again. Only this machine's changes count as the client's, since another's may be alike and then be undone.
private struct TrailWalk {
    /// A step is nearly always made directly on the version before. The client is not told of a change that alters
    /// nothing that it shows, so this many others are tried too.
    private static let mostIndirect: Int = 8

    private(set) var version: Version
    private let document: Document
    /// This machine's changes after `version`, oldest first.
    private var later: ArraySlice<Change>
    private var hashes: [ChangeID: ID] = [:]

    init(from base: Version, in document: Document, own: Bytes) {
        (version, self.document) = (base, document)
        later = document.changes(since: base).filter { !$0.isRepair && $0.author == own }[...]
    }

    mutating func follow(_ step: DraftRequest.Step) throws {
        if let named = step.version, named != .empty, document.holds(named) {
            version = named
            return
        }
        let candidates = later.indices.filter {
            $0 < later.startIndex + TrailWalk.mostIndirect || isNext(later[$0])
        }
        for index in candidates where try hash(of: later[index].id) == step.textHash {
            let found = Version([later[index].id])
            guard found != version, document.changes(in: version, notIn: found).allSatisfy(\.isRepair) else {
                continue
            }
            (version, later) = (found, later[(index + 1)...])
            return
        }
    }

    /// A change on a merge may come after a repair of it.
    private func isNext(_ change: Change) -> Bool {
        sequence(first: change) { change in
            change.parents.heads.lazy.compactMap(document.change).first(where: \.isRepair)
        }.contains { $0.parents == version }
    }

    private mutating func hash(of change: ChangeID) throws -> ID {
        let hash = try hashes[change] ?? ID(hashing: NoteText.shown(document.content(at: Version([change]))))
        hashes[change] = hash
        return hash
    }
}
