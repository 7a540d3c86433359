import Basics
import SyncCore
import Testing

struct BufferMatchTests {
    private let buffer = Bytes("one two three four five\n")

    private func note(_ text: String, hasBuffer: Bool = false) -> BufferMatch.Candidate {
        BufferMatch.Candidate(text: Bytes(text), hasBuffer: hasBuffer)
    }

    @Test func aVersionOutweighsLikeness() throws {
        let former = [note("rewritten", hasBuffer: true), note("one two three four")]
        let match = try #require(BufferMatch(for: buffer, present: nil, former: former))
        #expect(match.index == 0 && match.isProved)
    }

    @Test func theLaterOfTwoAlikeIsTakenWithoutProof() throws {
        let former = [note("one two three four"), note("two three four five"), note("one two")]
        let match = try #require(BufferMatch(for: buffer, present: note("other words"), former: former))
        #expect(match.index == 1 && !match.isProved)
    }

    @Test func theBufferStaysWithAPresentNoteThatItMayContinue() {
        #expect(BufferMatch(for: buffer, present: note("one"), former: [note("one two three four")]) == nil)
        let both = note("", hasBuffer: true)
        #expect(BufferMatch(for: buffer, present: both, former: [both]) == nil)
    }
}
