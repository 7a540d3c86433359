import Basics
import MailboxCore
import SyncCore

/// What syncing asks of the network and of mailboxes. It waits here until all that it tells of is committed.
package final class Outbox {
    package enum Item {
        case send(Bytes, lane: Lane, to: ID)
        case disconnect(ID)
        case peersChanged
        case store(StorageCall)
    }

    let compressor: Compressor = Compressor()
    private var items: [Item] = []

    package init() {}

    package var isEmpty: Bool { items.isEmpty }

    package func add(_ item: Item) {
        items.append(item)
    }

    func send(_ message: Message, to peer: ID) {
        add(.send(message.encoded(with: compressor), lane: message.lane, to: peer))
    }

    /// The link that these were meant for has gone, and its successor would not understand them.
    func dropMessages(to peer: ID) {
        items.removeAll { if case .send(_, _, peer) = $0 { true } else { false } }
    }

    package func take() -> [Item] {
        defer { items = [] }
        return items
    }

    package func releaseMemory() {
        compressor.releaseMemory()
    }
}
