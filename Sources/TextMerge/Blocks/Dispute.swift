import Basics

/// A format 2 conflict as the history keeps it. It names its place by content, so it stays with that text as the
/// text around it changes.
struct Dispute: Sendable {
    /// A place between lines: some blank lines after a line with text, or after the start if `line` is 0.
    struct Anchor: Equatable {
        let line: Int
        let occurrence: Int
        let blanks: Int
    }

    /// What stands there if a choice is kept.
    enum Content: Equatable {
        /// Some of the dispute's own lines, or none.
        case lines(Range<Int>)
        /// A JSON value in the place of the one that stands. Empty to remove it.
        case value(Bytes)
        /// All the lines, at this place.
        case moved(Anchor)
    }

    struct Choice {
        var editors: [ChangeID]
        var content: Content
    }

    let reason: Conflict.Reason
    /// The key of each line, or for a JSON value one key of its path and content. Never empty.
    let site: [Int]
    /// Which of the places that fit is meant, counting from 0.
    let occurrence: Int
    /// At least two, with no more lines between them than the site has. Where only one version stands, it is the first.
    var choices: [Choice]

    /// What a save names to say that the dispute is settled.
    var id: Int { site.reduce(combined(alternativesKey, occurrence), combined) }

    /// Tells apart the disputes about one JSON value.
    var alternativesKey: Int {
        choices.reduce(0) {
            if case .value(let text) = $1.content { combined($0, text.key(text.indices)) } else { $0 }
        }
    }

    var isInJSON: Bool { choices.contains { if case .value = $0.content { true } else { false } } }

    /// The keys of the words in the JSON values that do not stand.
    var carriedWords: [Int] {
        choices.dropFirst().flatMap {
            if case .value(let text) = $0.content { text.words(in: text.indices) } else { [Int]() }
        }
    }

    /// The lines of each version, if they all stand one after the other.
    var rivals: [Range<Int>]? {
        let ranges = choices.compactMap {
            if case .lines(let lines) = $0.content, !lines.isEmpty { lines } else { nil }
        }
        return ranges.count == choices.count ? ranges : nil
    }
}

extension Dispute {
    /// A format 1 mark does not say where a version ends, so its lines are halved, or else each counts as one.
    init?(_ mark: ConflictMark) {
        guard mark.lines.count > 1 else { return nil }
        let size = mark.lines.count.isMultiple(of: 2) ? mark.lines.count / 2 : 1
        self.init(
            reason: .overlap, site: mark.lines.map { Int(truncatingIfNeeded: $0) }, occurrence: 0,
            choices: stride(from: 0, to: mark.lines.count, by: size).map {
                Choice(editors: mark.changes.heads, content: .lines($0..<$0 + size))
            })
    }

    init(from reader: inout ByteReader) throws {
        let byte = try reader.byte()
        guard let reason = Conflict.Reason.allCases.first(where: { $0.byte == byte }) else {
            throw MalformedData("a conflict has an unknown reason")
        }
        let (site, occurrence) = (try reader.keys(), try reader.count(atMost: Patch.maximumTextBytes))
        let choices = try reader.list { reader in
            Choice(
                editors: try Version(from: &reader).heads,
                content: try Content(from: &reader, lineCount: site.count))
        }
        let claimed = choices.reduce(0) {
            if case .lines(let lines) = $1.content { $0 + lines.count } else { $0 }
        }
        guard !site.isEmpty, choices.count > 1, claimed <= site.count else {
            throw MalformedData("a conflict's versions do not fit its lines")
        }
        self.init(reason: reason, site: site, occurrence: occurrence, choices: choices)
    }

    func write(to writer: inout ByteWriter) {
        writer.byte(reason.byte)
        writer.keys(site)
        writer.count(occurrence)
        writer.list(choices) { writer, choice in
            Version(choice.editors).write(to: &writer)
            choice.content.write(to: &writer)
        }
    }
}

extension Dispute.Content {
    fileprivate init(from reader: inout ByteReader, lineCount: Int) throws {
        switch try reader.byte() {
        case 0:
            let start = try reader.count(atMost: lineCount)
            self = .lines(start..<start + (try reader.count(atMost: lineCount - start)))
        case 1: self = .value(try reader.blob())
        case 2:
            self = .moved(
                Dispute.Anchor(
                    line: Int(truncatingIfNeeded: try reader.fixed()),
                    occurrence: try reader.count(atMost: Patch.maximumTextBytes),
                    blanks: try reader.count(atMost: Patch.maximumTextBytes)))
        default: throw MalformedData("a conflict has an unknown kind of version")
        }
    }

    fileprivate func write(to writer: inout ByteWriter) {
        switch self {
        case .lines(let lines):
            writer.byte(0)
            writer.count(lines.lowerBound)
            writer.count(lines.count)
        case .value(let value):
            writer.byte(1)
            writer.blob(value)
        case .moved(let anchor):
            writer.byte(2)
            writer.fixed(UInt64(truncatingIfNeeded: anchor.line))
            writer.count(anchor.occurrence)
            writer.count(anchor.blanks)
        }
    }
}

extension Conflict.Reason {
    fileprivate var byte: UInt8 {
        switch self {
        case .overlap: 0
        case .number: 1
        case .neighbouringWords: 2
        case .editInDeletedPassage: 3
        case .movedTwice: 4
        case .jsonValue: 5
        case .frontMatterValue: 6
        }
    }
}

extension ByteReader {
    mutating func keys() throws -> [Int] { try list { Int(truncatingIfNeeded: try $0.fixed()) } }
}

extension ByteWriter {
    mutating func keys(_ keys: [Int]) { list(keys) { $0.fixed(UInt64(truncatingIfNeeded: $1)) } }
}
