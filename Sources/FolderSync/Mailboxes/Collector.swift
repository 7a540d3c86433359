import Basics
import FolderHistory
import MailboxCore
import NoteStore
import SyncCore

/// Reads what is new on the log shelf, keyrings first, and gives the records to the ledger in an order that they can
/// be taken in. Every object is read, whatever its span says, so a cloned or restored writer costs no record.
final class Collector {
    private struct Arrival {
        var holding: Holding
        /// Those that are yet to be taken. Nil if they were let go for lack of memory, and must be fetched again.
        var records: ArraySlice<Bytes>?
    }

    private static let recordsPerTurn: Int = 1024
    private static let mostWaitingBytes: Int = 32 << 20
    /// A segment with a refused record is read again this often, and after that only when a person asks.
    private static let mostRetries: Int = 3

    /// Whether a person has chosen to do without what cannot be read.
    var isForcing: Bool = false
    /// Whether some segment has been taken, and whether one told of new files. For the caller to clear.
    var news: (hasSegments: Bool, hasFiles: Bool) = (false, false)
    private(set) var hasForgone: Bool = false
    /// Whether this round has taken some records, and may have more.
    private(set) var isCatchingUp: Bool = false

    private let admissions: Admissions
    private let station: Station
    private let files: any LocalFiles
    /// The next is last.
    private var unread: [ObjectName] = []
    private var fetched: Set<ObjectName> = []
    private var flaws: [ObjectName: (object: StoredObject, flaw: Parcel.Flaw)] = [:]
    private var waiting: [ObjectName: Arrival] = [:]
    private var taking: Arrival?
    private var refusals: [ObjectName: (logEnd: Int, count: Int, reason: String)] = [:]

    private var ledger: Ledger { station.ledger }

    init(station: Station, files: any LocalFiles) {
        (self.station, self.files, admissions) = (station, files, Admissions(station: station))
    }

    /// Whether `next` should be called again at once, though it gave no errand.
    var isTaking: Bool { taking != nil }

    /// Gives damaged objects and refused records another try.
    func forgive() {
        flaws = flaws.filter { $0.value.flaw != .damaged }
        refusals = [:]
        station.forgetComplaints()
    }

    func beginRound() {
        flaws = flaws.filter { station.listing[$0.key] == $0.value.object }
        waiting = waiting.filter { station.listing[$0.key] != nil }
        station.state.dismissed.formIntersection(station.listing.keys.map(\.hash))
        (fetched, taking) = ([], nil)
        admissions.beginRound()
        findUnread()
    }

    func endRound() {
        isCatchingUp = false
    }

    func next() throws -> Errand? {
        if let name = unread.last, name.kind == .keyring { return fetchNext() }
        if try admissions.adopt() {
            for (name, found) in flaws where name.kind == .segment && found.flaw == .locked {
                flaws[name] = nil
                fetched.remove(name)
            }
            findUnread()
            return try next()
        }
        guard !admissions.isShutOut else {
            throw StorageFault(
                "This machine was unpaired, so it gets and gives nothing there. Pair it again, or run `notefolder mailbox remove` for it."
            )
        }
        if taking == nil, let name = nextReady {
            guard let arrival = waiting.removeValue(forKey: name), arrival.records != nil else {
                return fetch(name)
            }
            taking = arrival
        }
        guard taking == nil else {
            return try takeSome() ? next() : nil
        }
        if let errand = fetchNext() ?? retryRefused() { return errand }
        let own = station.key.writer
        station.owesSegment = waiting.contains {
            $0.key.writer == own && station.state.tally.writers(behind: $0.value.holding.span.needs) == [own]
        }
        return try isForcing && force() ? next() : nil
    }

    /// What keeps this machine from having all that the mailbox should hold.
    var shortfall: String? {
        let override = "To do without it, run `notefolder mailbox add` for it again."
        let flawed = flaws.filter { name, found in
            isAccepted(name) && !station.state.dismissed.contains(name.hash) && !station.litter.contains(name)
                && (name.kind == .segment || found.flaw != .locked)
        }
        if let (name, found) = flawed.min(by: { $0.key < $1.key }) {
            let writer = station.name(of: name.writer)
            return switch found.flaw {
            case .damaged:
                "Something that \(writer) posted is damaged or half written. \(writer) puts it back when it next syncs. \(override)"
            case .locked:
                "\(writer) has not given this machine the key to what it posted. It does when it next syncs, unless this machine was unpaired."
            case .newerFormat: "\(writer) posts in a newer format. Update notefolder here."
            }
        }
        if let first = waiting.values.min(by: { $0.holding.name < $1.holding.name }) {
            let writers = station.state.tally.writers(behind: first.holding.span.needs).map(station.name)
            return
                "Newer changes wait for something from \(writers.joined(separator: " and ")) that is missing. "
                + "Any machine that has it puts it back when it next syncs. \(override)"
        }
        return station.state.holdings.first(where: \.isIncomplete).map {
            "A change from \(station.name(of: $0.name.writer)) was refused: \(refusals[$0.name]?.reason ?? "it is not valid"). "
                + "If this goes on, update notefolder on both machines."
        }
    }

    private func isAccepted(_ name: ObjectName) -> Bool {
        station.circle.signer(of: name) != nil
            || (name.kind == .segment && station.state.vouched.contains(name.hash))
    }

    private func findUnread() {
        let held = Set(station.state.holdings.map(\.name))
        unread = station.listing.keys.filter { name in
            !held.contains(name) && !fetched.contains(name) && flaws[name] == nil && waiting[name] == nil
                && (isAccepted(name) || (name.kind == .keyring && station.recoveryKey != nil))
        }.sorted { $0.kind == $1.kind ? $0 > $1 : $0.kind == .segment }
    }

    private var nextReady: ObjectName? {
        waiting = waiting.filter { isAccepted($0.key) }
        return waiting.filter { station.state.tally.includes($0.value.holding.span.needs) }.keys.min()
    }

    private func fetchNext() -> Errand? {
        unread.popLast().map(fetch)
    }

    private func retryRefused() -> Errand? {
        let due = station.state.holdings.first { holding in
            let (logEnd, count, _) = refusals[holding.name] ?? (-1, 0, "")
            return holding.isIncomplete && logEnd < ledger.end.position && count < Collector.mostRetries
        }
        guard let name = due?.name else { return nil }
        let last = refusals[name]
        refusals[name] = (ledger.end.position, (last?.count ?? 0) + 1, last?.reason ?? "it is not valid")
        return fetch(name)
    }

    private func fetch(_ name: ObjectName) -> Errand {
        fetched.insert(name)
        return .read(name) { [unowned self] bytes in
            // One that has gone since the listing was folded into another.
            guard let bytes, let object = station.listing[name] else { return }
            do throws(Parcel.Flaw) {
                try open(Parcel(name: name, bytes: bytes), stamp: object.stamp)
            } catch {
                flaws[name] = (object, error)
                guard error == .damaged, isAccepted(name) else { return }
                // One of our own was cut short by a crash, and its records are still waiting to be posted.
                if name.writer == station.key.writer {
                    station.litter.insert(name)
                } else {
                    station.complain(of: name.hash)
                }
            }
        }
    }

    private func open(_ parcel: Parcel, stamp: UInt64?) throws(Parcel.Flaw) {
        guard parcel.name.kind == .segment else { return try admissions.open(parcel, stamp: stamp) }
        if let signer = station.circle.signer(of: parcel.name) { try parcel.checkSignature(by: signer) }
        guard isAccepted(parcel.name) else { return }
        let segment = try Segment(opening: parcel, keys: station.keys, with: station.compressor)
        var holding = Holding(name: parcel.name, size: parcel.bytes.count, stamp: stamp, check: .sound)
        (holding.span, holding.recordBytes) = (segment.span, segment.records.reduce(0) { $0 + $1.count })
        let kept = waiting.values.reduce(holding.recordBytes) {
            $0 + ($1.records == nil ? 0 : $1.holding.recordBytes)
        }
        let keeps = kept <= Collector.mostWaitingBytes || station.state.tally.includes(segment.span.needs)
        waiting[parcel.name] = Arrival(holding: holding, records: keeps ? segment.records[...] : nil)
        news.hasFiles = news.hasFiles || segment.hasNewFiles
        for id in segment.complaints {
            if let name = station.state.holdings.first(where: { $0.name.hash == id })?.name {
                station.update(name) { $0.check = .doubted }
            } else {
                station.state.doubtedPieces.insert(id)
            }
        }
    }

    /// Returns whether the turn has room for more.
    private func takeSome() throws -> Bool {
        guard var arrival = taking.take(), var records = arrival.records, isAccepted(arrival.holding.name)
        else {
            return true
        }
        var (count, bytes) = (0, 0)
        while count < Collector.recordsPerTurn, bytes < Feed.batchBytes, let record = records.popFirst() {
            // A record is stored packed and written out in full.
            guard count > 0 || files.hasRoom(for: 2 * arrival.holding.recordBytes) else {
                throw StorageFault(
                    "What it holds waits, because the disk here is nearly full. Free some space.")
            }
            try take(record, into: &arrival.holding)
            (count, bytes) = (count + 1, bytes + record.count)
        }
        (isCatchingUp, news.hasSegments, arrival.records) = (true, true, records)
        // A segment ends in a turn of its own, with nothing left of it, unless it was small.
        guard records.isEmpty, count < 16 else {
            taking = arrival
            return false
        }
        try station.discountErased(in: &arrival.holding)
        station.state.tally = station.state.tally.union(arrival.holding.span.gives)
        station.hold(arrival.holding)
        return true
    }

    private func take(_ bytes: Bytes, into holding: inout Holding) throws {
        do {
            let record = try Record(decoding: bytes)
            guard try !isEarly(record) else {
                throw MalformedData("it deletes a version that has not arrived")
            }
            try ledger.add(record, from: .relayed, received: bytes)
        } catch let error where !(error is StoreError) {
            holding.isIncomplete = true
            refusals[holding.name] = (
                ledger.end.position, refusals[holding.name]?.count ?? 0, "\(error)".utf8.printable
            )
            return
        }
        if let position = try station.store.position(ofRecord: ID(hashing: bytes)) {
            holding.positions.insert(contentsOf: position..<position + 1)
        } else {
            // The ledger passes over what is about a purged note.
            holding.isTainted = true
        }
    }

    /// Whether it is a deletion that has overtaken a save, which was refused, or lost and not yet posted again. Taken now, it would
    /// not cover that save once it comes.
    private func isEarly(_ record: Record) throws -> Bool {
        guard case .node(let id, .delete(let seen, _)) = record,
            let note = try ledger.entry(id: id).map(ledger.principal), note.isNote, note.node.purged == nil
        else { return false }
        let document = try ledger.document(of: note)
        return !document.hasHeads(of: seen)
    }

    /// Gives up on what is damaged or missing. Returns whether that lets a segment go on.
    private func force() throws -> Bool {
        hasForgone =
            hasForgone || !waiting.isEmpty || flaws.contains { $0.key.kind == .segment && isAccepted($0.key) }
        station.state.dismissed.formUnion(flaws.keys.map(\.hash))
        let tally = station.state.tally
        guard let needs = waiting.values.map(\.holding).min(by: { $0.span.precedes($1.span) })?.span.needs
        else {
            isForcing = false
            return false
        }
        station.state.tally = tally.union(needs)
        station.gaps.append(Span(needs: tally, gives: station.state.tally))
        return true
    }
}
