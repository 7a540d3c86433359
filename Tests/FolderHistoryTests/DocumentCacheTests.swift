import Basics
import Testing
import TextMerge

@testable import FolderHistory

struct DocumentCacheTests {
    /// Goes through 40 notes again and again, with room for 10, and counts how often one has to be loaded.
    @Test(arguments: [(true, 0...80), (false, 500...800)])
    func aCatchUpLoadsEachHistoryOnlyOnceOrTwice(isCatchingUp: Bool, expected: ClosedRange<Int>) throws {
        var (document, cache, loads) = (Document(), DocumentCache(), 0)
        try document.change(to: Bytes("text\n"), author: [], timeMillis: 0)
        for _ in 0..<20 {
            for number in 0..<40 where cache[number] == nil {
                cache[number] = DocumentCache.Slot()
                cache[number]?.document = document
                cache.noteLoaded(document)
                loads += 1
            }
            if !isCatchingUp { cache.forgetLoads() }
            cache.trim(toCount: 20, bytes: 10 * document.footprintBytes, latestBytes: .max)
        }
        #expect(expected.contains(loads))
    }

    private func type(_ count: Int, in slot: DocumentCache.Slot) throws {
        for _ in 0..<count {
            let delta = TextDelta([Splice(0..<0, Bytes("x"))], hasFinalNewline: true)
            _ = try slot.document.type(delta, on: slot.document.version, author: [], timeMillis: 0)
        }
    }

    private func slot(in cache: inout DocumentCache) throws -> DocumentCache.Slot {
        let slot = DocumentCache.Slot()
        try slot.document.change(to: Bytes("text\n"), author: [], timeMillis: 0)
        cache[1] = slot
        return slot
    }

    @Test func aNoteThatIsTypedInElsewhereStaysSmall() throws {
        var cache = DocumentCache()
        let slot = try slot(in: &cache)
        for _ in 0..<50 {
            try type(100, in: slot)
            cache.cutGrown()
            #expect(slot.document.changeCount < 1500)
        }
        #expect(slot.document.content == Bytes(String(repeating: "x", count: 5000) + "text\n"))
    }

    @Test func aChainOfSavesStaysAndMakesTheSameChanges() throws {
        var cache = DocumentCache()
        let slot = try slot(in: &cache)
        func save(_ number: Int, in document: inout Document, on base: Version? = nil) throws -> [Change] {
            try document.change(
                to: Bytes("text \(number)\n"), on: base, author: [], timeMillis: 0, rules: .format2)
        }
        for number in 0..<500 { _ = try save(number, in: &slot.document) }
        var whole = slot.document
        cache.trim(toCount: 8, bytes: 1000, latestBytes: 1000)
        var chain = try #require(cache[1]?.document)
        #expect(chain.isChain && chain.changeCount < 50)

        let (before, next) = (whole.version, try save(500, in: &whole))
        #expect(chain.canFollow(next))
        #expect(try save(500, in: &chain).map(\.id) == next.map(\.id))
        let crossing = try save(501, in: &whole, on: before)
        #expect(!chain.canFollow(crossing) && !chain.canTake(crossing))
    }

    @Test func aTailStaysWhereTheWholeHasNoRoom() throws {
        var cache = DocumentCache()
        try type(2000, in: slot(in: &cache))
        cache.trim(toCount: 8, bytes: 1000, latestBytes: 1000)
        #expect(cache[1]?.document.isTail == true)
        #expect(cache[1]?.document.content.count == 2005)
    }
}
