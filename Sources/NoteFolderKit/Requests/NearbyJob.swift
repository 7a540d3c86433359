import Basics
import FolderAPI
import PeerLink

/// `nearby`: asks the local network, and lists those who answer in time.
struct NearbyJob: Job {
    let deadline: Int64?

    init(in folder: RunningFolder, at now: Now) throws {
        try folder.requireDiscovery()
        folder.network.browse()
        deadline = now.uptimeMillis + Network.browseMillis
    }

    func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) -> (any JSONValue)?
    {
        guard now.uptimeMillis >= deadline ?? 0 else { return nil }
        let machines = folder.network.nearby.map { found in
            NearbyList.Machine {
                ($0.name, $0.address, $0.isPaired, $0.id) = (
                    found.name, found.address.description, found.paired, found.id
                )
            }
        }
        return NearbyList { $0.machines = machines }
    }
}

extension NearbyRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        try NearbyJob(in: folder, at: now)
    }
}
