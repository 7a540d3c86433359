import Basics
import FolderAPI

/// Reads and writes times in the person's zone.
struct LocalClock: Sendable {
    let nowMillis: Int64
    /// Seconds east of UTC at a moment.
    let offsetSeconds: @Sendable (Int64) -> Int

    /// Such as `2026-12-01 09:30:05`.
    func shown(_ time: Timestamp) -> String {
        let spaced = local(time.wallMillis).rfc3339.utf8.dropLast().map {
            $0 == UInt8(ascii: "T") ? 0x20 : $0
        }
        return String(decoding: spaced, as: UTF8.self)
    }

    /// Such as `09:30:05`.
    var timeOfDay: String { String(local(nowMillis).rfc3339.dropLast().suffix(8)) }

    /// Such as `5 min ago`; the date and time once that is more than a day.
    func age(_ time: Timestamp) -> String {
        let seconds = nowMillis / 1000 - time.wallMillis / 1000
        switch seconds {
        case -5..<5: return "just now"
        case 5..<60: return "\(seconds) s ago"
        case 60..<3600: return "\(seconds / 60) min ago"
        case 3600..<86400: return "\(seconds / 3600) h ago"
        default: return shown(time)
        }
    }

    /// The moment that a person means, or nil if the text is no time.
    ///
    /// A date or a time of day means its last millisecond, so that it includes the versions that `log`
    /// shows under it.
    func moment(_ text: String) -> Int64? {
        switch text {
        case "now", "today": nowMillis
        case "yesterday":
            moment(reading: reading(at: nowMillis) / LocalClock.dayMillis * LocalClock.dayMillis - 1)
        default:
            ago(text) ?? dated(Bytes(text)) ?? dated(Bytes(local(nowMillis).rfc3339).prefix(11) + Bytes(text))
        }
    }

    /// The same for `--since`, where a date or a time of day means its first millisecond.
    func start(of text: String) -> Int64? {
        let midnight = reading(at: nowMillis) / LocalClock.dayMillis * LocalClock.dayMillis
        return switch text {
        case "now": nowMillis
        case "today": moment(reading: midnight - 1) + 1
        case "yesterday": moment(reading: midnight - LocalClock.dayMillis - 1) + 1
        default:
            ago(text) ?? dated(Bytes(text), asStart: true)
                ?? dated(Bytes(local(nowMillis).rfc3339).prefix(11) + Bytes(text), asStart: true)
        }
    }

    private func local(_ millis: Int64) -> CalendarTime {
        CalendarTime(wallMillis: reading(at: millis))
    }

    /// What the local clocks show at a moment, counted as if it were UTC. Every day has 24 hours in this count.
    private func reading(at millis: Int64) -> Int64 {
        millis + Int64(offsetSeconds(millis)) * 1000
    }

    /// When the local clocks show `wanted`. If they go back and show it twice, the second time; if they jump
    /// over it, the last moment before the jump.
    private func moment(reading wanted: Int64) -> Int64 {
        let candidates = [-LocalClock.dayMillis, 0, LocalClock.dayMillis].map {
            wanted - Int64(offsetSeconds(wanted + $0)) * 1000
        }
        if let exact = candidates.filter({ reading(at: $0) == wanted }).max() { return exact }
        var (before, after) = (candidates.min() ?? wanted, candidates.max() ?? wanted)
        while after - before > 1 {
            let middle = before + (after - before) / 2
            if reading(at: middle) < wanted { before = middle } else { after = middle }
        }
        return before
    }

    private static let dayMillis: Int64 = 86_400_000

    private static let units: [(names: [String], seconds: Int64)] = [
        (["s", "sec", "second"], 1), (["m", "min", "minute"], 60), (["h", "hour"], 3600),
        (["d", "day"], 86400), (["w", "week"], 604_800),
    ]

    /// Such as `2h`, `1h30m` or `3 days ago`. Days and weeks go by the calendar, to the same time of day.
    private func ago(_ text: String) -> Int64? {
        var rest = Substring(text.filter { $0 != " " })
        if rest.hasSuffix("ago") { rest.removeLast(3) }
        var (calendarSeconds, elapsedSeconds): (Int64, Int64) = (0, 0)
        repeat {
            let digits = rest.prefix(while: \.isNumber)
            let name = String(rest[digits.endIndex...].prefix(while: \.isLetter))
            let unit = LocalClock.units.first { unit in
                unit.names.contains { $0 == name || ($0.count > 1 && $0 + "s" == name) }
            }
            guard let unit, digits.count <= 9, let number = Int64(digits) else { return nil }
            if unit.seconds * 1000 >= LocalClock.dayMillis {
                calendarSeconds = min(calendarSeconds + number * unit.seconds, nowMillis / 1000 + 86400)
            } else {
                elapsedSeconds = min(elapsedSeconds + number * unit.seconds, nowMillis / 1000 + 1)
            }
            rest = rest.dropFirst(digits.count + name.count)
        } while !rest.isEmpty
        let day =
            calendarSeconds == 0
            ? nowMillis : moment(reading: reading(at: nowMillis) - calendarSeconds * 1000)
        return max(day - elapsedSeconds * 1000, 0)
    }

    /// A date, then perhaps a time of day, then perhaps `Z` or an offset.
    private func dated(_ text: Bytes, asStart: Bool = false) -> Int64? {
        var rest = text[...]
        func number(after marks: String = "", digits: Int = 2, in range: ClosedRange<Int>) -> Int? {
            guard marks.isEmpty || rest.first.map(marks.utf8.contains) == true else { return nil }
            let field = rest.dropFirst(marks.isEmpty ? 0 : 1).prefix(digits)
            guard field.count == digits, field.allSatisfy(\.isDigit) else { return nil }
            let value = field.reduce(0) { $0 * 10 + Int($1 - 0x30) }
            guard range.contains(value) else { return nil }
            rest = rest[field.endIndex...]
            return value
        }
        guard let year = number(digits: 4, in: 1970...9999), let month = number(after: "-", in: 1...12),
            let day = number(after: "-", in: 1...31)
        else { return nil }
        let date = CalendarTime(year: year, month: month, day: day)
        guard CalendarTime(wallMillis: date.wallMillis) == date else { return nil }
        var (secondOfDay, millis): (Int, Int64) = asStart ? (0, 0) : (86399, 999)
        if let hour = number(after: "Tt ", in: 0...23) {
            guard let minute = number(after: ":", in: 0...59) else { return nil }
            secondOfDay = hour * 3600 + minute * 60 + (number(after: ":", in: 0...59) ?? (asStart ? 0 : 59))
            if rest.first == UInt8(ascii: ".") {
                let digits = rest.dropFirst().prefix(while: \.isDigit)
                millis = (digits + Bytes(asStart ? "000" : "999")).prefix(3).reduce(0) {
                    $0 * 10 + Int64($1 - 0x30)
                }
                rest = rest[digits.endIndex...]
            }
        }
        let asIfUTC = date.wallMillis + Int64(secondOfDay) * 1000 + millis
        if rest.isEmpty { return moment(reading: asIfUTC) }
        if rest.asciiLowercased == Bytes("z") { return asIfUTC }
        let sign = rest.first == UInt8(ascii: "-") ? -1 : 1
        guard let hours = number(after: "+-", in: 0...23), let minutes = number(after: ":", in: 0...59),
            rest.isEmpty
        else { return nil }
        return asIfUTC - Int64(sign * (hours * 60 + minutes)) * 60_000
    }
}
