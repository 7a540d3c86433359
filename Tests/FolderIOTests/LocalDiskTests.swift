import Basics
import CLinux
import Foundation
import Posix
import Testing

@testable import FolderIO

@Suite struct LocalDiskTests {
    @Test(arguments: Flavour.allCases) func filesKeepTheirBytesAndNames(flavour: Flavour) throws {
        let scratch = try Scratch(flavour)
        let (disk, path) = (scratch.disk, Path(Bytes("d/") + [0xE9, 0x0A] + Bytes("...txt")))
        try disk.makeDirectory("d")
        let made = try disk.create(path, holding: [0, 0xFF, 13], like: nil, modifiedNanos: -1_500_000_000)
        let reading = try disk.read(path, atMost: 3)
        #expect(reading.bytes == [0, 0xFF, 13] && reading.status == made)
        #expect(made.modifiedNanos == -1_500_000_000 && made.kind == .file)
        #expect(try disk.list("d", watching: false).map(\.name) == [path.name])
        #expect(errorCode { try disk.read(path, atMost: 2) } == EFBIG)
        #expect(errorCode { try disk.create(path, holding: [], like: nil, modifiedNanos: nil) } == EEXIST)
        #expect(errorCode { try disk.removeDirectory("d") } == ENOTEMPTY)

        try disk.write([1, 2], to: path, offset: 2)
        #expect(try disk.read(path, offset: 1, count: .max) == [0xFF, 1, 2])
        #expect(try disk.read(path, offset: 9, count: 5) == [])
        for synced in [path, "d", .root] { try disk.sync(synced) }
        try disk.remove(path)
        #expect(try disk.status(of: path) == nil)
        #expect(try disk.space().freeBytes <= disk.space().totalBytes)
    }

    @Test(arguments: Flavour.allCases) func nothingOutsideTheFolderIsReached(flavour: Flavour) throws {
        let scratch = try Scratch(flavour)
        let disk = scratch.disk
        try scratch.run(
            "mkdir ../out d; echo secret > ../out/s; echo in > d/s; ln -s ../out l; ln -s d inner")
        let absolute = Path(Bytes(scratch.outside + "/out/s"))
        for path: Path in ["l/s", "inner/s", "../out/s", "d/../../out/s", "d//s", "d/s\0x", "..", absolute] {
            #expect((try? disk.status(of: path)) == nil)
            #expect(errorCode { try disk.read(path, atMost: 99) } != nil)
            #expect(errorCode { try disk.write([1], to: path, offset: 0) } != nil)
            #expect(errorCode { try disk.setMode(0, of: path) } != nil)
            #expect(errorCode { try disk.move(path, to: "taken", replacing: true) } != nil)
            #expect(errorCode { try disk.link(path, as: "taken") } != nil)
            #expect(errorCode { try disk.remove(path) } != nil)
        }
        #expect(errorCode { try disk.create("l/new", holding: [], like: nil, modifiedNanos: nil) } != nil)
        #expect(errorCode { try disk.list("l", watching: true) } != nil)
        #expect(errorCode { try disk.setMode(0, of: "l") } != nil)
        #expect(try disk.status(of: "l")?.kind == .link)
        try scratch.run(#"test "$(ls ../out) $(cat ../out/s d/s | xargs)" = "s secret in""#)
    }

    @Test func aFIFOBlocksNothing() throws {
        let scratch = try Scratch()
        try scratch.run("mkfifo pipe.txt")
        #expect(try scratch.disk.status(of: "pipe.txt")?.kind == .other)
        #expect(errorCode { try scratch.disk.read("pipe.txt", atMost: 9) } == ENXIO)
        #expect(errorCode { try scratch.disk.write([1], to: "pipe.txt", offset: 0) } == ENXIO)
        #expect(try scratch.disk.create("n", holding: [], like: "pipe.txt", modifiedNanos: nil).kind == .file)
    }

    @Test func aNewFileTakesAfterItsModel() throws {
        let scratch = try Scratch()
        try scratch.run("echo old > old; chmod 4440 old")
        let hasAttributes = setxattr(scratch.folder + "/old", "user.tag", "red", 3, 0) == 0
        #expect(try scratch.disk.create("new", holding: [1], like: "old", modifiedNanos: nil).mode == 0o440)
        if hasAttributes {
            #expect(try scratch.disk.openForReading("new").attribute(Bytes("user.tag")) == Bytes("red"))
        }
        #expect(
            try scratch.disk.create("free", holding: [], like: "gone", modifiedNanos: nil).mode & 0o600
                == 0o600)
    }

    @Test(arguments: Flavour.allCases) func movesReplaceOnlyWhenAsked(flavour: Flavour) throws {
        let scratch = try Scratch(flavour)
        let disk = scratch.disk
        try scratch.run("mkdir d e; printf 1 > one; printf 2 > d/two")
        try disk.exchange("one", "d/two")
        #expect(try scratch.text("one") + scratch.text("d/two") == "21")
        let move = flavour == .usual ? { try disk.move($0, to: $1, replacing: false) } : disk.moveByLinking
        #expect(errorCode { try move("one", "d/two") } == EEXIST)
        #expect(errorCode { try move("d", "e") } == EEXIST)
        try move("one", "d/three")
        try move("d", "f")
        #expect(try scratch.scan().sorted() == ["f/three", "f/two"])
        try disk.move("f/three", to: "f/two", replacing: true)
        #expect(try scratch.text("f/two") == "2")
    }

    @Test func aLeaseTellsOfWritersButNotOfReaders() throws {
        let scratch = try Scratch()
        try scratch.run("echo text > n")
        let path = Path(Bytes(scratch.folder + "/n"))
        try withExtendedLifetime(Directory.current.open(path, flags: O_RDONLY)) {
            let writers = try scratch.disk.writers(of: "n")
            #expect(writers == .absent)
        }
        try withExtendedLifetime(Directory.current.open(path, flags: O_WRONLY)) {
            let seen = [try scratch.disk.writers(of: "n"), try scratch.disk.read("n", atMost: 99).writers]
            #expect(seen == [.present, .present])
        }
    }

    @Test func aWriterThatBreaksOurLeaseDoesNotEndTheProcess() throws {
        let scratch = try Scratch()
        try scratch.run("echo text > n")
        let leased = try scratch.disk.openForReading("n")
        try leased.takeReadLease()
        #expect(open(scratch.folder + "/n", O_WRONLY | O_NONBLOCK) == -1)
        #expect(try leased.read(count: 4) == Bytes("text"))
    }

    @Test(arguments: [
        "mv ../notes ../away", "mv ../notes ../away; mkdir -p ../notes/.notefolder",
        "rmdir .notefolder; mkdir .notefolder",
        "mv ../notes ../away; mkdir ../notes; mv .notefolder ../notes",
    ])
    func aReplacedFolderIsNotInPlace(script: String) throws {
        let scratch = try Scratch()
        #expect(scratch.disk.isInPlace)
        try scratch.run(script)
        #expect(!scratch.disk.isInPlace)
    }
}
