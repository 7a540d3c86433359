import Basics
import Foundation
import Posix
import SyncCore
import Testing

@testable import FolderIO

/// One at a time, so that the usual flavour mostly gets the library's only instance.
@Suite(.serialized) struct WatchingTests {
    @Test(arguments: Flavour.allCases) func aSaveIsReportedInOrder(flavour: Flavour) throws {
        let scratch = try Scratch(flavour)
        try scratch.run("mkdir d")
        try scratch.scan()
        try scratch.run("echo x > d/n; chmod 600 d/n; cat d/n > /dev/null; ls d > /dev/null; mv d/n m; rm m")
        let kinds: [DiskEvent.Kind] = [
            .created, .modified, .closedAfterWriting, .attributesChanged, .read, .closedAfterReading,
        ]
        let expected =
            kinds.map { DiskEvent($0, "d/n") } + [
                DiskEvent(.listed, "d"), DiskEvent(.movedAway, "d/n"), DiskEvent(.movedHere, "m"),
                DiskEvent(.removed, "m"),
            ]
        #expect(scratch.disk.takeEvents() == expected)
        #expect(scratch.disk.takeEvents() == [])
    }

    @Test(arguments: [3, 20]) func directoriesThatAreListedTogetherAreWatchedAndFailAlone(count: Int) throws {
        let scratch = try Scratch()
        try scratch.run("for n in $(seq \(count)); do mkdir d$n; echo x > d$n/n$n; done; rm -r d2")
        let listings = scratch.disk.listings(of: (1...count).map { Path(Bytes("d\($0)")) })
        for (number, listing) in zip(1..., listings) {
            if number == 2 {
                #expect(errorCode(listing) == ENOENT)
            } else {
                #expect(try listing().map(\.name) == [Bytes("n\(number)")])
            }
        }
        #expect(listings.count == count && scratch.disk.takeEvents() == [])
        try scratch.run("rm d1/n1 d\(count)/n\(count)")
        #expect(scratch.paths(of: .removed) == ["d1/n1", Path(Bytes("d\(count)/n\(count)"))])
    }

    @Test(arguments: Flavour.allCases) func onlyOtherProgramsReadsAreReported(flavour: Flavour) throws {
        let scratch = try Scratch(flavour)
        try scratch.run("echo x > n; echo y > m")
        try scratch.scan()
        _ = try scratch.text("n")
        _ = try scratch.disk.read("n", offset: 1, count: 9)
        _ = try scratch.disk.create("copy", holding: [], like: "n", modifiedNanos: nil)
        _ = try scratch.disk.writers(of: "n")
        try scratch.disk.sync("n")
        #expect(scratch.disk.takeEvents().filter { $0.kind.isRead } == [])
        try scratch.run("cat n > /dev/null")
        _ = try scratch.text("n")
        #expect(scratch.disk.hasBufferedEvents)
        try scratch.run("cat m > /dev/null")
        #expect(scratch.paths(of: .read) == ["n", "m"])
        #expect(!scratch.disk.hasBufferedEvents)
    }

    @Test(arguments: Flavour.allCases) func eventsFollowARenamedDirectory(flavour: Flavour) throws {
        let scratch = try Scratch(flavour)
        try scratch.run("mkdir -p a/deep ab")
        try scratch.scan()
        try scratch.run("mv a z; touch z/deep/1 ab/2; mv z/deep ab/; touch ab/deep/3")
        #expect(scratch.paths(of: .created) == ["z/deep/1", "ab/2", "ab/deep/3"])
    }

    @Test(arguments: Flavour.allCases) func aDirectoryThatLeftIsSilentAndFreesItsWatches(flavour: Flavour)
        throws
    {
        let scratch = try Scratch(flavour)
        try scratch.run("mkdir -p a/deep")
        try scratch.scan()
        try scratch.run("mv a ../out; touch ../out/deep/1")
        #expect(scratch.disk.takeEvents() == [DiskEvent(.directoryChanged, "a")])
        #expect(scratch.disk.takeEvents() == [])
        let descriptor = try #require(scratch.disk.eventDescriptor)
        let info = try Directory.current.open(Path(Bytes("/proc/self/fdinfo/\(descriptor)")), flags: O_RDONLY)
        let lines = try info.read(count: 9999).split(separator: 0x0A)
        #expect(lines.count { $0.starts(with: "inotify".utf8) } == 2, "the folder and .notefolder")
    }

    @Test(arguments: Flavour.allCases) func overflowIsReportedAndRenamesWithinItAreFound(flavour: Flavour)
        throws
    {
        let scratch = try Scratch(flavour)
        try scratch.run("mkdir a b; touch 0 1")
        try scratch.scan()
        let setting = try String(contentsOfFile: "/proc/sys/fs/inotify/max_queued_events", encoding: .utf8)
        for count in 0...(try #require(Int(setting.dropLast()))) {
            chmod(scratch.folder + "/\(count % 2)", 0o600)
        }
        try scratch.run("mv a z; mv b ../out")
        var events = scratch.disk.takeEvents()
        while scratch.disk.hasBufferedEvents { events += scratch.disk.takeEvents() }
        #expect(events.last == DiskEvent(.overflow, .root))
        try scratch.scan()
        try scratch.run("touch z/n ../out/n")
        #expect(scratch.paths(of: .created) == ["z/n"])
    }

    @Test func theFolderMovingIsReported() throws {
        let scratch = try Scratch()
        try scratch.scan()
        try scratch.run("mv ../notes ../away")
        #expect(scratch.disk.takeEvents() == [DiskEvent(.directoryChanged, .root)])
    }

    @Test func unwatchedDirectoriesAreAdmittedUntilTheyAreGone() throws {
        let scratch = try Scratch(watching: false)
        try scratch.run("mkdir d; touch d/n")
        #expect(try scratch.scan("d") == ["d/n"])
        #expect(scratch.disk.lacksWatches)
        try scratch.run("rm -r d")
        #expect(!scratch.disk.lacksWatches)
    }

    @Test func twoFoldersInOneProcessKeepTheirEventsApart() throws {
        let (one, two) = (try Scratch(), try Scratch())
        try one.scan()
        try two.scan()
        try one.run("touch 1")
        try two.run("touch 2")
        #expect(one.paths(of: .created) == ["1"] && two.paths(of: .created) == ["2"])
    }

    /// Whatever happens to directories, listing those that the events name leaves each watched under its path.
    @Test(arguments: Flavour.allCases, 0..<4) func churnLeavesEveryDirectoryWatched(
        flavour: Flavour, seed: Int
    ) throws {
        let scratch = try Scratch(flavour)
        try scratch.scan()
        var random = SeededRandom(seed: seed)
        func place() -> String {
            let names = (0...Int.random(in: 0...2, using: &random)).map { _ in
                ["a", "b", "c"].randomElement(using: &random)!
            }
            return names.joined(separator: "/")
        }
        func catchUp() {
            for path in scratch.paths(of: .directoryChanged) { _ = try? scratch.scan(path) }
        }
        let top = scratch.folder + "/"
        for _ in 0..<1500 {
            switch Int.random(in: 0..<12, using: &random) {
            case 0..<4: mkdir(top + place(), 0o755)
            case 4..<7: rename(top + place(), top + place())
            case 7: rename(top + place(), scratch.outside + "/" + place())
            case 8: rename(scratch.outside + "/" + place(), top + place())
            case 9: try? scratch.disk.exchange(Path(Bytes(place())), Path(Bytes(place())))
            case 10: rmdir(top + place())
            default: catchUp()
            }
        }
        catchUp()
        try scratch.run("find .. -type d -exec sh -c 'for d; do : > $d/n; done' sh {} +")
        let reported = scratch.paths(of: .created).sorted()
        #expect(try reported == scratch.scan().sorted())
    }
}
