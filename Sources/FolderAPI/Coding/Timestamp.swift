import Basics

/// A moment to the whole second, spelled as in `2026-12-01T09:30:00Z`.
package struct Timestamp: JSONValue {
    package static let zero: Timestamp = Timestamp(wallMillis: 0)

    package let wallMillis: Int64

    /// Peers choose times, so one outside the years 1970 to 9999 is moved to the nearer end.
    package init(wallMillis: Int64) {
        self.wallMillis = min(max(wallMillis / 1000, 0), 253_402_300_799) * 1000
    }

    package var json: JSON { .time(wallMillis) }

    package init?(json: JSON) {
        guard let text = json.bytes, text.count == 20 else { return nil }
        func number(_ range: Range<Int>) -> Int { text[range].reduce(0) { $0 * 10 + Int($1 & 15) } }
        guard (1...12).contains(number(5..<7)) else { return nil }
        let time = CalendarTime(
            year: number(0..<4), month: number(5..<7), day: number(8..<10),
            secondOfDay: number(11..<13) * 3600 + number(14..<16) * 60 + number(17..<19))
        self.init(wallMillis: time.wallMillis)
    }
}
