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
}
