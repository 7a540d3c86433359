/// One side of a merge of lines, cut into blocks that are keyed by the base's lines.
///
/// A block is one line, unless either side rewrapped or rewrote several together. Its key is its first line in the
/// base. The blocks cover the side's text, and no key occurs twice.
struct BlockSide {
    private static let deepestSearch: Int = 64

    let text: Outline
    private(set) var items: [Arrangement.Item] = []
    private var starts: [Int] = []
    /// For each line of the base, the block that it is the key of, or -1.
    private var blocks: [Int32]

    /// Gives the sides, and for each key the end of its lines in the base.
    static func both(base: Outline, _ texts: Sides<Outline>) -> (sides: Sides<BlockSide>, ends: [Int]) {
        let pairings = Sides { Pairing(from: base, to: texts[$0]) }
        var (sources, keys) = (Sides { pairings[$0].sources }, Array(0..<base.count))
        var isTied = [Bool](repeating: false, count: base.count)
        for side in 0..<2 {
            func tie(_ lines: Hunk) {
                for line in lines.new { sources[side][line] = lines.old.lowerBound }
                for line in lines.old.dropFirst() { isTied[line] = true }
            }
            let others = pairings[1 - side].targets
            for replacement in pairings[side].replacements {
                let (old, new) = (replacement.lines.old, replacement.lines.new)
                // Unalike lines are a deletion and an addition, unless the other side has a rival for them.
                let other = others[old.lowerBound]
                if new.count == 1, old.count == 1, other >= 0,
                    // The other side has added the very same line next to the old one, and it should stand once.
                    [other - 1, other + 1].contains(where: {
                        (0..<texts[1 - side].count).contains($0) && pairings[1 - side].sources[$0] < 0
                            && texts[1 - side][$0].kind != .blank
                            && texts[1 - side][$0].key == texts[side][new.lowerBound].key
                    })
                {
                    continue
                }
                let isComparable =
                    new.count <= 2 * old.count + 1
                    && (old.count > 1 || !new.contains { texts[side][$0].kind == .blank })
                guard
                    replacement.isAlike || isComparable && others[old].contains(Pairing.replaced)
                        || isComparable && old.count == 1 && other >= 0
                            && (new.count == 1 || texts[1 - side][other].key != base[old.lowerBound].key)
                else { continue }
                tie(replacement.lines)
            }
            let sentences = WrappedSentences(base: base, text: texts[side], pairing: pairings[side]) { line in
                others[line] >= 0
                    ? texts[1 - side][others[line]].key != base[line].key : others[line] == Pairing.replaced
            }
            (sentences.deleted + sentences.added).forEach(tie)
        }
        var ends = keys.map { $0 + 1 }
        for line in keys.indices where isTied[line] {
            keys[line] = keys[line - 1]
            ends[keys[line]] = line + 1
        }
        var sides = Sides {
            BlockSide(texts[$0], sources: sources[$0], keys: keys, isMoved: pairings[$0].isMoved)
        }
        for side in 0..<2 {
            let other = sides[1 - side]
            sides[side].follow(movesOf: other)
        }
        return (sides, ends)
    }

    private init(_ text: Outline, sources: [Int], keys: [Int], isMoved: [Bool]) {
        self.text = text
        blocks = Array(repeating: -1, count: keys.count)
        items.reserveCapacity(text.count)
        var line = 0
        while line < text.count {
            starts.append(line)
            var end = line + 1
            if sources[line] >= 0, case let key = keys[sources[line]], blocks[key] < 0 {
                blocks[key] = Int32(items.count)
                items.append(Arrangement.Item(base: key, isMoved: isMoved[line]))
                for next in end..<text.count where sources[next] >= 0 {
                    guard keys[sources[next]] == key else { break }
                    end = next + 1
                }
            } else {
                items.append(Arrangement.Item())
            }
            line = end
        }
        starts.append(text.count)
    }

    /// The keys of the lines that are new.
    var addedKeys: Set<Int> {
        Set(items.indices.lazy.filter { items[$0].base == nil }.map { text[starts[$0]].key })
    }

    func lines(_ block: Int) -> Range<Int> { starts[block]..<starts[block + 1] }

    func block(holding line: Int) -> Int { starts.boundary(past: { $0 > line }) - 1 }

    func block(keyed key: Int) -> Int? { blocks[key] < 0 ? nil : Int(blocks[key]) }

    func kind(_ block: Int) -> Outline.Kind { text[starts[block]].kind }

    func parent(_ block: Int) -> Int? { text.parent(starts[block]).map(block(holding:)) }

    func continues(_ block: Int) -> Bool { block < items.count && text.continues(starts[block]) }

    /// For each key of a block that was moved, a number that it shares with those that moved along with it.
    private var convoys: [Int: Int] {
        var (convoys, previous) = ([Int: Int](), Int?.none)
        for item in items {
            guard let key = item.base else { continue }
            if item.isMoved {
                let together = previous.flatMap {
                    $0 < key && key - $0 <= Self.deepestSearch && blocks[$0 + 1..<key].allSatisfy { $0 < 0 }
                        ? convoys[$0] : nil
                }
                convoys[key] = together ?? key
            }
            previous = key
        }
        return convoys
    }

    /// Lets what this side put in a section, an item or a paragraph go where the other side has moved that.
    private mutating func follow(movesOf other: BlockSide) {
        let convoys = other.convoys
        guard !convoys.isEmpty else { return }
        func isFixed(_ block: Int) -> Bool { items[block].base != nil && !items[block].isMoved }
        func convoy(_ block: Int?) -> Int? { block.flatMap { isFixed($0) ? convoys[items[$0].base!] : nil } }
        let landmarks = items.indices.filter {
            isFixed($0) && kind($0) != .blank && other.block(keyed: items[$0].base!) != nil
        }
        var latest: [Int: Int] = [:]
        var (runStart, opener) = (0, 0)
        for block in items.indices {
            if !continues(block) { opener = block }
            guard !isFixed(block) else {
                if let convoy = convoy(block) { latest[convoy] = items[block].base }
                runStart = block + 1
                continue
            }
            let parent = parent(block)
            if let leader = kind(block) == .blank && block > runStart ? block - 1 : parent,
                (runStart..<block).contains(leader)
            {
                items[block].host = items[leader].host
                continue
            }
            let next = landmarks.boundary(past: { $0 > block })
            guard next > 0, let above = convoy(landmarks[next - 1]) else { continue }
            let below = next < landmarks.count ? landmarks[next] : nil
            let endsParagraph =
                kind(opener) == .text && convoy(opener) == above && !(below.map(continues) ?? false)
            items[block].host = (convoy(below) == above || endsParagraph ? above : convoy(parent)).flatMap {
                latest[$0]
            }
        }
        takeBlankLinesAlong(staying: { convoys[$0] == nil })
    }

    /// A paragraph that leaves the blank line before it behind takes that one along, and leaves the one after it.
    private mutating func takeBlankLinesAlong(staying stays: (_ key: Int) -> Bool) {
        for run in items.indices.split(whereSeparator: { items[$0].host == nil }) {
            let (before, last) = (run.first! - 1, run.last!)
            guard before >= 0, kind(before) == .blank, kind(last) == .blank, items[last].base == nil,
                let key = items[before].base, stays(key), !items[before].isMoved
            else { continue }
            items[last] = items[before]
            items[before] = Arrangement.Item(host: items[before + 1].host)
            blocks[key] = Int32(last)
        }
    }
}
