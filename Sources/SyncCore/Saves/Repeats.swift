import Basics
import TextMerge

/// The lines that a save would add a second time.
///
/// A base that was chosen in doubt may be older than the editor's real one. All that the editor had from later
/// versions then looks like new typing, and is merged in beside the lines that it came from.
package struct Repeats {
    private typealias Line = ArraySlice<UInt8>

    /// Of a change that takes such lines out.
    package static let message: String = "leave out lines that stand already"

    private let lines: Set<Line>

    /// Nil if there are none. All texts are plain UTF-8.
    /// - Parameters:
    ///   - before: The note before the save was recorded.
    ///   - merged: The note afterwards.
    ///   - shown: The versions that have been on this disk. An editor can have had a line only from one of those.
    package init?(in save: Bytes, on base: Bytes, before: Bytes, merged: Bytes, shown: [() throws -> Bytes])
        throws
    {
        let (saved, earlier, old) = (Repeats.census(save), Repeats.census(before), Repeats.census(base))
        let common = save.split(separator: 0x0A).filter {
            saved[$0] == 1 && earlier[$0] == 1 && old[$0] == nil
        }
        guard !common.isEmpty else { return nil }
        // Two copies of an addition may show as one now, and apart later. The same rewording of a line never does.
        let (after, comparison) = (Repeats.census(merged), Comparison(save, with: base))
        let suspects = Set(
            common.filter { after[$0] ?? 0 > 1 || comparison.linesLacking(of: $0.indices) > 0 })
        var found: Set<Line> = []
        for text in shown where found.count < suspects.count {
            found.formUnion(suspects.intersection(Repeats.census(try text()).keys))
        }
        guard !found.isEmpty else { return nil }
        lines = found
    }

    func stand(in text: Bytes) -> Bool {
        lines.isSubset(of: text.split(separator: 0x0A))
    }

    /// A file's bytes without these lines.
    func removed(from file: Bytes) -> Bytes {
        NoteText.removing(from: file, where: lines.contains)
    }

    /// A file's bytes without the later copies of each line that stands just once in every one of the plain texts.
    package static func removingCopies(from file: Bytes, ofLinesOnceIn texts: [Bytes]) -> Bytes {
        let counts = texts.map(census)
        return removingCopies(from: file) { line in counts.allSatisfy { $0[line] == 1 } }
    }

    static func removingCopies(from file: Bytes, where isSingle: (ArraySlice<UInt8>) -> Bool) -> Bytes {
        var seen: Set<Line> = []
        return NoteText.removing(from: file) { isSingle($0) && !seen.insert($0).inserted }
    }

    /// Lines without a word, such as fences and braces, are meant to recur.
    static func census(_ text: Bytes) -> [ArraySlice<UInt8>: Int] {
        text.split(separator: 0x0A).reduce(into: [:]) { counts, line in
            if NoteText.hasWords(line) { counts[line, default: 0] += 1 }
        }
    }
}
