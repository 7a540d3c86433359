import Basics
import TextMerge

/// The patterns of `.notefolderignore`, which has the syntax of gitignore.
package struct IgnoreRules: Equatable, Sendable {
    private static let mark: Bytes = [0xEF, 0xBB, 0xBF]

    private let rules: [Rule]

    /// A line that is no valid pattern matches nothing, as in git. The file may have any encoding and line ends that a
    /// note may, and how an accent is encoded does not matter.
    package init(parsing bytes: Bytes) {
        let text =
            NoteText.isUnicode(bytes)
            ? NoteText.plain(bytes) : bytes.starts(with: IgnoreRules.mark) ? Bytes(bytes[3...]) : bytes
        let lineEnd = UInt8(ascii: text.contains(UInt8(ascii: "\n")) ? "\n" : "\r")
        // A line in an older encoding may be meant for a name in that encoding, or for the same letters in UTF-8.
        rules = text.split(separator: lineEnd).map { Bytes($0) }
            .flatMap { $0.isUTF8 ? [$0] : [$0, NoteText.plain($0)] }
            .compactMap { Rule(Folding.composed(name: $0)[...]) }
    }

    private static func names(in path: Path) -> [ArraySlice<UInt8>] {
        path.bytes.split(separator: Path.separator).map {
            $0.allSatisfy { $0 < 0x80 } ? $0 : Folding.composed(name: Bytes($0))[...]
        }
    }

    /// Whether `path`, or a directory above it, is ignored. Of the patterns that match, the last decides.
    /// - Complexity: For each component, at most the size of the patterns times the length of the path.
    package func ignores(_ path: Path, isDirectory: Bool) -> Bool {
        guard !rules.isEmpty else { return false }
        let names = IgnoreRules.names(in: path)
        return names.indices.contains { last in
            let isDirectory = isDirectory || last < names.count - 1
            return rules.last { $0.matches(names[...last], isDirectory: isDirectory) }?.isException == false
        }
    }

    /// Whether moving this directory could change what is ignored inside it.
    package func dependOnPlace(of directory: Path) -> Bool {
        let names = IgnoreRules.names(in: directory)
        return rules.contains { rule in
            let fixed = rule.segments.prefix { !$0.contains(where: "*?[\\".utf8.contains) }
            return rule.isAnchored && zip(fixed, names).allSatisfy(==)
        }
    }

    /// Whether every dot name in `path` has been asked for with `!`. The pattern must spell the dot out, so that a
    /// broad one such as `!*/` opens no hidden directory.
    package func asksForDotNames(in path: Path, isDirectory: Bool) -> Bool {
        let names = IgnoreRules.names(in: path)
        func matches(_ rule: Rule, upTo last: Int) -> Bool {
            rule.matches(names[...last], isDirectory: isDirectory || last < names.count - 1)
        }
        return names.indices.allSatisfy { index in
            names[index].first != UInt8(ascii: ".")
                || rules.contains { rule in
                    guard rule.isException else { return false }
                    if rule.segments.last?.first == UInt8(ascii: "."), matches(rule, upTo: index) {
                        return true
                    }
                    // A pattern for something inside the directory opens it for that alone.
                    guard rule.segments.count > index + 1, rule.segments.starts(with: names[...index]) else {
                        return false
                    }
                    let isOnTheWay =
                        isDirectory
                        && (rule.segments.starts(with: names) || rule.segments.contains(Bytes("**")[...]))
                    return isOnTheWay || names.indices.contains { $0 > index && matches(rule, upTo: $0) }
                }
        }
    }
}

private struct Rule: Equatable {
    let isException: Bool
    let needsDirectory: Bool
    /// A pattern without a slash is tried on the last name alone.
    let isAnchored: Bool
    let glob: Glob
    /// The pattern as it is written, between its slashes.
    let segments: [ArraySlice<UInt8>]

    init?(_ line: ArraySlice<UInt8>) {
        var text = line.last == UInt8(ascii: "\r") ? line.dropLast() : line
        guard text.first != UInt8(ascii: "#") else { return nil }
        let trimmed = text.dropLast(text.reversed().prefix { $0 == UInt8(ascii: " ") }.count)
        let backslashes = trimmed.reversed().prefix { $0 == UInt8(ascii: "\\") }.count
        text = text.prefix(trimmed.count + backslashes % 2)

        isException = text.first == UInt8(ascii: "!")
        if isException { text.removeFirst() }
        needsDirectory = text.last == Path.separator
        if needsDirectory { text.removeLast() }
        isAnchored = text.contains(Path.separator)
        if text.first == Path.separator { text.removeFirst() }
        guard !text.isEmpty, let glob = Glob(parsing: text) else { return nil }
        (self.glob, segments) = (glob, text.split(separator: Path.separator))
    }

    func matches(_ names: ArraySlice<ArraySlice<UInt8>>, isDirectory: Bool) -> Bool {
        (isDirectory || !needsDirectory) && glob.matches(isAnchored ? names : names.suffix(1))
    }
}
