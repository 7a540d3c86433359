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

    var isBulk: Bool { self == .history || self == .attachments }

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
    /// - Parameter bulkRoom: How many bytes of history and attachments may be among them. It goes down by as many.
    package mutating func takeFrames(atMost limit: Int, bulkRoom: inout Int) -> Bytes {
        var output = Bytes()
        output.reserveCapacity(min(limit, queuedBytes))
        for (index, channel) in Channel.allCases.enumerated() {
            while lines[index].next < lines[index].messages.count,
                output.count + FrameQueue.headerBytes < limit, !channel.isBulk || bulkRoom > 0
            {
                let rest = lines[index].messages[lines[index].next][lines[index].sentBytes...]
                let piece = rest.prefix(
                    min(limit - output.count - FrameQueue.headerBytes, channel.isBulk ? bulkRoom : .max))
                if channel.isBulk { bulkRoom -= piece.count }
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

    package mutating func takeFrames(atMost limit: Int) -> Bytes {
        var room = Int.max
        return takeFrames(atMost: limit, bulkRoom: &room)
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
