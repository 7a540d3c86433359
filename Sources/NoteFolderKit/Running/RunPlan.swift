import Basics
import FolderAPI
import PeerLink

/// How one process runs a folder: for good as `watch`, or for the length of one request.
struct RunPlan {
    var isWatch: Bool = false
    var setUp: Needs.SetUp = .never
    var reach: Needs.Reach = .offline
    var name: Bytes?
    var listen: Address?
    var discovery: Bool = true
    /// What runs the web app's server. A program that embeds a folder has none.
    var webCommand: [Bytes]?

    /// False in a program that embeds a folder.
    var ownsProcess: Bool { webCommand != nil }

    init(watching options: NoteFolder.Options) throws {
        (isWatch, setUp, reach) = (true, .unlessAway, .listening)
        (name, discovery) = (try options.name.map(MachineName.checked), options.discovery)
        listen = try options.listen.map(Address.init(typed:))
    }

    /// A request uses the network as the last `watch` did, unless `options` say otherwise.
    init(for request: some Request, options: NoteFolder.Options, in home: FolderHome) throws {
        let needs = type(of: request).needs
        (setUp, reach) = (needs.setUp, needs.reach)
        if let join = request as? JoinRequest {
            // A slip in typing should leave no folder behind.
            _ = try (PairingCode(parsing: join.code), join.address.map(Address.init(typed:)))
            _ = try join.relay.map(RelayAddress.init(typed:))
            if options.listen != nil { reach = .listening }
        }
        name = try options.name.map(MachineName.checked)
        let last = home.lastWatch
        listen = try (options.listen ?? last.listen).map(Address.init(typed:))
        discovery = options.discovery && last.discovery
    }
}

extension Address {
    /// Parses what a person typed.
    init(typed text: String) throws {
        guard let address = Address(parsing: text) else {
            throw Failure(
                "`\(RelayAddress.concealed(in: Bytes(text).printable))` is not an address. "
                    + "Write HOST:PORT, such as 192.0.2.7:\(Network.defaultPort)."
            )
        }
        self = address
    }
}
