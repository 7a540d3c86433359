import Basics
import Posix

/// How a piece of text looks in colour. The raw value is its SGR code.
enum Ink: String, Sendable {
    case plain = ""
    case bold = "1"
    case faint = "2"
    case red = "31"
    case green = "32"
    case yellow = "33"
    case cyan = "36"
    case removed = "31;9"
    case added = "32;4"
}

/// One line of output. All text enters through `printable`, so a line never holds a control code, whoever
/// wrote its parts.
struct Line: Sendable {
    private var spans: [(text: String, ink: Ink)] = []
    /// In a terminal's columns.
    private(set) var width: Int = 0

    init(_ bytes: some Collection<UInt8>, _ ink: Ink = .plain) {
        guard !bytes.isEmpty else { return }
        let isPlain = bytes.allSatisfy { $0 >= 0x20 && $0 < 0x7F }
        let text = isPlain ? String(decoding: bytes, as: UTF8.self) : bytes.printable
        spans = [(text, ink)]
        width = isPlain ? bytes.count : text.unicodeScalars.reduce(0) { $0 + Terminal.width(of: $1) }
    }

    init(_ text: String, _ ink: Ink = .plain) {
        self.init(text.utf8, ink)
    }

    /// A note's own text, in which tabs are ordinary.
    init(prose bytes: some Collection<UInt8>, _ ink: Ink = .plain) {
        self.init(
            Bytes(
                bytes.split(separator: 9, omittingEmptySubsequences: false).joined(separator: Bytes("    "))),
            ink)
    }

    static func + (left: Line, right: Line) -> Line {
        var sum = left
        sum += right
        return sum
    }

    static func += (left: inout Line, right: Line) {
        left.spans += right.spans
        left.width += right.width
    }

    var isEmpty: Bool { spans.isEmpty }

    /// Cut to fit, with an ellipsis in place of what is missing.
    func clipped(to columns: Int) -> Line {
        guard width > columns else { return self }
        var (result, room): (Line, Int) = ("", columns - 1)
        for span in spans where room >= 0 {
            let kept = span.text.unicodeScalars.prefix { scalar in
                room -= Terminal.width(of: scalar)
                return room >= 0
            }
            result += Line(String(kept), span.ink)
        }
        return columns > 0 ? result + "…" : result
    }

    func rendered(inColor: Bool) -> String {
        var bytes = Bytes()
        render(inColor: inColor, into: &bytes)
        return String(decoding: bytes, as: UTF8.self)
    }

    func render(inColor: Bool, into bytes: inout Bytes) {
        for (text, ink) in spans {
            bytes += (inColor && ink != .plain ? "\u{1B}[\(ink.rawValue)m\(text)\u{1B}[0m" : text).utf8
        }
    }

    static func spaces(_ count: Int) -> Line {
        var line: Line = ""
        line.pad(count)
        return line
    }

    private mutating func pad(_ count: Int) {
        guard count > 0 else { return }
        spans.append((String(repeating: " ", count: count), .plain))
        width += count
    }

    /// Lines up cells in columns. One very wide cell pushes only its own row aside.
    static func table(_ rows: [[Line]], indent: Int = 0) -> [Line] {
        let rows = rows.map { row in row.dropLast(row.reversed().prefix(while: \.isEmpty).count) }
        var widths = [Int](repeating: 0, count: rows.map(\.count).max() ?? 0)
        for row in rows {
            for (column, cell) in row.enumerated() where cell.width <= 48 {
                widths[column] = max(widths[column], cell.width)
            }
        }
        return rows.map { row in
            var line = spaces(indent)
            line.spans.reserveCapacity(2 * row.count)
            for (column, cell) in row.dropLast().enumerated() where widths[column] > 0 || !cell.isEmpty {
                line += cell
                line.pad(max(widths[column] - cell.width, 0) + 2)
            }
            line += row.last ?? ""
            return line
        }
    }

    /// As much as fits a screen. Blank lines go first, and the last row says what else is missing.
    static func fitting(_ lines: [Line], columns: Int, rows: Int) -> [Line] {
        var kept = lines.count > rows ? lines.filter { !$0.isEmpty } : lines
        if kept.count > rows {
            let more = Line("… \(counted(kept.count - rows + 1, "more line"))", .faint)
            kept = rows > 1 ? kept.prefix(rows - 1) + [more] : Array(kept.prefix(max(rows, 0)))
        }
        return kept.map { $0.clipped(to: columns) }
    }

    /// Breaks our own prose at spaces.
    static func paragraph(_ text: String, columns: Int, indent: Int = 0) -> [Line] {
        var rows: [String] = []
        for word in text.split(separator: " ") {
            if let last = rows.last, indent + last.count + 1 + word.count <= columns {
                rows[rows.count - 1] += " " + word
            } else {
                rows.append(String(word))
            }
        }
        return rows.map { spaces(indent) + Line($0) }
    }
}

extension Line: ExpressibleByStringInterpolation {
    init(stringLiteral text: String) {
        self.init(text.utf8)
    }
}
