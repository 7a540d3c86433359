import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Words what a guest lacks of a file. No id, parent or deleted text of the group's is in it, unless sealed.
struct Teller {
    let view: ShareView

    private var ledger: Ledger { view.ledger }

    /// Nil if the guest must wait.
    func state(after point: Standpoint) throws -> FileState? {
        let file = point.claim.file
        guard let entry = point.entry, view.file(of: entry) == file, let path = try view.shownPath(of: entry)
        else {
            return try view.isSingleNote ? nil : departure(after: point)
        }
        let isNews = point.token?.isLive != true && point.claim.offer == nil
        let since = isNews ? nil : point.token?.since
        let gate = ShareGate(
            ledger: ledger, share: view.share.share, note: entry, base: point.version,
            past: .since(since ?? point.version), subfolder: view.isSingleNote ? nil : view.share)
        if entry.isNote { try isNews ? gate.listTextKeptOnEntering() : gate.listDoubtfulChanges() }
        let isHeld = try view.isHeld(entry)
        guard !isHeld || (point.version != .empty && !isNews) else { return nil }
        let version = isHeld ? point.version : entry.node.version
        let token = try view.token(for: entry, at: version, since: since ?? version, isLive: true)

        var state = FileState()
        (state.token, state.mark, state.path) = (view.seal(token, for: file), try view.mark(of: entry), path)
        state.parcel = try Parcels(view: view).parcel(of: entry, from: point.token, to: token, file: file)
        (state.title, state.blob) = (Title(entry.node.title), entry.node.blob)
        sign(&state, entry.isAttachment ? entry.node.created : nil, of: entry)
        if entry.isNote {
            let hasStayed = point.token.map { $0.isLive && $0.records == token.records } ?? false
            // A guest that was told that the file had gone may have kept other text than its token names.
            let isBack = point.token?.isLive == false && point.claim.offer?.revision == nil
            state.steps = try steps(
                of: entry, from: isBack ? .empty : point.version, to: version, byAuthor: hasStayed)
        }
        return state
    }

    /// A file that is deleted and one that has moved out look alike, but for who did it.
    private func departure(after point: Standpoint) throws -> FileState {
        var state = FileState()
        state.hasOffer = point.hasOffer
        sign(&state, nil, of: nil)
        guard let entry = point.entry, let old = point.token else { return state }
        guard old.isLive || point.version != old.version else {
            state.token = point.claim.token
            return state
        }
        var token = try view.token(for: entry, at: point.version, since: old.since, isLive: false)
        (token.note, token.renames) = (old.note, old.renames)
        state.token = view.seal(token, for: point.claim.file)
        state.parcel = try Parcels(view: view).parcel(of: entry, from: old, to: token, file: point.claim.file)
        if try !entry.isLive && view.path(of: entry) != nil { sign(&state, entry.node.deletion, of: entry) }
        return state
    }

    /// - Parameter byAuthor: Whether the note has been in the share all along, so that its versions between may be shown.
    private func steps(of note: Entry, from base: Version, to end: Version, byAuthor: Bool) throws
        -> [FileState.Step]
    {
        guard base != end else { return [] }
        let document = try ledger.document(of: note)
        let changes = document.changes(in: end, notIn: base)
        let saves = changes.filter { !$0.isRepair }
        var stops = [(version: end, signature: saves.last.map(Signature.init(of:)))]
        if base == .empty {
            stops[0].signature = note.node.modified
        } else if byAuthor, arePlainSaves(changes, on: base) {
            let turns = zip(saves, saves.dropFirst()).filter { $0.author != $1.author }.map(\.0)
            stops =
                turns.suffix(FileState.mostSteps - 1).map { (Version([$0.id]), Signature(of: $0)) } + stops
        }
        var (steps, reached) = ([FileState.Step](), base)
        for (version, signature) in stops {
            guard
                try reached == .empty
                    || ledger.content(of: note, at: reached) != ledger.content(of: note, at: version)
            else { continue }
            steps.append(
                FileState.Step(
                    author: name(of: signature?.author, in: note), timeMillis: signature?.timeMillis ?? 0,
                    revision: try ledger.revision(of: note, from: reached, to: version)))
            reached = version
        }
        return steps
    }

    /// Whether each was made on the one before, with no guess about it.
    private func arePlainSaves(_ changes: [Change], on base: Version) -> Bool {
        zip([base] + changes.map { Version([$0.id]) }, changes).allSatisfy { before, change in
            change.parents == before && (change.message.isEmpty || change.isTyped)
                && !ledger.reviews.hasAsked(about: change.id, for: view.share.id)
        }
    }

    private func sign(_ state: inout FileState, _ signature: Signature?, of entry: Entry?) {
        state.author = name(of: signature?.author, in: entry)
        state.timeMillis = signature?.timeMillis ?? ledger.context.now.wallMillis
    }

    /// Another guest is named only if it has the file too. Otherwise this machine speaks for it.
    private func name(of author: ID?, in entry: Entry?) -> Bytes {
        let own = ledger.context.machine.id
        guard let author, let entry else { return Names.machineName(from: ledger.name(of: own)) }
        let isKnown =
            !ledger.roster.isGuest(author)
            || (try? ledger.audience(of: entry))?.contains { $0.id == author } == true
        return Names.machineName(from: ledger.name(of: isKnown ? author : own))
    }
}
