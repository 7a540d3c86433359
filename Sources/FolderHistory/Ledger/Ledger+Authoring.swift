import Basics
import NoteStore
import SyncCore
import TextMerge

/// The records that this machine writes.
extension Ledger {
    var nextStamp: Stamp { Stamp(signature: context.signature, clock: clock + 1) }

    /// The id of the directory at `path`, made along with those above it if need be.
    ///
    /// Of several there, it is the one in the most shares, since that is where a person takes a new file to be.
    /// - Parameter share: One that it must be in. The path must lie in that.
    func directory(at path: Path, in share: GroupShare? = nil) throws -> ID {
        let owed = borders.shares(around: path) + borders.shares(at: path)
        func rank(_ id: ID) -> Int { owed.count { borders.contains(id, in: $0) } }
        let fitting = tree.directories(at: path).filter { id in
            share.map { borders.contains(id, in: $0) } ?? (owed.isEmpty || rank(id) > 0)
        }
        if let id = fitting.min(by: { rank($0) > rank($1) }) { return id }
        guard !path.isRoot else { return .zero }
        let record = tree.creation(
            at: try place(for: path, in: share), salt: context.random(in: 0...UInt32.max))
        try add(record)
        return ID(hashing: record.encoded())
    }

    package func place(for path: Path, in share: GroupShare? = nil) throws -> Place {
        Place(directory: try directory(at: path.parent, in: share), name: path.name)
    }

    /// - Parameter former: What a sidecar remembers of the note, when its history was lost.
    package func createNote(
        _ content: Bytes, digest: Bytes? = nil, at path: Path, timeMillis: Int64, title: Bytes = [],
        modes: FileModes = [], former: Sidecar? = nil
    ) throws -> Entry {
        // Files that are empty, or made on machines that are paired already, are alike by chance.
        let likeness =
            content.isEmpty || roster.hasMembers
            ? context.randomID().bytes : digest ?? sha256(content[...])
        let id = try former?.id ?? unusedID(for: path, likeness: likeness)
        var document = Document()
        let root = try document.addRoot(
            content, copyOf: former?.version ?? .empty, author: context.machine.id.bytes,
            timeMillis: former?.createdMillis ?? timeMillis)
        let kept = former.map { $0.title == Names.stem(of: path.name) ? [] : $0.title } ?? title
        if let share = borders.borrowed(around: path)?.share {
            return try borrow(former?.id, at: path, through: share) {
                .createNote($0, Title(kept), root: root)
            }
        }
        return try create(id, .createNote(place(for: path), Title(kept), root: root), modes: modes)
    }

    package func createAttachment(_ blob: Blob, at path: Path, timeMillis: Int64, modes: FileModes) throws
        -> Entry
    {
        let signature = Signature(author: context.machine.id, timeMillis: timeMillis)
        if let share = borders.borrowed(around: path)?.share {
            return try borrow(nil, at: path, through: share) { .createAttachment($0, blob, signature) }
        }
        return try create(
            unusedID(for: path, likeness: blob.id.bytes),
            .createAttachment(place(for: path), blob, signature), modes: modes)
    }

    /// Records `content` as a save on `base`, or on the latest version. Returns the save.
    @discardableResult
    package func edit(
        _ entry: Entry, to content: Bytes, on base: Version? = nil, by signature: Signature? = nil,
        message: String = "", settling conflicts: [Conflict] = []
    ) throws -> Change {
        let signature = signature ?? context.signature
        let slot = try slot(of: entry) { $0.isChain && base ?? $0.version == $0.version && conflicts.isEmpty }
        let changes = try Ledger.trusting {
            try slot.document.change(
                to: content, on: base, author: signature.author.bytes, timeMillis: signature.timeMillis,
                message: Bytes(message), rules: rules(for: entry), settling: conflicts)
        }
        try record(.edit(changes), about: entry)
        return changes[changes.count - 1]
    }

    /// Repeats in one history what was typed in another, so that it merges there as keystrokes too.
    /// - Parameters:
    ///   - start: A version of `source` with the text of `base`.
    ///   - author: Whose the keystroke is to be.
    /// - Returns: Nil, having done nothing, unless `source` has only been typed in since, and `entry` can have keystrokes.
    package func retype(_ source: Entry, since start: Version, in entry: Entry, on base: Version, author: ID)
        throws -> Change?
    {
        guard rules(for: entry) == .format2, start != .empty, base != .empty else { return nil }
        let (typed, slot) = (try document(of: source), try slot(of: entry))
        let changes = typed.changes(since: start)
        guard let last = changes.last, changes.allSatisfy(\.isKeystroke),
            try Ledger.trusting({ try typed.text(at: start) == slot.document.text(at: base) })
        else { return nil }
        // The time names the burst. It is the other side's word, and is taken only as far as a burst can last.
        let now = context.now.wallMillis
        let time = (now &- 90_000...now).contains(last.timeMillis) ? last.timeMillis : now
        let repeated = try Ledger.trusting {
            try slot.document.type(
                typed.delta(from: start, to: typed.version), on: base, author: author.bytes, timeMillis: time)
        }
        try record(.edit(repeated), about: entry)
        return repeated.last
    }

    /// What the note would hold after `edit`.
    func content(of note: Entry, ifEditedTo content: Bytes, on base: Version) throws -> Bytes {
        var trial = try document(of: note)
        _ = try Ledger.trusting {
            try trial.change(to: content, on: base, author: [], timeMillis: 0, rules: rules(for: note))
        }
        return trial.content
    }

    /// A later base for a save, if on `base` it would double lines. `shown` gives the texts that its writer
    /// may have had.
    package func footing(for save: Bytes, on base: Version, in note: Entry, shown: [() throws -> Bytes])
        throws
        -> Footing?
    {
        guard base != .empty, base != note.node.version,
            let repeats = try Repeats(
                in: NoteText.plain(save), on: NoteText.plain(content(of: note, at: base)),
                before: NoteText.plain(content(of: note)),
                merged: NoteText.plain(content(of: note, ifEditedTo: save, on: base)), shown: shown)
        else { return nil }
        return try Ledger.trusting {
            try Footing(
                for: save, repeating: repeats, on: base, in: document(of: note), rules: rules(for: note))
        }
    }

    /// Follows a save with a change that puts back the lines which its `Footing` keeps.
    @discardableResult
    package func restore(_ footing: Footing?, after save: Change, in note: Entry) throws -> Change? {
        try footing?.restored.map {
            try edit(
                note, to: $0, on: Version([save.id]), by: Signature(of: save),
                message: "keep lines that a save lacked")
        }
    }

    /// Adds to a note a file that we know no ancestor of. Returns the version that the file holds.
    package func addCopy(
        _ content: Bytes, to entry: Entry, of former: Version, timeMillis: Int64, author: ID? = nil
    ) throws
        -> Version
    {
        let root = try slot(of: entry).document.addRoot(
            content, copyOf: former, author: (author ?? context.machine.id).bytes, timeMillis: timeMillis)
        try record(.edit([root]), about: entry)
        return Version([root.id])
    }

    package func rename(_ entry: Entry, to path: Path) throws {
        guard !entry.isBorrowed else {
            store[history: entry].tie = .borrowed(path)
            if entry.isBorrowedAlone { rosterChanged = true }
            // No record tells of it, which would have had the commit synced.
            store.requireSync()
            return try refresh(entry, wasLive: entry.isLive)
        }
        guard entry.wanted?.parent == path.parent, let directory = entry.node.place(in: tree)?.directory,
            borders.shares(holding: entry).count < borders.shares(around: path).count
        else { return try place(entry, at: place(for: path)) }
        // It is being kept from a guest, and a new name does not settle that. So it keeps its very directory, and
        // the moves to others that have lost.
        let replaced = entry.node.renames.claims.filter { $0.value.directory == directory }.map(\.record)
        let place = Place(directory: directory, name: path.name)
        try record(.rename(Edition(value: place, stamp: nextStamp, replaces: replaced)), about: entry)
    }

    func place(_ entry: Entry, at place: Place) throws {
        try record(.rename(entry.node.renames.edition(place, stamp: nextStamp)), about: entry)
    }

    package func retitle(_ entry: Entry, to title: Bytes) throws {
        try record(.retitle(entry.node.titles.edition(Title(title), stamp: nextStamp)), about: entry)
    }

    /// Modes and dates travel only among members, so a borrowed note has none.
    package func setModes(_ modes: FileModes, of entry: Entry) throws {
        guard modes != entry.history.attributes.modes, entry.tie == nil, context.format > .first else {
            return
        }
        try record(.modes(entry.history.attributes.modeClaims.edition(modes, stamp: nextStamp)), about: entry)
    }

    package func setDate(_ date: FileDate, of entry: Entry) throws {
        guard entry.tie == nil, entry.node.exists, context.format > .first else { return }
        try record(.date(entry.history.attributes.dateClaims.edition(date, stamp: nextStamp)), about: entry)
    }

    package func delete(_ entry: Entry, seen: Version) throws {
        try record(.delete(seen: seen, context.signature), about: entry)
    }

    /// Undoes the deletion of a borrowed note, which no record of another machine holds.
    package func undeleteBorrowed(_ entry: Entry) throws {
        store[history: entry].node.forgetDeletion()
        store.requireSync()
        try refresh(entry, wasLive: false)
    }

    /// Makes an entry that has no history, and stands for the note at a path that the note has left.
    package func makeForwarder(to note: Entry, at path: Path) throws -> Entry {
        // A joined entry's id must be the higher.
        let forwarder = try makeEntry(id: ID(high: .max, low: context.randomBits()))
        (store[history: forwarder].joinedInto, store[history: forwarder].wanted) = (note.id, path)
        try save(forwarder)
        return forwarder
    }

    package func moveDirectory(from source: Path, to target: Path) throws {
        for id in tree.directories(at: source) { try moveDirectory(id, to: place(for: target)) }
    }

    package func moveDirectory(_ id: ID, to place: Place, by signature: Signature? = nil) throws {
        let stamp = Stamp(signature: signature ?? context.signature, clock: clock + 1)
        try add(.directory(.move(id, tree.renames[id, default: Register()].edition(place, stamp: stamp))))
    }

    package func record(_ event: NodeEvent, about entry: Entry) throws {
        try add(.node(entry.id, event), from: entry.tie == nil ? .own : .private)
    }

    private func create(_ id: ID, _ event: NodeEvent, modes: FileModes) throws -> Entry {
        if !modes.isEmpty, context.format > .first {
            try add(.node(id, .modes(Register().edition(modes, stamp: nextStamp))))
        }
        try add(.node(id, event))
        guard let entry = try entry(id: id) else { throw StoreError.damaged("a logged file has no entry") }
        return try principal(of: entry)
    }

    /// Equal files at equal paths get the same id on every machine that knows the same earlier holders of
    /// it, so two copies of a folder pair without a single join.
    private func unusedID(for path: Path, likeness: Bytes) throws -> ID {
        var id = ID(hashing: path.bytes + [0] + likeness)
        for tries in 0... {
            guard try store.number(ofEntry: id) != nil else { break }
            // A file that keeps going back and forth between two contents must not search ever longer.
            id = tries < 8 ? ID(hashing: id.bytes) : context.randomID()
        }
        return id
    }
}
