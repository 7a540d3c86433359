import Basics
import PeerLink

/// How one process runs a folder: for good as `watch`, or for the length of one command.
struct RunPlan {
    /// What to do where there is no notes folder.
    enum SetUp {
        case never
        /// Set one up, unless the path was one before and now holds no notes.
        case unlessAway
        case always
    }

    enum Reach {
        case offline
        /// It links to other machines, and listens if it can.
        case outward
        case listening
    }

    var isWatch: Bool = false
    var setUp: SetUp = .never
    var reach: Reach = .offline
    var name: Bytes?
    var listen: Address?
    var discovery: Bool = true

    init(watching options: NoteFolder.Options) throws {
        (isWatch, setUp, reach) = (true, .unlessAway, .listening)
        (name, discovery) = (try options.name.map(MachineName.checked), options.discovery)
        listen = try options.listen.map(Address.init(typed:))
    }

    /// A command uses the network as the last `watch` did, unless it says otherwise.
    init(for request: JSON, in home: FolderHome) throws {
        switch request["command"].text {
        case "pair" where request["code"] != .null:
            // A slip in typing should leave no folder behind.
            _ = try (
                PairingCode(parsing: request["code"].text ?? ""),
                request["address"].text.map(Address.init(typed:))
            )
            (setUp, reach) = (.always, request["listen"] == .null ? .outward : .listening)
        case "pair", "share", "invite": (setUp, reach) = (.unlessAway, .listening)
        case "sync", "fetch", "nearby": reach = .outward
        default: break
        }
        name = try request["machineName"].bytes.map(MachineName.checked)
        let last = home.lastWatch
        listen = try (request["listen"].text ?? last.listen).map(Address.init(typed:))
        discovery = request["discovery"].bool ?? last.discovery
    }
}

extension Address {
    /// Parses what a person typed.
    init(typed text: String) throws {
        guard let address = Address(parsing: text) else {
            throw Failure(
                "`\(Bytes(text).printable)` is not an address. Write HOST:PORT, such as 192.0.2.7:\(Network.defaultPort)."
            )
        }
        self = address
    }
}
