import Basics
import NoteStore
import PeerLink
import Posix
import SyncCore

extension FolderHome {
    /// The status of a folder that no process has open. It takes no lock and sets nothing up.
    func restingStatus() throws -> JSON {
        var status = JSON.emptyStatus
        if isSetUp {
            let seed = try storedID().flatMap(state.seed)
            let machine = try seed.map { Machine(key: try KeyPair(seed: $0).publicKey, name: []) }
            do {
                if try Files.info(databasePath) != nil {
                    let store = try Store(path: databasePath, readOnly: true)
                    status = try Engine.status(of: store, machine: machine?.id)
                }
            } catch let error as StoreError where error.kind != .newerFormat {
                status.addProblems(["\(error)"], in: .history)
            }
            if seed == nil {
                let warning =
                    "Its key is not in \(state.path), so any other command makes this a new, unpaired machine."
                status.addProblems([warning])
            }
        } else if isAway {
            status.addProblems([awayMessage])
        } else if record != nil {
            status.addProblems([
                "\(path) has lost its .notefolder. `notefolder watch` starts it as a new machine."
            ])
        } else {
            throw notSetUp
        }
        do {
            let configuration = try configuration()
            if isSetUp { status["name"] = .string(configuration.settings.machineName) }
            status.addProblems(configuration.warnings, in: .configuration)
        } catch {
            status.addProblems(["\(error)"], in: .configuration)
        }
        status["watching"] = false
        status["folder"] = JSON(path)
        status["paused"] = JSON((try? Files.info(pausePath)) != nil)
        status["invitations"] = []
        return status
    }
}

extension Path {
    static let configuration: Path = ".notefolder/config.json"
    fileprivate static let history: Path = ".notefolder/history.db"
}

extension JSON {
    /// The status of a folder that cannot be read.
    static let emptyStatus: JSON = [
        "watching": false, "folder": "", "name": "", "id": .null, "paused": false, "notes": 0,
        "attachments": 0,
        "peers": [], "problems": [], "conflicts": 0, "heldDeletions": 0, "unsynced": ["count": 0],
        "transfers": [], "recent": [], "invitations": [], "review": 0, "format": 1, "awaited": [],
    ]

    /// Adds to a status. Problems with the folder as a whole have the empty path.
    mutating func addProblems(_ messages: [String], in path: Path = .root) {
        let added: [JSON] = messages.map { ["path": JSON(path), "message": JSON($0)] }
        self["problems"] = .array((self["problems"].array ?? []) + added)
    }
}
