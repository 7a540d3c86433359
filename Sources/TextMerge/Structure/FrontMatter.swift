import Basics

/// The YAML block between two `---` lines at the top of a note, cut into its top-level keys.
struct FrontMatter {
    /// A key's line, and the indented lines, list items and comments after it.
    struct Entry {
        /// Empty for comments before the first key.
        let name: Range<Int>
        /// What follows the colon on the first line, trimmed.
        let value: Range<Int>
        var lines: [Range<Int>]

        var range: Range<Int> { lines[0].lowerBound..<lines[lines.count - 1].upperBound }
    }

    let draft: Draft
    private(set) var entries: [Entry] = []
    /// The fences. Both are empty in a text that has no front matter.
    private(set) var opening: Range<Int> = 0..<0
    private(set) var closing: Range<Int> = 0..<0

    /// A block with a line that is neither a key nor part of a value is ordinary text.
    init(_ draft: Draft) {
        self.draft = draft
        let text = draft.bytes
        var (found, start) = ([Entry](), 0)
        while let end = text.first(newline, in: start..<text.count) {
            let (line, content) = (start..<end + 1, text.trimmed(start..<end))
            let isOuter = !content.isEmpty && content.lowerBound == start
            let isFence = isOuter && text[content].elementsEqual("---".utf8)
            if start == 0 {
                guard isFence else { return }
            } else if isFence || isOuter && text[content].elementsEqual("...".utf8) {
                guard found.isEmpty || found.contains(where: { !$0.name.isEmpty }) else { return }
                (entries, opening, closing) = (found, 0..<(found.first?.range.lowerBound ?? start), line)
                return
            } else if isOuter, !text[start].is("#"), !(text[start].is("-") && text[start + 1] <= 0x20) {
                guard let colon = content.first(where: { text[$0].is(":") && text[$0 + 1] <= 0x20 }),
                    colon > start
                else { return }
                found.append(Entry(name: start..<colon, value: text.trimmed(colon + 1..<end), lines: [line]))
            } else if found.isEmpty {
                found.append(Entry(name: start..<start, value: start..<start, lines: [line]))
            } else {
                found[found.count - 1].lines.append(line)
            }
            start = end + 1
        }
    }

    var exists: Bool { !opening.isEmpty }
    var body: Draft { Draft(closing.upperBound..<draft.count, of: draft) }
    var keys: [Int] { entries.map { draft.bytes.key($0.name) }.numberingRepeats }

    /// The items of an entry that is a flat list, in brackets or one to a line. A lone value counts as one item.
    func list(_ entry: Entry) -> (items: [Range<Int>], style: ListStyle)? {
        let text = draft.bytes
        guard entry.lines.count == 1 else {
            let items = entry.lines.dropFirst().map(text.trimmed)
            let indent = items[0].lowerBound - entry.lines[1].lowerBound
            guard entry.value.isEmpty,
                zip(items, entry.lines.dropFirst()).allSatisfy({
                    text[$0].starts(with: "- ".utf8) && $0.lowerBound - $1.lowerBound == indent
                })
            else { return nil }
            return (
                items.map { text.trimmed($0.dropFirst(2)) }, .lines(marker: entry.lines[1].prefix(indent + 2))
            )
        }
        guard text[entry.value].first?.is("[") == true, !text[entry.value].starts(with: "[[".utf8) else {
            guard isListKey(entry) else { return entry.value.isEmpty ? ([], .single) : nil }
            return items(in: entry.value).map { ($0, $0.count > 1 ? .commas : .single) }
        }
        guard text[entry.value.upperBound - 1].is("]") else { return nil }
        return items(in: entry.value.dropFirst().dropLast()).map { ($0, .brackets) }
    }

    enum ListStyle: Equatable {
        case single, commas, brackets
        case lines(marker: Range<Int>)
    }

    /// These keys hold lists, even when they are written without brackets.
    func isListKey(_ entry: Entry) -> Bool {
        ["tags", "aliases", "alias", "categories", "keywords", "cssclasses"].contains {
            draft.bytes[entry.name].elementsEqual($0.utf8)
        }
    }

    /// Cuts at the commas that are outside quotes and brackets.
    private func items(in range: Range<Int>) -> [Range<Int>]? {
        let text = draft.bytes
        var (items, start, depth) = ([Range<Int>](), range.lowerBound, 0)
        var (quote, isEscaped, isAtStart) = (UInt8?.none, false, true)
        for offset in range {
            let byte = text[offset]
            if let open = quote {
                if byte == open, !isEscaped { quote = nil }
                isEscaped = !isEscaped && byte.is("\\") && open.is("\"")
                continue
            }
            if isAtStart, byte.is("\"") || byte.is("'") { quote = byte }
            depth += byte.is("[") || byte.is("{") ? 1 : byte.is("]") || byte.is("}") ? -1 : 0
            guard depth >= 0 else { return nil }
            isAtStart = isAtStart && byte.isBlank
            if byte.is(","), depth == 0 {
                items.append(text.trimmed(start..<offset))
                (start, isAtStart) = (offset + 1, true)
            }
        }
        return quote == nil && depth == 0
            ? (items + [text.trimmed(start..<range.upperBound)]).filter { !$0.isEmpty } : nil
    }
}

extension [UInt8] {
    /// The range without a pair of quotes around it.
    func unquoted(_ range: Range<Int>) -> Range<Int> {
        guard range.count > 1, self[range.lowerBound] == self[range.upperBound - 1],
            self[range.lowerBound].is("\"") || self[range.lowerBound].is("'")
        else { return range }
        return range.dropFirst().dropLast()
    }
}
