import Basics
import FolderAPI
import FolderSync
import MailboxCore
import SyncCore

/// What the engine asks of its surroundings.
package enum Effect {
    case send(Bytes, lane: Lane, to: ID)
    case disconnect(ID)
    /// `Engine.peers` or `Engine.relayPlan` has changed.
    case peersChanged
    /// Its result is for `Engine.receive`.
    case store(StorageCall)
    case report(Event)
    /// Caches have been emptied, so this is a good time to give memory back.
    case wentIdle

    init(_ item: Outbox.Item) {
        self =
            switch item {
            case .send(let bytes, let lane, let peer): .send(bytes, lane: lane, to: peer)
            case .disconnect(let peer): .disconnect(peer)
            case .peersChanged: .peersChanged
            case .store(let call): .store(call)
            }
    }
}
