import Basics
import FolderAPI

/// Collects what the person should hear of: events as they happen, and problems while they last.
package final class Reporter {
    /// Why something is stuck. Each is cleared by the part of the engine that raised it.
    package enum Topic: Int {
        case reading, writing, listing, watching, space, store, sidecar, peer, transfer, skipping, mount,
            purge
    }

    private struct Problem {
        let message: String
        /// Whether it keeps more than one file from syncing.
        let isGrave: Bool
    }

    private struct Key: Hashable {
        let topic: Topic
        let path: Path
    }

    /// More routine events of one kind than this, in one turn, are told as a running total.
    private static let mostToldSingly: Int = 12
    /// Of the grave problems, and of the others, this many are told one by one.
    private static let mostProblems: Int = 1000
    private static let longestHeldMillis: Int64 = 60_000
    private static let routineKinds: [(kind: Event.Kind, verb: String)] = [
        (.saved, "Recorded"), (.received, "Received"), (.renamed, "Moved"), (.deleted, "Deleted"),
    ]

    private var events: [Event] = []
    private var typed: [Path: (message: String, sinceMillis: Int64, dueMillis: Int64)] = [:]
    private var totals: [Event.Kind: Int] = [:]
    /// There are at most a few for each path in the folder.
    private var standing: [Key: Problem] = [:]
    private var graveCount: Int = 0
    /// What a scan has cleared in this turn. If it finds the same again, that is no news.
    private var rechecked: [Key: String] = [:]

    package func report(_ kind: Event.Kind, _ message: String, path: Path? = nil, incoming: [Path] = []) {
        events.append(Event(kind, message, path: path, incomingPaths: incoming))
    }

    /// Holds a write-back's event until typing in that file has paused, so that the hook runs once for a burst.
    package func reportAfterTyping(_ message: String, path: Path, at now: Int64) {
        let since = typed[path]?.sinceMillis ?? now
        typed[path] = (message, since, min(now + Typing.pauseMillis, since + Reporter.longestHeldMillis))
    }

    package var nextDeadline: Int64? { typed.values.lazy.map(\.dueMillis).min() }

    package func reportTyping(dueBy now: Int64) {
        for (path, held) in typed.filter({ $0.value.dueMillis <= now }).sorted(by: { $0.key < $1.key }) {
            typed[path] = nil
            report(.received, held.message, path: path, incoming: [path])
        }
    }

    /// Reports the problem unless it stands already.
    /// - Parameter isGrave: Whether its cause lies beyond `path`, as with a full disk. No number of lesser
    ///   problems hides such a one, or one with the whole folder.
    package func raise(_ topic: Topic, at path: Path = .root, _ message: String, isGrave: Bool = false) {
        let key = Key(topic: topic, path: path)
        guard standing[key]?.message != message else { return }
        clear(topic, at: path)
        let isGrave = isGrave || path.isRoot
        let alike = isGrave ? graveCount : standing.count - graveCount
        standing[key] = Problem(message: message, isGrave: isGrave)
        if isGrave { graveCount += 1 }
        guard path.isRoot || alike < Reporter.mostProblems, rechecked[key] != message else { return }
        report(.problem, message, path: path.isRoot ? nil : path)
    }

    package func clear(_ topic: Topic, at path: Path = .root) {
        guard !standing.isEmpty else { return }
        if standing.removeValue(forKey: Key(topic: topic, path: path))?.isGrave == true { graveCount -= 1 }
    }

    package func clear(_ topic: Topic, beneath directory: Path) {
        for (key, problem) in standing.filter({ $0.key.topic == topic && directory.contains($0.key.path) }) {
            rechecked[key] = problem.message
            clear(topic, at: key.path)
        }
    }

    /// The grave ones first. Those past the limit are only counted.
    package var problems: [(path: Path, message: String)] {
        let all = problems { _ in true }
        let shown =
            all.prefix(graveCount).prefix(Reporter.mostProblems)
            + all.dropFirst(graveCount).prefix(Reporter.mostProblems)
        guard shown.count < all.count else { return all }
        let rest = counted(all.count - shown.count, "more problem")
        return Array(shown) + [(.root, "Not listed: \(rest). Deal with those above to see the rest.")]
    }

    /// All that stand under some topics, the grave ones first.
    package func problems(where isIncluded: (Topic) -> Bool) -> [(path: Path, message: String)] {
        standing.filter { isIncluded($0.key.topic) }.sorted {
            ($0.value.isGrave ? 0 : 1, $0.key.path, $0.key.topic.rawValue)
                < ($1.value.isGrave ? 0 : 1, $1.key.path, $1.key.topic.rawValue)
        }.map { ($0.key.path, $0.value.message) }
    }

    /// Drops the events that tell of work which was rolled back.
    package func keepOnlyProblems() {
        events.removeAll { $0.kind != .problem }
    }

    /// Bulk work is over, so its totals are final.
    package func reportTotals() {
        for (kind, verb) in Reporter.routineKinds {
            if let total = totals.removeValue(forKey: kind) { report(kind, "\(verb) \(total) files.") }
        }
    }

    /// For when another event has given the outcome.
    package func dropRoutineEvents(of kind: Event.Kind) {
        guard totals.removeValue(forKey: kind) != nil || events.count > Reporter.mostToldSingly else {
            return
        }
        events.removeAll { $0.kind == kind }
    }

    package func takeEvents() -> [Event] {
        var taken = events
        (events, rechecked) = ([], [:])
        guard taken.count > Reporter.mostToldSingly else { return taken }
        for (kind, verb) in Reporter.routineKinds {
            let group = taken.filter { $0.kind == kind }
            guard group.count > Reporter.mostToldSingly else { continue }
            taken.removeAll { $0.kind == kind }
            let incoming = group.flatMap(\.incomingPaths)
            let total = totals[kind, default: 0] + group.count
            totals[kind] = total
            taken.insert(
                Event(.progress, "\(verb) \(total) files so far", incomingPaths: incoming), at: 0)
        }
        return taken
    }
}
