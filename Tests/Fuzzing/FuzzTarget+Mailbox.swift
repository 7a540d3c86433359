import Basics
import MailboxCore
import MailboxStorage
import SyncCore

private let writer: SigningKey = SigningKey(seed: Bytes(repeating: 1, count: 32))
private let contentKey: ContentKey = writer.derived(for: "fuzzing")

extension FuzzTarget {
    /// What a mailbox holds: objects as the storage may alter them, and their insides as a member may write them. The
    /// first byte says which.
    static let mailbox: FuzzTarget = FuzzTarget("mailbox", seeds: mailboxSeeds) { input in
        let bytes = Bytes(input.dropFirst())
        switch (input.first ?? 0) % 6 {
        case 0, 1: return try openAltered(bytes, kind: (input.first ?? 0) % 6 == 0 ? "s" : "k")
        case 2:
            guard let segment = try accepted({ try Segment(body: bytes) }) else { return false }
            let parcel = segment.sealed(number: 1, by: writer, under: contentKey, with: Compressor())
            try require(
                try Segment(opening: parcel, keys: [contentKey], with: Compressor()) == segment,
                "a segment round-trips")
        case 3:
            guard let keyring = try accepted({ try Keyring(decoding: bytes) }) else { return false }
            _ = Circle.firstBelieved(among: [(keyring, writer.publicKey)], recoveryKey: writer.publicKey)
        case 4:
            guard let state = try accepted({ try MailboxState(decoding: bytes) }) else { return false }
            let segments = state.holdings.filter(\.isSegment)
            _ = (Compaction.superseded(among: segments), Compaction.fold(among: segments))
        default:
            guard let name = ObjectName(parsing: bytes) else { return false }
            try require(Bytes(name.text) == bytes, "a name has one spelling")
        }
        return true
    }

    /// What a server answers, and what a person types for a place or a recovery key.
    static let storage: FuzzTarget = FuzzTarget("storage", seeds: storageSeeds) { input in
        let bytes = Bytes(input.dropFirst())
        switch (input.first ?? 0) % 5 {
        case 0: return try StoredObject.list(inMultistatus: bytes) != nil
        case 1: return try S3Page(reading: bytes) != nil
        case 2:
            var response = HTTPResponse()
            let parts = bytes.split(separator: 0x0A)
            for line in parts.dropLast() { response.add(header: Bytes(line)) }
            response.body = Bytes(parts.last ?? [])
            for status in [301, 400, 503] {
                response.status = status
                let fault = try S3Error(response).fault(at: 0)
                try requirePrintable(fault.message)
                try require((0...3_600_000).contains(fault.retryAfterMillis), "a wait is bounded")
            }
            return true
        case 3:
            guard let place = try accepted({ try MailboxPlace(parsing: bytes) }) else { return false }
            try require(
                place.spelling.count > 2048 || (try MailboxPlace(parsing: place.spelling)) == place,
                "a place round-trips")
            return true
        default: return try accepted { try RecoveryCode(parsing: bytes) } != nil
        }
    }
}

/// The storage can give an altered object a name with the right hash.
private func openAltered(_ bytes: Bytes, kind: String) throws -> Bool {
    let originals = parcels()
    guard
        let name = ObjectName(
            parsing: Bytes("\(originals[0].name.text.prefix(16))-\(kind)1-\(ID(hashing: bytes))")),
        let parcel = try? Parcel(name: name, bytes: bytes)
    else { return false }
    // A recovering machine opens keyrings before it knows any signer, and a vouched segment has none.
    _ = (
        try? Keyring.open(parcel, as: writer),
        try? Segment(opening: parcel, keys: [contentKey], with: Compressor())
    )
    guard (try? parcel.checkSignature(by: writer.publicKey)) != nil else { return false }
    try require(originals.contains { $0.name == name }, "nothing altered passes for signed")
    return true
}

private let grant: Bytes = Record.roster(
    .grant(Machine(key: writer.publicKey, name: Bytes("a")), Signature(author: .zero, timeMillis: 1))
).encoded()
private let span: Span = Span(gives: Tally().advanced(by: writer.writer))
private let segment: Segment = Segment(span: span, records: [grant], complaints: [.zero])
private let keyring: Keyring = Keyring(records: [grant], keys: [contentKey], vouched: [.zero])

private func parcels() -> [Parcel] {
    [
        segment.sealed(number: 1, by: writer, under: contentKey, with: Compressor()),
        keyring.sealed(number: 1, by: writer, to: [writer.publicKey], removed: []),
    ]
}

@Sendable private func mailboxSeeds() -> [Bytes] {
    let parcels = parcels()
    var state = MailboxState()
    state.holdings = (parcels + parcels).map { Holding(name: $0.name, size: 9, stamp: 1, check: .sound) }
    (state.holdings[0].span, state.holdings[0].positions) = (span, RangeSet(1..<9))
    let inputs = [
        parcels[0].bytes, parcels[1].bytes, segment.body, keyring.encoded(), state.encoded(),
        Bytes(parcels[0].name.text),
    ]
    return inputs.enumerated().map { [UInt8($0.offset)] + $0.element }
}

@Sendable private func storageSeeds() -> [Bytes] {
    [
        """
        <D:multistatus xmlns:D="DAV:"><D:response><D:href>/a%20b/log/x</D:href><D:propstat><D:prop>\
        <D:getcontentlength>12</D:getcontentlength><D:getetag>W/"1"</D:getetag></D:prop></D:propstat></D:response></D:multistatus>
        """,
        """
        <ListBucketResult><IsTruncated>true</IsTruncated><NextContinuationToken>t=</NextContinuationToken>\
        <Contents><Key>a+b/log/x</Key><Size>12</Size><ETag>"1"</ETag></Contents></ListBucketResult>
        """,
        """
        Date: Sun, 06 Nov 1994 08:49:37 GMT
        Retry-After: Sun, 06 Nov 1994 08:50:37 GMT
        Location: https://elsewhere.example/
        <Error><Code>RequestTimeTooSkewed</Code><Message>Off.</Message><Region>eu-west-1</Region></Error>
        """,
        "s3+https://s3.example:9000/bucket/caf%C3%A9 notes/", RecoveryCode(secret: .zero).text,
    ].enumerated().map { [UInt8($0.offset)] + Bytes($0.element) }
}
