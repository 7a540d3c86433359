import Basics
import FolderAPI
import Foundation
import Posix
import Testing

@testable import NoteFolderKit

/// The hook and the notifier, on a clock of the test's own.
@Suite struct ChildProgramTests {
    let home: TemporaryHome

    init() throws {
        home = try TemporaryHome()
    }

    private func moment(_ millis: Int64) -> Now { Now(uptimeMillis: millis, wallMillis: 0) }

    private func lines(of name: String) -> [String] {
        ((try? Files.read(home[name])) ?? []).split(separator: 0x0A).map(\.printable)
    }

    private func wait(until condition: () -> Bool) throws {
        for _ in 0..<6000 {
            if condition() { return }
            usleep(10_000)
        }
        throw Failure("Waited a minute.")
    }

    @Test func morePathsThanOneRunCanTakeAreEachPassedOnce() throws {
        let hook = Hook(folder: home.path)
        let paths = (0..<1500).map { Bytes("\($0)" + String(repeating: "x", count: 150)) }
        let command = ["sh", "-c", #"echo >> runs $#; printf '%s\n' "$@" >> seen"#, "-"].map { Bytes($0) }
        for _ in 0..<2 { hook.add(paths, for: command) }
        try wait { hook.turn(at: moment(0)) == nil && hook.nextDeadline == nil }
        #expect(lines(of: "seen").sorted() == paths.map { home.path.appending($0).description }.sorted())
        #expect((2...5).contains(lines(of: "runs").count))
    }

    @Test func aFailureIsToldOnceAndEndsWithTheNextSuccess() throws {
        let hook = Hook(folder: home.path)
        var told: [String] = []
        func run() throws {
            hook.add([Bytes("n.txt")], for: [Bytes("test"), Bytes("-e")])
            try wait {
                if let problem = hook.turn(at: moment(0)) { told.append(problem) }
                return hook.nextDeadline == nil
            }
        }
        try run()
        try run()
        #expect(told.count == 1 && hook.problem(at: moment(0))?.contains("status 1") == true)
        try home.write("", to: "n.txt")
        try run()
        #expect(hook.problem(at: moment(0)) == nil)
    }

    @Test func notificationsOfOneKindAreGatheredAndOthersAreNotDelayed() throws {
        let record = ["sh", "-c", #"echo "$3: $4" >> "$0""#, home["shown"].description].map { Bytes($0) }
        let notifier = Notifier(command: record)
        defer { notifier.finish() }
        func tell(_ kind: Event.Kind, _ message: String, at millis: Int64) {
            notifier.add(Event(kind, message))
            notifier.turn(at: moment(millis))
        }
        tell(.saved, "routine", at: 0)
        for number in 1...50 { tell(.conflict, "place \(number)", at: Int64(number)) }
        tell(.invitation, "desk", at: 60)
        tell(.review, "a doubt", at: 70)
        try wait { lines(of: "shown").count >= 3 }
        #expect(
            lines(of: "shown").sorted() == [
                "A guess needs your review: a doubt (see `notefolder review`)",
                "Both versions were kept: place 1 (see `notefolder review`)", "Invitation: desk",
            ])
        notifier.turn(at: moment(Notifier.quietMillis + 1))
        try wait { lines(of: "shown").count >= 4 }
        #expect(lines(of: "shown")[3].hasSuffix("place 50 (and 48 more; see `notefolder review`)"))
    }
}
