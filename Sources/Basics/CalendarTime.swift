/// A moment in the Gregorian calendar, in UTC.
package struct CalendarTime: Equatable, Sendable {
    package let year: Int
    package let month: Int
    package let day: Int
    package let secondOfDay: Int

    package init(year: Int, month: Int, day: Int, secondOfDay: Int = 0) {
        (self.year, self.month, self.day, self.secondOfDay) = (year, month, day, secondOfDay)
    }

    /// Times outside the years 1970 to 9999 are moved to the nearer end, since peers choose them.
    package init(wallMillis: Int64) {
        let seconds = Int(min(max(wallMillis / 1000, 0), 253_402_300_799))
        let days = seconds / 86400
        var year = 1970 + days / 366
        while CalendarTime.days(before: 1, of: year + 1) <= days { year += 1 }
        let month = (1...12).last { CalendarTime.days(before: $0, of: year) <= days } ?? 1
        let day = days - CalendarTime.days(before: month, of: year) + 1
        self.init(year: year, month: month, day: day, secondOfDay: seconds % 86400)
    }

    /// - Precondition: `month` is 1 to 12.
    package var wallMillis: Int64 {
        Int64((CalendarTime.days(before: month, of: year) + day - 1) * 86400 + secondOfDay) * 1000
    }

    /// Such as `2026-12-01T09:30:00Z`.
    package var rfc3339: String {
        var text = Bytes("0000-00-00T00:00:00Z")
        func put(_ value: Int, at offset: Int) {
            (text[offset], text[offset + 1]) = (0x30 + UInt8(value / 10 % 10), 0x30 + UInt8(value % 10))
        }
        put(year / 100, at: 0)
        put(year, at: 2)
        put(month, at: 5)
        put(day, at: 8)
        put(secondOfDay / 3600, at: 11)
        put(secondOfDay / 60 % 60, at: 14)
        put(secondOfDay % 60, at: 17)
        return String(decoding: text, as: UTF8.self)
    }

    /// Days from 1970 to the first of `month`. Years are counted from March, so leap days come last.
    private static func days(before month: Int, of year: Int) -> Int {
        let years = month > 2 ? year : year - 1
        let daysIntoYear = (153 * ((month + 9) % 12) + 2) / 5
        return years * 365 + years / 4 - years / 100 + years / 400 + daysIntoYear - 719_468
    }
}
