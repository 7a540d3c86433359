import Basics
import NoteStore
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

    /// What has become of one line of `old`, as the first of two versions. The second is empty. Nil if the line has gone.
    init?(in content: Bytes, following line: Int, of old: Bytes) {
        let (before, after) = (NoteText.plain(old), NoteText.plain(content))
        let start = before.split(separator: 0x0A, omittingEmptySubsequences: false).dropFirst(line).first?
            .startIndex
        var found = line..<line + 1
        if let hunk = TextDiff.lines(from: before, to: after).last(where: {
            $0.old.lowerBound <= start ?? .max
        }) {
            let (old, new) = (
                CrossedLines.lines(hunk.old, of: before), CrossedLines.lines(hunk.new, of: after)
            )
            let next = new.upperBound + line - old.upperBound
            found = old.contains(line) ? new : next..<next + 1
        }
        self.init(in: content, firstLine: found.lowerBound, lineCounts: [found.count, 0])
    }

    /// Whether the conflict's versions stand one after the other, so that a guess can point to them.
    package static func canHold(_ conflict: Conflict) -> Bool {
        Bytes(conflict.versions.map(\.text).joined()) == conflict.text
            && conflict.versions.count <= Claim.Offer.mostCollisions
    }

    /// Whether a collision with these versions is in `review`, or has been settled there.
    package static func areKnown(_ versions: [Bytes], in note: Entry, to ledger: Ledger) -> Bool {
        ledger.reviews.isSettled(OpenItem.id(ofVersions: versions, in: note))
            || ledger.reviews.open.values.contains { guess in
                guard case .crossed(let save, let firstLine, let lineCounts) = guess.subject,
                    guess.note == note.id,
                    let content = try? ledger.document(of: note).content(at: Version([save]))
                else { return false }
                return CrossedLines(in: content, firstLine: firstLine, lineCounts: lineCounts)?.versions
                    == versions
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

    /// The numbers of the lines that some whole ones have.
    static func lines(_ bytes: Range<Int>, of text: Bytes) -> Range<Int> {
        let first = text[..<bytes.lowerBound].count { $0 == 0x0A }
        // The last may lack its newline.
        return first..<first + (bytes.isEmpty ? 0 : 1 + text[bytes].dropLast().count { $0 == 0x0A })
    }
}
