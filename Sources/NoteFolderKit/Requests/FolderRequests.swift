import Basics
import FolderAPI
import FolderEngine
import PeerLink
import SyncCore

extension PauseRequest: FolderRequest {
    func answer(from folder: RunningFolder, at now: Now) throws -> PauseState {
        try folder.setPaused(true)
        return PauseState { $0.isPaused = folder.isPaused }
    }
}

extension ResumeRequest: FolderRequest {
    func answer(from folder: RunningFolder, at now: Now) throws -> PauseState {
        try folder.setPaused(false)
        return PauseState { $0.isPaused = folder.isPaused }
    }
}

extension VisibleRequest: FolderRequest {
    func answer(from folder: RunningFolder, at now: Now) throws -> Visibility {
        if let isOn { try folder.updateConfiguration { $0.visible = isOn } }
        return Visibility { $0.isVisible = folder.configuration.settings.visible }
    }
}

extension PeersRequest: FolderRequest {
    func answer(from folder: RunningFolder, at now: Now) throws -> PeerList {
        var peers = try folder.status(StatusRequest(), at: now).peers
        for (index, peer) in peers.enumerated() {
            peers[index].addresses = folder.network.addresses(of: peer.id).map(\.description)
        }
        return PeerList { $0.peers = peers }
    }
}

extension AddressRequest: FolderRequest {
    func answer(from folder: RunningFolder, at now: Now) throws -> PeerAddress {
        let (machine, address) = try (folder.engine.peer(named: name).machine, Address(typed: address))
        folder.network.setAddress(address, of: machine.id)
        try folder.saveAddressBook()
        return PeerAddress { ($0.name, $0.address) = (machine.name, address.description) }
    }
}

extension DeclineRequest: FolderRequest {
    func answer(from folder: RunningFolder, at now: Now) throws -> Declined {
        let invitation = try folder.firstInvitation()
        folder.network.decline()
        return Declined { $0.name = invitation.name }
    }
}
