import Basics
import NoteStore
import SyncCore
import TextMerge

/// The reply to `status`.
enum Status {
    struct Transfer {
        let activity: String
        let path: Path
        let done: Int
        let total: Int
        let unit: String
    }

    private static let recentShown: Int = 10

    /// What the store alone can tell.
    static func stored(in store: Store, machine: ID?, problems: [(path: Path, message: String)]) throws
        -> JSON
    {
        var roster = Roster()

        try store.forEachRecord(ofEntry: Store.folderEntry) { row in
            if case .roster(let event) = try row.record() {
                roster.apply(event, record: row.id)
            }
        }
        let own = try machine ?? store.value(for: "machine").flatMap(ID.init(bytes:)) ?? .zero
        let conflicts = try store.entries(marked: [.conflicted, .disputed]).compactMap(store.entry).filter(
            \.isLive
        ).map(\.path)
        return try common(
            store, roster: roster, own: own, linked: [], problems: problems, conflicts: conflicts,
            review: store.number(for: "review"),
            unsynced: store.number(for: "unsynced"))
    }

    static func live(of run: Run, explaining: Bool) throws -> JSON {
        let (ledger, store) = (run.ledger, run.context.store)
        var problems = run.context.reporter.problems
        for entry in try ledger.entries(store.entries(marked: [.tied, .pathless])) where entry.isLive {
            if entry.wanted == nil {
                problems.append(
                    (
                        entry.path,
                        "\(entry.path) is not written: its path is too deep or too long. Move it up on the machine that has it."
                    ))
            } else if ledger.roster.borrowed[entry.id]?.isReadOnly == true,
                try ledger.document(of: entry).changes(since: .empty).contains(where: {
                    $0.author == run.context.machine.id.bytes
                })
            {
                problems.append(
                    (
                        entry.path,
                        "\(entry.path) is shared read-only, so your edits stay on this machine. Ask its owner to share it for writing."
                    ))
            }
        }
        let items = try Review(run: run).items()
        var status = try common(
            store, roster: ledger.roster, own: run.context.machine.id, linked: run.exchange.links.map(\.peer),
            problems: problems,
            conflicts: items.filter(\.isConflict).map(\.path), review: items.count,
            unsynced: run.workspace.countUnsynced()
        )
        status["transfers"] = .array(
            transfers(of: run).map {
                [
                    "path": JSON($0.path), "done": JSON($0.done), "total": JSON($0.total),
                    "unit": JSON($0.unit), "activity": JSON($0.activity),
                ]
            })
        if explaining {
            let files = try unsyncedFiles(of: run)
            status["unsynced"]["files"] = .array(
                files.map { ["path": JSON($0.path), "reason": JSON($0.reason)] })
        }
        return status
    }

    static func transfers(of run: Run) -> [Transfer] {
        var found: [Transfer] = []
        let workspace = run.workspace
        if !workspace.backlog.isEmpty {
            let total = workspace.backlogTotal
            found.append(
                Transfer(
                    activity: "Reading files", path: .root, done: total - workspace.backlog.count,
                    total: total, unit: "notes"))
        }
        for link in run.exchange.links {
            guard let (remaining, total) = link.progress, total > 0 else { continue }
            let activity = "Receiving from \(run.ledger.name(of: link.peer).printable)"
            found.append(
                Transfer(
                    activity: activity, path: .root, done: min(total - remaining, 1 << 40),
                    total: min(total, 1 << 40), unit: "notes"))
        }
        for hashing in workspace.hashings.suffix(1) {
            let done = hashing.pieces.count * Blob.pieceBytes
            found.append(
                Transfer(
                    activity: "Reading \(hashing.path)", path: hashing.path, done: done,
                    total: hashing.status.size, unit: "bytes"))
        }
        for download in run.transfers.active.compactMap({ run.transfers.downloads[$0] }) {
            let (path, size) = (download.path, download.blob.size)
            found.append(
                Transfer(
                    activity: "Receiving \(path)", path: path,
                    done: min(download.written * Blob.pieceBytes, size), total: size, unit: "bytes"))
        }
        return found
    }

    /// Files here that do not travel, and files elsewhere that are not held here.
    private static func unsyncedFiles(of run: Run) throws -> [(path: Path, reason: String)] {
        var files = run.workspace.unsyncedCounts.keys.flatMap(run.workspace.unsyncedFiles).map {
            (path: $0.path, reason: $0.exclusion.reason)
        }
        try run.context.store.forEachEntry { entry in
            guard entry.isLive, !entry.isHeld else { return }
            let reason =
                run.workspace.scope.exclusion(of: entry.path)?.reason
                ?? (entry.marks.contains(.dropped)
                    ? "over the attachment budget; `notefolder fetch` gets it"
                    : "waiting for a machine that holds it")
            files.append((entry.path, "not held here: \(reason)"))
        }
        return files.sorted { $0.path < $1.path }
    }

    private static func common(
        _ store: Store, roster: Roster, own: ID, linked: [ID],
        problems given: [(path: Path, message: String)], conflicts: [Path], review: Int, unsynced: Int
    ) throws -> JSON {
        var problems = given
        let held = try store.entries(marked: .held).count
        if held > 0 { problems.insert((.root, Workspace.heldMessage(count: held)), at: 0) }
        problems += Set(conflicts).sorted().map {
            ($0, "\($0) has a conflict: both versions were kept. See `notefolder conflicts`.")
        }
        let partners =
            roster.standingLoans.filter { $0.host == own }.map(\.share.partner)
            + roster.borrowed.values.filter { !roster.hasEnded($0.id) }.map(\.partner)
        let awaited =
            roster.awaited(by: own)
            + Set(partners.map(\.id)).filter { roster.format(of: $0) < .current }.sorted()
        if try Ledger.historyFormat(in: store) > .first {
            problems += roster.awaited(by: own).map {
                let name = roster.name(of: $0).printable
                return (
                    .root,
                    "\(name) has not shown that it can read this folder's newer changes. Upgrade notefolder there."
                )
            }
        }
        let peers = roster.peers(of: own, partners: partners).filter { $0.role != .removed }.map {
            peer -> JSON in
            [
                "name": .string(peer.machine.name), "id": JSON(peer.machine.id),
                "connected": JSON(linked.contains(peer.machine.id)), "role": JSON(peer.role.rawValue),
            ]
        }
        var recent: [Entry] = []
        for number in try store.latestEntries(limit: 100)
        where recent.count < recentShown && !recent.contains(where: { $0.number == number }) {
            if let entry = try store.entry(number), entry.isLive { recent.append(entry) }
        }
        let (notes, attachments) = try (store.tally(of: .note), store.tally(of: .attachment))
        let elsewhere = notes.live - notes.files + attachments.live - attachments.files
        return [
            "watching": false, "name": .string(roster.name(of: own)), "id": JSON(own), "paused": false,
            "notes": JSON(notes.live), "attachments": JSON(attachments.live), "peers": .array(peers),
            "problems": .array(problems.map { ["path": JSON($0.path), "message": JSON($0.message)] }),
            "conflicts": JSON(conflicts.count), "heldDeletions": JSON(held),
            "review": JSON(review), "format": JSON(roster.groupFormat(of: own).number),
            "awaited": .array(awaited.map { .string(roster.name(of: $0)) }),
            "unsynced": ["count": JSON(unsynced + elsewhere)],
            "transfers": [],
            "recent": .array(
                recent.map {
                    [
                        "path": JSON($0.path),
                        "author": .string(roster.name(of: $0.node.modified?.author ?? own)),
                        "time": .time($0.node.modified?.timeMillis ?? 0),
                    ]
                }),
            "invitations": [],
        ]
    }
}
