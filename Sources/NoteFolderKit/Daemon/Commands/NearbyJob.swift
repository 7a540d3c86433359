import Basics
import PeerLink

/// `nearby`: asks the local network, and lists those who answer in time.
struct NearbyJob: Job {
    let deadline: Int64?

    init(in session: Session, at now: Now) throws {
        try session.requireDiscovery()
        session.network.browse()
        deadline = now.uptimeMillis + Network.browseMillis
    }

    func advance(in session: Session, at now: Now, interim: (JSON) -> Void) -> JSON? {
        guard now.uptimeMillis >= deadline ?? 0 else { return nil }
        let machines: [JSON] = session.network.nearby.map {
            [
                "name": .string($0.name), "address": JSON($0.address.description), "paired": JSON($0.paired),
                "id": $0.id.map { JSON($0) } ?? .null,
            ]
        }
        return ["machines": .array(machines)]
    }
}
