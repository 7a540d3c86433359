import Basics

/// Takes spare copies of lines out of a merge, so that settling one of its disputes still loses no line that both sides had.
struct Thinning {
    private let index: LineIndex
    private let disputes: [LineIndex.Placed]
    /// How many copies may still go, by the key of the line.
    private var spare: [Int: Int]
    private var dropped: Set<Int> = []

    init(_ index: LineIndex, disputes: [LineIndex.Placed], spare: [Int: Int]) {
        (self.index, self.disputes, self.spare) = (index, disputes, spare)
    }

    /// The draft with no line more often than one of the texts has it, or once if none does.
    static func thin(_ draft: Draft, toMostOf texts: @autoclosure () -> [Bytes]) -> Draft {
        var spare = draft.bytes.lineCensus.filter { $1 > 1 }
        guard !spare.isEmpty else { return draft }
        let most = texts().map(\.lineCensus).reduce([:]) { $0.merging($1, uniquingKeysWith: max) }
        for (key, count) in spare { spare[key] = count - (most[key] ?? 1) }
        guard spare.values.contains(where: { $0 > 0 }), JSONTree(draft.bytes) == nil else { return draft }
        var thinning = Thinning(LineIndex(draft.bytes), disputes: [], spare: spare)
        thinning.dropCopies { _ in true }
        return thinning.passage(of: draft).draft
    }

    /// Drops later copies, those outside disputes first. Inside one, only a line goes that a merge has put back, or
    /// that one version has twice.
    /// - Parameter wasRewritten: Whether a repair wrote the line.
    mutating func dropCopies(wasRewritten: (_ line: Int) -> Bool) {
        let disputed = Set(disputes.flatMap(\.lines))
        let rescued = Set(disputes.filter { $0.dispute.reason == .editInDeletedPassage }.flatMap(\.lines))
        let inPairs = Set(disputes.filter { Thinning.versions(of: $0) != nil }.flatMap(\.lines))
        for line in index.ranges.indices.reversed() where !disputed.contains(line) && takeCopy(of: line) {
            dropped.insert(line)
        }
        for line in disputed.subtracting(inPairs).sorted(by: >)
        where (rescued.contains(line) || wasRewritten(line)) && takeCopy(of: line) {
            dropped.insert(line)
        }
        for version in disputes.compactMap(Thinning.versions).flatMap({ [$0.left, $0.right] }) {
            var seen: Set<Int> = []
            for line in version where !seen.insert(key(of: line)).inserted && takeCopy(of: line) {
                dropped.insert(line)
            }
        }
        for placed in disputes { dropRepeatedVersions(of: placed) }
    }

    /// Among three or more versions, one goes whole if another has all its lines. That leaves the other choices as they were.
    private mutating func dropRepeatedVersions(of placed: LineIndex.Placed) {
        var versions = (placed.dispute.rivals ?? []).map { rival in
            rival.clamped(to: 0..<placed.lines.count).map { placed.lines.lowerBound + $0 }.filter {
                !dropped.contains($0)
            }
        }.filter { !$0.isEmpty }
        for number in versions.indices.reversed() where versions.count > 2 {
            let keys = Set(versions[number].map(key))
            guard keys.count == versions[number].count, keys.allSatisfy({ spare[$0] ?? 0 > 0 }),
                versions.indices.contains(where: { $0 != number && keys.isSubset(of: versions[$0].map(key)) })
            else { continue }
            for line in versions.remove(at: number) where takeCopy(of: line) { dropped.insert(line) }
        }
    }

    /// What is left of the text, with the disputes that have changed.
    mutating func passage(of draft: Draft) -> Passage {
        var (passage, next) = (Passage(), 0)
        func append(_ lines: some Sequence<Int>, to passage: inout Passage) -> Range<Int> {
            let start = passage.draft.count
            for line in lines where !dropped.contains(line) {
                passage.draft.append(index.ranges[line], of: draft)
            }
            return start..<passage.draft.count
        }
        for placed in disputes {
            _ = append(next..<placed.lines.lowerBound, to: &passage)
            next = placed.lines.upperBound
            let pieces = cut(placed)
            for piece in pieces {
                let bytes = append(piece.versions.joined(), to: &passage)
                _ = append(piece.shared, to: &passage)
                guard piece.choices.count > 1 else { continue }
                passage.findings.append(
                    Passage.Finding(reason: placed.dispute.reason, bytes: bytes, choices: piece.choices))
            }
        }
        _ = append(next..<index.ranges.count, to: &passage)
        return passage
    }

    /// Part of a dispute's lines, and the line after them that its versions share.
    private struct Piece {
        let versions: [Range<Int>]
        var shared: [Int] = []
        /// None if there is nothing new to list.
        var choices: [Dispute.Choice] = []
    }

    /// Two versions are cut at each spare line that both have. It then stands once, between two smaller disputes.
    private mutating func cut(_ placed: LineIndex.Placed) -> [Piece] {
        let (lines, dispute) = placed
        let hasChanged = lines.contains(where: dropped.contains)
        guard !hasChanged, var rest = Thinning.versions(of: placed) else {
            let choices = dispute.choices { !dropped.contains(lines.lowerBound + $0) }
            return [Piece(versions: [lines], choices: hasChanged ? choices : [])]
        }
        func piece(_ one: Range<Int>, _ other: Range<Int>, shared: [Int]) -> Piece {
            var choices = one.isEmpty || other.isEmpty ? [] : dispute.choices
            for (number, own) in zip(choices.indices, [0..<one.count, one.count..<one.count + other.count]) {
                choices[number].content = .lines(own)
            }
            return Piece(versions: [one, other], shared: shared, choices: choices)
        }
        var pieces: [Piece] = []
        let twins = Dictionary(grouping: rest.right, by: key(of:))
        for line in rest.left {
            guard let twin = twins[key(of: line)]?.first(where: rest.right.contains), takeCopy(of: line)
            else {
                continue
            }
            pieces.append(piece(rest.left.lowerBound..<line, rest.right.lowerBound..<twin, shared: [line]))
            rest = Sides(line + 1..<rest.left.upperBound, twin + 1..<rest.right.upperBound)
        }
        return pieces.isEmpty
            ? [Piece(versions: [lines])] : pieces + [piece(rest.left, rest.right, shared: [])]
    }

    /// The lines of each version, if the dispute is just two, one after the other.
    private static func versions(of placed: LineIndex.Placed) -> Sides<Range<Int>>? {
        let lines = placed.lines
        guard let rivals = placed.dispute.rivals, let middle = rivals.first?.upperBound, middle < lines.count,
            rivals == [0..<middle, middle..<lines.count]
        else { return nil }
        return Sides(lines.prefix(middle), lines.dropFirst(middle))
    }

    private func key(of line: Int) -> Int { index.text.key(index.ranges[line]) }

    private mutating func takeCopy(of line: Int) -> Bool {
        guard case let key = key(of: line), let count = spare[key], count > 0 else { return false }
        spare[key] = count - 1
        return true
    }
}

extension Dispute {
    /// The choices once only some of the lines are left. A version that has lost all of its own is none.
    fileprivate func choices(keeping isKept: (_ line: Int) -> Bool) -> [Choice] {
        choices.compactMap { choice in
            guard case .lines(let own) = choice.content, !own.isEmpty else { return choice }
            let (start, count) = ((0..<own.lowerBound).count(where: isKept), own.count(where: isKept))
            return count == 0 ? nil : Choice(editors: choice.editors, content: .lines(start..<start + count))
        }
    }
}
