import Basics
import SyncCore

/// One of the ordered streams of messages that share a connection. Lower ones are sent first.
///
/// A frame is one byte (the channel, plus `continues` unless it ends a message), a LEB128 length,
/// and that many bytes of the message.
package enum Channel: UInt8, CaseIterable, Sendable {
    /// Carries `LinkMessage`s.
    case control
    case live, history, attachments

    static let continues: UInt8 = 0x80

    package init(_ lane: Lane) {
        switch lane {
        case .live: self = .live
        case .history: self = .history
        case .attachments: self = .attachments
        }
    }
}

/// Messages that wait to be sent. They are cut into frames only when the socket has room, so an
/// urgent message waits for at most one record of another.
package struct FrameQueue {
    /// A peer that falls further behind is disconnected, and catches up afterwards.
    package static let limitBytes: Int = 4 * Limits.messageBytes
    /// Enough for the length of any frame that fits in a record.
    private static let headerBytes: Int = 4

    private struct Line {
        var messages: [Bytes] = []
        var next: Int = 0
        var sentBytes: Int = 0
    }

    private var lines: [Line] = Channel.allCases.map { _ in Line() }

    /// Counts a header for each message, so that empty ones count too.
    package private(set) var queuedBytes: Int = 0

    package init() {}

    package var isEmpty: Bool { queuedBytes == 0 }

    /// Returns false, and queues nothing, if the message or the queue would be over its limit.
    package mutating func append(_ message: Bytes, to channel: Channel) -> Bool {
        guard message.count <= Limits.messageBytes, queuedBytes + message.count <= FrameQueue.limitBytes
        else { return false }
        lines[Int(channel.rawValue)].messages.append(message)
        queuedBytes += message.count + FrameQueue.headerBytes
        return true
    }

    /// Takes as many frames as fit in `limit` bytes, the most urgent first.
    package mutating func takeFrames(atMost limit: Int) -> Bytes {
        var output = Bytes()
        output.reserveCapacity(min(limit, queuedBytes))
        for index in lines.indices {
            while lines[index].next < lines[index].messages.count,
                output.count + FrameQueue.headerBytes < limit
            {
                let rest = lines[index].messages[lines[index].next][lines[index].sentBytes...]
                let piece = rest.prefix(limit - output.count - FrameQueue.headerBytes)
                var header = ByteWriter()
                header.byte(UInt8(index) | (piece.count < rest.count ? Channel.continues : 0))
                header.count(piece.count)
                output += header.bytes
                piece.withUnsafeBufferPointer { output += $0 }
                queuedBytes -= piece.count
                lines[index].sentBytes += piece.count
                if piece.count == rest.count { finishMessage(in: index) }
            }
        }
        return output
    }

    private mutating func finishMessage(in index: Int) {
        queuedBytes -= FrameQueue.headerBytes
        let next = lines[index].next + 1
        if next * 2 >= lines[index].messages.count {
            lines[index] = Line(messages: Array(lines[index].messages[next...]))
        } else {
            lines[index].messages[next - 1] = []
            (lines[index].next, lines[index].sentBytes) = (next, 0)
        }
    }
}
