import Basics

extension Audit {
    /// Disputes for the lines that hold a letter a second time, or one that was erased, outside any dispute. The rules can take the two
    /// forms of a line for different lines, if it was broken or joined within a word while it was typed in.
    /// - Parameter merge: With the origins of its bytes.
    /// - Parameter raw: The raw merge of the heads.
    /// - Parameter byLetter: Their texts merged by letters. A save writes a changed word anew, so its letters have other places.
    func echoes(
        in merge: ThreeWayMerge, heads texts: [(node: Node, text: Bytes)], raw: Draft, byLetter: Bytes
    )
        -> [Dispute]
    {
        let held = texts.map { Echoes.lineKeys(of: $0.text) }
        let strays =
            erasedLetters(in: merge, raw: raw) + spareLetters(in: merge, beyond: byLetter)
            + Audit.halfTypedLines(in: merge.draft.bytes, held: held)
        let pairs =
            Audit.doubledLetters(in: merge.draft) + strays.map { ($0, $0) }
            + retypedLines(in: merge.draft, held: held)
        guard !pairs.isEmpty, JSONTree(merge.draft.bytes) == nil else { return [] }
        let index = LineIndex(merge.draft.bytes)
        var disputed = Set(index.place(merge.disputes + open).flatMap(\.lines))
        func choice(_ lines: Range<Int>, ofHeadsWith line: Int, _ hasIt: Bool = true) -> Dispute.Choice {
            let key = index.text.key(index.ranges[line])
            return Dispute.Choice(
                editors: texts.indices.filter { held[$0].contains(key) == hasIt }.map {
                    history.entries[history.nearestSave(upTo: texts[$0].node)].id
                }, content: .lines(lines))
        }
        var found: [Dispute] = []
        for pair in pairs {
            let (first, second) = (index.line(at: pair.first), index.line(at: pair.second))
            guard !disputed.contains(first), !disputed.contains(second) else { continue }
            disputed.insert(second)
            if second == first + 1 {
                disputed.insert(first)
                let choices = [choice(0..<1, ofHeadsWith: first), choice(1..<2, ofHeadsWith: second)]
                found.append(index.dispute(.overlap, at: first..<second + 1, choices: choices))
            } else {
                let choices = [choice(0..<1, ofHeadsWith: second), choice(0..<0, ofHeadsWith: second, false)]
                found.append(index.dispute(.editInDeletedPassage, at: second..<second + 1, choices: choices))
            }
        }
        return found
    }

    /// The offsets of the lines with which another head's line begins, if no head has both. An editor may have saved that line while
    /// it was being typed elsewhere, and a power cut have taken the keystrokes that would show it.
    /// - Parameter held: The keys of each head's lines.
    private static func halfTypedLines(in text: Bytes, held: [Set<Int>]) -> [Int] {
        let unshared = text.lineRanges(in: text.indices).compactMap {
            range -> (line: ArraySlice<UInt8>, holders: [Bool])? in
            let holders = held.map { $0.contains(text.key(range)) }
            return holders.contains(false) && text.hasWords(in: range)
                ? (text[range].dropLast(), holders) : nil
        }.sorted { $0.line.lexicographicallyPrecedes($1.line) }
        return zip(unshared, unshared.dropFirst()).filter { short, long in
            long.line.count > short.line.count && long.line.starts(with: short.line)
                && !zip(short.holders, long.holders).contains { $0 && $1 }
        }.map { $0.0.line.startIndex }
    }

    /// As `halfTypedLines`, where the typist went back over the end of the line before saving. Little may be left in common, so
    /// this asks for neighbours that one machine has begun with the same letter, once by typing and once by a save.
    private func retypedLines(in draft: Draft, held: [Set<Int>]) -> [(first: Int, second: Int)] {
        let text = draft.bytes
        func start(of line: Range<Int>) -> (opening: UInt64, isTyped: Bool)? {
            var isTyped = false
            let opening = Echoes.opening(of: line, in: text) { offset in
                // A root's author may yet change.
                guard let writer = draft.writer(at: offset), history.entries[writer].kind == .save else {
                    return nil
                }
                isTyped = history.entries[writer].isKeystroke
                return history.entries[writer].author
            }
            return opening.map { ($0, isTyped) }
        }
        let lines = text.lineRanges(in: text.indices)
        return zip(lines, lines.dropFirst()).filter { upper, lower in
            guard !held.contains(where: { $0.contains(text.key(upper)) && $0.contains(text.key(lower)) }),
                let one = start(of: upper), let other = start(of: lower)
            else { return false }
            return one.opening == other.opening && one.isTyped != other.isTyped
        }.map { ($0.lowerBound, $1.lowerBound) }
    }

    /// The offsets of the letters that the raw merge lacks, both by their place and by their count. The count leaves out
    /// those that were only moved.
    private func erasedLetters(in merge: ThreeWayMerge, raw: Draft) -> [Int] {
        let text = merge.draft.bytes
        let surplus = Echoes.lettersOutside(merge.disputes + open, in: text, beyond: raw.bytes)
        guard !surplus.isEmpty else { return [] }
        var standing: [Range<Int>] = []
        raw.forEachSpan(in: raw.bytes.indices) { part, place, _ in
            if place >= 0 { standing.append(place..<place + part.count) }
        }
        return TextDiff.lines(from: raw.bytes, to: text).flatMap { text.letters(in: $0.new) }.filter {
            letter in
            guard surplus[text.key(letter)] != nil, case let place = merge.draft.place(at: letter.lowerBound),
                place >= 0
            else { return false }
            return standing[standing.boundary(past: { $0.upperBound > place })...].first?.contains(place)
                != true
        }.map(\.lowerBound)
    }

    /// The offsets of the letters that another text lacks, where it has fewer of their kind.
    private func spareLetters(in merge: ThreeWayMerge, beyond other: Bytes) -> [Int] {
        let text = merge.draft.bytes
        let surplus = Echoes.lettersOutside(merge.disputes + open, in: text, beyond: other)
        guard !surplus.isEmpty else { return [] }
        return TextDiff.letters(from: text, to: other).flatMap { text.letters(in: $0.range) }
            .filter { surplus[text.key($0)] != nil }.map(\.lowerBound)
    }

    /// The offsets of the letters that have the same place as an earlier one, in order, each with that one's.
    private static func doubledLetters(in draft: Draft) -> [(first: Int, second: Int)] {
        var spans: [(bytes: Range<Int>, place: Int)] = []
        draft.forEachSpan(in: draft.bytes.indices) { part, place, _ in
            if place >= 0 { spans.append((part, place)) }
        }
        var (covered, shared) = (0, [Range<Int>]())
        for span in spans.sorted(by: { $0.place < $1.place }) {
            let end = span.place + span.bytes.count
            if span.place < covered { shared.append(span.place..<min(end, covered)) }
            covered = max(covered, end)
        }
        guard !shared.isEmpty else { return [] }
        let places = Set(shared.joined())
        var (firsts, pairs) = ([Int: Int](), [(first: Int, second: Int)]())
        for span in spans {
            for offset in span.bytes where draft.bytes[offset] >= 0x80 || draft.bytes[offset].isLetter {
                let place = span.place + offset - span.bytes.lowerBound
                guard places.contains(place) else { continue }
                if let first = firsts[place] { pairs.append((first, offset)) } else { firsts[place] = offset }
            }
        }
        return pairs
    }
}
