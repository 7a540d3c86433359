import Basics
import SyncCore

extension Network {
    /// While set, there are no links and peers are told why. Pairing still works.
    package var isPaused: Bool {
        get { links.isPaused }
        set {
            beginCall()
            links.setPaused(newValue)
        }
    }

    /// All known addresses, to store after `addressBookChanged`. A damaged book is read as an empty
    /// one, since peers and discovery fill it again.
    package var addressBook: Bytes {
        get { links.book.encoded() }
        set { links.book = (try? AddressBook(decoding: newValue)) ?? AddressBook() }
    }

    /// Links to all other machines close, after what is queued for them. New peers are dialed at once.
    package func setPeers(_ peers: [Peer]) {
        beginCall()
        links.setPeers(peers)
    }

    /// Gives the address to try first, in place of one given before. Other members learn it too.
    package func setAddress(_ address: Address, of id: ID) {
        beginCall()
        links.setManual(address, of: id)
    }

    package func addresses(of id: ID) -> [Address] { links.book.addresses(of: id) }

    package func linkState(of id: ID) -> LinkState {
        guard let linker = links.linkers[id] else { return .refused("it is not paired") }
        if let address = linker.link?.address { return .connected(address) }
        guard !isPaused else { return .refused("syncing is paused here; run `notefolder resume`") }
        beginCall(needsTurn: false)
        return linker.redialer.state(searchMillis: discovery == nil ? 0 : Network.browseMillis)
    }

    /// Writes what the socket takes and queues the rest. Without a link, the message is dropped.
    package func send(_ message: Bytes, lane: Lane, to id: ID) {
        beginCall(needsTurn: false)
        links.linkers[id]?.send(message, on: Channel(lane))
    }

    /// Closes the link after what is queued. Redialing then makes a new one.
    package func disconnect(_ id: ID) {
        beginCall()
        links.linkers[id]?.disconnect()
    }

    /// Dials every peer that has no link. Each is `connecting` until that has an outcome.
    package func dialNow() {
        beginCall()
        links.dialNow()
    }
}
