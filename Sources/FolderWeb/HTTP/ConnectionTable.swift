import Basics

/// Keeps clients that are slow or many from crowding out the browsers that are signed in. Connections are named by their
/// sockets.
struct ConnectionTable {
    private struct Stranger {
        let address: Bytes
        var sinceMillis: Int64
    }

    static let mostConnections: Int = 128
    /// Of those, how many may not have shown a token yet.
    static let mostStrangers: Int = 48
    /// How long such a one has for each request, the TLS handshake included.
    static let strangerMillis: Int64 = 10_000
    /// For all requests' bodies together.
    static let mostBodyBytes: Int = 256 << 20

    private var strangers: [Int32: Stranger] = [:]
    private var bodyBytes: Int = 0

    var nextDeadline: Int64? {
        strangers.values.map { $0.sinceMillis + ConnectionTable.strangerMillis }.min()
    }

    /// Returns a connection to cut to make room: the oldest stranger from the address that has most.
    mutating func open(_ socket: Int32, from address: Bytes, at now: Int64) -> Int32? {
        strangers[socket] = Stranger(address: address, sinceMillis: now)
        guard strangers.count > ConnectionTable.mostStrangers else { return nil }
        let crowd = Dictionary(grouping: strangers, by: \.value.address).values.max { $0.count < $1.count }
        let oldest =
            crowd?.filter { $0.key != socket }.min { $0.value.sinceMillis < $1.value.sinceMillis }?.key
            ?? socket
        strangers[oldest] = nil
        return oldest
    }

    mutating func noteRequest(on socket: Int32, isSignedIn: Bool, at now: Int64) {
        if isSignedIn { strangers[socket] = nil } else { strangers[socket]?.sinceMillis = now }
    }

    mutating func close(_ socket: Int32) {
        strangers[socket] = nil
    }

    /// The connections to cut.
    mutating func takeOverdue(at now: Int64) -> [Int32] {
        let overdue = strangers.filter { $0.value.sinceMillis + ConnectionTable.strangerMillis <= now }.map(
            \.key)
        for socket in overdue { strangers[socket] = nil }
        return overdue
    }

    /// Returns whether there is room.
    mutating func reserve(bytes: Int) -> Bool {
        guard bodyBytes + bytes <= ConnectionTable.mostBodyBytes else { return false }
        bodyBytes += bytes
        return true
    }

    mutating func release(bytes: Int) {
        bodyBytes -= bytes
    }
}
