import Basics
import NoteStore
import SyncCore

/// Says what lies inside which shared subfolder.
///
/// A file is inside by its directory's id, never by a name. So a share follows its directory's rename, and another
/// directory that has or takes the same name is outside.
package struct Borders {
    let ledger: Ledger

    private var tree: DirectoryTree { ledger.tree }

    /// Where the subfolder stands. That is one path, unless its directories have been parted.
    package func roots(of share: GroupShare) -> [Path] {
        Set(share.directories.compactMap(tree.path(of:))).sorted()
    }

    /// The entries, live or not, whose paths are beneath the subfolder's. Some may still be outside it.
    package func entries(beneath share: GroupShare) throws -> [Entry] {
        try ledger.entries(Set(roots(of: share).flatMap(ledger.store.entries(wantingBeneath:))).sorted())
    }

    package func contains(_ directory: ID, in share: GroupShare) -> Bool {
        tree.ancestry(of: directory).contains(where: share.directories.contains)
    }

    /// The path that the entry wants within the subfolder. Nil if it is outside, and also while a move to the outside
    /// has only lost to another that was made at the same time: whoever made it took the file to be private.
    package func path(of entry: Entry, in share: GroupShare) -> Path? {
        guard let place = place(of: entry, in: share) else { return nil }
        let directories = tree.ancestry(of: place.directory).prefix { !share.directories.contains($0) }
        let rivals = entry.node.renames.losers + directories.flatMap { tree.renames[$0]?.losers ?? [] }
        return rivals.allSatisfy { contains($0.value.directory, in: share) }
            ? tree.path(of: place, within: share.directories) : nil
    }

    /// As `path(of:in:)`, but where a move into an inner share has only won over another, the place that fewer guests
    /// see. An outer guest's edits may become a new note at this path, with all the text that the file had.
    package func guardedPath(of entry: Entry, in share: GroupShare) -> Path? {
        guard let path = path(of: entry, in: share) else { return nil }
        guard let winner = entry.node.renames.winner, !entry.node.renames.losers.isEmpty else { return path }
        func guests(of place: Place) -> Int {
            ledger.roster.subfolders.count { contains(place.directory, in: $0) }
        }
        let places = ([winner] + entry.node.renames.losers).map(\.value)
        return places.min { guests(of: $0) < guests(of: $1) }.flatMap {
            tree.path(of: $0, within: share.directories)
        }
    }

    /// Copies of one file may have been made in several directories of one name.
    package func place(of entry: Entry, in share: GroupShare) -> Place? {
        guard entry.tie == nil, let wanted = entry.wanted else { return nil }
        return (entry.node.renames.winner.map { [$0.value] } ?? entry.node.birthplaces).first {
            contains($0.directory, in: share) && tree.path(of: $0) == wanted
        }
    }

    /// The standing shares of subfolders that hold the entry.
    package func shares(holding entry: Entry) -> [GroupShare] {
        ledger.roster.subfolders.filter { path(of: entry, in: $0) != nil }
    }

    /// The standing shares that a new file at this path would be in.
    package func shares(around path: Path) -> [GroupShare] {
        ledger.roster.subfolders.filter { roots(of: $0).contains { $0 != path && $0.contains(path) } }
    }

    /// The standing shares of the subfolder at this path.
    package func shares(at path: Path) -> [GroupShare] {
        ledger.roster.subfolders.filter { roots(of: $0).contains(path) }
    }

    /// The subfolders that others share with this machine, each where it is kept.
    package var borrowed: [(share: ID, root: Path)] {
        ledger.roster.shares.roots.filter { !ledger.roster.hasEnded($0.key) }.sorted { $0.key < $1.key }
            .map { ($0.key, $0.value) }
    }

    /// The borrowed subfolder that a new file at this path would be in. A dot file is in none.
    package func borrowed(around path: Path) -> (share: ID, root: Path)? {
        borrowed.filter { path.relative(to: $0.root).map(Names.mayBeShared) == true }
            .max { $0.root.bytes.count < $1.root.bytes.count }
    }

    /// Whether a move to this path would take the entry into or out of a borrowed subfolder, and so into another
    /// history.
    package func changesHands(_ entry: Entry, at path: Path) -> Bool {
        !entry.isBorrowedAlone && entry.accord?.share != borrowed(around: path)?.share
    }

    /// Whether other people would have the entry at that path than have it now.
    package func isCrossed(by entry: Entry, to path: Path) -> Bool {
        changesHands(entry, at: path) || shares(holding: entry).map(\.id) != shares(around: path).map(\.id)
    }
}

extension Ledger {
    package var borders: Borders { Borders(ledger: self) }
}
