import Basics

extension Document {
    /// Those of all repairs, and those of the current merge.
    var marks: [ConflictMark] {
        history.marks.values.joined() + storage.replica.tidied(at: history.graph.heads).marks
    }

    /// Whether a conflict of format 1 can stand again without a merge: it does whenever its lines are put back.
    package var hasMarks: Bool { !history.marks.isEmpty }

    var standingDisputes: [Standing] {
        let open = storage.replica.openDisputes(at: history.graph.heads)
        return open.isEmpty
            ? [] : Standing.all(open, in: storage.replica.tidied(at: history.graph.heads).text)
    }

    /// The places where a merge had to guess, in order. Each is listed until one of its lines is edited, or a save
    /// names it as settled.
    public var conflicts: [Conflict] {
        let disputed = standingDisputes.map(conflict)
        let lines = Set(disputed.flatMap(\.lines))
        return (disputed + markedConflicts.filter { !$0.lines.contains(where: lines.contains) })
            .sorted { $0.lines.lowerBound < $1.lines.lowerBound }
    }

    private func conflict(_ standing: Standing) -> Conflict {
        let history = history
        let versions = standing.dispute.choices.map { choice in
            Conflict.Version(
                authors: Set(choice.editors.compactMap(history.node).map { history.entries[$0].author })
                    .ascending,
                text: standing.excerpt(keeping: choice.content),
                lineAbove: standing.lineAbove(keeping: choice.content))
        }
        return Conflict(
            lines: standing.lines, authors: Set(versions.flatMap(\.authors)).ascending,
            reason: standing.dispute.reason,
            text: standing.excerpt, versions: versions, disputeID: standing.dispute.id)
    }

    /// The conflicts of format 1.
    private var markedConflicts: [Conflict] {
        let history = history
        guard history.graph.heads.count > 1 || !history.marks.isEmpty, !marks.isEmpty else { return [] }
        let text = storage.replica.tidied(at: history.graph.heads).text
        var found: [(lines: Range<Int>, authors: Set<Bytes>)] = []
        for (lines, mark) in ConflictMark.places(of: marks, in: text) {
            let authors = Set(mark.changes.heads.compactMap(history.node).map { history.entries[$0].author })
            if let last = found.last, last.lines.overlaps(lines) {
                let end = max(lines.upperBound, last.lines.upperBound)
                found[found.count - 1] = (last.lines.lowerBound..<end, last.authors.union(authors))
            } else {
                found.append((lines, authors))
            }
        }
        guard !found.isEmpty else { return [] }
        let (ranges, blamed) = (text.lineRanges(in: text.indices), blame().map(\.change))
        return found.map { lines, authors in
            let editors = lines.map { $0 < blamed.count ? history.node(blamed[$0]) : nil }
            let texts = ranges[lines].map { Bytes(text[$0]) }
            return Conflict(
                lines: lines, authors: authors.ascending, text: Bytes(texts.joined()),
                versions: history.versions(of: texts, editedBy: editors, among: authors))
        }
    }
}

extension History {
    /// A format 1 mark does not say where one version ends, so its lines are divided where their author changes.
    /// If one author wrote them all, they are divided where the save changes, and failing that in the middle.
    fileprivate func versions(of lines: [Bytes], editedBy editors: [Node?], among authors: Set<Bytes>)
        -> [Conflict.Version]
    {
        let rivals = editors.map { $0.flatMap { authors.contains(entries[$0].author) ? $0 : nil } }
        func starts(where differ: (Node, Node) -> Bool) -> [Int] {
            let known = rivals.indices.filter { rivals[$0] != nil }
            return zip(known, known.dropFirst()).filter { differ(rivals[$0]!, rivals[$1]!) }.map(\.1)
        }
        var cuts = starts { entries[$0].author != entries[$1].author }
        if cuts.isEmpty { cuts = starts(where: !=) }
        if cuts.isEmpty, lines.count > 1 { cuts = [lines.count / 2] }
        return zip([0] + cuts, cuts + [lines.count]).map { start, end in
            let own = Set(rivals[start..<end].compactMap { $0.map { entries[$0].author } })
            return Conflict.Version(
                authors: (own.isEmpty ? authors : own).ascending, text: Bytes(lines[start..<end].joined()))
        }
    }
}

extension Set<Bytes> {
    var ascending: [Bytes] { sorted { $0.lexicographicallyPrecedes($1) } }
}
