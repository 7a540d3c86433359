import Basics
import Posix

/// The port on which other machines connect.
final class Listener {
    /// A busy port gives way to one of the next few, so that a firewall can allow a short range.
    private static let nearbyPorts: Int = 10
    private static let restMillis: Int64 = 1000

    private let poller: Poller
    private let mayMove: Bool
    private var socket: Socket
    private var isReady: Bool = false

    private(set) var address: SocketAddress
    private(set) var isAccepting: Bool = false
    /// When to accept again after a fault, such as having no descriptor left.
    private(set) var nextDeadline: Int64?

    /// Takes the port, and accepts nothing until `start`. Nil for `.none`.
    init?(_ listen: Listen, poller: Poller) throws {
        self.poller = poller
        switch listen {
        case .none:
            return nil
        case .exactly(let wanted):
            let found = wanted.numeric.map { [$0] } ?? HostLookup.resolve(wanted.host)
            guard var address = found.first(where: { !$0.isIPv6 }) ?? found.first else {
                throw Failure(
                    "Cannot listen on \(wanted): the host name is not known. Give --listen one of this machine's addresses."
                )
            }
            address.port = wanted.port
            (socket, mayMove) = (try Listener.explaining(address) { try Socket.bound(to: address) }, false)
        case .preferring(let port):
            (socket, mayMove) = (try Listener.bind(near: port), true)
        }
        address = try Listener.address(of: socket)
    }

    deinit { poller.remove(socket.number) }

    func start() throws {
        guard !isAccepting else { return }
        // Linux lets two starting processes bind one port, and refuses the second only here.
        for _ in 0..<Listener.nearbyPorts where mayMove && (try? socket.listen()) == nil {
            socket = try Listener.bind(near: address.port &+ 1)
            address = try Listener.address(of: socket)
        }
        try Listener.explaining(address) { try socket.listen() }
        try poller.add(socket.number, .readable) { [unowned self] _ in isReady = true }
        isAccepting = true
    }

    func accept(atMost limit: Int, at now: Int64) -> [Socket] {
        if let nextDeadline, now >= nextDeadline {
            self.nextDeadline = nil
            try? poller.modify(socket.number, .readable)
        }
        guard isReady else { return [] }
        isReady = false
        var accepted: [Socket] = []
        do {
            while accepted.count < limit, let next = try socket.accept() { accepted.append(next) }
        } catch {
            nextDeadline = now + Listener.restMillis
            try? poller.modify(socket.number, [])
        }
        return accepted
    }

    /// Those of an interface's addresses at which this port can be reached.
    func addresses(on interface: NetworkInterface) -> [SocketAddress] {
        interface.addresses
            .filter { address.isWildcard ? address.isIPv6 || !$0.isIPv6 : $0.ip == address.ip }
            .map { SocketAddress(ip: $0.ip, port: address.port, interface: interface.index) }
    }

    private static func bind(near port: UInt16) throws -> Socket {
        let hasIPv6 =
            (try? Socket.bound(to: SocketAddress(ip: Bytes(repeating: 0, count: 16), port: 0))) != nil
        var address = SocketAddress(ip: Bytes(repeating: 0, count: hasIPv6 ? 16 : 4), port: 0)
        for step in 0..<nearbyPorts {
            address.port = UInt16(clamping: Int(port) + step)
            if let socket = try? Socket.bound(to: address) { return socket }
        }
        address.port = 0
        return try explaining(address) { try Socket.bound(to: address) }
    }

    private static func address(of socket: Socket) throws -> SocketAddress {
        guard let address = socket.localAddress else {
            throw Failure("Cannot tell which port was opened. Try again.")
        }
        return address
    }

    private static func explaining<Result>(_ address: SocketAddress, _ body: () throws -> Result) throws
        -> Result
    {
        do {
            return try body()
        } catch let error as SystemError {
            throw Failure(
                error.isAddressInUse
                    ? "Cannot listen on \(Address(address)): the port is in use. Stop the program that has it, or choose another with --listen."
                    : "Cannot listen on \(Address(address)): \(error.reason). Choose another address with --listen."
            )
        }
    }
}
