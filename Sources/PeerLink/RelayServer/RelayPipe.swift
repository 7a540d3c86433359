import Posix

/// Two sockets, joined so that what comes from each goes to the other.
///
/// It has no buffer. It looks at what has arrived, and takes only as much as the other socket has accepted,
/// so a slow reader holds its own writer back and nobody else.
final class RelayPipe {
    /// What may wait in the kernel, for each socket. Little, so that a keystroke does not queue behind a
    /// transfer.
    private static let unreadBytes: Int = 128 << 10
    private static let unsentBytes: Int = 64 << 10

    private enum Flow {
        case open
        /// The receiving socket is full.
        case blocked
        case ended
    }

    private(set) var movedMillis: Int64

    private let sockets: [Socket]
    private let poller: Poller
    private let onReady: () -> Void
    /// From the socket with the same index to the other.
    private var flows: [Flow] = [.open, .open]
    private var isPolled: [Bool] = [false, false]

    /// - Parameter onReady: Called when `advance` has work to do.
    init(_ one: Socket, _ other: Socket, poller: Poller, at now: Int64, onReady: @escaping () -> Void) throws
    {
        (sockets, self.poller, self.onReady, movedMillis) = ([one, other], poller, onReady, now)
        for socket in sockets {
            try socket.favorLatency(unsentBytes: RelayPipe.unsentBytes)
            try socket.limitUnread(toBytes: RelayPipe.unreadBytes)
        }
        try poll()
    }

    deinit {
        for socket in sockets { poller.remove(socket.number) }
    }

    var isEnding: Bool { flows.contains(.ended) }

    /// Moves up to one `scratch` of bytes each way. Returns false once both directions have ended.
    func advance(using scratch: UnsafeMutableRawBufferPointer, at now: Int64) -> Bool {
        for side in 0...1 where flows[side] != .ended {
            flows[side] =
                (try? move(from: sockets[side], to: sockets[1 - side], using: scratch, at: now)) ?? .ended
            if flows[side] == .ended { sockets[1 - side].finishSending() }
        }
        return flows != [.ended, .ended] && (try? poll()) != nil
    }

    private func move(
        from source: Socket, to sink: Socket, using scratch: UnsafeMutableRawBufferPointer, at now: Int64
    )
        throws -> Flow
    {
        guard let count = try source.peek(into: scratch) else { return .open }
        guard count > 0 else { return .ended }
        let sent = try sink.send(UnsafeRawBufferPointer(rebasing: scratch[..<count]))
        guard sent > 0 else { return .blocked }
        guard try source.receive(into: UnsafeMutableRawBufferPointer(rebasing: scratch[..<sent])) == sent
        else {
            return .ended
        }
        movedMillis = now
        return sent < count ? .blocked : .open
    }

    /// A socket of which nothing is wanted leaves the poller, which would otherwise report its hang-up for
    /// ever.
    private func poll() throws {
        for (side, socket) in sockets.enumerated() {
            var interest: Poller.Events = flows[side] == .open ? .readable : []
            if flows[1 - side] == .blocked { interest.insert(.writable) }
            if interest.isEmpty {
                poller.remove(socket.number)
            } else if isPolled[side] {
                try poller.modify(socket.number, interest)
            } else {
                try poller.add(socket.number, interest) { [onReady] _ in onReady() }
            }
            isPolled[side] = !interest.isEmpty
        }
    }
}
