import Basics

/// Tries several addresses of one machine side by side. A connection leaves it with `release`, or by ending.
final class Dialer {
    /// A slower attempt gives way to a new one, whose first packet goes out at once.
    private static let connectMillis: Int64 = 1400

    /// Hears every event of every attempt, except its end.
    var handler: (Connection, Connection.Event) throws -> Void = { _, _ in }
    var onFailure: (Address, ConnectionEnd) -> Void = { _, _ in }

    private unowned let switchboard: Switchboard
    private let pinnedKey: KeyPin?
    private var attempts: [Connection] = []
    /// Those that wait for a host name's addresses, or for a relay's answer.
    private var resolving: Set<Address> = []

    init(switchboard: Switchboard, pinning key: KeyPin?) {
        self.switchboard = switchboard
        pinnedKey = key
    }

    deinit { cancel() }

    var isIdle: Bool { attempts.isEmpty && resolving.isEmpty }

    /// Does nothing if an attempt at `address` is getting on.
    func dial(_ address: Address) {
        guard begin(at: address) else { return }
        switchboard.resolve(address) { [weak self] targets in
            guard let self, resolving.remove(address) != nil else { return }
            var failure = ConnectionEnd.unknownHost
            for target in targets {
                do {
                    track(try switchboard.connect(to: target, as: address, pinning: pinnedKey))
                } catch {
                    failure = ConnectionEnd(error)
                }
            }
            if !attempts.contains(where: { $0.address == address }) { onFailure(address, failure) }
        }
    }

    /// The same through a relay, under whose address a failure is reported.
    func dial(_ callee: Callee, through line: RelayLine) {
        let address = line.address.place
        guard begin(at: address) else { return }
        line.call(callee) { [weak self] answer in
            guard let self, resolving.remove(address) != nil else { return }
            do {
                track(try switchboard.connect(through: answer.get(), pinning: pinnedKey))
            } catch {
                onFailure(address, ConnectionEnd(error))
            }
        }
    }

    /// Hands `connection` to the caller, who gives it a new handler or closes it.
    func release(_ connection: Connection) {
        attempts.removeAll { $0 === connection }
    }

    /// Gives up the attempts that `isUnwanted` picks.
    func cancel(where isUnwanted: (Connection) -> Bool) {
        for connection in attempts where isUnwanted(connection) { connection.close() }
        attempts.removeAll { $0.phase == .closed }
    }

    /// Gives up what goes through the relays at these addresses.
    func cancelCalls(at relays: [Address]) {
        resolving.subtract(relays)
        cancel(where: \.isRelayed)
    }

    func cancel() {
        resolving = []
        cancel { _ in true }
    }

    /// Returns false if an attempt at `address` is getting on.
    private func begin(at address: Address) -> Bool {
        cancel {
            $0.address == address && $0.phase == .connecting
                && switchboard.now - $0.heardMillis >= Dialer.connectMillis
        }
        return !attempts.contains { $0.address == address } && resolving.insert(address).inserted
    }

    private func track(_ connection: Connection) {
        attempts.append(connection)
        connection.handler = { [weak self] connection, event in
            guard let self else { return }
            guard case .ended(let reason) = event else { return try handler(connection, event) }
            release(connection)
            onFailure(connection.address, reason)
        }
    }
}
