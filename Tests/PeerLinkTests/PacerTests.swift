import PeerLink
import Testing

@Suite struct PacerTests {
    /// Sends without end over a link whose buffers never fill. Gives the longest that a live message would have
    /// waited in them, and the share of the link's speed that was used.
    private func send(bytesPerMilli: Double, tripMillis: Int64) -> (waitMillis: Double, use: Double) {
        var pacer = Pacer()
        var (freeAt, longest, sent) = (0.0, 0.0, 0)
        var replies: [Int64] = []
        let end: Int64 = 60_000
        for now in 0..<end {
            while let due = replies.first, due <= now {
                replies.removeFirst()
                _ = pacer.noteReply(at: now)
            }
            freeAt = max(freeAt, Double(now))
            while true {
                if pacer.wantsProbe {
                    pacer.noteProbe(isOwn: true, at: now)
                    replies.append(Int64(freeAt) + tripMillis)
                }
                guard case let bytes = min(pacer.room(at: now), 16 << 10), bytes > 0 else { break }
                pacer.noteSent(bytes)
                (freeAt, sent) = (freeAt + Double(bytes) / bytesPerMilli, sent + bytes)
            }
            longest = max(longest, freeAt - Double(now))
        }
        return (longest, Double(sent) / (bytesPerMilli * Double(end)))
    }

    @Test(arguments: [(20.0, 1), (20, 300), (125, 40), (1250, 700), (12_500, 20)] as [(Double, Int64)])
    func aLinkIsKeptBusyAndItsQueueShort(bytesPerMilli: Double, tripMillis: Int64) {
        let (wait, use) = send(bytesPerMilli: bytesPerMilli, tripMillis: tripMillis)
        #expect(wait < 2000 && use > 0.8, "waited \(wait) ms, used \(use)")
    }

    @Test(arguments: [1, 40] as [Int64]) func onlyAFastLinksReplyIsAwaited(tripMillis: Int64) {
        var pacer = Pacer()
        pacer.noteProbe(isOwn: true, at: 0)
        _ = pacer.noteReply(at: tripMillis)
        #expect(pacer.promptReplyMillis == nil)
        pacer.noteProbe(isOwn: true, at: 100)
        #expect(pacer.promptReplyMillis == (tripMillis == 1 ? 103 : nil))
    }

    @Test func anotherPartsProbeIsAnsweredToIt() {
        var pacer = Pacer()
        for isOwn in [true, false, true] { pacer.noteProbe(isOwn: isOwn, at: 0) }
        #expect((0..<4).map { _ in pacer.noteReply(at: 1) } == [true, false, true, false])
    }
}
