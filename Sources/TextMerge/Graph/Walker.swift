import Basics

/// Computes the raw merge: the text of any version as Eg-walker defines it, with no tidying.
///
/// All its state is a cache. Answers never depend on what was asked before.
struct Walker {
    /// Up to this many changes are woven in needlessly rather than start a new weave.
    private static let slack: Int = 256

    private static let largeBytes: Int = 48 << 20

    private(set) var weave: Weave?
    private var texts: RecentValues<Bytes> = RecentValues(atMost: 6)

    var footprintBytes: Int { texts.bytes + (weave?.footprintBytes ?? 0) }

    mutating func remember(_ text: Bytes, at node: Node) {
        texts.remember(text, at: [node], bytes: text.count)
    }

    mutating func length(at version: [Node], in history: History) -> Int {
        if version.count < 2 { return version.first.map { history.entries[$0].length } ?? 0 }
        extendWeave(to: version, in: history)
        weave!.prepare(version, in: history.graph)
        return weave!.tree.visibleLength
    }

    /// Weaves in the latest change, whose parents are a merge that `length` has just prepared the weave for. Coming back
    /// to it later would take as long again.
    mutating func weaveLatest(in history: History) {
        weave!.addPrepared(history.entries.count - 1, from: history)
    }

    mutating func text(at version: [Node], in history: History) -> Bytes {
        if version.isEmpty { return [] }
        if let known = texts.value(at: version) { return known }
        let text =
            (version.count == 1 ? replayed(to: version[0], in: history) : nil) ?? woven(version, in: history)
        texts.remember(text, at: version, bytes: text.count)
        return text
    }

    /// A weave that holds `version` and can be read.
    mutating func readableWeave(for version: [Node], in history: History) -> Weave {
        extendWeave(to: version, in: history)
        fetchBaseText(in: history)
        return weave!
    }

    /// The edits that lead from the raw text of one version to that of a later one. No text is read.
    mutating func splices(from old: [Node], to new: [Node], in history: History) -> [Splice] {
        trim(for: old + new, in: history.graph)
        extendWeave(to: old + new, in: history)
        var (splices, offset) = ([Splice](), 0)
        weave!.forEachStrand(seenBy: history.graph.holders([old, new], after: weave!.base)) { strand in
            let end = offset + (strand.shownBy & 1 == 1 ? strand.bytes.count : 0)
            if strand.shownBy == 1 || strand.shownBy == 2 {
                splices.extend(offset..<end, with: strand.shownBy == 2 ? history.inserted[strand.bytes] : [])
            }
            offset = end
            return true
        }
        return splices
    }

    /// Drops a weave that reaches much further back than merging `heads` needs, as reading it costs its size.
    mutating func trim(for heads: [Node], in graph: EventGraph) {
        guard let base = weave?.base, graph.count - base > 4 * Self.slack else { return }
        if graph.count - graph.criticalNode(of: heads) < Self.slack { weave = nil }
    }

    /// Gives up caches that would add much to the memory that a large merge takes.
    mutating func shedIfLarge() {
        if footprintBytes > Self.largeBytes { self = Walker() }
    }

    mutating func shedCaches() {
        weave = nil
        texts.shed()
    }

    /// Follows single parents back to a root or a known text, and applies the changes from there.
    private mutating func replayed(to target: Node, in history: History) -> Bytes? {
        var chain: [Node] = []
        var node = target
        var start: Bytes?
        let known = texts.entries.compactMap { $0.version.count == 1 ? $0.version[0] : nil }
        while start == nil {
            if node == EventGraph.origin {
                start = []
            } else if known.contains(node) {
                start = texts.value(at: [node])
            } else if node == weave?.base, let text = weave?.baseText {
                start = text
            } else if let parent = history.graph.soleParent(of: node) {
                chain.append(node)
                node = parent
            } else {
                chain.append(node)
                let parents = history.graph.parents(of: node).sorted()
                guard let text = texts.value(at: parents) else { return nil }
                start = text
            }
        }
        return history.replay(chain.reversed(), on: start!)
    }

    /// The text of a version, by way of the weave and without filling the cache of texts.
    mutating func woven(_ version: [Node], in history: History) -> Bytes {
        extendWeave(to: version, in: history)
        fetchBaseText(in: history)
        weave!.prepare(version, in: history.graph)
        return weave!.text(in: history)
    }

    private mutating func extendWeave(to version: [Node], in history: History) {
        if let missing = weave?.claimMissing(from: version, in: history.graph) {
            let needless =
                missing.count > Self.slack && version.count > 1
                ? history.graph.criticalNode(of: version) : EventGraph.origin
            if missing.count(where: { $0 < needless }) <= Self.slack {
                return weave!.add(missing, from: history)
            }
        }
        let critical = history.graph.criticalNode(of: version)
        weave = Weave(
            holding: version,
            from: critical < Self.slack || version.count == 1 ? EventGraph.origin : critical, in: history)
    }

    private mutating func fetchBaseText(in history: History) {
        guard let base = weave?.base, weave?.baseText == nil else { return }
        let text =
            replayed(to: base, in: history)
            ?? Weave(holding: [base], from: EventGraph.origin, in: history).text(in: history)
        weave!.baseText = text
    }
}

extension Weave {
    /// A new weave of `version`, in which `base` must be critical. It is prepared for the last head woven in.
    init(holding version: [Node], from base: Node, in history: History) {
        self.init(base: base, in: history)
        add(claimMissing(from: version, in: history.graph)!, from: history)
    }
}
