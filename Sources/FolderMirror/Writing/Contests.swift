import Basics
import FolderAPI
import FolderHistory
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// Writes the records that must come before an entry can take its name: it joins copies of one note, and
/// mends paths that concurrent moves have made too deep.
struct Contests: MirrorPart {
    let workspace: Workspace
    private let progress: WriteProgress
    /// While a catch-up is half done, two notes may only seem to want one name.
    private let isCatchingUp: Bool
    private let leavers: Leavers

    init(workspace: Workspace, progress: WriteProgress, isCatchingUp: Bool) {
        leavers = Leavers(in: workspace.ledger)
        (self.workspace, self.progress, self.isCatchingUp) = (workspace, progress, isCatchingUp)
    }

    /// Moves that were each within the limits can together put a file past them. It then keeps the place that
    /// it has here, on every machine. Returns whether the entry can go on.
    func resolveDepth(of entry: Entry) throws -> Bool {
        guard entry.isLive, entry.wanted == nil, let path = entry.file?.path,
            scope.exclusion(of: path) == nil
        else { return true }
        if isCatchingUp {
            progress.wait(entry)
        } else {
            try ledger.rename(entry, to: path)
            context.reporter.report(
                .notice,
                "\(path) stays here, since moving its directory would make its path too deep or too long.",
                path: path)
        }
        return false
    }

    /// A copy that equals a version in a note's history is that version, and so follows its rename or
    /// deletion. Returns whether the entry can go on.
    func resolveCopies(of entry: Entry) throws -> Bool {
        let (copy, isDeleted) = try (predecessor(of: entry), ledger.livesOnlyAsCopy(entry))
        let recovered = try recoveredCopy(of: entry)
        guard copy != nil || isDeleted || recovered != nil else { return true }
        if isCatchingUp {
            progress.wait(entry)
        } else if isDeleted {
            try ledger.delete(entry, seen: entry.node.version)
        } else if let recovered {
            return try !ledger.uniteIfSafe(entry, recovered)
        } else if let copy, try ledger.areCopies(entry, copy) {
            return try !ledger.uniteIfSafe(entry, copy)
        } else {
            return true
        }
        return false
    }

    /// A file that outlived its history is ahead of that history while it comes back. Merging the two before they meet
    /// would put old lines into the file. Returns whether the entry can go on.
    func resolvePast(of entry: Entry) throws -> Bool {
        guard isCatchingUp, entry.isNote, entry.isLive, entry.file != nil, entry.node.version.heads.count > 1,
            try ledger.document(of: entry).lacksAnOrigin
        else { return true }
        progress.wait(entry)
        return false
    }

    /// Returns whether the entry can go on to take its name, plain or suffixed.
    func resolveContest(of entry: Entry, with rivals: [Entry]) throws -> Bool {
        if isCatchingUp, entry.file?.path != entry.wanted {
            progress.wait(entry)
            return false
        }
        for rival in rivals where !isCatchingUp && rival.disk.intent == nil {
            // Once people have seen them side by side, an edit that makes them alike does not make them one.
            let standApart = try [entry, rival].allSatisfy {
                try $0.file != nil && $0.file?.path == ledger.target(of: $0)
            }
            guard try ledger.areOne(entry, rival, byLikeness: !standApart) else { continue }
            let (one, other) = try ledger.closerPair(than: entry, rival, among: leavers) ?? (entry, rival)
            guard try ledger.uniteIfSafe(one, other) else { continue }
            if one !== entry, other !== entry { queues.unsettled.add(entry.number) }
            return false
        }
        if !isCatchingUp, let copy = try self.copy(of: entry), try ledger.uniteIfSafe(entry, copy) {
            return false
        }
        for rival in rivals where !rival.disk.isUnsettled {
            if let path = rival.file?.path, try path != ledger.target(of: rival) {
                try queues.unsettle(rival)
            }
        }
        return true
    }

    /// Another entry that is only a copy of this one's file, made while that had its suffixed name.
    private func copy(of entry: Entry) throws -> Entry? {
        guard entry.tie == nil, let wanted = entry.wanted else { return nil }
        return try ledger.claimants(of: Names.suffixed(wanted, for: entry.id)).first {
            try $0.tie == nil && $0.disk.intent == nil && $0.node.blob == entry.node.blob
                && (entry.isAttachment || ledger.haveRelatedText(entry, $0))
        }
    }

    /// An attachment has no sidecar, so its file is recorded anew after a loss of history. Finds that record where the two no
    /// longer want one name: the file had a suffix for a rival that has gone, or has been moved since.
    private func recoveredCopy(of entry: Entry) throws -> Entry? {
        guard entry.isAttachment, entry.isLive, entry.file == nil, entry.tie == nil,
            let blob = entry.node.blob
        else { return nil }
        if let suffixed = try copy(of: entry) { return suffixed }
        let last = try store.number(for: WholeFiles.recoveredKey)
        guard last > 0, entry.number > last else { return nil }
        return try ledger.entries(store.entries(withBlob: blob.id)).first {
            $0.number <= last && $0.isLive && $0.tie == nil && $0.disk.intent == nil
                && $0.wanted != entry.wanted
                && $0.node.birthplaces.map(ledger.tree.firstPath) == [entry.wanted]
                // A newer file is a copy that somebody has made under the old name.
                && entry.node.created?.timeMillis ?? .max <= $0.node.created?.timeMillis ?? .min
        }
    }

    /// A note of ours, made before we knew of `entry`, that stands where that was before its deletion, or
    /// its own or its directory's rename. It may be an old copy of it.
    private func predecessor(of entry: Entry) throws -> Entry? {
        guard entry.isNote, entry.tie == nil, entry.joinedInto == nil, entry.file == nil,
            entry.disk.formerLineage == nil,
            let birthplace = ledger.tree.leader(among: entry.node.birthplaces),
            !entry.isLive || entry.node.isRenamed || ledger.tree.hasMoved(birthplace.directory)
        else { return nil }
        let paths = [
            entry.isLive ? ledger.tree.path(of: birthplace) : entry.wanted,
            ledger.tree.firstPath(of: birthplace),
        ]
        return try paths.compactMap { $0 }.flatMap(ledger.claimants).first {
            $0.isNote && $0.tie == nil && $0.disk.intent == nil && $0.number < entry.number
                && !$0.node.isRenamed
                && $0.node.created?.author == context.machine.id
        }
    }
}
