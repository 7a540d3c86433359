import Basics
import FolderAPI
import NoteFolderKit
import PeerLink
import Posix

extension Action {
    func relay(_ command: Command) throws {
        let action = invocation.operand(0)?.printable
        if (action == "use") != (invocation.operand(1) != nil) {
            throw UsageError(
                action == "use" ? "`relay use` needs ADDRESS." : "Only `relay use` takes an ADDRESS.",
                in: command)
        }
        guard action != "serve" else { return try serveRelay(command) }
        if invocation.has(.publicHost) { throw UsageError("--public goes with `relay serve`.", in: command) }
        let place = try locate()
        switch try request(in: place) {
        case let request as any PrintedRequest: try performAndReport(request, in: place)
        default: preconditionFailure("not a request about a relay")
        }
    }

    private func serveRelay(_ command: Command) throws {
        guard let listen = address(in: .listen, defaultPort: RelayAddress.defaultPort) else {
            throw UsageError("`relay serve` needs --listen HOST:PORT, such as 0.0.0.0:22427.", in: command)
        }
        if address(in: .publicHost, defaultPort: 1)?.port == 0 {
            throw UsageError("--public takes a port above 0, or none.", in: command)
        }
        let (poller, stop) = try (Poller(), StopFlag())
        var isStopped = false
        try poller.add(stop.descriptor.number, .readable) { _ in isStopped = true }
        stop.raiseOnSignals()

        let home = try RelayHome(in: .current())
        let limits = RelayLimits().fitting(descriptors: ThisProcess.raiseDescriptorLimit())
        let server = try RelayServer(
            keys: home.keys, secret: home.secret, listen: listen, limits: limits, poller: poller)
        let named = address(in: .publicHost, defaultPort: server.port)
        let place =
            named ?? (server.listensEverywhere ? server.place : Address(host: listen.host, port: server.port))
        try announce(home.publish(at: place), keptIn: home.addressPath)
        if named == nil, server.listensEverywhere {
            console.complain(
                "If machines know this one by another name than \(place.host), give it with --public HOST.")
        }
        if limits.links < RelayLimits().links {
            console.complain(
                "There are descriptors for only \(limits.links) links. Raise the hard limit: ulimit -Hn")
        }
        while !isStopped {
            try poller.wait(timeoutMillis: server.nextDeadline.map { $0 - Now.current().uptimeMillis })
            server.turn(at: Now.current().uptimeMillis)
        }
    }

    private func address(in option: Option, defaultPort: UInt16) -> Address? {
        invocation[option].flatMap { Address(parsing: $0.printable, defaultPort: defaultPort) }
    }

    /// Others can read the journal, so the secret does not go there.
    private func announce(_ address: RelayAddress, keptIn path: Path) throws {
        if wantsJSON { return try console.print(json: ["address": JSON(address.text)]) }
        guard !EventLog.writesToJournal else {
            return try console.print([
                "Relaying at \(address). The address for `notefolder relay use` is in \(path)."
            ])
        }
        try console.print([
            "Relaying at \(address). On one machine of the group, run:",
            "  " + Line("notefolder relay use \(Bytes(address.text).shellWord)", .bold),
            "Whoever has that address can use the relay. Ctrl-C stops it.",
        ])
    }
}
