import Basics

/// Turns replies into lines for people. Views do no I/O.
struct Views {
    let clock: LocalClock
    /// Progress bars belong on terminals only.
    var drawsBars: Bool = false

    /// A table under column headings, or one sentence if it has no rows.
    func listing(_ headings: [String], _ rows: [[Line]], orElse sentence: Line) -> [Line] {
        rows.isEmpty ? [sentence] : Line.table([headings.map { Line($0, .bold) }] + rows)
    }

    /// A titled part of a longer view, or nothing if it is empty.
    func section(_ title: String, _ ink: Ink = .bold, _ rows: [[Line]]) -> [Line] {
        rows.isEmpty ? [] : ["", Line(title, ink)] + Line.table(rows, indent: 2)
    }

    /// A message with the path in front, unless it starts with the path already.
    static func line(about path: Path, saying message: String) -> Line {
        let isNamed = message.utf8.starts(with: path.description.utf8)
        return isNamed ? Line(message) : Line(path: path, .bold) + ": " + Line(message)
    }

    func names(_ list: [Bytes]) -> String {
        Wording.list(list.map(\.printable))
    }
}

extension Line {
    init(path: Path, _ ink: Ink = .plain) {
        self.init(path.bytes, ink)
    }
}
