import Basics
import TextMerge

/// The version that a live editor had when it lost its connection. That is seldom one which came to the disk, since the
/// file is written only now and then, but it lies near one.
package struct NearestVersion {
    private static let mostPlaces: Int = 2
    private static let leastLeadBytes: Int = 8

    package let version: Version
    /// Whether it lacks another machine's work that `start` has. The editor may have had that, and removed it.
    package let isEarlier: Bool
    /// Whether the text lacks some of another editor's latest typing in `version`. In format 1 many keystrokes make one
    /// change, and the editor may have had only the first of them.
    package let lacksLatestTyping: Bool
    /// Whether the text has new letters right beside the last that another machine typed in `version`. Those may then be
    /// its own, and alike by chance.
    package let bordersOnLatestTyping: Bool
    /// Whether some of the text's new letters were also put there by a change that the editor may have been shown, and that
    /// `version` lacks. If they are the same ones, they will stand twice.
    package let repeatsLaterTyping: Bool

    /// - Parameters:
    ///   - text: The editor's, as plain UTF-8.
    ///   - start: The version on disk that the editor is taken to have had.
    ///   - limit: With `start`, all that it is known to have been shown. Later typing counts only where it is beyond doubt.
    ///   - machine: The author of all that is typed here.
    ///   - isSoleEditor: Whether no other editor here can have made those keystrokes.
    package init(
        to text: Bytes, near start: Version, upTo limit: Version, in document: Document, machine: Bytes,
        isSoleEditor: Bool
    ) throws {
        var search = Search(text: text, start: start, document: document, own: isSoleEditor ? machine : nil)
        search.wasCutOff = limit != .empty
        let shown = try document.reduced(Version(start.heads + limit.heads))
        let first = try search.distance(to: start)
        var best = try search.onwards(from: search.backwards(from: first), to: shown)
        // Going on one change at a time can stop short, where several must be taken in before the text speaks for them.
        if search.lacksOthersWork(best.version),
            first.removedBytes <= best.removedBytes, first.totalBytes < best.totalBytes
        {
            best = try search.onwards(from: first, to: shown)
        }
        // A power cut takes keystrokes that had been shown, and a peer sends them again.
        if best.places > 0, case let beyond = try search.onwards(from: best, to: document.version),
            beyond.totalBytes < best.totalBytes, try search.hasAll(of: beyond.version, beyond: best.version),
            try !search.bordersOnLatestTyping(in: beyond.version, notBy: search.own)
        {
            best = beyond
        }
        (version, isEarlier) = (best.version, search.lacksOthersWork(best.version))
        lacksLatestTyping = try best.removedBytes > 0 && search.lacksLatestTyping(in: best.version)
        bordersOnLatestTyping =
            try best.places > 0 && search.bordersOnLatestTyping(in: best.version, notBy: machine)
        repeatsLaterTyping = try search.hasLetters(from: shown, beyond: best)
    }

    /// Of the last `versions`, the one to which `text` adds the least, and from which it takes nothing. Nil if `rival`, which is a
    /// text too, is nearer.
    /// - Parameter certain: Those that an editor is known to have had. It may have erased something in them.
    package static func extended(
        by text: Bytes, among versions: [Version], certain: Set<Version>, in document: Document,
        than rival: Bytes
    ) throws -> Version? {
        let search = Search(text: text, start: .empty, document: document, own: nil)
        let found = try search.extended(among: versions, than: rival) {
            $0.removedBytes == 0 ? $1 >= 0 : $1 > 0 && certain.contains($0.version)
        }
        guard let found, try !search.rewritesErased(in: found, unlike: rival) else { return nil }
        // If one that is as near has some of the new letters, typing them again may double them.
        let nearest = try search.distance(to: found)
        let other = try search.extended(among: versions, than: rival) { other, _ in
            other.totalBytes <= nearest.totalBytes && other.addedBytes < nearest.addedBytes
        }
        return other == nil ? found : nil
    }

    /// As `extended`, for a text whose editor may have had none of them. A few words can be found letter by letter in any longer
    /// passage, so only much typing counts, and only if it stands in few pieces.
    package static func continued(
        by text: Bytes, among versions: [Version], in document: Document, than rival: Bytes
    ) throws -> Version? {
        try Search(text: text, start: .empty, document: document, own: nil).extended(
            among: versions, than: rival
        ) {
            $0.removedBytes == 0 && $0.places <= mostPlaces && $1 >= leastLeadBytes
        }
    }
}

private struct Search {
    struct Distance {
        let version: Version
        let removedBytes: Int
        let totalBytes: Int
        /// At how many places the texts differ.
        let places: Int

        var addedBytes: Int { totalBytes - removedBytes }
    }

    /// Bounds the search in each direction, by the versions and by the bytes read.
    private static let mostVersions: Int = 400
    private static let mostBytes: Int = 32 << 20
    /// How many changes count as the latest typing.
    private static let latestChanges: Int = 4
    private static let scrapBytes: Int = 2

    let text: Bytes
    let start: Version
    let document: Document
    let own: Bytes?
    /// Whether an editor has lost its connection to the note. What was on its way to it then may be in `start`.
    var wasCutOff: Bool = false

    private var limit: Int { min(Search.mostVersions, Search.mostBytes / (text.count + 1)) }

    /// The nearest of `start` and the versions before it that lack another editor's typing.
    /// - Parameter first: The distance to `start`.
    func backwards(from first: Distance) throws -> Distance {
        var best = first
        guard best.removedBytes > 0 else { return try beforeMissedErasure(from: first) }
        var seen: Set<Version> = [.empty]
        for change in document.changes(in: start, notIn: .empty).filter(mayBeMissed).suffix(limit).reversed()
        {
            for version in [change.parents, Version([change.id])]
            where seen.insert(version).inserted && lacksOthersWork(version) {
                let found = try distance(to: version)
                if (found.removedBytes, found.totalBytes) < (best.removedBytes, best.totalBytes) {
                    best = found
                }
            }
        }
        return best
    }

    /// For a text that lacks nothing of `start`. If it has all that another editor erased last, it has missed that.
    private func beforeMissedErasure(from first: Distance) throws -> Distance {
        guard wasCutOff, first.addedBytes > 0 else { return first }
        for change in start.heads.compactMap(document.change)
        where change.isTyped && change.author != own {
            let found = try distance(to: document.reduced(start.without(change)))
            if found.removedBytes == 0, found.places < first.places { return found }
        }
        return first
    }

    /// The editor may have had any of the merges that keystrokes made on their way, most of which nothing names. So each
    /// later change is taken in if the text speaks for it.
    func onwards(from first: Distance, to end: Version) throws -> Distance {
        var best = first
        for change in document.changes(in: end, notIn: first.version).filter({ !$0.isRepair }).prefix(
            2 * limit)
        {
            let found = try distance(to: document.reduced(Version(best.version.heads + [change.id])))
            // A letter that was typed and erased again changes nothing, but what follows may build on it.
            if (found.totalBytes, found.removedBytes) <= (best.totalBytes, best.removedBytes) { best = found }
        }
        return best
    }

    /// - Parameter counts: Is told how many bytes nearer a version is than `rival`.
    func extended(among versions: [Version], than rival: Bytes, where counts: (Distance, _ lead: Int) -> Bool)
        throws -> Version?
    {
        guard !versions.isEmpty else { return nil }
        let beaten = distance(to: .empty, reading: rival).totalBytes
        return try versions.suffix(limit).reversed().map(distance).filter {
            counts($0, beaten - $0.totalBytes)
        }
        .min { $0.totalBytes < $1.totalBytes }?.version
    }

    /// Whether the text replaces a passage of `version` that has been erased since, and only adds to `rival`. Typed as a difference
    /// of letters, its new words would lose those that they share with that passage.
    func rewritesErased(in version: Version, unlike rival: Bytes) throws -> Bool {
        guard try distance(to: version).removedBytes > 0,
            distance(to: .empty, reading: rival).removedBytes == 0
        else { return false }
        var trial = document
        _ = try trial.type(NoteText.file(of: text, like: document.content(at: version)), on: version)
        let added = try NoteText.words(of: text).subtracting(NoteText.words(of: plainText(at: version)))
        return !added.isSubset(of: NoteText.words(of: NoteText.plain(trial.content)))
    }

    func lacksOthersWork(_ version: Version) -> Bool {
        document.changes(in: start, notIn: version).contains { !$0.isRepair && !isOwnTyping($0) }
    }

    /// Whether some later change up to `end` accounts for letters that the text has in addition to `nearest`.
    func hasLetters(from end: Version, beyond nearest: Distance) throws -> Bool {
        guard nearest.addedBytes > 0 else { return false }
        return try document.changes(in: end, notIn: nearest.version).filter { !$0.isRepair }.prefix(limit)
            .contains {
                try distance(to: document.reduced(Version(nearest.version.heads + [$0.id]))).addedBytes
                    < nearest.addedBytes
            }
    }

    func lacksLatestTyping(in version: Version) throws -> Bool {
        let latest =
            document.changes(in: version, notIn: .empty).suffix(Search.latestChanges)
            + document.changes(in: version, notIn: start).prefix(limit)
        let whole = try plainText(at: version)
        let gone = Splice.between(whole, and: text)
        return try (version.heads.compactMap(document.change) + latest).contains { change in
            guard mayBeMissed(change), !isOwnTyping(change) else { return false }
            let before = version.heads.contains(change.id) ? version.without(change) : change.parents
            let added = Splice.between(whole, and: try plainText(at: before))
            return gone.contains { gone in added.contains { $0.range.overlaps(gone.range) } }
        }
    }

    /// Whether the text has all that a version adds to an earlier one.
    func hasAll(of version: Version, beyond earlier: Version) throws -> Bool {
        let whole = try plainText(at: version)
        let added = Splice.between(whole, and: try plainText(at: earlier))
        return !Splice.between(whole, and: text).contains { gone in
            added.contains { $0.range.overlaps(gone.range) }
        }
    }

    /// Only heads matter. What a later change builds on has been seen, if that change has.
    func bordersOnLatestTyping(in version: Version, notBy author: Bytes?) throws -> Bool {
        let adopted = document.changes(in: version, notIn: start).filter {
            version.heads.contains($0.id) && $0.author != author
        }
        guard !adopted.isEmpty else { return false }
        let whole = try plainText(at: version)
        let typed = TextDiff.letters(from: whole, to: text)
        return try adopted.contains { change in
            try TextDiff.letters(from: whole, to: plainText(at: version.without(change))).contains { added in
                // Where a letter repeats, either of the two may be taken for the new one.
                let reach = (added.range.lowerBound - 1)...(added.range.upperBound + 1)
                return typed.contains { reach.overlaps($0.range.lowerBound...$0.range.upperBound) }
            }
        }
    }

    /// Saves reach a live editor as typing does. Another editor here may also have brought one along, when it attached.
    private func mayBeMissed(_ change: Change) -> Bool {
        change.isTyped || ((own == nil || wasCutOff) && !change.isRepair && change.parents != .empty)
    }

    /// A save on this machine may be another program's.
    private func isOwnTyping(_ change: Change) -> Bool {
        change.author == own && (change.isTyped || !wasCutOff)
    }

    func distance(to version: Version) throws -> Distance {
        distance(to: version, reading: try plainText(at: version))
    }

    private func distance(to version: Version, reading old: Bytes) -> Distance {
        let splices = TextDiff.letters(from: old, to: text)
        // Scraps of the old text between new letters are alike by chance, if there are several.
        let scraps = zip(splices, splices.dropFirst()).compactMap { before, after -> ArraySlice<UInt8>? in
            let scrap = old[before.range.upperBound..<after.range.lowerBound]
            // One insertion can pass for two, if it begins or ends as the text beside it does.
            let isOneInsertion =
                before.range.isEmpty && after.range.isEmpty
                && (before.inserted.starts(with: scrap) || after.inserted.suffix(scrap.count) == scrap)
            return scrap.count <= Search.scrapBytes && !isOneInsertion ? scrap : nil
        }
        let removed =
            splices.reduce(0) { $0 + $1.range.count } + (scraps.count > 1 ? scraps.joined().count : 0)
        return Distance(
            version: version, removedBytes: removed, totalBytes: 2 * removed + text.count - old.count,
            places: splices.count)
    }

    private func plainText(at version: Version) throws -> Bytes {
        NoteText.plain(try document.content(at: version))
    }
}

extension Version {
    /// What is left if one of the heads is taken back.
    fileprivate func without(_ head: Change) -> Version {
        Version(heads.filter { $0 != head.id } + head.parents.heads)
    }
}
