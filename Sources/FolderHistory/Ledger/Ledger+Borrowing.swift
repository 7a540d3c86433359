import Basics
import NoteStore
import SyncCore
import TextMerge

/// The files of subfolders that others share with this machine. Their records never leave it, and their paths are in no
/// directory of the tree.
extension Ledger {
    /// The share through which this machine has the entry. Nil for a file of its own.
    package func borrowing(of entry: Entry) -> Share? {
        entry.isBorrowed ? roster.borrowed[entry.accord?.share ?? entry.id] : nil
    }

    package func isBorrowed(_ id: ID) throws -> Bool {
        try !roster.borrowed.isEmpty && entry(id: id)?.isBorrowed == true
    }

    /// Live or not.
    package func entries(borrowedThrough share: ID) throws -> [Entry] {
        guard let root = roster.shares.roots[share] else { return try entry(id: share).map { [$0] } ?? [] }
        return try entries(store.entries(wantingBeneath: root).sorted()).filter { $0.accord?.share == share }
    }

    package func setAccord(_ accord: Accord, of entry: Entry) throws {
        store[history: entry].accord = accord
        try save(entry)
    }

    /// - Parameter id: Nil for a file that is made here. Its id then has a low half of zero, by which members know it.
    package func borrow(
        _ id: ID?, at path: Path, through share: ID, making event: (Place) throws -> NodeEvent
    ) throws -> Entry {
        let entry = try makeEntry(id: id ?? ID(high: context.randomBits(), low: 0))
        (store[history: entry].tie, store[history: entry].accord) = (.borrowed(path), Accord(share: share))
        try record(event(Place(directory: .zero, name: path.name)), about: entry)
        return entry
    }

    /// Starts a file again, as one that was made here. For when the group no longer takes changes to the first.
    package func borrowAnew(_ entry: Entry) throws {
        guard let path = entry.wanted else { return }
        let (version, time) = (entry.node.version, context.now.wallMillis)
        let heir =
            try entry.node.blob.map { try createAttachment($0, at: path, timeMillis: time, modes: []) }
            ?? createNote(content(of: entry), at: path, timeMillis: time, title: entry.node.title)
        try publish(.succeeded(entry, heir: heir, lastVersion: version))
        try delete(entry, seen: version)
    }

    /// A directory has been moved on this disk. Any borrowed subfolder in it is kept there from now on.
    package func followBorrowedDirectory(from source: Path, to target: Path) throws {
        if let (share, root) = borders.borrowed(around: source), let from = source.relative(to: root),
            let to = target.relative(to: root), Names.mayBeShared(to)
        {
            try publish(.borrowedDirectoryMoved(share: share, from: from, to: to))
        }
        for (id, root) in borders.borrowed {
            guard let rest = root.relative(to: source), let share = roster.borrowed[id] else { continue }
            let files = try entries(borrowedThrough: id)
            try add(.roster(.sharing(.borrow(share, target.appending(rest), nextStamp))), from: .private)
            for entry in files {
                if let rest = entry.wanted?.relative(to: source) {
                    try rename(entry, to: target.appending(rest))
                }
            }
        }
    }

    /// The id under which a machine of the share's group is known here. Of some, a guest is told only the name.
    package func author(named name: Bytes, in share: Share) throws -> ID {
        if let carrier = roster.carriers(of: share).first(where: { self.name(of: $0.id) == name }) {
            return carrier.id
        }
        let id = ID(hashing: share.id.bytes + name)
        if roster.ownName(of: id) == nil {
            let stamp = Stamp(signature: Signature(author: id, timeMillis: 0), clock: 0)
            try add(.roster(.name(name, stamp)), from: .private)
        }
        return id
    }
}
