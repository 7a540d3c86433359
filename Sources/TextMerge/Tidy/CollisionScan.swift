import Basics

/// Tells whether the raw merge of some heads needs tidying, from the weave alone and without any diff.
///
/// The weave falls into *segments* wherever every head is at the start of a line. The raw merge stands if each
/// segment reads as some head left it, because that head knew of every edit in it, and no line was added twice.
struct CollisionScan {
    private let all: UInt64
    /// Whether keystrokes may collide with each other, so that only what touches a save counts.
    private let isTyping: Bool
    /// Whether a save that some head lacks has edited the open segment.
    private var isSaved: Bool = false
    /// As `added`, apart for the lines that were typed and those that were saved.
    private var origins: (typed: [UInt64: UInt64], saved: [UInt64: UInt64]) = ([:], [:])
    /// With keystrokes: the stretches of `segment` that some head lacks, and who wrote them.
    private var writers: [(bytes: Range<Int>, author: Bytes)] = []
    /// The heads that are in the middle of a line.
    private var midLine: UInt64 = 0
    /// The heads that know every edit in the open segment, and what the raw merge shows of it.
    private var knownBy: UInt64
    private var segment: Bytes = []
    /// For each line that only some heads know, by fingerprint: the heads that know every copy of it.
    private var added: [UInt64: UInt64] = [:]
    /// Since the last segment that all know: who knows of lines with words, and who of each line without.
    private var wordyBy: UInt64 = 0
    private var blanks: [UInt64] = []
    /// The heads that know of all the lines that were deleted there.
    private var deletedBy: UInt64 = .max
    private var collides: Bool = false

    /// - Parameter saves: Where the heads differ by keystrokes, the other changes that they differ by.
    static func findsCollision(
        among holders: Holders, in weave: Weave, history: History, saves: Set<Node>? = nil
    ) -> Bool {
        var scan = CollisionScan(all: holders.all, isTyping: saves != nil, knownBy: holders.all)
        weave.forEachStrand(seenBy: holders) { strand in
            // What all know to be deleted may or may not be in a weave, so it must not count.
            if strand.shownBy == 0, strand.knownBy == holders.all { return true }
            let (text, range) = weave.locate(strand.bytes, in: history)
            let isSaved = saves.map {
                !$0.isDisjoint(with: weave.deleters(of: strand) + [weave.inserter(of: strand)])
            }
            let isNew = saves != nil && strand.survives && strand.knownBy != holders.all
            scan.take(
                strand, text, range, isSaved: isSaved == true,
                author: isNew ? history.entries[weave.inserter(of: strand)].author : nil)
            return !scan.collides
        }
        scan.closeSegment()
        scan.closeStretch()
        return scan.collides
    }

    private mutating func take(
        _ strand: Strand, _ text: Bytes, _ range: Range<Int>, isSaved: Bool, author: Bytes?
    ) {
        var start = range.lowerBound
        while start < range.upperBound {
            var end = text.first(newline, in: start..<range.upperBound).map { $0 + 1 } ?? range.upperBound
            if midLine == 0, knownBy == all, strand.knownBy == all,
                let last = text.last(newline, in: start..<range.upperBound)
            {
                end = last + 1
            } else if strand.survives {
                if let author { writers.append((segment.count..<segment.count + end - start, author)) }
                segment.append(start..<end, of: text)
            }
            knownBy &= strand.knownBy
            self.isSaved = self.isSaved || isSaved
            let endsLine = text[end - 1] == newline
            midLine = endsLine ? midLine & ~strand.shownBy : midLine | strand.shownBy
            if endsLine, midLine == 0 { closeSegment() }
            start = end
        }
    }

    private mutating func closeSegment() {
        if knownBy == all {
            closeStretch()
        } else if isTyping {
            weighTyping()
        } else if knownBy == 0 {
            collides = true
        } else if segment.isEmpty {
            // Neighbouring lines may be the versions in a conflict, of which each head kept another.
            deletedBy &= knownBy
            if deletedBy == 0 { collides = true }
        } else {
            for line in segment.lineRanges(in: segment.indices) {
                guard segment.hasWords(in: line) else {
                    if blanks.last != knownBy { blanks.append(knownBy) }
                    continue
                }
                wordyBy |= knownBy
                let fingerprint = segment.fingerprint(line)
                let sharedBy = added[fingerprint, default: all] & knownBy
                added[fingerprint] = sharedBy
                if sharedBy == 0 { collides = true }
            }
        }
        (knownBy, isSaved) = (all, false)
        segment.removeAll(keepingCapacity: true)
        writers.removeAll(keepingCapacity: true)
    }

    /// A save collides with keystrokes in its own lines, and with a typed line that it has too or that its author began alike.
    private mutating func weighTyping() {
        if knownBy == 0, isSaved { collides = true }
        for line in segment.lineRanges(in: segment.indices) where segment.hasWords(in: line) {
            let opening = Echoes.opening(of: line, in: segment, author: author(at:))
            for fingerprint in [segment.fingerprint(line), opening].compactMap(\.self) {
                if let others = (isSaved ? origins.typed : origins.saved)[fingerprint], others & knownBy == 0
                {
                    collides = true
                }
                if isSaved {
                    origins.saved[fingerprint] = knownBy
                } else {
                    origins.typed[fingerprint] = knownBy
                }
            }
        }
    }

    /// Who wrote a byte of the segment. Nil if all heads know it.
    private func author(at offset: Int) -> Bytes? {
        let writer = writers[writers.boundary(past: { $0.bytes.upperBound > offset })...].first
        return writer?.bytes.contains(offset) == true ? writer?.author : nil
    }

    /// Blank lines from several heads are one edit made twice, unless each came with words.
    private mutating func closeStretch() {
        if !blanks.isEmpty {
            if blanks.reduce(all, &) == 0, blanks.contains(where: { $0 & wordyBy == 0 }) { collides = true }
            blanks = []
        }
        (wordyBy, deletedBy) = (0, .max)
    }
}
