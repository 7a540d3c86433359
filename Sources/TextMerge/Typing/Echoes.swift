import Basics

/// Finds letters that the rules for saves have made stand twice.
///
/// Those rules know a line by its words, and typing alters words letter by letter. So where a line was broken in two while it
/// was typed in, they can take the two forms of one half for different lines, and keep both without a conflict.
enum Echoes {
    /// Whether `tidied` has all the letters of the raw merge, and more than that even outside its conflicts.
    /// - Parameter open: The disputes that may stand in it.
    static func areIn(_ tidied: Bytes, beyond raw: Bytes, open: [Dispute]) -> Bool {
        var surplus: [ArraySlice<UInt8>: Int] = [:]
        for hunk in TextDiff.lines(from: raw, to: tidied) {
            forEachLetter(in: raw[hunk.old]) { surplus[$0, default: 0] -= 1 }
            forEachLetter(in: tidied[hunk.new]) { surplus[$0, default: 0] += 1 }
        }
        guard surplus.values.allSatisfy({ $0 >= 0 }), surplus.values.contains(where: { $0 > 0 }) else {
            return false
        }
        for standing in Standing.all(open, in: tidied) {
            forEachLetter(in: standing.excerpt[...]) { surplus[$0]? -= 1 }
        }
        return surplus.values.contains { $0 > 0 }
    }

    /// Digits and signs are left out, as numbering lists and padding tables add some.
    private static func forEachLetter(in text: ArraySlice<UInt8>, _ visit: (ArraySlice<UInt8>) -> Void) {
        var start = text.startIndex
        while start < text.endIndex {
            let end = text[(start + 1)...].firstIndex { $0 & 0xC0 != 0x80 } ?? text.endIndex
            if text[start] >= 0x80 || text[start].isLetter { visit(text[start..<end]) }
            start = end
        }
    }
}
