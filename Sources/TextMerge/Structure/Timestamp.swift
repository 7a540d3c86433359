import Basics

/// A date as front matter writes it, such as `2026-03-01`, `2026-03-01 09:00` or `2026-03-01T09:00:30.5+01:00`,
/// or a count of milliseconds since 1970 in 13 digits. Without a zone it counts as UTC.
struct Timestamp: Comparable {
    private let millis: Int

    init?(_ text: ArraySlice<UInt8>) {
        var rest = text
        func number(_ digits: Int) -> Int? {
            guard rest.count >= digits, rest.prefix(digits).allSatisfy(\.isDigit) else { return nil }
            defer { rest.removeFirst(digits) }
            return rest.prefix(digits).reduce(0) { 10 * $0 + Int($1 - 0x30) }
        }
        func take(_ marks: String) -> Bool {
            guard let first = rest.first, marks.utf8.contains(first) else { return false }
            rest.removeFirst()
            return true
        }
        if text.count == 13, text.first!.is("1") || text.first!.is("2"), let count = number(13),
            (15..<22).contains(count / 100_000_000_000)
        {
            millis = count
            return
        }
        guard let year = number(4), take("-/"), let month = number(2), take("-/"), let day = number(2),
            (1...12).contains(month), (1...31).contains(day)
        else { return nil }
        // Counting years from March puts the leap day last.
        let (years, months) = (month > 2 ? year : year - 1, (month + 9) % 12)
        let days =
            365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 + day - 719_469
        var time = 0
        if take("T ") {
            guard let hour = number(2), take(":"), let minute = number(2),
                let second = take(":") ? number(2) : 0
            else { return nil }
            time = ((hour * 60 + minute) * 60 + second) * 1000
            if take(".") {
                var scale = 100
                while let digit = number(1) { (time, scale) = (time + digit * scale, scale / 10) }
            }
            _ = take(" ")
            let isBehind = rest.first?.is("-") == true
            if take("+-") {
                guard let hours = number(2) else { return nil }
                _ = take(":")
                time += (hours * 60 + (number(2) ?? 0)) * (isBehind ? 60_000 : -60_000)
            } else {
                _ = take("Z")
            }
        }
        guard rest.isEmpty else { return nil }
        millis = days * 86_400_000 + time
    }

    static func < (left: Timestamp, right: Timestamp) -> Bool { left.millis < right.millis }
}
