import Basics

/// Collects what the person should hear of: events as they happen, and problems while they last.
final class Reporter {
    /// Why something is stuck. Each is cleared by the part of the engine that raised it.
    enum Topic: Int { case reading, writing, listing, watching, space, store, sidecar, peer, transfer }

    private struct Key: Hashable {
        let topic: Topic
        let path: Path
    }

    /// More routine events of one kind than this, in one turn, are told as a running total.
    private static let mostToldSingly: Int = 12
    private static let mostProblems: Int = 1000
    private static let routineKinds: [(kind: FolderEvent.Kind, verb: String)] = [
        (.saved, "Recorded"), (.received, "Received"), (.renamed, "Moved"), (.deleted, "Deleted"),
    ]

    private var events: [FolderEvent] = []
    private var totals: [FolderEvent.Kind: Int] = [:]
    private var standing: [Key: String] = [:]

    func report(_ kind: FolderEvent.Kind, _ message: String, path: Path? = nil, incoming: [Path] = []) {
        events.append(FolderEvent(kind, message, path: path, incomingPaths: incoming))
    }

    /// Reports the problem unless it stands already.
    func raise(_ topic: Topic, at path: Path = .root, _ message: String) {
        let key = Key(topic: topic, path: path)
        guard standing[key] != message, standing.count < Reporter.mostProblems else { return }
        standing[key] = message
        report(.problem, message, path: path.isRoot ? nil : path)
    }

    func clear(_ topic: Topic, at path: Path = .root) {
        if !standing.isEmpty { standing[Key(topic: topic, path: path)] = nil }
    }

    func clear(_ topic: Topic, beneath directory: Path) {
        standing = standing.filter { $0.key.topic != topic || !directory.contains($0.key.path) }
    }

    var problems: [(path: Path, message: String)] {
        standing.sorted { ($0.key.path, $0.key.topic.rawValue) < ($1.key.path, $1.key.topic.rawValue) }
            .map { ($0.key.path, $0.value) }
    }

    /// Drops the events that tell of work which was rolled back.
    func keepOnlyProblems() {
        events.removeAll { $0.kind != .problem }
    }

    /// Bulk work is over, so its totals are final.
    func reportTotals() {
        for (kind, verb) in Reporter.routineKinds {
            if let total = totals.removeValue(forKey: kind) { report(kind, "\(verb) \(total) files.") }
        }
    }

    /// For when another event has given the outcome.
    func dropRoutineEvents(of kind: FolderEvent.Kind) {
        guard totals.removeValue(forKey: kind) != nil || events.count > Reporter.mostToldSingly else {
            return
        }
        events.removeAll { $0.kind == kind }
    }

    func takeEvents() -> [FolderEvent] {
        var taken = events
        events = []
        guard taken.count > Reporter.mostToldSingly else { return taken }
        for (kind, verb) in Reporter.routineKinds {
            let group = taken.filter { $0.kind == kind }
            guard group.count > Reporter.mostToldSingly else { continue }
            taken.removeAll { $0.kind == kind }
            let incoming = group.flatMap(\.incomingPaths).map { Path($0) }
            let total = totals[kind, default: 0] + group.count
            totals[kind] = total
            taken.insert(
                FolderEvent(.progress, "\(verb) \(total) files so far", incomingPaths: incoming), at: 0)
        }
        return taken
    }
}
