import Basics
import FolderHistory
import MailboxCore
import NoteStore
import SyncCore

/// Writes to the log shelf: this machine's keyring, what the mailbox lacks of its log, and replacements for segments
/// that are lost, purged or too many. Whatever others will rely on is read back before anything is deleted for it.
final class Poster {
    /// A fold's deletions may show before the fold does, so a lost segment is left this long unless a person waits.
    private static let patienceMillis: Int64 = 60_000
    private static let mostFolds: Int = 8

    private let station: Station
    private let inspector: Inspector
    /// A round posts the log as far as it went then, so that saves cannot keep it from ending.
    private var roundEnd: Int = 0
    private var replaced: Set<ObjectName> = []
    private var foldsLeft: Int = 0
    /// Finding them goes through every directory's record, so they are kept while the circle stays the same.
    private var accessRecords: (circle: [Bytes], records: [Bytes])?

    private var ledger: Ledger { station.ledger }

    init(station: Station, inspector: Inspector) {
        (self.station, self.inspector) = (station, inspector)
    }

    func beginRound() {
        (roundEnd, replaced, foldsLeft) = (ledger.end.position, [], 0)
    }

    /// Passes over the records that need no posting, and returns whether there is anything to post.
    func hasNews() throws -> Bool {
        let news = try unposted(upTo: ledger.end.position, mostRecords: 1)
        if news.positions.isEmpty { station.state.postedPosition = news.reached }
        return !news.positions.isEmpty || hasWordForOthers || station.state.hasNewPurge
    }

    func discountPurged() throws {
        guard station.state.hasNewPurge else { return }
        var holdings = station.state.holdings
        for index in holdings.indices { try station.discountErased(in: &holdings[index]) }
        (station.state.holdings, station.state.hasNewPurge) = (holdings, false)
    }

    func next(isUrgent: Bool) throws -> Errand? {
        for writer in [station.recoveryKey, station.key] {
            if let writer, let errand = try postKeyring(by: writer) { return errand }
        }
        (station.mayFill, station.isProved) = (false, true)
        if let errand = try postNews() { return errand }
        let superseded = Compaction.superseded(among: inspector.present)
        return try putBack(except: superseded, atOnce: isUrgent) ?? delete(superseded) ?? fold()
    }

    private var hasWordForOthers: Bool {
        station.state.hasUntoldFiles || !station.complaints.isEmpty || station.owesSegment
    }

    private var nextNumber: Int { (station.state.holdings.map(\.name.number).max() ?? 0) + 1 }

    private func keyring() throws -> Keyring {
        let circle = station.circle
        let mark = circle.readers + [circle.epoch]
        let records =
            try accessRecords.flatMap { $0.circle == mark ? $0.records : nil } ?? ledger.accessRecords()
        accessRecords = (mark, records)
        station.learn([station.ownKey])
        let taken = station.state.holdings.filter { $0.isSegment && circle.signer(of: $0.name) == nil }
        return Keyring(records: records, keys: station.keys, vouched: taken.map(\.name.hash))
    }

    private func postKeyring(by writer: SigningKey) throws -> Errand? {
        let keyring = try keyring()
        let own = station.state.holdings.filter { !$0.isSegment && $0.name.writer == writer.writer }
        guard own.max(by: { $0.name < $1.name })?.digest != keyring.digest else { return nil }
        let circle = station.circle
        let parcel = keyring.sealed(
            number: nextNumber, by: writer, to: circle.readers, removed: circle.notices)
        return put(parcel, check: .doubted) { $0.digest = keyring.digest }
    }

    private func postNews() throws -> Errand? {
        if let gap = station.gaps.popLast() { return try post(gap, positions: RangeSet()) }
        let news = try unposted(upTo: roundEnd, mostRecords: Segment.mostRecords)
        guard !news.positions.isEmpty || hasWordForOthers else {
            station.state.postedPosition = news.reached
            return nil
        }
        let tally = station.state.tally
        let span = Span(needs: tally, gives: tally.advanced(by: station.key.writer))
        let complaints = Array(station.complaints.sorted().prefix(Segment.mostComplaints))
        let errand = try post(
            span, positions: news.positions, check: .unread, complaints: complaints,
            hasNewFiles: station.state.hasUntoldFiles)
        return Errand(errand.operation) { [unowned self] answer in
            try errand.then(answer)
            (station.state.tally, station.state.postedPosition) = (span.gives, news.reached)
            (station.state.hasUntoldFiles, station.owesSegment) = (false, false)
            station.complaints.subtract(complaints)
            foldsLeft = Poster.mostFolds
        }
    }

    /// The next records that no holding has, as many as fit a segment, and how far the log has been gone through.
    private func unposted(upTo end: Int, mostRecords: Int) throws -> (positions: RangeSet<Int>, reached: Int)
    {
        var (positions, reached, count, bytes) = (RangeSet<Int>(), station.state.postedPosition, 0, 0)
        guard reached < end else { return (positions, reached) }
        let uncovered = RangeSet(reached + 1..<end + 1).subtracting(station.state.covered)
        while let start = uncovered.ranges.first(where: { $0.upperBound > reached + 1 }) {
            let rows = try station.store.headers(after: max(reached, start.lowerBound - 1), forPeer: .max)
            guard let last = rows.last else { break }
            for row in rows where row.isForPeer && uncovered.contains(row.cursor.position) {
                let position = row.cursor.position
                guard count == 0 || (count < mostRecords && bytes + row.size <= Segment.mostRecordBytes)
                else {
                    return (positions, position - 1)
                }
                positions.insert(contentsOf: position..<position + 1)
                (count, bytes) = (count + 1, bytes + row.size)
            }
            reached = last.cursor.position
        }
        return (positions, end)
    }

    /// A replacement has the span of the segment that it stands in for, and its records but for purged ones.
    private func putBack(except superseded: [ObjectName], atOnce: Bool) throws -> Errand? {
        let due = station.state.holdings.first { holding in
            guard holding.isSegment, !replaced.contains(holding.name) else { return false }
            if let since = inspector.lost[holding.name] {
                return atOnce || station.context.uptime - since >= Poster.patienceMillis
            }
            return holding.isTainted && !holding.isIncomplete && !superseded.contains(holding.name)
        }
        guard let due else { return nil }
        replaced.insert(due.name)
        return try post(due.span, positions: due.positions)
    }

    private func fold() throws -> Errand? {
        guard foldsLeft > 0, let fold = Compaction.fold(among: inspector.present) else { return nil }
        foldsLeft -= 1
        return try post(fold.span, positions: fold.positions)
    }

    private func delete(_ superseded: [ObjectName]) -> Errand? {
        let (circle, holdings) = (station.circle, station.state.holdings)
        let keyrings = holdings.filter { !$0.isSegment }.map(\.name)
        let writers = [station.key.writer, station.recoveryKey?.writer]
        let outdated = keyrings.filter { name in
            writers.contains(name.writer) && keyrings.contains { $0.writer == name.writer && $0 > name }
        }
        let kept = Set(holdings.filter(\.isSegment).map(\.name.hash)).union(station.state.vouched)
        let shutOut = station.listing.keys.filter {
            circle.former.contains($0.writer) && !kept.contains($0.hash)
        }
        station.litter = station.litter.filter { name in
            station.listing[name] != nil && !holdings.contains { $0.name == name }
        }
        guard let name = (superseded + outdated + shutOut + station.litter).min() else { return nil }
        return Errand(.delete(.log, name: name.text)) { [unowned self] _ in
            station.release(name)
            station.listing[name] = nil
        }
    }

    /// A replacement may stand for a segment that told of new files, so it does too.
    private func post(
        _ span: Span, positions: RangeSet<Int>, check: Holding.Check = .doubted, complaints: [ID] = [],
        hasNewFiles: Bool = true
    ) throws -> Errand {
        let records = try positions.ranges.joined().compactMap { try station.store.record(at: $0)?.bytes }
        let segment = Segment(span: span, records: records, complaints: complaints, hasNewFiles: hasNewFiles)
        let parcel = segment.sealed(
            number: nextNumber, by: station.key, under: station.ownKey, with: station.compressor)
        let recordBytes = records.reduce(0) { $0 + $1.count }
        return put(parcel, check: check) { [station] holding in
            (holding.span, holding.positions, holding.recordBytes) = (span, positions, recordBytes)
            // A purge may have come while it was on its way.
            try station.discountErased(in: &holding)
        }
    }

    private func put(_ parcel: Parcel, check: Holding.Check, fill: @escaping (inout Holding) throws -> Void)
        -> Errand
    {
        let (name, size) = (parcel.name, parcel.bytes.count)
        return Errand(.put(.log, name: name.text, parcel.bytes)) { [unowned self] answer in
            var holding = Holding(name: name, size: size, stamp: answer.stamp, check: check)
            try fill(&holding)
            station.hold(holding)
            inspector.noteWritten(name)
        }
    }
}
