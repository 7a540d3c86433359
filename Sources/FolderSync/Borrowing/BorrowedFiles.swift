import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// The files of one borrowed share: what this machine has to offer of each, and how a member's answer is taken in.
///
/// Each has a history of its own here. The group's edits are saved into it on the version that the group last had, as if
/// by an editor that was open all along, so they merge with whatever has been written here since.
struct BorrowedFiles {
    let ledger: Ledger
    let store: any PeerStore
    let share: Share

    /// Nil for a single note.
    var root: Path? { ledger.roster.shares.roots[share.id] }

    /// Nil unless the id is that of a file in this share.
    func entry(_ file: ID) throws -> Entry? {
        try ledger.entry(id: file).flatMap { $0.accord?.share == share.id ? $0 : nil }
    }

    /// The marks of the files that the group is taken to have.
    func marks() throws -> [ID: ID] {
        let all = try ledger.entries(borrowedThrough: share.id).map { ($0.id, $0.accord?.mark ?? .zero) }
        return Dictionary(all.filter { $0.1 != .zero }) { $1 }
    }

    private func state(of entry: Entry) -> Accord.State {
        guard let root else { return Accord.State(version: entry.node.version) }
        return Accord.State(
            version: entry.node.version, path: entry.wanted?.relative(to: root) ?? .root, isLive: entry.isLive
        )
    }

    /// Whether something was done to the file here that the group has not taken. For a reader, it never will.
    func differs(_ entry: Entry) -> Bool {
        guard let accord = entry.accord else { return false }
        let own = state(of: entry)
        guard accord.pending == nil else { return true }
        guard !accord.token.isEmpty else {
            return own.isLive && (entry.isAttachment || own.version != .empty)
        }
        return own != accord.state && (own.isLive || accord.state.isLive)
    }

    /// As `differs`, if that is to be sent. A single note that has been moved among the dot files is not.
    func hasOffer(_ entry: Entry) -> Bool {
        !share.isReadOnly && differs(entry) && (root != nil || !Names.isHidden(entry.path))
    }

    /// The offer that is pending, or else a new one. From now on it stays as it is until it is answered.
    func offer(of entry: Entry, timeMillis now: Int64, clockErrorMillis: Int64) throws -> Claim.Offer? {
        guard hasOffer(entry), var accord = entry.accord else { return nil }
        let (old, isNew) = (accord.state, accord.token.isEmpty)
        let new = accord.pending?.state ?? state(of: entry)
        var offer = Claim.Offer(timeMillis: now &- clockErrorMillis)
        (offer.isLive, offer.path) = (
            new.isLive, root != nil && (isNew || new.path != old.path) ? new.path : nil
        )
        if isNew {
            (offer.blob, offer.title) = (entry.node.blob, Title(entry.node.title))
            if !entry.isAttachment {
                offer.revision = try ledger.revision(of: entry, from: .empty, to: new.version)
            }
            if old.version != .empty {
                offer.formerText = ID(hashing: try ledger.content(of: entry, at: old.version))
            }
        } else if try ledger.content(of: entry, at: new.version) != ledger.content(of: entry, at: old.version)
        {
            offer.revision = try ledger.revision(of: entry, from: old.version, to: new.version)
            offer.collisions = try new.version == entry.node.version ? collisions(in: entry) : []
        } else if accord.pending == nil, offer.path == nil, new.isLive == old.isLive {
            accord.state = new
            try ledger.setAccord(accord, of: entry)
            return nil
        }
        if let pending = accord.pending {
            offer.timeMillis = pending.timeMillis
            return offer
        }
        if offer.revision?.typing != nil,
            let burst = try ledger.document(of: entry).changes(since: old.version).last?.timeMillis
        {
            offer.timeMillis = burst &- clockErrorMillis
        }
        accord.pending = Accord.Pending(state: new, timeMillis: offer.timeMillis)
        store.requireSync()
        try ledger.setAccord(accord, of: entry)
        return offer
    }

    /// Members get plain text, so they are told where the merge here kept several versions.
    private func collisions(in entry: Entry) throws -> [(firstLine: Int, lineCounts: [Int])] {
        guard entry.history.isConflicted else { return [] }
        return try ledger.document(of: entry).conflicts.filter(CrossedLines.canHold).prefix(
            Claim.Offer.mostCollisions
        )
        .map { ($0.lines.lowerBound, $0.versions.map { $0.text.count { $0 == 0x0A } }) }
    }

    /// The pending offer was refused. With `forgettingToken`, the token was.
    func withdrawOffer(of entry: Entry, forgettingToken: Bool = false) throws {
        guard var accord = entry.accord else { return }
        accord.pending = nil
        if forgettingToken { (accord.token, accord.mark) = ([], .zero) }
        try ledger.setAccord(accord, of: entry)
    }

    /// Takes in a member's answer to the claim that was last made of the file.
    func take(_ state: FileState, of file: ID, from member: ID) throws {
        let isLive = state.mark != .zero
        guard (root == nil) == state.path.isRoot || (root != nil && !isLive),
            root != nil || (isLive && state.blob == nil)
        else { throw MalformedData("it told of a file that is not in the share") }
        guard let entry = try entry(file) ?? (isLive ? create(file, from: state) : nil),
            var accord = entry.accord
        else {
            return
        }
        guard !isLive || entry.node.blob == state.blob else {
            throw MalformedData("it changed the kind of a file")
        }
        let isFirst = accord.token.isEmpty && accord.pending == nil
        guard isLive || !isFirst else { return }
        let base = accord.pending?.state ?? (isFirst ? self.state(of: entry) : accord.state)
        var version = base.version
        for step in isLive && !entry.isAttachment ? state.steps : [] {
            let old = try ledger.content(of: entry, at: version)
            guard let new = step.revision.applied(to: old), new.count <= 2 * Limits.noteBytes else {
                try withdrawOffer(of: entry, forgettingToken: true)
                throw MalformedData("its edit does not fit the text")
            }
            guard new != old || version == .empty else { continue }
            version = try ledger.revise(
                entry, to: new, typing: step.revision.typing, on: version,
                by: signature(step.author, step.timeMillis),
                rules: .format2)
        }
        if isLive, state.title.bytes != accord.title || isFirst, state.title.bytes != entry.node.title {
            try ledger.retitle(entry, to: state.title.bytes)
        }
        if root != nil { try place(entry, as: state, since: base, at: &version) }

        accord.state = Accord.State(version: version, path: isLive ? state.path : base.path, isLive: isLive)
        (accord.token, accord.issuer, accord.mark) = (state.token, member, state.mark)
        (accord.title, accord.pending) = (state.title.bytes, nil)
        try ParcelShelf(store: store, file: file).add(state.parcel, to: &accord)
        try ledger.setAccord(accord, of: entry)
    }

    /// What has been done here since `base` stands, and is offered next.
    private func place(
        _ entry: Entry, as state: FileState, since base: Accord.State, at version: inout Version
    )
        throws
    {
        guard state.mark != .zero else {
            guard entry.isLive, base.isLive else { return }
            guard state.hasOffer else {
                // All that was written here goes on as a new file, and must not be offered again if this one comes back.
                version = entry.node.version
                return try ledger.borrowAnew(entry)
            }
            return try ledger.record(
                .delete(seen: version, signature(state.author, state.timeMillis)), about: entry)
        }
        if self.state(of: entry).path == base.path, state.path != base.path, let root {
            try ledger.rename(entry, to: root.appending(state.path))
        }
        if !base.isLive, !entry.isLive { try ledger.undeleteBorrowed(entry) }
    }

    private func create(_ file: ID, from state: FileState) throws -> Entry {
        guard let root, try ledger.entry(id: file) == nil else {
            throw MalformedData("its file's id is in use")
        }
        if let blob = state.blob {
            let made = try signature(state.author, state.timeMillis)
            return try ledger.borrow(file, at: root.appending(state.path), through: share.id) {
                .createAttachment($0, blob, made)
            }
        }
        guard state.steps.count == 1, let step = state.steps.first,
            let content = step.revision.applied(to: []),
            content.count <= 2 * Limits.noteBytes
        else { throw MalformedData("a new note has no text") }
        var document = Document()
        let first = try document.addRoot(
            content, copyOf: .empty, author: signature(step.author, 0).author.bytes,
            timeMillis: step.timeMillis)
        return try ledger.borrow(file, at: root.appending(state.path), through: share.id) {
            .createNote($0, state.title, root: first)
        }
    }

    private func signature(_ name: Bytes, _ timeMillis: Int64) throws -> Signature {
        Signature(author: try ledger.author(named: name, in: share), timeMillis: timeMillis)
    }
}
