import Basics

/// Who put some words into the texts of a merge, and so how often each has a right to stand.
struct WordOrigins {
    /// Bounds the texts that are read to tell a word that was put back from a second one.
    private static let mostTexts: Int = 32

    /// The words that repairs have written anew.
    private(set) var rewritten: Set<Int> = []
    private let history: History
    /// In the text at the floor, or at a root. What two beginnings of one note share was typed once.
    private var first: [Int: Int] = [:]
    /// In the roots that are copies of some version, and in stale saves that brought back what had gone by the floor,
    /// or what another save has typed since.
    private var repeated: [Int: [(node: Node, count: Int)]] = [:]
    /// Ancestors first.
    private var saves: [Int: [(node: Node, count: Int)]] = [:]

    init(
        of words: Set<Int>, since floor: Bytes, through nodes: [Node], in history: History,
        twins: [Node: [Node]]
    ) {
        self.history = history
        first = WordOrigins.census(floor, of: words)
        var gone: [Int: Int] = [:]
        if nodes.contains(where: history.mayRevive), let oldest = nodes.min() {
            let past = history.graph.holders([[oldest]], after: EventGraph.origin)
            let ancestors = past.nodes.filter { $0 != oldest && past[$0] != 0 }
            gone = WordOrigins.insertions(of: words.subtracting(first.keys), by: ancestors, in: history)
        }
        let savers =
            nodes.contains(where: history.isRevival) ? nodes.filter { history.entries[$0].kind == .save } : []
        let typed = WordOrigins.insertions(of: words, by: savers, in: history)
        for node in nodes.sorted() {
            let own = WordOrigins.insertions(of: words, by: [node], in: history)
            switch history.entries[node].kind {
            case .repair: rewritten.formUnion(own.keys)
            case .root where history.copies[node] != nil || twins[node] != nil:
                for (word, count) in own { repeated[word, default: []].append((node, count)) }
            case .root: first.merge(own, uniquingKeysWith: max)
            default:
                for (word, count) in own {
                    if (gone[word] != nil && history.mayRevive(node))
                        || (typed[word] ?? 0 > count && history.isRevival(node))
                    {
                        repeated[word, default: []].append((node, count))
                    } else {
                        saves[word, default: []].append((node, count))
                    }
                }
            }
        }
    }

    /// For each line, given by its words, how often the rarest was typed. A save that only puts back what had been
    /// removed has typed nothing.
    func timesTyped(rarestOf lines: [Int: [Int]], textAfter: ((Node) -> Bytes)?) -> [Int: Int] {
        func total(_ word: Int, _ typings: [(node: Node, count: Int)]) -> Int {
            max(typings.reduce(first[word] ?? 0) { $0 + $1.count }, repeated[word]?.map(\.count).max() ?? 1)
        }
        let rarest = lines.compactMapValues { words in
            words.map { (times: total($0, saves[$0] ?? []), word: $0) }.min { $0 < $1 }
        }
        let doubtful = Set(rarest.values.filter { $0.times > 1 }.map(\.word))
        let savers = Set(doubtful.flatMap { saves[$0] ?? [] }.map(\.node))
        guard let textAfter, savers.count <= WordOrigins.mostTexts else { return rarest.mapValues(\.times) }
        let after = Dictionary(
            uniqueKeysWithValues: savers.map { node in
                (
                    node,
                    (
                        words: WordOrigins.census(textAfter(node), of: doubtful),
                        past: history.graph.holders([[node]], after: EventGraph.origin)
                    )
                )
            })
        return rarest.mapValues { times, word in
            guard times > 1 else { return times }
            var typings: [(node: Node, count: Int)] = []
            for (node, count) in saves[word] ?? [] {
                let (words, past) = after[node]!
                let before = max(
                    typings.reduce(first[word] ?? 0) { $0 + (past[$1.node] != 0 ? $1.count : 0) },
                    repeated[word]?.filter { past[$0.node] != 0 }.map(\.count).max() ?? 0)
                typings.append((node, before == 0 ? count : min(count, max(0, (words[word] ?? 0) - before))))
            }
            return total(word, typings)
        }
    }

    private static func insertions(of words: Set<Int>, by nodes: [Node], in history: History) -> [Int: Int] {
        var counts: [Int: Int] = [:]
        for node in nodes where !words.isEmpty {
            history.forEachInsertion(by: node) { range in
                history.inserted.forEachWord(in: range) {
                    if case let word = history.inserted.key($0), words.contains(word) {
                        counts[word, default: 0] += 1
                    }
                }
            }
        }
        return counts
    }

    private static func census(_ text: Bytes, of words: Set<Int>) -> [Int: Int] {
        var counts: [Int: Int] = [:]
        text.forEachWord(in: text.indices) {
            if case let word = text.key($0), words.contains(word) { counts[word, default: 0] += 1 }
        }
        return counts
    }
}
