import Basics
import SyncCore
import TextMerge

/// The lines that a guess about a guest's collision points to.
package struct CrossedLines {
    /// Each version as plain text.
    package let versions: [Bytes]
    private let lines: [ArraySlice<UInt8>]
    private let range: Range<Int>
    private let counts: [Int]

    /// Nil if the text has no such lines.
    package init?(in content: Bytes, firstLine: Int, lineCounts: [Int]) {
        let plain = NoteText.plain(content).split(separator: 0x0A, omittingEmptySubsequences: false)
        (range, counts) = (firstLine..<lineCounts.reduce(firstLine, +), lineCounts)
        lines = content.split(separator: 0x0A, omittingEmptySubsequences: false)
        guard !range.isEmpty, range.upperBound <= plain.count, lines.count == plain.count else { return nil }
        versions = lineCounts.indices.map { index in
            plain.dropFirst(lineCounts[..<index].reduce(firstLine, +)).prefix(lineCounts[index]).flatMap {
                $0 + [0x0A]
            }
        }
    }

    func stand(in content: Bytes) -> Bool {
        ([0x0A] + NoteText.plain(content) + [0x0A]).contains([0x0A] + versions.joined())
    }

    /// The whole text, with only one of the versions.
    func content(keeping index: Int) -> Bytes {
        let kept = lines.dropFirst(counts[..<index].reduce(range.lowerBound, +)).prefix(counts[index])
        return Bytes(
            (lines[..<range.lowerBound] + kept + lines[range.upperBound...]).joined(separator: [0x0A]))
    }
}
