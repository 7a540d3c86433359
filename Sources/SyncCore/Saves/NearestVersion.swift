import Basics
import TextMerge

/// The version that a live editor had when it lost its connection. That is seldom one which came to the disk, since the
/// file is written only now and then, but it lies near one.
package struct NearestVersion {
    package let version: Version
    /// Whether it lacks another machine's work that `start` has. The editor may have had that, and removed it.
    package let isEarlier: Bool
    /// Whether the text lacks some of another editor's latest typing in `version`. In format 1 many keystrokes make one
    /// change, and the editor may have had only the first of them.
    package let lacksLatestTyping: Bool

    /// - Parameters:
    ///   - text: The editor's, as plain UTF-8.
    ///   - start: The version on disk that the editor is taken to have had.
    ///   - own: The author whose keystrokes are this editor's own, unless another on its machine may have made them.
    package init(to text: Bytes, near start: Version, in document: Document, own: Bytes?) throws {
        let search = Search(text: text, start: start, document: document, own: own)
        let best = try search.onwards(from: search.backwards())
        (version, isEarlier) = (best.version, search.lacksOthersWork(best.version))
        lacksLatestTyping = try best.removedBytes > 0 && search.lacksLatestTyping(in: best.version)
    }

    /// Of the last `versions`, the one to which `text` adds the least, and from which it takes nothing.
    /// - Returns: With it, how many bytes nearer it is than `rival`, which is a text too.
    package static func extended(
        by text: Bytes, among versions: [Version], in document: Document, than rival: Bytes
    ) throws -> (version: Version, lead: Int)? {
        let search = Search(text: text, start: .empty, document: document, own: nil)
        return try versions.suffix(search.limit).reversed().map(search.distance).filter {
            $0.removedBytes == 0
        }
        .min { $0.totalBytes < $1.totalBytes }
        .map { ($0.version, search.distance(to: .empty, reading: rival).totalBytes - $0.totalBytes) }
    }
}

private struct Search {
    struct Distance {
        let version: Version
        let removedBytes: Int
        let totalBytes: Int
    }

    /// Bounds the search in each direction, by the versions and by the bytes read.
    private static let mostVersions: Int = 400
    private static let mostBytes: Int = 32 << 20
    /// How many changes count as the latest typing.
    private static let latestChanges: Int = 4

    let text: Bytes
    let start: Version
    let document: Document
    let own: Bytes?

    var limit: Int { min(Search.mostVersions, Search.mostBytes / (text.count + 1)) }

    /// The nearest of `start` and the versions before it that lack another editor's typing.
    func backwards() throws -> Distance {
        var best = try distance(to: start)
        // Only what the editor lacks can have been missed by it.
        guard best.removedBytes > 0 else { return best }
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

    /// The editor may have had any of the merges that keystrokes made on their way, most of which nothing names. So each
    /// later change is taken in if the text speaks for it.
    func onwards(from first: Distance) throws -> Distance {
        var best = first
        for change in document.changes(since: first.version).filter({ !$0.isRepair }).prefix(2 * limit) {
            let found = try distance(to: document.reduced(Version(best.version.heads + [change.id])))
            // A letter that was typed and erased again changes nothing, but what follows may build on it.
            if (found.totalBytes, found.removedBytes) <= (best.totalBytes, best.removedBytes) { best = found }
        }
        return best
    }

    func lacksOthersWork(_ version: Version) -> Bool {
        document.changes(in: start, notIn: version).contains { !$0.isRepair && $0.author != own }
    }

    func lacksLatestTyping(in version: Version) throws -> Bool {
        let latest = document.changes(in: version, notIn: .empty).suffix(Search.latestChanges)
        let whole = try plainText(at: version)
        let gone = Splice.between(whole, and: text)
        return try (version.heads.compactMap(document.change) + latest).contains { change in
            guard mayBeMissed(change), change.author != own else { return false }
            let others = version.heads.contains(change.id) ? version.heads.filter { $0 != change.id } : []
            let added = Splice.between(whole, and: try plainText(at: Version(others + change.parents.heads)))
            return gone.contains { gone in added.contains { $0.range.overlaps(gone.range) } }
        }
    }

    /// Another editor here may also have brought its typing along as a save, when it attached.
    private func mayBeMissed(_ change: Change) -> Bool {
        change.isTyped || (own == nil && !change.isRepair && change.parents != .empty)
    }

    func distance(to version: Version) throws -> Distance {
        distance(to: version, reading: try plainText(at: version))
    }

    func distance(to version: Version, reading old: Bytes) -> Distance {
        let removed = TextDiff.letters(from: old, to: text).reduce(0) { $0 + $1.range.count }
        return Distance(
            version: version, removedBytes: removed, totalBytes: 2 * removed + text.count - old.count)
    }

    private func plainText(at version: Version) throws -> Bytes {
        NoteText.plain(try document.content(at: version))
    }
}
