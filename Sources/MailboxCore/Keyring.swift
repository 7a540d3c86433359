import Basics

/// What one machine knows of who may read a mailbox, with the keys for reading it.
///
/// Keys never travel without the removals that their writer knew of. So whoever learns a key has also learned whom it
/// is hidden from, and may pass it on to the rest.
package struct Keyring: Equatable, Sendable, BinaryValue {
    package enum Opening: Sendable {
        case keyring(Keyring, writerKey: Bytes)
        /// The reader has been removed. See `notice`.
        case removed(notice: ID)
    }

    private static let mostReaders: Int = 4096
    private static let noticePadding: Bytes = ID.zero.bytes

    /// Grants, revocations and recovery keys, encoded.
    package let records: [Bytes]
    package let keys: [ContentKey]
    /// The hashes of segments that the writer took from machines before it heard of their removal.
    package let vouched: [ID]

    package init(records: [Bytes], keys: [ContentKey], vouched: [ID]) {
        self.records = records.sorted { $0.lexicographicallyPrecedes($1) }
        (self.keys, self.vouched) = (keys.sorted(), vouched.sorted())
    }

    package var digest: ID { ID(hashing: encoded()) }

    /// Tells a machine which of its grants are revoked, and means nothing once it has another.
    package static func notice(ofRevoked grants: [ID]) -> ID {
        ID(hashing: grants.sorted().flatMap(\.bytes))
    }

    /// - Parameter removed: The keys of former members, none of them among `readers`, and the notice for each.
    package func sealed(number: Int, by writer: SigningKey, to readers: [Bytes], removed: [(Bytes, ID)])
        -> Parcel
    {
        Parcel(.keyring, number: number, by: writer) { stem in
            let content = writer.publicKey + encoded()
            let all = stem + content + readers.flatMap { $0 } + removed.flatMap { $0.0 + $0.1.bytes }
            let key = writer.derived(for: "keyring", from: all)
            let sealer = Sealer(seed: writer.derived(for: "sealer", from: all))
            let boxes =
                readers.compactMap { sealer.box(key.bytes, to: $0) }
                + removed.compactMap { sealer.box($0.1.bytes + Keyring.noticePadding, to: $0.0) }
            var payload = ByteWriter()
            payload.raw(sealer.publicKey)
            payload.list(boxes.sorted { $0.lexicographicallyPrecedes($1) }) { $0.raw($1) }
            payload.raw(key.seal(content, context: stem))
            return payload.bytes
        }
    }

    /// A keyring is checked against the key that it names. Whether to believe that key, or a notice, is for the caller.
    package static func open(_ parcel: Parcel, as reader: SigningKey) throws(Parcel.Flaw) -> Opening {
        var payload = ByteReader(parcel.payload)
        guard let sender = try? payload.raw(32),
            let boxes = try? payload.list(atMost: mostReaders, { try $0.raw(Sealer.boxBytes) }),
            let sealed = try? payload.raw(payload.remaining)
        else { throw .damaged }
        guard let secret = boxes.lazy.compactMap({ reader.open($0, from: sender) }).first else {
            throw .locked
        }
        if secret.ends(with: noticePadding), let notice = ID(bytes: Bytes(secret.prefix(16))) {
            return .removed(notice: notice)
        }
        guard let content = ContentKey(secret).open(sealed, context: parcel.stem),
            let keyring = try? Keyring(decoding: Bytes(content.dropFirst(32)))
        else { throw .damaged }
        let writerKey = Bytes(content.prefix(32))
        try parcel.checkSignature(by: writerKey)
        return .keyring(keyring, writerKey: writerKey)
    }

    package func write(to writer: inout ByteWriter) {
        writer.list(records) { $0.blob($1) }
        writer.put(keys)
        writer.put(vouched)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(
            records: reader.list { try $0.blob() }, keys: reader.takeList(), vouched: reader.takeList())
    }
}
