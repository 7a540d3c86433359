import Basics
import TextMerge

/// A diff that `patch -p1` and `git apply` turn back into the exact new bytes.
enum UnifiedDiff {
    private static let context = 3

    /// Lines replaced by lines, counted from 0.
    private typealias Edit = (old: Range<Int>, new: Range<Int>)

    static func text(from old: Bytes, to new: Bytes, path: Bytes) -> Bytes {
        let (before, after) = (Lines(old), Lines(new))
        var groups: [[Edit]] = []
        for hunk in TextDiff.lines(from: old, to: new) {
            let edit = (old: before.numbers(of: hunk.old), new: after.numbers(of: hunk.new))
            if let last = groups.last?.last, edit.old.lowerBound - last.old.upperBound <= 2 * context {
                groups[groups.count - 1].append(edit)
            } else {
                groups.append([edit])
            }
        }
        guard !groups.isEmpty else { return [] }
        var output = Bytes("--- \(label(Bytes("a/") + path))\n+++ \(label(Bytes("b/") + path))\n")
        for group in groups {
            let (first, last) = (group[0], group[group.count - 1])
            let lead = min(context, first.old.lowerBound)
            let trail = min(context, before.count - last.old.upperBound)
            let oldLines = first.old.lowerBound - lead..<last.old.upperBound + trail
            let newLines = first.new.lowerBound - lead..<last.new.upperBound + trail
            output += "@@ -\(position(oldLines)) +\(position(newLines)) @@\n".utf8
            var next = oldLines.lowerBound
            for edit in group {
                before.write(next..<edit.old.lowerBound, marked: " ", to: &output)
                before.write(edit.old, marked: "-", to: &output)
                after.write(edit.new, marked: "+", to: &output)
                next = edit.old.upperBound
            }
            before.write(next..<oldLines.upperBound, marked: " ", to: &output)
        }
        return output
    }

    /// An empty range is named by the line before it.
    private static func position(_ lines: Range<Int>) -> String {
        "\(lines.lowerBound + (lines.isEmpty ? 0 : 1)),\(lines.count)"
    }

    /// A name, quoted as in C if it has anything but plain characters.
    private static func label(_ name: Bytes) -> String {
        if name.allSatisfy(\.isPlainInShell) && Bytes(name.printable) == name { return name.printable }
        let escaped = name.map { byte in
            (0x20..<0x7F).contains(byte) && byte != 0x22 && byte != 0x5C
                ? [byte].printable : Wording.octalEscape(byte)
        }
        return "\"" + escaped.joined() + "\""
    }

    private struct Lines {
        let bytes: Bytes
        /// Where each line starts, and lastly where the text ends.
        let starts: [Int]

        init(_ bytes: Bytes) {
            self.bytes = bytes
            starts = [0] + bytes.indices.filter { bytes[$0] == 0x0A || $0 == bytes.count - 1 }.map { $0 + 1 }
        }

        var count: Int { starts.count - 1 }

        /// The lines that make up a range of whole lines.
        func numbers(of range: Range<Int>) -> Range<Int> {
            number(startingAt: range.lowerBound)..<number(startingAt: range.upperBound)
        }

        func write(_ lines: Range<Int>, marked mark: Unicode.Scalar, to output: inout Bytes) {
            for line in lines {
                output.append(UInt8(ascii: mark))
                output += bytes[starts[line]..<starts[line + 1]]
                if output.last != 0x0A { output += "\n\\ No newline at end of file\n".utf8 }
            }
        }

        private func number(startingAt offset: Int) -> Int {
            var (low, high) = (0, count)
            while low < high {
                let middle = (low + high) / 2
                if starts[middle] < offset { low = middle + 1 } else { high = middle }
            }
            return low
        }
    }
}
