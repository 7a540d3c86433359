import Basics
import SyncCore

/// Puts messages together from a stream of frames, however it is cut. Memory grows only with the
/// bytes that have really arrived.
package struct FrameDecoder {
    private enum Step {
        case start
        case length(shift: Int)
        case payload
    }

    /// Until this is set, only small messages on the control channel are taken.
    package var isAuthenticated: Bool = false

    private var step: Step = .start
    private var channel: Channel = .control
    private var endsMessage: Bool = true
    private var remainingBytes: Int = 0
    private var partial: [Bytes] = Channel.allCases.map { _ in [] }

    package init() {}

    /// The messages in a whole stream. A frame that is cut short at the end is left out.
    package static func messages(in stream: Bytes, isAuthenticated: Bool) throws -> [(
        channel: Channel, bytes: Bytes
    )] {
        var decoder = FrameDecoder()
        decoder.isAuthenticated = isAuthenticated
        return try stream.withUnsafeBytes {
            var input = $0
            var messages: [(channel: Channel, bytes: Bytes)] = []
            while let message = try decoder.next(from: &input) { messages.append(message) }
            return messages
        }
    }

    /// Consumes `input` up to the end of the next message, or all of it if none ends there.
    package mutating func next(from input: inout UnsafeRawBufferPointer) throws -> (
        channel: Channel, bytes: Bytes
    )? {
        while true {
            guard case .payload = step else {
                guard let byte = input.first else { return nil }
                input = .init(rebasing: input[1...])
                try takeHeader(byte)
                continue
            }
            let index = Int(channel.rawValue)
            let count = min(remainingBytes, input.count)
            partial[index] += UnsafeRawBufferPointer(rebasing: input[..<count]).assumingMemoryBound(
                to: UInt8.self)
            input = .init(rebasing: input[count...])
            remainingBytes -= count
            guard remainingBytes == 0 else { return nil }
            step = .start
            if endsMessage {
                defer { partial[index] = [] }
                return (channel, partial[index])
            }
        }
    }

    private mutating func takeHeader(_ byte: UInt8) throws {
        guard case .length(let shift) = step else {
            guard let named = Channel(rawValue: byte & ~Channel.continues),
                isAuthenticated || named == .control
            else {
                throw MalformedData("a frame is on a channel that is not open")
            }
            (channel, endsMessage, step) = (named, byte & Channel.continues == 0, .length(shift: 0))
            return
        }
        let frameLimit = isAuthenticated ? Limits.frameBytes : Limits.frameBytesBeforeAuthentication
        let messageLimit = channel == .control ? frameLimit : Limits.messageBytes
        remainingBytes |= Int(byte & 0x7F) << shift
        guard shift <= 14, remainingBytes <= frameLimit else {
            throw MalformedData("a frame is over the limit of \(frameLimit) bytes")
        }
        guard partial[Int(channel.rawValue)].count + remainingBytes <= messageLimit else {
            throw MalformedData("a message is over the limit of \(messageLimit) bytes")
        }
        step = byte < 0x80 ? .payload : .length(shift: shift + 7)
    }
}
