import Basics
import FolderAPI
import FolderHistory
import NoteStore
import SyncCore

/// Takes in the logs of linked members. It asks again for what it had to refuse, or had no room for.
final class Inflow {
    /// Receipts wait while this many entries do, which stops the sender running ahead of the disk.
    private static let mostUnsettled: Int = 1024
    private static let refusalShownMillis: Int64 = 3_600_000

    private let ledger: Ledger
    private let store: any PeerStore
    private let outbox: Outbox
    private let files: any LocalFiles
    private var nextSpaceCheckMillis: Int64?
    private var refusalShownUntil: Int64?

    private var context: Context { ledger.context }

    init(ledger: Ledger, store: any PeerStore, outbox: Outbox, files: any LocalFiles) {
        (self.ledger, self.store, self.outbox, self.files) = (ledger, store, outbox, files)
    }

    func nextDeadline(for links: [Link]) -> Int64? {
        ([nextSpaceCheckMillis, refusalShownUntil] + links.map(retryMillis) + links.map(receiptMillis))
            .compactMap { $0 }.min()
    }

    /// Asks for the peer's log from where it was left.
    func subscribe(_ link: Link) throws {
        let (number, cursor) = try store.peer(link.peer)
        link.number = number
        outbox.send(.subscribe(cursor), to: link.peer)
    }

    func begin(on link: Link, cursorWasFound: Bool) throws {
        if !cursorWasFound { try store.forgetProgress(ofPeer: link.number) }
        (link.hasVerdict, link.isReceiving) = (true, link.neededBytes == nil)
    }

    func answer(offer ids: [ID], over link: Link) throws {
        guard link.isReceiving else { return }
        link.progress = link.progress ?? (ids.count, ids.count)
        outbox.send(.want(try ids.map { try !store.hasRecord($0) }), to: link.peer)
    }

    /// A record that has passed a catch-up. It comes again in its turn, which is when a fault in it is reported.
    func take(pushed bytes: Bytes) throws {
        guard files.hasRoom(for: bytes.count), let record = try? Record(decoding: bytes), record.mayOvertake
        else { return }
        do {
            try ledger.add(record, from: .relayed, received: bytes)
        } catch let error where !(error is StoreError) {}
    }

    func take(_ batch: Batch, over link: Link) throws {
        guard link.isReceiving else { return }
        // A record is stored packed and written out in full.
        let needed = batch.records.reduce(0) { $0 + $1.count * 2 }
        guard batch.records.isEmpty || files.hasRoom(for: needed) else {
            (link.isReceiving, link.neededBytes, link.receipts) = (false, needed, Receipts())
            return waitForRoom()
        }
        let start = ledger.end.position
        for bytes in batch.records {
            do {
                try ledger.add(
                    Record(decoding: bytes), from: .peer(number: link.number), received: bytes)
            } catch let error where !(error is StoreError) {
                refuse("a change", from: link.peer, error)
                link.refusals.noteRefusal(logEnd: ledger.end, now: context.uptime)
            }
        }
        if link.refusals.holdsCursor {
            try store.forgetSource(peer: link.number, after: start)
        } else {
            try store.setCursor(batch.cursor, ofPeer: link.number)
        }
        link.receipts.noteStored(batch)
        let total = max(link.progress?.total ?? 0, batch.remaining + batch.records.count)
        link.progress = batch.remaining == 0 ? nil : (batch.remaining, total)
    }

    func refuse(_ what: String, from peer: ID, _ error: any Error) {
        refusalShownUntil = context.uptime + Inflow.refusalShownMillis
        context.reporter.raise(
            .peer,
            "Refused \(what) from \(ledger.name(of: peer).printable): \("\(error)".utf8.printable). "
                + "If this goes on, update notefolder on both machines, or unpair that one.")
    }

    /// Ends the troubles that have passed.
    func recover(_ links: [Link]) throws {
        try resumeIfRoom(links)
        if refusalShownUntil ?? .max <= context.uptime {
            refusalShownUntil = nil
            context.reporter.clear(.peer)
        }
    }

    /// Sends the receipts and requests that are due. Everything in the log must be committed.
    func pump(_ link: Link) throws {
        if retryMillis(of: link) ?? .max <= context.uptime {
            link.refusals.noteRetry()
            link.isReceiving = false
            try subscribe(link)
        }
        if receiptMillis(of: link) ?? .max <= context.uptime {
            for _ in 0..<link.receipts.take(pausingUntil: context.uptime + context.receiptPauseMillis) {
                outbox.send(.receipt, to: link.peer)
            }
        }
    }

    func waitForRoom() {
        nextSpaceCheckMillis = context.uptime + 1000
        context.reporter.raise(
            .space,
            "Incoming changes wait, because the disk is nearly full. Free some space, and they resume.")
    }

    private func resumeIfRoom(_ links: [Link]) throws {
        guard let due = nextSpaceCheckMillis, due <= context.uptime else { return }
        for link in links {
            guard let needed = link.neededBytes, files.hasRoom(for: needed) else { continue }
            link.neededBytes = nil
            try subscribe(link)
        }
        let isWaiting = links.contains { $0.neededBytes != nil } || !files.hasRoom(for: 0)
        nextSpaceCheckMillis = isWaiting ? context.uptime + 1000 : nil
        if !isWaiting { context.reporter.clear(.space) }
    }

    private func receiptMillis(of link: Link) -> Int64? {
        files.unwrittenCount < Inflow.mostUnsettled ? link.receipts.dueMillis : nil
    }

    /// When to ask again for a record that was refused.
    private func retryMillis(of link: Link) -> Int64? {
        link.isReceiving && link.progress == nil ? link.refusals.retryMillis(logEnd: ledger.end) : nil
    }
}
