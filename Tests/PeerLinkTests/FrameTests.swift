import Basics
import PeerLink
import SyncCore
import Testing

@Suite struct FrameTests {
    private func frame(_ channel: Channel, count: Int, continues: Bool = false) -> Bytes {
        var writer = ByteWriter()
        writer.byte(channel.rawValue | (continues ? 0x80 : 0))
        writer.blob(Bytes(repeating: 1, count: count))
        return writer.bytes
    }

    @Test(arguments: [(false, 4 << 10), (true, 1 << 20)])
    func aFrameMayReachItsLimitAndNotPassIt(isAuthenticated: Bool, limit: Int) throws {
        func decode(_ stream: Bytes) throws -> [Int] {
            try FrameDecoder.messages(in: stream, isAuthenticated: isAuthenticated).map(\.bytes.count)
        }
        #expect(try decode(frame(.control, count: limit)) == [limit])
        // The header alone is enough for the refusal.
        #expect(throws: MalformedData.self) { try decode(Bytes(frame(.control, count: limit + 1).prefix(4))) }
        #expect(throws: MalformedData.self) {
            try decode(frame(.control, count: limit, continues: true) + frame(.control, count: 1))
        }
        #expect(throws: MalformedData.self) { try decode(frame(.live, count: limit + 1)) }
    }

    @Test func aMessageMayNotGrowPastItsLimit() throws {
        let piece = frame(.history, count: Limits.frameBytes, continues: true)
        var decoder = FrameDecoder()
        decoder.isAuthenticated = true
        func feed(_ bytes: Bytes) throws {
            try bytes.withUnsafeBytes {
                var input = $0
                _ = try decoder.next(from: &input)
            }
        }
        for _ in 0..<Limits.messageBytes / Limits.frameBytes { try feed(piece) }
        #expect(throws: MalformedData.self) { try feed(frame(.history, count: 1)) }
    }

    @Test func theQueueIsBounded() {
        var queue = FrameQueue()
        let large = Bytes(repeating: 0, count: Limits.messageBytes - 8)
        #expect((0..<5).map { _ in queue.append(large, to: .history) } == [true, true, true, true, false])
    }

    @Test func aSmallMessageCostsTwoBytesOfFraming() {
        var queue = FrameQueue()
        _ = queue.append([9, 9, 9], to: .live)
        #expect(queue.takeFrames(atMost: 100) == [1, 3, 9, 9, 9])
        #expect(queue.isEmpty)
    }

    @Test(arguments: 0..<30) func eachChannelKeepsItsOrderHoweverTheStreamIsCut(seed: Int) throws {
        var random = SeededRandom(seed: seed)
        var (queue, decoder) = (FrameQueue(), FrameDecoder())
        decoder.isAuthenticated = true
        var (sent, received): ([Channel: [Bytes]], [Channel: [Bytes]]) = ([:], [:])
        var stream = Bytes()
        for _ in 0..<40 {
            let channel = try #require(Channel.allCases.randomElement(using: &random))
            let message = random.bytes(Bool.random(using: &random) ? .random(in: 0...400, using: &random) : 0)
            sent[channel, default: []].append(message)
            _ = queue.append(message, to: channel)
            stream += queue.takeFrames(atMost: .random(in: 0...200, using: &random))
        }
        while !queue.isEmpty { stream += queue.takeFrames(atMost: 200) }
        let cut = Int.random(in: 1...50, using: &random)
        for start in stride(from: 0, to: stream.count, by: cut) {
            try stream[start...].prefix(cut).withUnsafeBytes {
                var input = $0
                while let message = try decoder.next(from: &input) {
                    received[message.channel, default: []].append(message.bytes)
                }
            }
        }
        #expect(received == sent)
    }
}
