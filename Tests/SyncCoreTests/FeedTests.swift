import Basics
import SyncCore
import Testing

struct FeedTests {
    /// A log and its feed to one peer.
    private struct Sender {
        var feed = Feed(from: .start)
        var rows: [LogHeader] = []

        mutating func add(size: Int, isForPeer: Bool = true, isOwn: Bool = true) {
            let record = id(rows.count + 1)
            let cursor = (rows.last?.cursor ?? .start).advanced(by: record)
            rows.append(
                LogHeader(cursor: cursor, record: record, size: size, isForPeer: isForPeer, isOwn: isOwn))
        }

        mutating func steps() -> [Feed.Step] {
            let rows = rows
            var steps: [Feed.Step] = []
            while let step = feed.next(logEnd: rows.count, headers: { Array(rows[$0...].prefix(50)) }) {
                steps.append(step)
            }
            return steps
        }
    }

    @Test func aPeerThatIsLevelIsToldOnce() {
        var sender = Sender()
        #expect(sender.steps() == [.send(positions: [], upTo: .start, wantsReceipt: false)])
        #expect(sender.steps() == [])
    }

    @Test(arguments: [true, false]) func aFreshSaveGoesAtOnceAndALargeRelayIsOffered(isOwn: Bool) {
        var sender = Sender()
        _ = sender.steps()
        sender.add(size: 1 << 20, isOwn: isOwn)
        let send = Feed.Step.send(positions: [1], upTo: sender.rows[0].cursor, wantsReceipt: true)
        #expect(sender.steps() == [isOwn ? send : .offer([id(1)])])
    }

    @Test func aPeersOwnSaveIsNotAnswered() {
        var sender = Sender()
        _ = sender.steps()
        sender.add(size: 100, isForPeer: false)
        #expect(sender.steps() == [])
        #expect(sender.feed.isDrained(upTo: 1))
    }

    @Test func bulkWaitsForReceipts() throws {
        var sender = Sender()
        for _ in 0..<9 { sender.add(size: Feed.batchBytes) }
        #expect(sender.steps() == [.offer((1...9).map(id))])
        try sender.feed.receive(want: Array(repeating: true, count: 9))
        #expect(sender.steps().count == 4)
        sender.feed.receiveReceipt()
        #expect(sender.steps().count == 1)
    }

    @Test func anAnswerMustFitTheOffer() {
        var sender = Sender()
        #expect(throws: MalformedData.self) { try sender.feed.receive(want: []) }
        sender.add(size: 1 << 20)
        _ = sender.steps()
        #expect(throws: MalformedData.self) { try sender.feed.receive(want: [true, true]) }
    }

    @Test(arguments: 0..<30) func noCursorPassesARecordThatThePeerLacks(seed: Int) throws {
        var random = SeededRandom(seed: seed)
        var sender = Sender()
        var (declined, received, cursor) = (Set<ID>(), [Int](), Cursor.start)
        var (offer, receiptsOwed): ([ID]?, Int) = (nil, 0)
        func owed(upTo position: Int) -> [Int] {
            sender.rows.prefix(position).filter { $0.isForPeer && !declined.contains($0.record) }
                .map(\.cursor.position)
        }
        for round in 0..<300 {
            for _ in 0..<(round < 20 ? Int.random(in: 0..<12, using: &random) : 0) {
                sender.add(
                    size: 1 << Int.random(in: 4..<21, using: &random),
                    isForPeer: Int.random(in: 0..<5, using: &random) > 0, isOwn: .random(using: &random))
            }
            for step in sender.steps() {
                switch step {
                case .offer(let ids): offer = ids
                case .send(let positions, let upTo, let wantsReceipt):
                    received += positions
                    receiptsOwed += wantsReceipt ? 1 : 0
                    #expect(upTo.position >= cursor.position && received == owed(upTo: upTo.position))
                    cursor = upTo
                }
            }
            guard Bool.random(using: &random) else { continue }
            if let ids = offer.take() {
                declined.formUnion(ids.filter { _ in Bool.random(using: &random) })
                try sender.feed.receive(want: ids.map { !declined.contains($0) })
            }
            if receiptsOwed > 0 { sender.feed.receiveReceipt() }
            receiptsOwed = max(0, receiptsOwed - 1)
        }
        #expect(sender.feed.isDrained(upTo: sender.rows.count) && received == owed(upTo: sender.rows.count))
    }
}
