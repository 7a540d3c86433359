import Basics

/// A line of a Markdown table, cut into cells.
struct TableRow {
    static let bar: UInt8 = 0x7C

    /// With their padding, and without the bars.
    private(set) var cells: [Range<Int>] = []
    /// What comes before the first cell and after the last: outer bars, indentation and the line's end.
    let opening: Range<Int>
    let closing: Range<Int>
    /// Whether it is the row of dashes under the header.
    let isRule: Bool
    /// For each cell, a number that is equal for equal content, whatever the padding.
    private(set) var cellKeys: [Int] = []

    init(_ line: Range<Int>, in text: Bytes) {
        var inner = text.trimmed(line)
        if let first = inner.first, text[first] == Self.bar { inner = inner.dropFirst() }
        if let last = inner.last, text[last] == Self.bar, last == 0 || !text[last - 1].is("\\") {
            inner = inner.dropLast()
        }
        (opening, closing) = (line.lowerBound..<inner.lowerBound, inner.upperBound..<line.upperBound)
        var start = inner.lowerBound
        for offset in inner where text[offset] == Self.bar && (offset == start || !text[offset - 1].is("\\"))
        {
            cells.append(start..<offset)
            start = offset + 1
        }
        cells.append(start..<inner.upperBound)
        let contents = cells.map(text.trimmed)
        isRule = contents.allSatisfy {
            text[$0].contains { $0.is("-") } && text[$0].allSatisfy { $0.is("-") || $0.is(":") }
        }
        cellKeys = contents.map { [isRule] in
            isRule ? combined(Int(text[$0.lowerBound]), Int(text[$0.upperBound - 1])) : text.key($0)
        }
    }

    var key: Int { cellKeys.reduce(0, combined) }

    /// The row with other cells between the same outer bars.
    func rebuilt(with cells: [Draft], in draft: Draft) -> Draft {
        var row = Draft(opening, of: draft)
        for (index, cell) in cells.enumerated() {
            if index > 0 { row.append([Self.bar]) }
            row.append(cell)
        }
        row.append(closing, of: draft)
        return row
    }
}

extension [UInt8] {
    /// The number of Unicode scalars, which stands for the width on a screen.
    func width(of range: Range<Int>) -> Int {
        self[range].count { $0 & 0xC0 != 0x80 }
    }
}
