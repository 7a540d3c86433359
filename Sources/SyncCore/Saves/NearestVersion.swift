import Basics
import TextMerge

/// The version that a live editor had when it lost its connection. That is seldom one which came to the disk, since the
/// file is written only now and then, but it lies near one.
package struct NearestVersion {
    private struct Distance {
        let version: Version
        let removedBytes: Int
        let totalBytes: Int
    }

    /// Bounds the search in each direction, by the versions and by the bytes read.
    private static let mostVersions: Int = 400
    private static let mostBytes: Int = 32 << 20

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
        func distance(_ version: Version) throws -> Distance {
            let splices = Splice.between(NoteText.plain(try document.content(at: version)), and: text)
            let removed = splices.reduce(0) { $0 + $1.range.count }
            return Distance(version: version, removedBytes: removed, totalBytes: 2 * removed + splices.growth)
        }
        func versions(of changes: some Sequence<Change>) -> [Version] {
            var seen: Set<Version> = []
            return changes.flatMap { [$0.parents, Version([$0.id])] }.filter {
                $0 != .empty && seen.insert($0).inserted
            }
        }
        func lacksOthersWork(_ version: Version) -> Bool {
            document.changes(in: start, notIn: version).contains { !$0.isRepair && $0.author != own }
        }
        /// Another editor here may also have brought its typing along as a save, when it attached.
        func mayBeMissed(_ change: Change) -> Bool {
            change.isTyped || (own == nil && !change.isRepair && change.parents != .empty)
        }
        let limit = min(NearestVersion.mostVersions, NearestVersion.mostBytes / (text.count + 1))
        let first = try distance(start)
        // Only what the editor lacks can have been missed by it.
        let earlier =
            first.removedBytes == 0
            ? [] : document.changes(in: start, notIn: .empty).filter(mayBeMissed).suffix(limit)
        var best = first
        for version in versions(of: earlier.reversed()).filter(lacksOthersWork) {
            let found = try distance(version)
            if (found.removedBytes, found.totalBytes) < (best.removedBytes, best.totalBytes) { best = found }
        }
        // The editor may have had any of the merges that keystrokes made on their way, most of which nothing names. So
        // each later change is taken in if the text speaks for it.
        for change in document.changes(since: best.version).filter({ !$0.isRepair }).prefix(2 * limit) {
            let found = try distance(document.reduced(Version(best.version.heads + [change.id])))
            if found.totalBytes < best.totalBytes { best = found }
        }
        (version, isEarlier) = (best.version, lacksOthersWork(best.version))
        let latest = best.version.heads.compactMap(document.change).filter {
            mayBeMissed($0) && $0.author != own
        }
        lacksLatestTyping =
            try best.removedBytes > 0
            && latest.contains { change in
                let whole = NoteText.plain(try document.content(at: best.version))
                let without = Version(best.version.heads.filter { $0 != change.id } + change.parents.heads)
                let added = Splice.between(whole, and: NoteText.plain(try document.content(at: without)))
                return Splice.between(whole, and: text).contains { gone in
                    added.contains { $0.range.overlaps(gone.range) }
                }
            }
    }
}
