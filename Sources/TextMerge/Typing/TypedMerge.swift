/// Decides when a merge with keystrokes in it is left as Eg-walker gives it.
///
/// People who type live see each other, so their letters are never tidied. A save is blind: where it has touched a
/// line that was typed in meanwhile, or has crossed another save, the whole merge goes by the usual rules.
struct TypedMerge {
    private let heads: [Node]
    private let history: History
    /// The changes other than keystrokes that some head lacks.
    private var saves: Set<Node> = []
    private var hasKeystrokes: Bool = false
    /// Whether some head has all of `saves`, so that they are merged with each other already.
    private var hasLeader: Bool = false

    /// - Complexity: O(n) in the changes that some head lacks, for each head.
    init(_ heads: [Node], in history: History) {
        (self.heads, self.history) = (heads, history)
        guard heads.count > 1, !history.burstEnds.isEmpty else { return }
        for head in heads {
            var lacksSave = false
            history.graph.difference(heads, [head]) { node, _ in
                if history.entries[node].isKeystroke {
                    hasKeystrokes = true
                    return
                }
                lacksSave = true
                saves.insert(node)
            }
            hasLeader = hasLeader || !lacksSave
        }
    }

    /// Whether the heads differ by nothing but keystrokes.
    var isAllTyped: Bool { heads.count < 2 || (hasKeystrokes && saves.isEmpty) }

    /// Whether two heads each have a save that the other lacks. Each writes a changed word anew, so the raw merge can double it.
    var savesHaveCrossed: Bool { !saves.isEmpty && !hasLeader }

    /// Whether there was typing, and the raw merge is sure to lack only what people removed. Repairs that cross can each
    /// delete another copy of a line.
    var mayFallBackOnRaw: Bool {
        hasKeystrokes
            && !saves.contains { node in
                history.entries[node].kind == .repair
                    && history.edits[history.entries[node].edits].contains { $0.deleted > 0 }
            }
    }

    /// - Parameter weave: A readable one that holds the heads. It is asked for only if there are saves too.
    func stands(in weave: @autoclosure () -> Weave) -> Bool {
        guard !isAllTyped else { return true }
        guard hasKeystrokes, hasLeader, heads.count <= 64, saves.isDisjoint(with: history.roots) else {
            return false
        }
        let weave = weave()
        return !CollisionScan.findsCollision(
            among: history.graph.holders(heads.map { [$0] }, after: weave.base), in: weave, history: history,
            saves: saves)
    }
}
