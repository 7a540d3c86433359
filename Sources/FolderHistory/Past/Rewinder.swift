import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// Carries out `undo --since` and `restore DIR --at`: works out how the folder differs from a `FormerState`, and closes
/// the gap with ordinary edits, renames and deletions. They are committed together, so a crash leaves all or none.
package struct Rewinder {
    private struct Step {
        let entry: Entry
        /// Nil to delete it.
        var path: Path?
        var content: Bytes?
    }

    private static let message: String = "put back"

    private let history: History
    private let isOnDisk: (Path) -> Bool
    private let isAtHand: (Blob) throws -> Bool
    private var steps: [Step] = []
    private var skipped: [Problem] = []
    private var returns: [FormerState.Return] = []

    private var ledger: Ledger { history.ledger }

    /// - Parameter isAtHand: Whether this machine has the content of an attachment.
    package init(
        history: History, isOnDisk: @escaping (Path) -> Bool, isAtHand: @escaping (Blob) throws -> Bool
    ) {
        (self.history, self.isOnDisk, self.isAtHand) = (history, isOnDisk, isAtHand)
    }

    package mutating func answer(_ request: RewindRequest) throws -> Rewinding {
        try findSteps(for: request)
        try settleAttachments()
        try settleNames()
        var reply = Rewinding()
        (reply.changes, reply.skipped) = (
            steps.flatMap(changes).sorted { $0.path < $1.path }, skipped.sorted { $0.path < $1.path }
        )
        reply.plan = ID(hashing: reply.changes.json.encoded())
        guard !request.isDryRun else { return reply }
        guard request.plan ?? reply.plan == reply.plan else {
            throw Failure(
                "The folder has changed since that list was made, so nothing was done. Run the command again."
            )
        }
        for move in returns where !skipped.contains(where: { move.from.contains($0.path) }) {
            guard try !ledger.store.hasLiveEntry(beneath: move.to), try ledger.claimants(of: move.to).isEmpty
            else { continue }
            try ledger.moveDirectory(move.directory, to: move.place)
        }
        for step in steps { try take(step) }
        reply.isDone = true
        return reply
    }

    private mutating func findSteps(for request: RewindRequest) throws {
        let former = try FormerState(
            of: ledger, afterMillis: request.afterMillis, authors: request.author.map(history.finder.machines)
        )
        returns = former.returns.filter { request.path.contains($0.from) || request.path.contains($0.to) }
        var numbers: [Int] = []
        // Without its rules, files that were kept private would begin to travel. So the ignore file is left alone.
        try ledger.store.forEachEntry { entry in
            if entry.isNote || entry.isAttachment, entry.tie == nil, entry.wanted != nil,
                former.mayDiffer(entry)
            {
                numbers.append(entry.number)
            }
        }
        var isKnown =
            try history.finder.isDirectory(request.path) || !ledger.entries(wanting: request.path).isEmpty
        for entry in try ledger.entries(numbers.sorted()) {
            let (path, deletions) = try former.place(of: entry)
            guard [path, entry.wanted].contains(where: { $0.map(request.path.contains) == true }) else {
                continue
            }
            isKnown = true
            let file = try former.file(of: entry, at: path, deletions: deletions)
            let content = try file.content.flatMap { try $0 == ledger.content(of: entry) ? nil : $0 }
            ledger.trimDocuments()
            if try former.hasLaterGuest(entry, as: file, changingText: content != nil) {
                skip(
                    entry,
                    "it was shared later, and its guest has never had the earlier text. Restore it by name to send that."
                )
            } else if content != nil || file.path != (entry.isLive ? entry.wanted : nil) {
                steps.append(Step(entry: entry, path: file.path, content: content))
            }
        }
        guard isKnown else {
            throw Failure(
                "There is no note or directory \(request.path), and there was none then. `notefolder log` shows what there has been."
            )
        }
    }

    /// Each version of an attachment is a node of its own. An earlier one comes back only in place of one that goes, and
    /// the present one goes only if the earlier can come back.
    private mutating func settleAttachments() throws {
        let leaving = Dictionary(
            steps.filter { $0.entry.isAttachment && $0.entry.isLive }.map {
                ($0.entry.number, $0.path == nil)
            }
        ) { $1 }
        var (cancelled, seen) = (Set<Int>(), Set<Bytes>())
        for step in steps where !step.entry.isLive {
            guard let blob = step.entry.node.blob, let path = step.path else { continue }
            let rivals = try ledger.claimants(of: path).filter(\.isAttachment)
            let present = rivals.first { $0.node.blob == blob } ?? rivals.first
            let isFirst = seen.insert(blob.id.bytes + path.bytes).inserted
            if isFirst, present?.node.blob != blob {
                if let present, leaving[present.number] == nil {
                    skip(step.entry, "another version has taken its place, and stays.")
                } else if try isAtHand(blob) {
                    continue
                } else {
                    skip(
                        step.entry,
                        "this machine has no copy of its earlier version. One that received the change keeps it for 30 days."
                    )
                }
            }
            cancelled.insert(step.entry.number)
            if isFirst, let present, leaving[present.number] == true { cancelled.insert(present.number) }
        }
        steps.removeAll { cancelled.contains($0.entry.number) }
    }

    /// Gives a number to each name that a file which stays has taken meanwhile.
    private mutating func settleNames() throws {
        let moving = Set(steps.filter { $0.path != $0.entry.wanted }.map(\.entry.number))
        var given: Set<Path> = []
        for (index, step) in steps.enumerated() {
            guard let path = step.path, !step.entry.isLive || path != step.entry.wanted else { continue }
            let free = try NameContest.freePath(like: path) { candidate in
                try given.contains(candidate)
                    || ledger.claimants(of: candidate).contains { !moving.contains($0.number) }
                    || (isOnDisk(candidate) && ledger.entry(withFileAt: candidate) == nil
                        && !ledger.store.hasLiveEntry(beneath: candidate))
            }
            given.insert(free)
            steps[index].path = free
        }
    }

    private mutating func skip(_ entry: Entry, _ reason: String) {
        skipped.append(Problem("\(entry.path) is left as it is: \(reason)", at: entry.path))
    }

    private func changes(of step: Step) -> [Rewinding.Change] {
        func change(_ action: Rewinding.Change.Action, _ path: Path, from: Path? = nil) -> Rewinding.Change {
            Rewinding.Change { ($0.action, $0.path, $0.from) = (action, path, from) }
        }
        guard let path = step.path else { return [change(.delete, step.entry.path)] }
        guard step.entry.isLive else { return [change(.restore, path)] }
        return (path == step.entry.wanted ? [] : [change(.rename, path, from: step.entry.wanted)])
            + (step.content == nil ? [] : [change(.edit, path)])
    }

    private func take(_ step: Step) throws {
        let entry = step.entry
        guard let path = step.path else { return try ledger.delete(entry, seen: entry.node.version) }
        if let blob = entry.node.blob, !entry.isLive {
            _ = try ledger.createAttachment(
                blob, at: path, timeMillis: ledger.context.now.wallMillis,
                modes: entry.history.attributes.modes)
            return
        }
        // Guests must get the former text only where it stood, and the present text only where that does.
        let isEntering =
            !ledger.borders.shares(around: path).isEmpty && ledger.borders.shares(holding: entry).isEmpty
        if path != entry.wanted, !isEntering { try ledger.rename(entry, to: path) }
        if step.content != nil || !entry.isLive {
            try ledger.edit(entry, to: step.content ?? ledger.content(of: entry), message: Rewinder.message)
        }
        if path != entry.wanted { try ledger.rename(entry, to: path) }
        ledger.trimDocuments()
    }
}
