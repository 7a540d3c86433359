import Basics

/// What a format 2 change records about merges, beside its edits.
struct Verdicts: Sendable {
    /// For a repair: what its merge had to guess.
    var disputes: [Dispute] = []
    /// For a repair: the keys of the words that a rule gave up though no save removed them.
    var retired: [Int] = []
    /// For a save: the ids of the disputes that it ends.
    var settled: [Int] = []

    var isEmpty: Bool { disputes.isEmpty && retired.isEmpty && settled.isEmpty }
}

extension Verdicts {
    init(from reader: inout ByteReader, of kind: Change.Kind) throws {
        if kind == .repair {
            self.init(disputes: try reader.list(Dispute.init(from:)), retired: try reader.keys())
        } else {
            self.init(settled: try reader.keys())
        }
    }

    func write(to writer: inout ByteWriter, of kind: Change.Kind) {
        if kind == .repair { writer.list(disputes) { $1.write(to: &$0) } }
        writer.keys(kind == .repair ? retired : settled)
    }
}

extension History {
    /// The disputes that the repairs in `version` recorded and no save in `wider`, which holds it, has settled.
    /// They come in the same order on every machine.
    func openDisputes(at version: [Node], asOf wider: [Node]) -> [Dispute] {
        guard !verdicts.isEmpty else { return [] }
        let holders = graph.holders([version, wider], after: EventGraph.origin)
        var settlers: [Int: [Node]] = [:]
        for (node, verdicts) in verdicts where holders[node] & 2 != 0 {
            for id in verdicts.settled { settlers[id, default: []].append(node) }
        }
        return verdicts.keys.filter { holders[$0] & 1 != 0 }.sorted(by: precedes).flatMap { repair in
            verdicts[repair]!.disputes.filter { dispute in
                // The same dispute may arise again after it was settled.
                (settlers[dispute.id] ?? []).allSatisfy {
                    precedes($0, repair) && graph.reduced([$0, repair]) == [repair]
                }
            }
        }
    }

    /// The format 1 marks in a version, as disputes.
    func markedDisputes(at version: [Node]) -> [Dispute] {
        guard !marks.isEmpty else { return [] }
        let holders = graph.holders([version], after: EventGraph.origin)
        return marks.keys.filter { holders[$0] != 0 }.sorted(by: precedes).flatMap {
            marks[$0]!.compactMap(Dispute.init)
        }
    }
}
