import Basics
import FolderAPI
import Testing

@testable import notefolder

extension [Line] {
    var plain: [String] { map { $0.rendered(inColor: false) } }
}

struct TextTests {
    /// Noon on 25 October 2026 in a zone whose clocks went back from +2 to +1 at 01:00 UTC that day.
    private let clock = LocalClock(nowMillis: 1_792_926_000_000) { $0 < 1_792_890_000_000 ? 7200 : 3600 }

    @Test(arguments: [
        ("2h", "2026-10-25T09:00:00Z"), ("1h30m", "2026-10-25T09:30:00Z"),
        ("3 days ago", "2026-10-22T10:00:00Z"), ("72h", "2026-10-22T11:00:00Z"),
        ("999999999w", "1970-01-01T00:00:00Z"), ("now", "2026-10-25T11:00:00Z"),
        ("yesterday", "2026-10-24T21:59:59Z"), ("2026-12-01", "2026-12-01T22:59:59Z"),
        ("2026-10-25 01:30", "2026-10-24T23:30:59Z"), ("09:30", "2026-10-25T08:30:59Z"),
        ("2026-07-01T09:30:05", "2026-07-01T07:30:05Z"), ("2026-07-01T09:30:05.25Z", "2026-07-01T09:30:05Z"),
        ("2026-07-01T09:30:05-03:30", "2026-07-01T13:00:05Z"), ("2028-02-29", "2028-02-29T22:59:59Z"),
    ])
    func timesAreRead(text: String, expected: String) {
        #expect(clock.moment(text).map { CalendarTime(wallMillis: $0).rfc3339 } == expected)
    }

    @Test(arguments: [
        "", "ago", "h", "2", "2x", "2ms", "3fa9", "-2h", "99999999999999999999d", "２h", "2026-02-29",
        "2026-13-01",
        "2026-12-01T25:00", "2026-12-01T09", "2026-12-01junk", "0000-01-01",
    ])
    func otherWordsAreNoTime(text: String) {
        #expect(clock.moment(text) == nil)
    }

    @Test func sinceMeansTheStartOfADayOrMinute() {
        let clock = LocalClock(nowMillis: 3 * 86_400_000 + 7_200_000) { _ in 3600 }
        let hours = ["today", "yesterday", "1970-01-02", "02:30", "2h", "1970-01-01T01:00:00Z"].map {
            clock.start(of: $0).map { Double($0) / 3_600_000 }
        }
        #expect(hours == [71, 47, 23, 73.5, 72, 1] && clock.start(of: "1970-01-01T00:00:01.25Z") == 1250)
    }

    @Test func timesAreShownLocally() throws {
        #expect(try clock.shown(#require(Timestamp(json: "2026-07-01T22:30:05Z"))) == "2026-07-02 00:30:05")
        #expect(try clock.age(#require(Timestamp(json: "2026-10-25T10:54:30Z"))) == "5 min ago")
        #expect(try clock.age(#require(Timestamp(json: "2030-01-01T00:00:00Z"))) == "2030-01-01 01:00:00")
    }

    @Test func amountsReadNaturally() {
        let sizes = [0, 1023, 1024, 1536, 10_239, (1 << 20) - 1, 5 << 30].map(Wording.size)
        #expect(sizes == ["0 B", "1023 B", "1.0 KiB", "1.5 KiB", "10 KiB", "1.0 MiB", "5.0 GiB"])
        #expect([1, 1_002_030].map { counted($0, "note") } == ["1 note", "1,002,030 notes"])
    }

    @Test func pastedWordsAreQuoted() {
        let quoted = [Bytes("/a/b.txt"), Bytes("it's $x"), Bytes("[::1]:9"), [0x61, 0x1B, 0xFF], []].map(
            \.shellWord)
        #expect(quoted == ["/a/b.txt", #"'it'\''s $x'"#, "'[::1]:9'", #"$'a\x1b\xff'"#, "''"])
    }

    @Test func columnsCountWideAndCombiningCharacters() {
        #expect(
            Line.table([["日記", "1"], ["cafe\u{301}", "2"], ["a", "3", ""]]).plain == [
                "日記  1", "cafe\u{301}  2", "a     3",
            ])
        let line = Line("ab", .red) + "日記🐢"
        #expect(
            (0...8).map { line.clipped(to: $0) }.plain == [
                "", "…", "a…", "ab…", "ab…", "ab日…", "ab日…", "ab日記…", "ab日記🐢",
            ])
    }

    @Test func aViewIsCutToAnyScreen() {
        let lines: [Line] = ["first line", "", "second", "third", "fourth"]
        #expect(
            Line.fitting(lines, columns: 20, rows: 3).plain == ["first line", "second", "… 2 more lines"])
        for (columns, rows) in (0...6).flatMap({ columns in (0...6).map { (columns, $0) } }) {
            let fitted = Line.fitting(lines, columns: columns, rows: rows)
            #expect(fitted.count <= rows && fitted.allSatisfy { $0.width <= columns })
        }
    }
}
