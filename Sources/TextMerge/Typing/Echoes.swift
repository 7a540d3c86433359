import Basics

/// Finds letters that the rules for saves have made stand twice.
///
/// Those rules know a line by its words, and typing alters words letter by letter. So where a line was broken in two while it
/// was typed in, they can take the two forms of one half for different lines, and keep both without a conflict.
enum Echoes {
    /// Bounds the search of `wordsLiveOn`.
    private static let mostWordsGone: Int = 64

    /// What either side erased goes, and what either put in stands. At one place the left side's letters come first.
    static func mergeByLetter(_ edits: Sides<[Splice]>, on base: Bytes) -> Bytes {
        var (merged, next) = (Bytes(), 0)
        for splice in (edits.left + edits.right).sorted(by: { $0.range.lowerBound < $1.range.lowerBound }) {
            if next < splice.range.lowerBound { merged += base[next..<splice.range.lowerBound] }
            merged += splice.inserted
            next = max(next, splice.range.upperBound)
        }
        merged += base[next...]
        return merged.last ?? newline == newline ? merged : merged + [newline]
    }

    /// Whether `tidied` has all the letters of a merge that went by letters, and more than that even outside its conflicts.
    /// - Parameter open: The disputes that may stand in it.
    static func areIn(_ tidied: Bytes, beyond plain: Bytes, open: [Dispute]) -> Bool {
        letters(in: tidied, beyond: plain).values.allSatisfy { $0 > 0 }
            && !lettersOutside(open, in: tidied, beyond: plain).isEmpty
    }

    /// As `letters`, but only those of which the first text has more, even if its disputes are left out.
    static func lettersOutside(_ disputes: [Dispute], in text: Bytes, beyond other: Bytes) -> [Int: Int] {
        subtracting(disputes, in: text, from: letters(in: text, beyond: other))
    }

    static func lineKeys(of text: Bytes) -> Set<Int> {
        Set(text.lineRanges(in: text.indices).map { text.key($0) })
    }

    /// A fingerprint of a line up to its first letter, and of who wrote that. A typed line and a saved one that agree in it may be
    /// one line.
    /// - Parameter author: Of the letter at an offset, or nil if that does not count.
    static func opening(of line: Range<Int>, in text: Bytes, author: (Int) -> Bytes?) -> UInt64? {
        guard let letter = text.firstLetter(in: line), let author = author(letter.lowerBound) else {
            return nil
        }
        let key = author + text[line.lowerBound..<letter.upperBound]
        return key.fingerprint(key.indices)
    }

    /// The counts that stay above zero without the letters of the disputes that stand in the text.
    private static func subtracting(_ disputes: [Dispute], in text: Bytes, from counts: [Int: Int]) -> [Int:
        Int]
    {
        guard !counts.isEmpty else { return [:] }
        var surplus = counts
        for excerpt in Standing.all(disputes, in: text).map(\.excerpt) {
            count(excerpt.indices, of: excerpt, by: -1, in: &surplus)
        }
        return surplus.filter { $1 > 0 }
    }

    /// The lines of `merged` that some head lacks, and that have a letter which stands more often than the heads' edits add up to.
    /// - Parameter bases: For each head but the first, what it has in common with those before it.
    static func lines(of merged: Bytes, beyondSumOf heads: [Bytes], on bases: [Bytes], open: [Dispute])
        -> [Int]
    {
        var sums = letters(in: heads[0], beyond: merged)
        for (head, base) in zip(heads.dropFirst(), bases) {
            let (inHead, inBase) = (letters(in: head, beyond: merged), letters(in: base, beyond: merged))
            for key in Set(sums.keys).union(inHead.keys).union(inBase.keys) {
                let old = inBase[key] ?? 0
                let (left, right) = ((sums[key] ?? 0) - old, (inHead[key] ?? 0) - old)
                // What both sides took away may be the same letters.
                sums[key] = old + (left < 0 && right < 0 ? min(left, right) : left + right)
            }
        }
        let surplus = subtracting(open, in: merged, from: sums.filter { $1 < 0 }.mapValues(-))
        guard !surplus.isEmpty else { return [] }
        let ranges = merged.lineRanges(in: merged.indices)
        let held = heads.map(lineKeys)
        return ranges.indices.filter { line in
            held.contains { !$0.contains(merged.key(ranges[line])) }
                && merged.letters(in: ranges[line]).contains { surplus[merged.key($0)] != nil }
        }
    }

    /// One side's edits, except that none erases a whole word of which the other has kept a letter in a word that it changed. That
    /// may be a new word which only happens to have the letter, and a merge by letters would maim it.
    static func sparing(wordsOf other: [Splice], from one: [Splice], in base: Bytes) -> [Splice] {
        func isBreak(at offset: Int) -> Bool { !base.indices.contains(offset) || base[offset] <= 0x20 }
        var isKept = [Bool](repeating: false, count: base.count)
        for splice in other where (splice.inserted + base[splice.range]).contains(where: { $0 > 0x20 }) {
            func keep(_ offsets: some Sequence<Int>) {
                for offset in offsets {
                    guard base[offset] > 0x20, !isKept[offset] else { return }
                    isKept[offset] = true
                }
            }
            // What is put in after a word or before it, with a space between, leaves that word as it is.
            let (start, end) = (splice.range.lowerBound, splice.range.upperBound)
            if !isBreak(at: start) || splice.inserted.first ?? 0xFF > 0x20 { keep((0..<start).reversed()) }
            if !isBreak(at: end - 1) || splice.inserted.last ?? 0xFF > 0x20 { keep(end..<base.count) }
        }
        for offset in other.lazy.flatMap(\.range) { isKept[offset] = false }
        return one.flatMap { splice in
            let spared = base[splice.range].split { $0 <= 0x20 }.filter { word in
                isBreak(at: word.startIndex - 1) && isBreak(at: word.endIndex)
                    && isKept[word.indices].contains(true)
            }
            guard let first = spared.first, let last = spared.last else { return [splice] }
            // With the space after it, or what is put in would run into the word.
            let end = min(last.endIndex + 1, splice.range.upperBound)
            let gap: Bytes = end == last.endIndex && !splice.inserted.isEmpty ? [0x20] : []
            let start = max(first.startIndex - 1, splice.range.lowerBound)
            return [
                Splice(splice.range.lowerBound..<start, []),
                Splice(end..<splice.range.upperBound, gap + splice.inserted),
            ]
        }
    }

    /// Whether the letters of each word of one text stand together, in their order, in some word of the same passage of the other,
    /// or with nothing but breaks between them.
    static func wordsLiveOn(of text: Bytes, in other: Bytes) -> Bool {
        TextDiff.lines(from: text, to: other).allSatisfy { hunk in
            let words = Set(other[hunk.new].split { $0 <= 0x20 })
            let gone = text[hunk.old].split { $0 <= 0x20 }.filter { !words.contains($0) }
            let unbroken = other[hunk.new].filter { $0 > 0x20 }
            return gone.count <= mostWordsGone
                && gone.allSatisfy { word in
                    unbroken.firstRange(of: word) != nil
                        || words.contains { $0.reduce(word) { $0.first == $1 ? $0.dropFirst() : $0 }.isEmpty }
                }
        }
    }

    /// By the key of each letter, how many more of it the first text has. Letters with equal counts are left out.
    static func letters(in text: Bytes, beyond other: Bytes) -> [Int: Int] {
        var surplus: [Int: Int] = [:]
        for hunk in TextDiff.lines(from: other, to: text) {
            count(hunk.old, of: other, by: -1, in: &surplus)
            count(hunk.new, of: text, by: 1, in: &surplus)
        }
        return surplus.filter { $1 != 0 }
    }

    /// Digits and signs are left out, as numbering lists and padding tables add some.
    private static func count(_ range: Range<Int>, of text: Bytes, by step: Int, in counts: inout [Int: Int])
    {
        for letter in text.letters(in: range) where letter.count > 1 || text[letter.lowerBound].isLetter {
            counts[text.key(letter), default: 0] += step
        }
    }
}
