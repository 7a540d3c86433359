import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// A note's saves and bursts of typing, in an order that all machines share: by time, but never before a save that they build on,
/// whatever the clocks said.
struct Timeline {
    private struct Rank: Comparable {
        let timeMillis: Int64
        let depth: Int
        let id: ChangeID

        static func < (left: Rank, right: Rank) -> Bool {
            (left.timeMillis, left.depth, left.id) < (right.timeMillis, right.depth, right.id)
        }
    }

    /// Oldest first, repairs included.
    private let steps: [(rank: Rank, step: Step)]
    private let document: Document
    private let repeated: Set<ChangeID>

    init(of document: Document, at now: Now) {
        (self.document, repeated) = (document, document.repeatedRoots)
        let unsorted = document.steps
        var indices: [ChangeID: Int] = [:]
        indices.reserveCapacity(unsorted.count)
        let saves = unsorted.enumerated().map { index, step in
            let parents = step.origins.compactMap { indices[$0] }
            indices[step.change.id] = index
            return SaveTimes.Save(timeMillis: step.change.timeMillis, parents: parents)
        }
        steps = zip(SaveTimes.settle(saves, nowMillis: now.wallMillis), unsorted).map { settled, step in
            (Rank(timeMillis: settled.timeMillis, depth: settled.depth, id: step.change.id), step)
        }.sorted { $0.0 < $1.0 }
    }

    /// The saves, oldest first, each with its time as it is ordered here.
    var timedSaves: [(timeMillis: Int64, change: Change)] {
        steps.filter { !$0.step.change.isRepair && !repeated.contains($0.step.change.id) }.map {
            ($0.rank.timeMillis, $0.step.change)
        }
    }

    /// The latest save that is in force: no undo, and not undone. So each `undo` goes one further back.
    var latestInForce: Change? {
        var undone: Set<Bytes> = []
        for save in saves.reversed() where !undone.contains(Bytes(save.id.description.utf8.prefix(8))) {
            guard save.message.count == 13, save.message.starts(with: "undo ".utf8) else { return save }
            undone.insert(Bytes(save.message.suffix(8)))
        }
        return nil
    }

    /// Oldest first. A copy of an earlier version is no save of its own.
    var saves: [Change] { timedSaves.map(\.change) }

    /// The chosen version: the save whose id starts so, or else all saves up to that time, or else the latest
    /// save.
    /// - Returns: Also the save that came last in it.
    func version(_ choice: VersionChoice, of note: Path) throws -> (version: Version, save: Change) {
        let (typed, saves) = ((choice.typed ?? []).asciiLowercased, saves)
        if choice.typed == nil, let save = saves.last { return (Version([save.id]), save) }
        let parts = typed.split(separator: 0x2B).map { Bytes($0) }
        let matches = parts.map { part in
            let named = saves.filter { $0.id.raw.hasHexPrefix(part) }
            return named.isEmpty && part.count >= 6
                ? document.typedChanges { $0.raw.hasHexPrefix(part) } : named
        }
        let time = choice.wallMillis
        // A short time such as `2d` is hexadecimal too.
        if time == nil || typed.count >= 6, let last = matches.last?.first,
            matches.allSatisfy({ $0.count == 1 })
        {
            return (Version(matches.map { $0[0].id }), last)
        }
        let log = "`notefolder log \(note.commandWord)`"
        if let time {
            let earlier = steps.prefix { $0.rank.timeMillis <= time }.map(\.step.change)
            guard let save = earlier.last(where: { !$0.isRepair && !repeated.contains($0.id) }) else {
                throw Failure("\(note) did not exist then. \(log) shows when it began.")
            }
            let parents = Set(earlier.flatMap(\.parents.heads))
            return (Version(earlier.map(\.id).filter { !parents.contains($0) }), save)
        }
        func short(_ change: Change) -> String { String(change.id.description.prefix(12)) }
        if let several = matches.first(where: { $0.count > 1 }) {
            throw Failure(
                "Several versions of \(note) start with '\(typed.printable)': \(several.suffix(4).map(short).joined(separator: ", ")). Give more digits."
            )
        }
        let near = saves.reversed().filter {
            Bytes($0.id.description).prefix(typed.count).map(\.self).editDistance(to: typed)
                <= min(2, typed.count / 4)
        }
        let hint =
            near.isEmpty
            ? "The latest are \(saves.suffix(3).reversed().map(short).joined(separator: ", "))."
            : "Did you mean \(near.prefix(3).map(short).joined(separator: " or "))?"
        throw Failure(
            "\(note) has no version '\(typed.printable)'. \(hint) Give an id from \(log), or a time such as 2h."
        )
    }
}

extension Ledger {
    /// See `Timeline.version`.
    package func version(_ choice: VersionChoice, of note: Entry) throws -> (version: Version, save: Change) {
        try Timeline(of: document(of: note), at: context.now).version(choice, of: note.path)
    }
}
