import Basics
import Testing

@testable import notefolder

/// Times that people type, on the days when the clocks change.
struct ClockChangeTests {
    struct Change: Sendable {
        let moment: String
        let hoursBefore: Int
        let hoursAfter: Int

        static let forward: Change = Change(moment: "2026-03-29T01:00:00Z", hoursBefore: 1, hoursAfter: 2)
        static let back: Change = Change(moment: "2026-10-25T01:00:00Z", hoursBefore: 2, hoursAfter: 1)
        static let backInTheWest: Change = Change(
            moment: "2026-11-01T06:00:00Z", hoursBefore: -4, hoursAfter: -5)
        /// The last hour of 4 April happens twice.
        static let backAtMidnight: Change = Change(
            moment: "2026-04-05T03:00:00Z", hoursBefore: -3, hoursAfter: -4)
        /// The last hour of 28 March is left out.
        static let forwardToMidnight: Change = Change(
            moment: "2026-03-29T01:00:00Z", hoursBefore: -2, hoursAfter: -1)
    }

    private static let cases: [(Change, String, String, String)] = [
        (.forward, "2026-03-30T00:30:00+02:00", "yesterday", "2026-03-29T21:59:59Z"),
        (.forward, "2026-03-29T12:00:00+02:00", "yesterday", "2026-03-28T22:59:59Z"),
        (.back, "2026-10-25T23:30:00+01:00", "yesterday", "2026-10-24T21:59:59Z"),
        (.backAtMidnight, "2026-04-05T12:00:00-04:00", "yesterday", "2026-04-05T03:59:59Z"),
        (.forwardToMidnight, "2026-03-29T12:00:00-01:00", "yesterday", "2026-03-29T00:59:59Z"),
        (.forwardToMidnight, "2026-04-09T12:00:00-01:00", "2026-03-28", "2026-03-29T00:59:59Z"),
        (.forward, "2026-03-29T12:00:00+02:00", "1d", "2026-03-28T11:00:00Z"),
        (.forward, "2026-03-29T12:00:00+02:00", "24h", "2026-03-28T10:00:00Z"),
        (.forward, "2026-03-29T12:00:00+02:00", "1w2h", "2026-03-22T09:00:00Z"),
        (.forward, "2026-03-29T12:00:00+02:00", "02:30", "2026-03-29T00:59:59Z"),
        (.back, "2026-10-25T02:30:00+02:00", "10m", "2026-10-25T00:20:00Z"),
        (.back, "2026-10-25T12:00:00+01:00", "02:30", "2026-10-25T01:30:59Z"),
        (.backInTheWest, "2026-11-01T12:00:00-05:00", "01:30", "2026-11-01T06:30:59Z"),
    ]

    @Test(arguments: cases) func aDayIsADayOfTheCalendar(
        change: Change, now: String, text: String, expected: String
    ) throws {
        let utc = LocalClock(nowMillis: 0) { _ in 0 }
        let changeMillis = try #require(utc.moment(change.moment)) - 999
        let clock = LocalClock(nowMillis: try #require(utc.moment(now))) {
            3600 * ($0 < changeMillis ? change.hoursBefore : change.hoursAfter)
        }
        #expect(clock.moment(text).map { CalendarTime(wallMillis: $0).rfc3339 } == expected)
    }
}
