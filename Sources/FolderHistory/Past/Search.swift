import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

extension SearchRequest: HistoryRequest {
    private static let defaultLimit: Int = 1000
    private static let mostWords: Int = 64

    package func answer(from history: History) throws -> Matches {
        let words = words.filter { !$0.isEmpty }.map(Folding.fold(line:))
        guard (1...SearchRequest.mostWords).contains(words.count),
            !words.contains(where: { $0.contains(0x0A) })
        else {
            throw Failure(
                "A search takes 1 to \(SearchRequest.mostWords) words, and finds them within one line. Give other words."
            )
        }
        // The longest word is the least likely to be there, and rules a note out soonest.
        return try history.search.find(
            words.sorted { $0.count > $1.count }, inHistory: includesHistory,
            limit: max(0, limit ?? SearchRequest.defaultLimit))
    }
}

/// Searches by scanning a copy of the text with its case folded. So a word is any run of bytes, in any script.
///
/// A change to a note only drops its copy, which the next search makes again. A purge is such a change.
final class SearchIndex: LedgerFollower {
    private static let sliceCount: Int = 100

    private let ledger: Ledger
    private var isInUse: Bool
    /// What `prepare` has yet to do.
    private var unprepared: [Int] = []

    private var store: any HistoryStore { ledger.store }

    init(ledger: Ledger) throws {
        self.ledger = ledger
        isInUse = try ledger.store.hasSearchTexts()
        ledger.addFollower(self)
    }

    func follow(_ change: LedgerChange) throws {
        if isInUse, case .updated(let entry) = change { try store.dropSearchTexts(ofEntry: entry.number) }
    }

    func prepare() throws -> Bool {
        if unprepared.isEmpty { unprepared = try store.entriesWithoutSearchText(ofPast: false) }
        isInUse = true
        for number in unprepared.suffix(SearchIndex.sliceCount) where try ledger.entry(number)?.isLive == true
        {
            try index(number, isPast: false)
        }
        unprepared = unprepared.dropLast(SearchIndex.sliceCount)
        return !unprepared.isEmpty
    }

    fileprivate func find(_ words: [Bytes], inHistory: Bool, limit: Int) throws -> Matches {
        for isPast in inHistory ? [false, true] : [false] {
            let missing = try store.entriesWithoutSearchText(ofPast: isPast)
            isInUse = true
            for number in missing { try index(number, isPast: isPast) }
        }
        var found: [Matches.Match] = []
        for (number, path, isPast) in try store.searchTexts(includingPast: inHistory, holding: words)
        where found.count <= limit {
            if let text = try store.searchText(ofEntry: number, isPast: isPast)
                ?? index(number, isPast: isPast)
            {
                found += matches(of: words, in: text, at: path, isPast: isPast)
            }
        }
        return Matches { ($0.matches, $0.hasMore) = (Array(found.prefix(limit)), found.count > limit) }
    }

    /// The detail has the same lines as the folded text. For the past, each begins with its version and its number there.
    @discardableResult
    private func index(_ number: Int, isPast: Bool) throws -> Store.SearchText? {
        guard let entry = try ledger.entry(number) else { return nil }
        defer { ledger.endTurn(resting: false) }
        let text: Store.SearchText
        if isPast {
            let lines = try pastLines(of: entry)
            text = Store.SearchText(
                folded: SearchIndex.fold(Bytes(lines.map(\.text).joined(separator: [0x0A]))),
                detail: Bytes(
                    lines.map { Bytes("\($0.version) \($0.number) ") + $0.text }.joined(separator: [0x0A])))
        } else {
            let plain = NoteText.plain(try ledger.content(of: entry))
            text = Store.SearchText(folded: SearchIndex.fold(plain), detail: plain)
        }
        try store.setSearchText(text, ofEntry: number, isPast: isPast)
        return text
    }

    /// Each line that some version had and the note does not have now, once.
    /// - Complexity: One comparison of two texts for each version.
    private func pastLines(of entry: Entry) throws -> [(version: ChangeID, number: Int, text: Bytes)] {
        var known = Set(
            try entry.isLive
                ? NoteText.plain(ledger.content(of: entry)).split(separator: 0x0A).map { Bytes($0) } : [])
        var (found, previous): ([(version: ChangeID, number: Int, text: Bytes)], Bytes) = ([], [])
        var replay = Document()
        let document = try ledger.document(of: entry)
        for change in document.changes(since: .empty) {
            try Ledger.trusting { _ = try replay.apply(change) }
            guard document.stepID(of: change.id) == change.id else { continue }
            let text = try Ledger.trusting { NoteText.plain(try replay.content(at: Version([change.id]))) }
            var (offset, number) = (0, 1)
            for hunk in TextDiff.lines(from: previous, to: text) {
                for line in text[hunk.new].split(separator: 0x0A) where known.insert(Bytes(line)).inserted {
                    number += text[offset..<line.startIndex].count { $0 == 0x0A }
                    offset = line.startIndex
                    found.append((change.id, number, Bytes(line)))
                }
            }
            previous = text
        }
        return found
    }

    private static func fold(_ text: Bytes) -> Bytes {
        guard text.contains(where: { $0 >= 0x80 }) else { return text.asciiLowercased }
        return Bytes(
            text.split(separator: 0x0A, omittingEmptySubsequences: false).map {
                Folding.fold(line: Bytes($0))
            }.joined(separator: [0x0A]))
    }

    private func matches(of words: [Bytes], in text: Store.SearchText, at path: Path, isPast: Bool)
        -> [Matches.Match]
    {
        let lines = [text.folded, text.detail].map {
            $0.split(separator: 0x0A, omittingEmptySubsequences: false)
        }
        return zip(lines[0], lines[1]).enumerated().compactMap { index, line in
            guard
                line.0.withUnsafeBytes({ folded in words.allSatisfy { firstOffset(of: $0, in: folded) != nil }
                })
            else { return nil }
            guard isPast else {
                return Matches.Match { ($0.path, $0.line, $0.text) = (path, index + 1, Bytes(line.1)) }
            }
            let parts = line.1.split(separator: 0x20, maxSplits: 2, omittingEmptySubsequences: false)
            guard parts.count == 3, let number = Int(parts[1].printable) else { return nil }
            return Matches.Match {
                ($0.path, $0.line, $0.text, $0.version) = (path, number, Bytes(parts[2]), ID(hex: parts[0]))
            }
        }
    }
}
