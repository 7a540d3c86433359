import Basics
import Posix

/// A relay's sockets. `RelayDesk` decides what becomes of them.
///
/// A new connection is a *stranger*. Its first byte makes it a *line*, which speaks TLS with the relay and
/// must show the secret, or a *leg*, which must show a token and is then piped to its other half. Each has a
/// number.
/// A turn costs only as much as there is to do, but for a look at the time limits every few seconds.
///
/// It belongs to one thread and never blocks. Call `turn` after every `Poller.wait`.
package final class RelayServer {
    private static let acceptsPerTurn: Int = 16
    private static let sweepMillis: Int64 = 2000
    private static let scratchBytes: Int = 64 << 10

    private struct Stranger {
        let ip: Bytes
        let expiryMillis: Int64
    }

    private let poller: Poller
    private let listener: Listener
    private let context: TLSContext
    private let limits: RelayLimits
    private var desk: RelayDesk
    private var scratch: Bytes = Bytes(repeating: 0, count: RelayServer.scratchBytes)
    private var now: Int64 = 0
    private var sweepDueMillis: Int64?
    private var lastNumber: Int = 0
    private var ready: Set<Int> = []

    private var strangers: [Int: Stranger] = [:]
    /// Strangers that are no line, with as much of a leg's opening as they have sent.
    private var newcomers: [Int: (socket: Socket, opening: Bytes)] = [:]
    private var lines: [Int: Connection] = [:]
    /// Legs whose other half has yet to come, by token.
    private var waiting: [ID: Socket] = [:]
    private var pipes: [Int: RelayPipe] = [:]

    /// Takes the port, and accepts connections from the first turn on.
    package init(keys: KeyPair, secret: ID, listen: Address, limits: RelayLimits, poller: Poller) throws {
        (self.poller, self.limits) = (poller, limits)
        desk = RelayDesk(secret: secret, limits: limits)
        context = try TLSContext(keys: keys)
        guard let listener = try Listener(.exactly(listen), poller: poller) else {
            preconditionFailure("an exact address gives a listener")
        }
        self.listener = listener
        try listener.start()
    }

    deinit {
        for newcomer in newcomers.values { poller.remove(newcomer.socket.number) }
    }

    package var port: UInt16 { listener.address.port }

    package var listensEverywhere: Bool { listener.address.isWildcard }

    /// Where it listens, or if that is everywhere, this computer's most useful address.
    package var place: Address {
        guard listensEverywhere else { return Address(listener.address) }
        let all = ((try? NetworkInterface.all()) ?? []).flatMap(listener.addresses(on:)).byUsefulness
        return all.first { $0.scope == 0 }.map(Address.init) ?? Address(host: "127.0.0.1", port: port)
    }

    package var counts: (strangers: Int, lines: Int, links: Int) {
        (strangers.count, lines.keys.count(where: desk.hasAdmitted), pipes.count)
    }

    /// In `uptimeMillis`. Nil if only the poller can bring work.
    package var nextDeadline: Int64? { ready.isEmpty ? earlier(sweepDueMillis, listener.nextDeadline) : 0 }

    package func turn(at now: Int64) {
        self.now = now
        let due = ready
        ready = []
        for number in due { advance(number) }
        for socket in listener.accept(atMost: RelayServer.acceptsPerTurn, at: now) { admit(socket) }
        if let sweepDueMillis, now >= sweepDueMillis { sweep() }
    }

    private func advance(_ number: Int) {
        if let pipe = pipes[number] {
            if !scratch.withUnsafeMutableBytes({ pipe.advance(using: $0, at: now) }) { drop(number) }
        } else if let line = lines[number] {
            line.advance(at: now)
            if line.phase == .closed { drop(number) }
        } else {
            do {
                try identify(number)
            } catch {
                drop(number)
            }
        }
    }

    private func admit(_ socket: Socket) {
        lastNumber += 1
        let number = lastNumber
        guard let source = socket.remoteAddress,
            (try? poller.add(socket.number, .readable) { [unowned self] _ in ready.insert(number) }) != nil
        else { return }
        newcomers[number] = (socket, [])
        // One subscriber has a whole IPv6 network of this size.
        strangers[number] = Stranger(
            ip: Bytes(source.ip.prefix(8)), expiryMillis: now + limits.strangerMillis)
        sweepDueMillis = sweepDueMillis ?? now + RelayServer.sweepMillis
        guard strangers.count > limits.strangers else { return }
        // The address that has most gives way, so that one flood does not keep everybody out.
        let crowds = Dictionary(grouping: strangers.keys.sorted()) { strangers[$0]?.ip }.values
        if let oldest = crowds.max(by: { ($0.count, $1[0]) < ($1.count, $0[0]) })?.first { drop(oldest) }
    }

    /// Reads no further than a leg's opening, since what follows is for the other half.
    private func identify(_ number: Int) throws {
        guard let (socket, known) = newcomers[number] else { return }
        var bytes = Bytes(repeating: 0, count: RelayLeg.openingBytes - known.count)
        if known.isEmpty {
            guard let count = try bytes.withUnsafeMutableBytes(socket.peek) else { return }
            if count > 0, bytes[0] != RelayLeg.mark { return try openLine(number, on: socket) }
        }
        guard let count = try bytes.withUnsafeMutableBytes(socket.receive) else { return }
        guard count > 0 else { throw ConnectionEnd.closed }
        let opening = known + bytes[..<count]
        newcomers[number]?.opening = opening
        guard let token = ID(bytes: Bytes(opening.dropFirst())) else { return }
        drop(number)
        switch desk.arrive(with: token, at: now) {
        case .unknown: break
        case .first: waiting[token] = socket
        case .second(let partner):
            pipes[number] = waiting.removeValue(forKey: partner).flatMap { other in
                try? RelayPipe(socket, other, poller: poller, at: now) { [unowned self] in
                    ready.insert(number)
                }
            }
            if pipes[number] == nil { desk.linkEnded() }
        }
    }

    private func openLine(_ number: Int, on socket: Socket) throws {
        poller.remove(socket.number)
        newcomers[number] = nil
        guard let source = socket.remoteAddress else { throw ConnectionEnd.closed }
        // A line is never authenticated in the connection's sense, so its messages stay small.
        let line = try Connection(
            socket: socket, address: Address(source), isOutgoing: false, pinnedKey: nil, context: context,
            versions: LinkMessage.spokenVersions, poller: poller, at: now)
        line.onReady = { [unowned self] in ready.insert(number) }
        line.handler = { [unowned self] in try handle($1, on: $0, number: number) }
        lines[number] = line
    }

    private func handle(_ event: Connection.Event, on line: Connection, number: Int) throws {
        switch event {
        case .secured, .ended: break
        case .control(.probe) where desk.hasAdmitted(number): send(.probeReply, to: number)
        case .control(.relay(let message)):
            guard let key = line.peerKey else { throw MalformedData.outOfTurn }
            var random = SystemRandomNumberGenerator()
            let effects = try desk.receive(
                message, on: number, from: ID(hashing: key), at: now, using: &random)
            if desk.hasAdmitted(number) { (strangers[number], line.deadline) = (nil, nil) }
            for effect in effects {
                switch effect {
                case .send(let message, let receiver): send(.relay(message), to: receiver)
                case .refuse(let refused, let refusal):
                    lines[refused]?.refuse(refusal, at: now)
                    // One that was let in is no stranger, and so nothing else would bound how many linger.
                    if strangers[refused] == nil { drop(refused) }
                }
            }
        // Such as `pair --address`, with the relay's host.
        case .control, .message: line.refuse(.unspecified, at: now)
        }
    }

    /// A machine that does not read its line loses it, so nothing queues here.
    private func send(_ message: LinkMessage, to number: Int) {
        guard let line = lines[number] else { return }
        line.send(message)
        if line.hasUnsentData { drop(number) }
    }

    private func drop(_ number: Int) {
        strangers[number] = nil
        if let newcomer = newcomers.removeValue(forKey: number) { poller.remove(newcomer.socket.number) }
        if let line = lines.removeValue(forKey: number) {
            line.close()
            desk.lineEnded(number)
        }
        if pipes.removeValue(forKey: number) != nil { desk.linkEnded() }
    }

    private func sweep() {
        for (number, stranger) in strangers where now >= stranger.expiryMillis { drop(number) }
        for (number, line) in lines where now >= line.deadline ?? line.heardMillis + limits.lineSilenceMillis
        {
            drop(number)
        }
        for (number, pipe) in pipes
        where now - pipe.movedMillis >= (pipe.isEnding ? limits.lingerMillis : limits.linkSilenceMillis) {
            drop(number)
        }
        for token in desk.expire(at: now) { waiting[token] = nil }
        sweepDueMillis =
            strangers.isEmpty && lines.isEmpty && desk.isEmpty ? nil : now + RelayServer.sweepMillis
    }
}
