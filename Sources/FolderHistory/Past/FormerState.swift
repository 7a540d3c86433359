import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// What the folder would be without some of its records: those after a moment, by some machines or by all.
struct FormerState {
    struct File {
        /// Nil if it would not exist.
        var path: Path?
        /// Nil if it is the present text.
        var content: Bytes?
        /// When the first of the saves and deletions that go was made.
        var earliestMillis: Int64?
    }

    /// A directory that is or holds a shared subfolder, and stood elsewhere.
    struct Return {
        let directory: ID
        let place: Place
        let from: Path
        let to: Path
    }

    private let ledger: Ledger
    private let afterMillis: Int64
    private let authors: Set<ID>?
    private var tree: DirectoryTree = DirectoryTree()
    /// A share goes by its directory's id, so these must go back whole, and not file by file.
    private(set) var returns: [Return] = []

    init(of ledger: Ledger, afterMillis: Int64, authors: Set<ID>?) throws {
        (self.ledger, self.afterMillis, self.authors) = (ledger, afterMillis, authors)
        try ledger.forEachFolderRecord { row, record in
            switch record {
            case .directory(.move(_, let edition)) where !keeps(edition.stamp.signature): break
            case .directory(let event): try Ledger.trusting { _ = try tree.apply(event, record: row.id) }
            default: break
            }
        }
        let holders = Set(ledger.roster.subfolders.flatMap(\.directories).flatMap(ledger.tree.ancestry))
        returns = holders.sorted().compactMap { id in
            guard let place = tree.place(of: id), place != ledger.tree.place(of: id),
                let from = ledger.tree.path(of: id), let to = tree.path(of: id)
            else { return nil }
            return Return(directory: id, place: place, from: from, to: to)
        }
    }

    /// A quick test, which spares reading the histories of files that nothing has happened to.
    func mayDiffer(_ entry: Entry) -> Bool {
        let node = entry.node
        return [node.created, node.modified, node.deletion, node.renames.winner?.stamp.signature].contains {
            $0.map(timeMillis) ?? .min > afterMillis
        }
            || (authors != nil && node.version.heads.count > 1)
            || node.place(in: tree).flatMap(tree.path(of:)) != entry.wanted
    }

    /// Whether a guest would get the file who came after what is taken back, and so has never seen it as it was.
    func hasLaterGuest(_ entry: Entry, as file: File, changingText: Bool) throws -> Bool {
        let single =
            try changingText ? ledger.loans(of: entry.id).compactMap { ledger.roster.lent($0.share.id) } : []
        let paths = file.path.map { path in
            [path] + returns.compactMap { path.relative(to: $0.to).map($0.from.appending) }
        }
        let around = changingText || !entry.isLive ? paths?.flatMap(ledger.borders.shares(around:)) ?? [] : []
        return (single + around).contains {
            $0.signature.timeMillis > file.earliestMillis ?? afterMillis && authors != [$0.guest]
        }
    }

    /// Where the entry's file would stand if it existed, and the versions that the remaining deletions saw.
    func place(of entry: Entry) throws -> (path: Path?, deletions: [Version]) {
        var (renames, deletions) = (Register<Place>(), [Version]())
        try ledger.store.forEachRecord(ofEntry: entry.number) { row in
            switch try row.record() {
            case .node(_, .rename(let edition)) where keeps(edition.stamp.signature):
                renames.apply(edition, record: row.id)
            case .node(_, .delete(let seen, let signature)) where keeps(signature): deletions.append(seen)
            default: break
            }
        }
        let place = renames.winner?.value ?? tree.leader(among: entry.node.birthplaces)
        return (place.flatMap(tree.path(of:)) ?? entry.wanted, deletions)
    }

    func file(of entry: Entry, at path: Path?, deletions: [Version]) throws -> File {
        let deleted = entry.isLive ? nil : entry.node.deletion.map(timeMillis)
        guard !entry.isAttachment else {
            return File(
                path: entry.node.created.map(keeps) == true && deletions.isEmpty ? path : nil,
                earliestMillis: deleted)
        }
        let document = try ledger.document(of: entry)
        var (kept, dropped, earliest) = (Set<ChangeID>(), [Change](), deleted)
        for (time, save) in Timeline(of: document, at: ledger.context.now).timedSaves {
            let time = ledger.roster.shares.arrivalMillis(of: Signature(of: save)) ?? time
            if keeps(Signature(author: Signature(of: save).author, timeMillis: time)) {
                kept.insert(save.id)
            } else {
                earliest = min(earliest ?? time, time)
                dropped.append(save)
            }
        }
        // Deletions that crossed may each have seen only some of the saves.
        let unseen = deletions.reduce(kept) { $0.intersection(document.changes(since: $1).map(\.id)) }
        guard !unseen.isEmpty else { return File() }
        return File(
            path: path,
            content: dropped.isEmpty
                ? nil : try Ledger.trusting { try content(of: entry, keeping: kept, dropping: dropped) },
            earliestMillis: earliest)
    }

    private func keeps(_ signature: Signature) -> Bool {
        timeMillis(of: signature) <= afterMillis || authors?.contains(signature.author) == false
    }

    /// A guest's word for the time is not taken, or it could put its work out of reach.
    private func timeMillis(of signature: Signature) -> Int64 {
        ledger.roster.shares.arrivalMillis(of: signature) ?? signature.timeMillis
    }

    private func content(of entry: Entry, keeping kept: Set<ChangeID>, dropping dropped: [Change]) throws
        -> Bytes
    {
        var document = try ledger.document(of: entry)
        let gone = Set(dropped.map(\.id))
        var (tainted, heads) = (Set<ChangeID>(), Set<ChangeID>())
        for change in document.changes(since: .empty) {
            if gone.contains(document.stepID(of: change.id))
                || !tainted.isDisjoint(with: change.parents.heads)
            {
                tainted.insert(change.id)
            } else {
                heads.subtract(change.parents.heads)
                heads.insert(change.id)
            }
        }
        guard !tainted.isDisjoint(with: kept) else { return try document.content(at: Version(Array(heads))) }
        // Saves that stay build on ones that go, so those are taken out one by one, in a copy. A first version stays,
        // since the others' work would not make sense without it.
        for save in dropped.reversed() where save.parents != .empty {
            _ = try document.change(
                to: document.content(undoing: save.id), on: nil, author: [], timeMillis: 0,
                rules: ledger.rules(for: entry))
        }
        return document.content
    }
}
