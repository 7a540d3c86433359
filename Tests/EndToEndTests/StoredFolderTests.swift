import Basics
import NoteStore
import SyncCore
import Testing

/// `Fixtures/format-1.tar.gz` is the home of the machine `desk`, as the first release left it: a notes folder
/// and its key, which guards nothing else. It is never made again, and every later build must open it whole.
///
/// No `watch` runs here, since it would dial the addresses that the folder remembers.
struct StoredFolderTests {
    private static let archive = Path(Bytes(#filePath)).parent.parent / "Fixtures/format-1.tar.gz"

    private static let files: [Path: Bytes] = [
        "trip.txt": Bytes("Take the early ferry.\nStay two nights.\nPack boots and a map.\nBook a table.\n"),
        "recipes/soup.md": Bytes("# Soup\nTwo onions\n"),
        "windows.txt": [0xFF, 0xFE] + "one\r\ntwo\r\n".utf8.flatMap { [$0, 0] },
        "lent.txt": Bytes("From desk.\nFrom the guest.\n"),
        "Shared/guest/borrowed.txt": Bytes("From the guest.\n"),
        "recipes/soup.png": Bytes("a picture of soup"),
    ]

    private func open(in world: World) throws -> Computer {
        let desk = try world.machine("desk", start: false)
        try world.execute("tar", "--no-same-owner", "-xzf", StoredFolderTests.archive, "-C", desk.home)
        return desk
    }

    private func column(_ key: String, of list: JSON) -> [String] {
        (list.array ?? []).compactMap { $0[key].text }
    }

    @Test func aFolderOfFormatOneOpensWhole() async throws {
        try await World.run { world in
            let desk = try open(in: world)
            let (before, end) = (desk.tree, try desk.store().logEnd())
            let notes = try desk.json("list")["notes"]
            #expect(
                column("title", of: notes).sorted() == [
                    "Onion soup", "borrowed", "clash", "lent", "trip", "windows",
                ])
            #expect(before.filter { $0.key != "clash.txt" } == StoredFolderTests.files)
            for path in column("path", of: notes) {
                #expect(try desk.run("show", path).bytes == before[Path(Bytes(path))])
            }

            let versions = try desk.json("log", "trip.txt")["versions"]
            #expect(column("author", of: versions).sorted() == ["desk", "desk", "laptop", "laptop"])
            let first = try #require(column("id", of: versions).last)
            #expect(
                try desk.run("show", "trip.txt", "--at", first).output
                    == "Take the ferry.\nStay two nights.\nPack boots.\n")
            #expect(try column("author", of: desk.json("blame", "lent.txt")["lines"]) == ["desk", "guest"])
            #expect(
                try column("author", of: desk.json("log", "recipes/soup.md")["versions"]).contains("laptop"))
            #expect(try column("path", of: desk.json("conflicts")["conflicts"]) == ["clash.txt"])
            #expect(
                try desk.read("clash.txt").split(separator: "\n").sorted() == [
                    "Meet on Friday.", "Meet on Monday.",
                ])
            #expect(try column("path", of: desk.json("trash")["notes"]) == ["old.txt"])
            #expect(try column("access", of: desk.json("members", "lent.txt")["members"]).last == "write")

            let status = try desk.json("status")
            #expect(column("name", of: status["peers"]) == ["guest", "laptop"])
            #expect(column("role", of: status["peers"]) == ["guest", "member"])
            #expect(status["attachments"] == 1 && column("path", of: status["problems"]) == ["clash.txt"])
            #expect(desk.tree == before)
            let store = try desk.store()
            var added: [Record] = []
            try store.forEachRecord(ofEntry: Store.folderEntry) {
                if $0.position > end.position { added.append(try Record(decoding: $0.bytes)) }
            }
            #expect(try store.logEnd().position == end.position + 2)
            guard added.count == 2, case .roster(.firstFiles(.notes)) = added[0],
                case .roster(.format(.current, _)) = added[1]
            else {
                throw Failure(
                    "opening must only keep to notes and announce the new format, but added \(added.count) records"
                )
            }
        }
    }

    @Test func itsStatusIsReadWithoutAMigration() async throws {
        try await World.run { world in
            let desk = try open(in: world)
            let before = try TestFiles.read(desk.folder / ".notefolder/history.db")
            let status = try desk.json("status")
            #expect(status["notes"] == 6 && column("name", of: status["peers"]) == ["guest", "laptop"])
            #expect(try TestFiles.read(desk.folder / ".notefolder/history.db") == before)
        }
    }

    @Test(.needs("sqlite3")) func aDamagedRowIsRebuiltFromTheLogWithoutAPeer() async throws {
        try await World.run { world in
            let desk = try open(in: world)
            let (before, versions) = (desk.tree, try desk.json("log", "trip.txt"))
            let damage =
                "UPDATE entries SET wanted = CAST('trap.txt' AS BLOB) WHERE path = CAST('trip.txt' AS BLOB)"
            try world.execute("sqlite3", desk.folder / ".notefolder/history.db", damage)
            #expect(try desk.json("log", "trip.txt") == versions && desk.tree == before)
            #expect(try column("path", of: desk.json("trash")["notes"]) == ["old.txt"])
            #expect(try desk.inside("ls Notes/.notefolder").contains("history-damaged"))
        }
    }

    @Test func itsHistoryCarriesOn() async throws {
        try await World.run { world in
            let desk = try open(in: world)
            try desk.append("trip.txt", "Bring cash.\n")
            try desk.expectVersions(5, of: "trip.txt")
            try desk.run("restore", "old.txt")
            #expect(try desk.read("old.txt") == "Thrown away.\n")
        }
    }

    @Test func itsSidecarsAndMembersOutliveItsStore() async throws {
        try await World.run { world in
            let desk = try open(in: world)
            let (before, id) = (desk.tree, try desk.entry("recipes/soup.md").id)
            try desk.shell("rm .notefolder/history.db*").succeeding()
            let soup = try desk.json("list")["notes"].array?.first { $0["path"] == "recipes/soup.md" }
            #expect(soup?["id"] == JSON(id) && soup?["title"] == "Onion soup")
            #expect(try column("name", of: desk.json("status")["peers"]) == ["guest", "laptop"])
            #expect(desk.tree == before)
        }
    }
}
