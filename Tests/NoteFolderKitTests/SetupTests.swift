import Basics
import Foundation
import Posix
import SyncCore
import Testing

@testable import NoteFolderKit

/// A temporary directory that stands in for a user's home.
final class TemporaryHome {
    let path: Path

    init(at place: Path = Path(Bytes(NSTemporaryDirectory() + "/home-\(UUID())"))) throws {
        path = try Files.canonical(place)
        try Files.makeDirectories(path)
    }

    deinit { try? FileManager.default.removeItem(atPath: path.description) }

    subscript(name: String) -> Path { path.appending(Bytes(name)) }

    func folder(_ name: String, state: String = "state") -> FolderHome {
        FolderHome(path: self[name], state: StateDirectory(path: self[state]))
    }

    func write(_ text: String, to name: String) throws {
        try Files.makeDirectories(self[name].parent)
        try Files.write(Bytes(text), to: self[name])
    }

    @discardableResult
    func setUp(_ name: String, state: String = "state") throws -> FolderIdentity {
        let folder = folder(name, state: state)
        try folder.checkPlace()
        try Files.makeDirectories(folder.privateDirectory)
        return try folder.establishIdentity()
    }
}

/// The message of the failure that `body` throws, or nothing.
func refusal(_ body: () throws -> Any) -> String {
    do {
        _ = try body()
        return ""
    } catch {
        return (error as? Failure)?.description ?? ""
    }
}

@Suite struct SetupTests {
    let home: TemporaryHome

    init() throws {
        home = try TemporaryHome()
    }

    @Test func aNewFolderGetsAnIdentityThatLasts() throws {
        let (first, second) = (try home.setUp("Notes"), try home.setUp("Notes"))
        #expect(first.origin == .new && second.origin == .existing)
        #expect(first.id == second.id && first.seed == second.seed)
        let key = try #require(home.folder("Notes").keyPath)
        #expect(try Files.info(key)?.mode == 0o600 && Files.info(key.parent)?.mode == 0o700)
        #expect(try Files.read(home["Notes/.notefolder/.gitignore"]) == Bytes("*\n"))
    }

    @Test func aMovedFolderKeepsItsIdentityAndLeavesItsOldPath() throws {
        let before = try home.setUp("Notes")
        try Files.move(home["Notes"], to: home["Moved"])
        #expect(home.folder("Notes").isAway)
        #expect(try home.setUp("Moved").seed == before.seed)
        #expect(home.folder("Moved").state.records.map(\.path) == [home["Moved"]])
        #expect(!home.folder("Notes").isAway)
    }

    @Test func aCopyWithoutTheKeyIsANewMachineWithNoHook() throws {
        let original = try home.setUp("Notes")
        try home.write(
            #"{"name": "desk", "hook": ["x"], "excluded": ["old"]}"#, to: "Notes/.notefolder/config.json")
        try FileManager.default.copyItem(atPath: home["Notes"].description, toPath: home["Copy"].description)
        let copy = try home.setUp("Copy", state: "elsewhere")
        #expect(copy.origin == .copiedWithoutKey && copy.id != original.id && copy.seed != original.seed)
        let settings = try home.folder("Copy").settings()
        #expect(settings.name == nil && settings.hook == [] && settings.excluded == ["old"])
    }

    @Test func aKnownPathWithoutItsMarkerWaitsUnlessItHoldsNotes() throws {
        let before = try home.setUp("Notes")
        try FileManager.default.removeItem(atPath: home["Notes/.notefolder"].description)
        for other in ["lost+found/x", ".hidden.txt", "photo.jpg"] { try home.write("", to: "Notes/" + other) }
        #expect(home.folder("Notes").isAway)
        try home.write("text", to: "Notes/deep/A.MD")
        #expect(!home.folder("Notes").isAway)
        let after = try home.setUp("Notes")
        #expect(after.origin == .startedAnew && after.seed != before.seed)
    }

    @Test func aDamagedMarkerIsRebuilt() throws {
        let before = try home.setUp("Notes")
        try home.write("\0\0", to: "Notes/.notefolder/folder.json")
        #expect(try home.setUp("Notes").seed == before.seed)
        #expect(try home.folder("Notes").storedID() == before.id)
    }

    @Test func unfitPlacesAreRefused() throws {
        try home.setUp("outer/Notes")
        try home.write(#"{"format": 2}"#, to: "Newer/.notefolder/folder.json")
        try home.write("", to: "file")
        #expect(refusal { try home.setUp("outer/Notes/inner") }.contains("cannot be nested"))
        #expect(refusal { try home.setUp("outer") }.contains("cannot be nested"))
        #expect(refusal { try home.setUp("All", state: "All/.state") }.contains("private keys"))
        #expect(refusal { try home.setUp("file") }.contains("not a directory"))
        #expect(refusal { try home.setUp("Newer") }.contains("newer notefolder"))
        #expect(try Files.names(in: home["Newer/.notefolder"]) == [Bytes("folder.json")])
    }

    @Test func aDamagedKeyIsNeverReplaced() throws {
        try home.setUp("Notes")
        try Files.write(Bytes("abc"), to: #require(home.folder("Notes").keyPath))
        #expect(refusal { try home.setUp("Notes") }.contains("damaged"))
    }

    @Test func foldersOfOneUserGetDifferentNames() throws {
        let places = ["a/Notes", "b/Notes", "c/Notes", "d/" + String(repeating: "é", count: 60)]
        for place in places { try home.setUp(place) }
        let names = try places.map { try home.folder($0).settings().machineName }
        #expect(Set(names).count == 4 && names.allSatisfy(MachineName.isValid))
    }

    @Test func aCommandMeansTheEnclosingFolderOrTheOnlyOne() throws {
        #expect(refusal { try home.folder("x").implied() }.contains("notefolder watch"))
        try home.setUp("One")
        #expect(try home.folder("x").implied().path == home["One"])
        try home.setUp("Two")
        #expect(try home.folder("Two/a/b").implied().path == home["Two"])
        #expect(refusal { try home.folder("x").implied() }.contains("\(home["One"]), \(home["Two"])"))
        try FileManager.default.removeItem(atPath: home["One"].description)
        #expect(try home.folder("x").implied().path == home["Two"])
    }

    @Test func pathsAreCanonicalBeforeTheyExist() throws {
        symlink("disk/Notes", home["link"].description)
        symlink("gone/../loop", home["loop"].description)
        #expect(try Files.canonical(home["link/./a/../b/"]) == home["disk/Notes/b"])
        #expect(throws: SystemError.self) { try Files.canonical(home["loop"]) }
    }

    @Test func theTwoLocksAreIndependentAndEndWithTheirHolder() throws {
        try withExtendedLifetime(FolderLock(home["lock"])) { lock in
            let other = try FolderLock(home["lock"])
            let taken = [try lock.take(.running), try other.take(.running), try other.take(.watching)]
            #expect(taken == [true, false, true])
            #expect(FolderLock.isHeld(.running, at: home["lock"]))
        }
        // A child that another test is starting shares open files until it has begun.
        for _ in 0..<500 where FolderLock.isHeld(.running, at: home["lock"]) { usleep(10_000) }
        #expect(!FolderLock.isHeld(.running, at: home["lock"]))
    }
}
