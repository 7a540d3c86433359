import Basics
import FolderHistory
import MailboxCore
import NoteStore
import SyncCore
import TextMerge

/// The group's files as one guest may see them. All that is told to a guest, or taken from one, is checked here. Members
/// with the same records have the same view.
struct ShareView {
    let ledger: Ledger
    let store: any PeerStore
    let files: any LocalFiles
    let share: GroupShare
    private let key: ContentKey

    /// Nil unless the share stands, and any member may carry it.
    init?(of id: ID, ledger: Ledger, store: any PeerStore, files: any LocalFiles) {
        guard let share = ledger.roster.lent(id), let secret = ledger.roster.shares.secrets[id],
            !ledger.roster.hasEnded(id)
        else { return nil }
        (self.ledger, self.store, self.files, self.share, key) = (
            ledger, store, files, share, ContentKey(secret)
        )
    }

    var isSingleNote: Bool { share.directories.isEmpty }

    /// Where a file goes that the guest makes.
    var root: Path? { ledger.borders.roots(of: share).first }

    /// Among them are all that the guest may see.
    func candidates() throws -> [Entry] {
        guard case .note(let id) = share.subject else { return try ledger.borders.entries(beneath: share) }
        return try ledger.entry(id: id).map { [try ledger.principal(of: $0)] } ?? []
    }

    /// The entry's path within the share, whether or not it is deleted. Nil if it is none of the guest's business.
    func path(of entry: Entry) throws -> Path? {
        guard entry.node.exists, let wanted = entry.wanted, !Names.isHidden(wanted) else { return nil }
        guard !isSingleNote else { return try candidates().first?.id == entry.id ? .root : nil }
        guard let path = ledger.borders.guardedPath(of: entry, in: share),
            files.groupExclusion(of: wanted) == nil
        else { return nil }
        return try path.parent.appending((ledger.target(of: entry) ?? wanted).name)
    }

    /// As `path(of:)`, if the guest is to have the file. It keeps a single note that is deleted.
    func shownPath(of entry: Entry) throws -> Path? {
        try entry.isLive || isSingleNote ? path(of: entry) : nil
    }

    func shows(blob: ID) throws -> Bool {
        try ledger.entries(store.entries(withBlob: blob)).contains { try shownPath(of: $0) != nil }
    }

    /// Whether an item of `review` keeps the note's changes from the guest.
    func isHeld(_ entry: Entry) throws -> Bool {
        try ledger.reviews.holding.contains {
            try $0.share == share.id
                && (isSingleNote || ledger.entry(id: $0.guess.note).map(ledger.principal)?.id == entry.id)
        }
    }

    /// As in `Notices`. It stands still while the file is outside, so not even the time of an edit there gets out.
    func mark(of entry: Entry) throws -> ID {
        guard let path = try shownPath(of: entry) else { return .zero }
        var writer = ByteWriter()
        writer.id(entry.id)
        writer.put(path)
        writer.version(entry.node.version)
        writer.put(placement(of: entry))
        writer.blob(entry.node.title)
        writer.flag(ledger.rules(for: entry) == .format2)
        writer.flag(try isHeld(entry))
        return key.name(for: ID(hashing: writer.bytes))
    }

    /// The records that name the file, and place its directories within the subfolder.
    func placement(of entry: Entry) -> [ID] {
        let titles = entry.node.titles.claims.map(\.record)
        guard !isSingleNote, let place = entry.node.place(in: ledger.tree) else { return titles }
        let directories = ledger.tree.ancestry(of: place.directory).prefix { !share.directories.contains($0) }
        return titles
            + (entry.node.renames.claims + directories.flatMap { ledger.tree.renames[$0]?.claims ?? [] }).map(
                \.record)
    }

    // MARK: Ids

    /// What the guest calls the entry. A note's own id may tell of its first path and text.
    func file(of entry: Entry) -> ID {
        guard !isSingleNote else { return share.id }
        let made = ID(high: entry.id.high, low: 0)
        return id(ofFileMadeAs: made) == entry.id ? made : key.name(for: entry.id)
    }

    /// The id in the group of a file that the guest has made. The guest can neither choose nor know it. Nil for any other
    /// file.
    func id(ofFileMadeAs file: ID) -> ID? {
        file.low == 0 && !isSingleNote ? ID(high: file.high, low: key.name(for: file).low) : nil
    }

    // MARK: Sealing

    func seal(_ token: Token, for file: ID) -> Bytes {
        key.seal(token.encoded(), context: [0] + file.bytes)
    }

    func token(of claim: Claim) -> Token? {
        key.open(claim.token, context: [0] + claim.file.bytes).flatMap { try? Token(decoding: $0) }
    }

    func seal(parcel: Bytes, for file: ID) -> Bytes {
        key.seal(parcel, context: [1] + file.bytes)
    }

    func open(parcel: Bytes, for file: ID) -> Bytes? {
        key.open(parcel, context: [1] + file.bytes)
    }

    /// The token that says the guest has the entry as it is now, but with the text of `version`.
    func token(for entry: Entry, at version: Version, since: Version, isLive: Bool) throws -> Token {
        var records = placement(of: entry)
        if !entry.isLive, !isSingleNote {
            try store.forEachRecord(ofEntry: entry.number) {
                if case .node(_, .delete) = try $0.record() { records.append($0.id) }
            }
        }
        let renames = entry.node.renames.claims
        return Token(
            note: entry.id, version: version, since: since, rules: ledger.rules(for: entry),
            records: records.suffix(Message.mostIDs), renames: renames.map(\.record),
            clock: renames.last?.stamp.clock ?? 0, isLive: isLive)
    }
}
