import Basics
import TextMerge

extension Message {
    /// The first byte of a message. The numbers are part of the protocol.
    private enum Tag: UInt8 {
        case subscribe = 1
        case opening, offer, want, batch, receipt, push
        case fetch = 16
        case piece, have, askKept, kept
        case shareState = 32
        case shareChanges, shareEnded
        case probe = 48
        case level
        case presence = 64
        case keystrokes, carried
    }

    private static let mostPieces: Int = Limits.attachmentBytes / Blob.pieceBytes

    /// Whether these are the bytes of a `push`, told without decoding them.
    package static func isPush(_ bytes: Bytes) -> Bool {
        bytes.first == Tag.push.rawValue
    }

    package func encoded(with compressor: Compressor) -> Bytes {
        var writer = ByteWriter()
        func start(_ tag: Tag) { writer.byte(tag.rawValue) }
        switch self {
        case .subscribe(let cursor):
            start(.subscribe)
            writer.put(cursor)
        case .opening(let cursorWasFound):
            start(.opening)
            writer.flag(cursorWasFound)
        case .offer(let ids):
            start(.offer)
            writer.put(ids)
        case .want(let flags):
            start(.want)
            writer.blob(compressor.pack(flags.map { $0 ? 1 : 0 }))
        case .batch(let batch):
            start(.batch)
            writer.put(batch.cursor)
            writer.count(batch.remaining)
            writer.flag(batch.wantsReceipt)
            var body = ByteWriter()
            body.list(batch.records) { $0.blob($1) }
            writer.blob(compressor.pack(body.bytes))
        case .receipt: start(.receipt)
        case .push(let record):
            start(.push)
            writer.blob(compressor.pack(record))
        case .fetch(let blob, let piece):
            start(.fetch)
            writer.id(blob)
            writer.count(piece)
        case .piece(let blob, let piece, let bytes):
            start(.piece)
            writer.id(blob)
            writer.count(piece)
            writer.optional(bytes) { $0.blob($1) }
        case .have(let blob):
            start(.have)
            writer.id(blob)
        case .askKept(let blobs):
            start(.askKept)
            writer.put(blobs)
        case .kept(let blobs):
            start(.kept)
            writer.put(blobs)
        case .shareState(let share, let known, let title):
            start(.shareState)
            writer.id(share)
            writer.version(known)
            writer.put(title)
        case .shareChanges(let share, let changes):
            start(.shareChanges)
            writer.id(share)
            var body = ByteWriter()
            body.changes(changes)
            writer.blob(compressor.pack(body.bytes))
        case .shareEnded(let share):
            start(.shareEnded)
            writer.id(share)
        case .carried(let share, let message):
            start(.carried)
            writer.id(share)
            writer.blob(compressor.pack(message.encoded()))
        case .presence(let editors):
            start(.presence)
            writer.put(editors)
        case .keystrokes(let note, let changes):
            start(.keystrokes)
            writer.id(note)
            writer.put(PackedChanges(changes))
        case .format(let format): return Message.shareEnded(format.shareID).encoded(with: compressor)
        case .probe(let number):
            start(.probe)
            writer.count(number)
        case .level(let number):
            start(.level)
            writer.count(number)
        }
        return writer.bytes
    }

    package init(decoding bytes: Bytes, with compressor: Compressor) throws {
        var reader = ByteReader(bytes)
        guard let tag = Tag(rawValue: try reader.byte()) else {
            throw MalformedData("the kind of message is unknown")
        }
        func unpacked<Value>(_ read: (inout ByteReader) throws -> Value) throws -> Value {
            var body = ByteReader(try compressor.unpack(reader.blob(), atMost: Limits.messageBytes))
            let value = try read(&body)
            try body.finish()
            return value
        }
        switch tag {
        case .subscribe: self = .subscribe(try reader.take())
        case .opening: self = .opening(cursorWasFound: try reader.flag())
        case .offer: self = .offer(try reader.takeList(atMost: Message.mostIDs))
        case .want:
            self = .want(try compressor.unpack(reader.blob(), atMost: Message.mostIDs).map { $0 != 0 })
        case .batch:
            let (cursor, remaining, wantsReceipt): (Cursor, Int, Bool) = try (
                reader.take(), reader.count(atMost: 1 << 60), reader.flag()
            )
            let records = try unpacked { try $0.list(atMost: Message.mostIDs) { try $0.blob() } }
            self = .batch(
                Batch(records: records, cursor: cursor, remaining: remaining, wantsReceipt: wantsReceipt))
        case .receipt: self = .receipt
        case .push: self = .push(try compressor.unpack(reader.blob(), atMost: Feed.batchBytes))
        case .fetch: self = try .fetch(blob: reader.id(), piece: reader.count(atMost: Message.mostPieces))
        case .piece:
            self = try .piece(
                blob: reader.id(), piece: reader.count(atMost: Message.mostPieces),
                reader.optional { try $0.blob(atMost: Blob.pieceBytes) })
        case .have: self = .have(blob: try reader.id())
        case .askKept: self = .askKept(try reader.takeList(atMost: Message.mostIDs))
        case .kept: self = .kept(try reader.takeList(atMost: Message.mostIDs))
        case .shareState:
            self = try .shareState(reader.id(), known: reader.version(atMost: Message.mostIDs), reader.take())
        case .shareChanges: self = try .shareChanges(reader.id(), unpacked { try $0.changes() })
        case .shareEnded:
            let id = try reader.id()
            self = Format(shareID: id).map(Message.format) ?? .shareEnded(id)
        case .carried: self = try .carried(share: reader.id(), unpacked { try $0.take() })
        case .presence: self = .presence(try reader.takeList(atMost: Presence.limit))
        case .keystrokes: self = try .keystrokes(note: reader.id(), PackedChanges(from: &reader).changes)
        case .probe: self = .probe(try reader.count(atMost: .max))
        case .level: self = .level(try reader.count(atMost: .max))
        }
        try reader.finish()
    }
}
