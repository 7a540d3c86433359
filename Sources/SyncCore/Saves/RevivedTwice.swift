import Basics
import TextMerge

/// Two stale editors can each bring back the same removed line, at places that differ. Format 2 merges the copies into
/// one. Format 1 is frozen and keeps both, so there the machines that saved them take out the later.
///
/// Should a merge elsewhere have kept only the later copy, the line goes altogether. That is as its remover meant it.
package enum RevivedTwice {
    private typealias Line = ArraySlice<UInt8>

    /// Of the saves that may have brought lines back, and of the versions in which those lines may have stood.
    private static let mostRead: Int = 16

    /// The merge without such copies. Nil if it has none that `author` had a part in.
    package static func contentWithoutCopies(in document: Document, revivedBy author: Bytes) throws -> Bytes?
    {
        let (version, heads) = (document.version, document.version.heads.map { Version([$0]) })
        guard heads.count > 1, document.rules == .format1 else { return nil }
        let apart = Set(heads.flatMap { document.changes(in: version, notIn: $0).map(\.id) })
        let saves = apart.sorted().compactMap(document.change).filter { SaveMark.mayRevive($0.message) }
            .sorted { $0.timeMillis < $1.timeMillis }.suffix(mostRead)
        guard saves.count > 1, saves.contains(where: { $0.author == author }) else { return nil }

        func census(at version: Version) throws -> [Line: Int] {
            Repeats.census(NoteText.plain(try document.content(at: version)))
        }
        var twins = Set(try census(at: version).filter { $0.value > 1 }.keys)
        for head in heads where !twins.isEmpty {
            twins.subtract(try census(at: head).filter { $0.value > 1 }.keys)
        }
        var revivers: [Line: [Bytes]] = [:]
        for save in saves where !twins.isEmpty {
            let added = try twins.intersection(census(at: Version([save.id])).keys).subtracting(
                census(at: save.parents).keys)
            for line in added { revivers[line, default: []].append(save.author) }
        }
        twins = Set(revivers.filter { $0.value.count > 1 && $0.value.contains(author) }.keys)
        guard !twins.isEmpty else { return nil }

        // A line that the note never had was typed twice, and then both stay.
        var revived: Set<Line> = []
        for change in document.changes(since: .empty).filter({ !apart.contains($0.id) }).suffix(mostRead) {
            revived.formUnion(twins.intersection(try census(at: Version([change.id])).keys))
        }
        guard !revived.isEmpty else { return nil }
        return Repeats.removingCopies(from: document.content, where: revived.contains)
    }
}
