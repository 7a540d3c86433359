import Basics
import COpenSSL
import Posix

/// One end of TLS 1.3 on a non-blocking socket. Calls that cannot go on yet say so and are repeated
/// when the socket is ready.
final class TLSSession {
    /// The most that one record carries.
    static let recordBytes: Int = 16 << 10
    /// Well inside the number of records that one AES-GCM key may protect.
    private static let recordsPerKey: Int = 1 << 22

    private let socket: Socket
    private let handle: OpaquePointer
    private let pinnedKey: KeyPin?
    private var presentedKey: Bytes?
    private var recordsSent: Int = 0
    private var fault: ConnectionEnd?

    /// The other side's key, once the handshake has proved that it holds it.
    private(set) var peerKey: Bytes?

    /// With a `pinnedKey`, a client stops before it shows its own key to any other server.
    init(context: TLSContext, socket: Socket, isClient: Bool, pinnedKey: KeyPin?) throws {
        guard let handle = SSL_new(context.handle) else { throw ConnectionEnd.failed("out of memory") }
        self.socket = socket
        self.handle = handle
        self.pinnedKey = pinnedKey
        guard let stream = BIO_new(TLSSession.socketMethod) else {
            throw ConnectionEnd.failed("out of memory")
        }
        BIO_set_data(stream, Unmanaged.passUnretained(self).toOpaque())
        BIO_set_init(stream, 1)
        SSL_set_bio(handle, stream, stream)
        if isClient { SSL_set_connect_state(handle) } else { SSL_set_accept_state(handle) }
    }

    deinit { SSL_free(handle) }

    /// Whether the last call stopped because the socket was full.
    var wantsToWrite: Bool { SSL_want(handle) == SSL_WRITING }

    /// Whether bytes have left the socket that `read` has not returned.
    var hasBufferedInput: Bool { SSL_has_pending(handle) == 1 }

    /// A secret that only the two ends of this very session share (RFC 9266).
    func channelBinding() throws -> Bytes {
        let label = "EXPORTER-Channel-Binding"
        var value = Bytes(repeating: 0, count: 32)
        guard SSL_export_keying_material(handle, &value, 32, label, label.utf8.count, nil, 0, 0) == 1 else {
            throw ConnectionEnd.notNotefolder
        }
        return value
    }

    /// Returns true once the handshake is complete.
    func handshake() throws -> Bool {
        guard try perform({ SSL_do_handshake(handle) }) != nil else { return false }
        guard presentedKey != nil else { throw ConnectionEnd.notNotefolder }
        peerKey = presentedKey
        return true
    }

    /// Reads at most one record. Nil if none has arrived whole.
    func read(into buffer: UnsafeMutableRawBufferPointer) throws -> Int? {
        try perform { SSL_read(handle, buffer.baseAddress, Int32(buffer.count)) }
    }

    /// Sends one record. After false, the next call must bring the same bytes.
    func write(_ record: Bytes) throws -> Bool {
        guard try perform({ SSL_write(handle, record, Int32(record.count)) }) != nil else { return false }
        recordsSent += 1
        if recordsSent.isMultiple(of: TLSSession.recordsPerKey) {
            SSL_key_update(handle, SSL_KEY_UPDATE_NOT_REQUESTED)
        }
        return true
    }

    static func checkCertificate(in store: OpaquePointer?) -> Bool {
        let handle = OpaquePointer(X509_STORE_CTX_get_ex_data(store, SSL_get_ex_data_X509_STORE_CTX_idx()))
        let session = owner(of: SSL_get_rbio(handle))
        var bytes = Bytes(repeating: 0, count: KeyPair.keyBytes)
        var length = bytes.count
        guard let key = X509_get0_pubkey(X509_STORE_CTX_get0_cert(store)), EVP_PKEY_is_a(key, "ED25519") == 1,
            EVP_PKEY_get_raw_public_key(key, &bytes, &length) == 1
        else { return false }
        guard session.pinnedKey?.matches(bytes) ?? true else {
            session.fault = .wrongKey
            return false
        }
        session.presentedKey = bytes
        return true
    }

    private func perform(_ call: () -> Int32) throws -> Int? {
        let result = call()
        if result > 0 { return Int(result) }
        let error = SSL_get_error(handle, result)
        if error == SSL_ERROR_WANT_READ || error == SSL_ERROR_WANT_WRITE { return nil }
        ERR_clear_error()
        throw fault
            ?? (error == SSL_ERROR_ZERO_RETURN
                ? .closed : peerKey == nil ? .notNotefolder : .failed("its data was damaged"))
    }

    private static func owner(of stream: OpaquePointer?) -> TLSSession {
        Unmanaged.fromOpaque(BIO_get_data(stream)).takeUnretainedValue()
    }

    /// Runs one call on the socket and answers as OpenSSL expects. `call` returns nil if it must wait.
    private static func transfer(_ stream: OpaquePointer?, waiting: Int32, _ call: (Socket) throws -> Int?)
        -> Int32
    {
        let session = owner(of: stream)
        BIO_clear_flags(stream, BIO_FLAGS_READ | BIO_FLAGS_WRITE | BIO_FLAGS_SHOULD_RETRY)
        do {
            guard let count = try call(session.socket) else {
                BIO_set_flags(stream, waiting | BIO_FLAGS_SHOULD_RETRY)
                return -1
            }
            if count == 0 { session.fault = .closed }
            return Int32(count)
        } catch {
            session.fault = session.fault ?? ConnectionEnd(error)
            return -1
        }
    }

    /// OpenSSL's own socket stream calls `write`, which raises SIGPIPE. This one is never changed again.
    nonisolated(unsafe) private static let socketMethod: OpaquePointer? = {
        let method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "socket")
        BIO_meth_set_read(method) { stream, start, count in
            TLSSession.transfer(stream, waiting: BIO_FLAGS_READ) {
                try $0.receive(into: .init(start: start, count: Int(count)))
            }
        }
        BIO_meth_set_write(method) { stream, start, count in
            TLSSession.transfer(stream, waiting: BIO_FLAGS_WRITE) {
                let sent = try $0.send(.init(start: start, count: Int(count)))
                return sent == 0 ? nil : sent
            }
        }
        BIO_meth_set_ctrl(method) { _, command, _, _ in command == BIO_CTRL_FLUSH ? 1 : 0 }
        return method
    }()
}
