import Basics

/// A stretch of one machine's log, in that order. A new one holds what the mailbox lacked; others are folds or
/// replacements of earlier ones.
package struct Segment: Equatable, Sendable {
    /// A segment stays within both, unless one record is larger.
    package static let mostRecordBytes: Int = 4 << 20
    package static let mostRecords: Int = 8192
    package static let mostComplaints: Int = 64

    package let span: Span
    /// Encoded, as on a link.
    package let records: [Bytes]
    /// The hashes of segments, and the names of pieces, that the writer found damaged.
    package let complaints: [ID]
    /// Whether the files shelf has something new, since readers do not poll it.
    package let hasNewFiles: Bool

    package init(span: Span, records: [Bytes], complaints: [ID] = [], hasNewFiles: Bool = false) {
        (self.span, self.records, self.complaints, self.hasNewFiles) = (
            span, records, complaints, hasNewFiles
        )
    }

    /// What is encrypted, before it is compressed.
    package var body: Bytes {
        var writer = ByteWriter()
        writer.put(span)
        writer.put(complaints)
        writer.flag(hasNewFiles)
        writer.list(records) { $0.blob($1) }
        return writer.bytes
    }

    package init(body: Bytes) throws {
        var reader = ByteReader(body)
        (span, complaints) = try (reader.take(), reader.takeList(atMost: Segment.mostComplaints))
        (hasNewFiles, records) = try (
            reader.flag(), reader.list(atMost: Segment.mostRecords) { try $0.blob() }
        )
        try reader.finish()
    }

    package func sealed(
        number: Int, by writer: SigningKey, under key: ContentKey, with compressor: Compressor
    ) -> Parcel {
        Parcel(.segment, number: number, by: writer) { stem in
            var payload = ByteWriter()
            payload.fixed(key.label)
            payload.raw(key.seal(compressor.compress(body), context: stem))
            return payload.bytes
        }
    }

    /// - Parameter parcel: One whose signature has been checked, or that is vouched for.
    package init(opening parcel: Parcel, keys: [ContentKey], with compressor: Compressor) throws(Parcel.Flaw)
    {
        var payload = ByteReader(parcel.payload)
        guard let label = try? payload.fixed() else { throw .damaged }
        guard let key = keys.first(where: { $0.label == label }) else { throw .locked }
        guard let sealed = try? payload.raw(payload.remaining),
            let frame = key.open(sealed, context: parcel.stem),
            let body = try? compressor.decompress(frame, atMost: StorageOperation.mostObjectBytes),
            let segment = try? Segment(body: body)
        else { throw .damaged }
        self = segment
    }
}
