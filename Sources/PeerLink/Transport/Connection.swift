import Basics
import Posix
import SyncCore

/// One TCP connection: the TLS handshake, the check of versions, then messages in frames.
///
/// It reports to `handler`, and only from inside `advance` and `end`, so the owner may call anything
/// at any time. A connection that its owner closes or finishes reports nothing more.
final class Connection {
    enum Event {
        /// The handshake is done, and the other side holds this key.
        case secured(key: Bytes)
        case control(LinkMessage)
        case message(Bytes)
        case ended(ConnectionEnd)
    }

    enum Phase {
        case connecting, handshaking, open
        /// Sends what is left, then waits for the other side to close: closing first could reset
        /// the connection and lose the last words.
        case finishing
        case closed
    }

    /// How much one turn reads from one connection, and how much one call writes to it.
    private static let burstBytes: Int = 1 << 20
    private static let kernelQueueBytes: Int = 64 << 10
    private static let finishingMillis: Int64 = 2000

    let socket: Socket
    /// Whether this side asked for it. Through a relay, both sides dial.
    let isOutgoing: Bool
    /// As it was dialed, or the source of an incoming connection. Through a relay, the relay's.
    let address: Address
    /// Nil for a direct connection.
    let leg: RelayLeg?

    /// A throw ends the connection.
    var handler: (Connection, Event) throws -> Void = { _, _ in }
    /// Called when `isReady` turns true, for an owner with too many connections to ask each.
    var onReady: () -> Void = {}
    /// When it ends by itself.
    var deadline: Int64?
    /// Keeps an unauthenticated connection out of the pool whose oldest are dropped.
    var isReserved: Bool = false

    private(set) var phase: Phase
    /// Whether `advance` has work to do.
    private(set) var isReady: Bool = false {
        didSet { if isReady && !oldValue { onReady() } }
    }
    private(set) var heardMillis: Int64
    /// The newest that both sides speak. Nil until the other side has named its own.
    private(set) var version: Int?

    private let poller: Poller
    private let context: TLSContext
    private let versions: ClosedRange<Int>
    private let pinnedKey: KeyPin?
    private var session: TLSSession?
    private var queue: FrameQueue = FrameQueue()
    private var pacer: Pacer = Pacer()
    private var decoder: FrameDecoder = FrameDecoder()
    /// Frames that the socket has not taken yet.
    private var record: Bytes = []
    private var lastWords: LinkMessage?
    /// Met while sending, and reported by the next `advance`.
    private var fault: ConnectionEnd?

    init(
        socket: Socket, address: Address, isOutgoing: Bool, pinnedKey: KeyPin?, context: TLSContext,
        versions: ClosedRange<Int>, poller: Poller, through leg: RelayLeg? = nil, at now: Int64
    ) throws {
        self.socket = socket
        self.address = address
        self.isOutgoing = isOutgoing
        self.leg = leg
        self.pinnedKey = pinnedKey
        self.context = context
        self.versions = versions
        self.poller = poller
        phase = isOutgoing || leg != nil ? .connecting : .handshaking
        heardMillis = now
        deadline = now + Limits.unauthenticatedMillis
        try socket.favorLatency(unsentBytes: Connection.kernelQueueBytes)
        try poller.add(socket.number, phase == .connecting ? .writable : .readable) { [unowned self] _ in
            isReady = true
        }
        _ = queue.append(LinkMessage.versions(versions).encoded(), to: .control)
    }

    deinit { close() }

    var peerKey: Bytes? { session?.peerKey }

    var isAuthenticated: Bool { decoder.isAuthenticated }

    var hasUnsentData: Bool { !queue.isEmpty || !record.isEmpty }

    /// See `Pacer`. Nil unless data waits for that reply.
    var promptReplyMillis: Int64? { queue.isEmpty ? nil : pacer.promptReplyMillis }

    var isRelayed: Bool { leg != nil }

    /// Whether the other side is known to be on this computer.
    var isSameHost: Bool { !isRelayed && address.isLoopback }

    /// Where the other side is, for a person.
    var whereabouts: String { isRelayed ? "the other end of the relay" : address.host }

    /// Where to dial the other side, given the port on which it says it listens (0 for none).
    func listeningAddress(port: UInt16) -> Address? {
        guard !isRelayed else { return nil }
        return isOutgoing ? address : port == 0 ? nil : Address(host: address.host, port: port)
    }

    /// Whether it leaves from an address that this computer no longer has.
    func hasLostItsAddress(ownIPs: [Bytes]) -> Bool {
        socket.localAddress.map { !$0.isLoopback && !ownIPs.contains($0.ip) } ?? false
    }

    /// Lifts the limits that hold for strangers.
    func authenticate() {
        decoder.isAuthenticated = true
    }

    func channelBinding() throws -> Bytes {
        guard let session else { throw ConnectionEnd.closed }
        return try session.channelBinding()
    }

    func send(_ message: LinkMessage) {
        if message == .probe { pacer.noteProbe(isOwn: false, at: Now.current().uptimeMillis) }
        send(message.encoded(), on: .control)
    }

    func send(_ message: Bytes, on channel: Channel) {
        guard phase == .open, fault == nil else { return }
        let isBacklogged = !record.isEmpty
        guard queue.append(message, to: channel) else {
            return fail(.failed("more is waiting for it than a link may hold"))
        }
        if !isBacklogged { flush() }
    }

    /// Sends what is queued and then `lastWords`, and closes.
    func finish(saying lastWords: LinkMessage? = nil, at now: Int64) {
        guard phase != .finishing else { return }
        guard phase == .open, fault == nil else { return close() }
        (phase, handler, isReserved) = (.finishing, { _, _ in }, false)
        self.lastWords = lastWords
        deadline = earlier(isAuthenticated ? nil : deadline, now + Connection.finishingMillis)
        flush()
    }

    func refuse(_ refusal: Refusal, at now: Int64) {
        finish(saying: .refuse(refusal), at: now)
    }

    func close() {
        guard phase != .closed else { return }
        (phase, handler, deadline, isReady) = (.closed, { _, _ in }, nil, false)
        poller.remove(socket.number)
        socket.finishSending()
    }

    /// Closes, and tells the owner why.
    func end(_ reason: ConnectionEnd) {
        let handler = handler
        close()
        try? handler(self, .ended(reason))
    }

    /// Does what the socket allows.
    func advance(at now: Int64) {
        isReady = false
        do {
            if phase == .connecting {
                try socket.checkConnected()
                // An empty socket has room for these few bytes.
                if let opening = leg?.opening, try opening.withUnsafeBytes(socket.send) < opening.count {
                    throw ConnectionEnd.closed
                }
                phase = .handshaking
            }
            if phase == .handshaking { try shakeHands() }
            guard phase == .open || phase == .finishing else { return }
            // Reading comes first, since a refusal may wait behind a write that failed.
            try read(at: now)
            if let fault { throw fault }
            if hasUnsentData { flush() }
        } catch {
            end(ConnectionEnd(error))
        }
    }

    private func shakeHands() throws {
        let session =
            try session
            ?? TLSSession(context: context, socket: socket, isClient: isOutgoing, pinnedKey: pinnedKey)
        self.session = session
        guard try session.handshake(), let key = session.peerKey else {
            return try poller.modify(socket.number, session.wantsToWrite ? .writable : .readable)
        }
        phase = .open
        try handler(self, .secured(key: key))
        flush()
    }

    private func read(at now: Int64) throws {
        guard let session else { return }
        try withUnsafeTemporaryAllocation(byteCount: TLSSession.recordBytes, alignment: 1) { buffer in
            var budget = isAuthenticated ? Connection.burstBytes : Limits.frameBytesBeforeAuthentication
            while let count = try session.read(into: buffer) {
                heardMillis = now
                var input = UnsafeRawBufferPointer(rebasing: buffer[..<count])
                while phase == .open, let message = try decoder.next(from: &input) {
                    try deliver(message.bytes, from: message.channel)
                }
                // The poller reports what is still in the socket, so a lone message costs one read.
                guard phase != .closed, session.hasBufferedInput || count > TLSSession.recordBytes / 2 else {
                    return
                }
                budget -= count
                guard budget > 0 else {
                    isReady = true
                    return
                }
            }
        }
    }

    private func deliver(_ bytes: Bytes, from channel: Channel) throws {
        guard channel == .control else { return try handler(self, .message(bytes)) }
        switch (try LinkMessage(decoding: bytes), version != nil) {
        case (.versions(let theirs), false):
            guard theirs.overlaps(versions) else {
                throw ConnectionEnd.otherVersion(isNewer: theirs.lowerBound > versions.upperBound)
            }
            version = min(theirs.upperBound, versions.upperBound)
        case (_, false): throw MalformedData("the first message names no version")
        case (.refuse(let refusal), true): throw ConnectionEnd.refused(refusal)
        case (.probeReply, true):
            if !pacer.noteReply(at: heardMillis) { try handler(self, .control(.probeReply)) }
        case (let message, true): try handler(self, .control(message))
        }
    }

    private func flush() {
        guard let session, phase == .open || phase == .finishing else { return }
        do {
            var budget = Connection.burstBytes
            while true {
                if queue.isEmpty, let message = lastWords.take() {
                    _ = queue.append(message.encoded(), to: .control)
                }
                if record.isEmpty { record = takeRecord() }
                guard !record.isEmpty, budget > 0, try session.write(record) else { break }
                budget -= record.count
                record = []
            }
            if phase == .finishing, record.isEmpty { socket.finishSending() }
            try poller.modify(socket.number, record.isEmpty ? .readable : [.readable, .writable])
        } catch {
            fail(ConnectionEnd(error))
        }
    }

    /// A connection that is finishing hears no more replies, and so is not paced.
    private func takeRecord() -> Bytes {
        guard phase == .open else { return queue.takeFrames(atMost: TLSSession.recordBytes) }
        let now = Now.current().uptimeMillis
        if pacer.wantsProbe, queue.append(LinkMessage.probe.encoded(), to: .control) {
            pacer.noteProbe(isOwn: true, at: now)
        }
        let room = pacer.room(at: now)
        var left = room
        defer { pacer.noteSent(room - left) }
        return queue.takeFrames(atMost: TLSSession.recordBytes, bulkRoom: &left)
    }

    private func fail(_ reason: ConnectionEnd) {
        (fault, isReady, queue, record) = (reason, true, FrameQueue(), [])
    }
}

extension MalformedData {
    static let outOfTurn: MalformedData = MalformedData("a message came out of turn")
}
