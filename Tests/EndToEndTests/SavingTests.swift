import Basics
import Foundation
import Testing

struct SavingTests {
    @Test func everyWayOfSavingKeepsTheNoteAndItsHistory() async throws {
        // Each turns OLD into NEW in n.txt.
        let ways = [
            "sed -i s/OLD/NEW/ n.txt",
            "sed s/OLD/NEW/ n.txt > ../copy; cat ../copy > n.txt",
            "sed s/OLD/NEW/ n.txt > ../copy; mv ../copy n.txt",
            "sed s/OLD/NEW/ n.txt > .goutputstream-X1; mv .goutputstream-X1 n.txt",
            "sed s/OLD/NEW/ n.txt > ../copy; rm n.txt; cp ../copy n.txt",
            "touch 4913; rm 4913; mv n.txt n.txt~; sed s/OLD/NEW/ n.txt~ > n.txt; rm n.txt~",
            "ln -s me@host.1 '.#n.txt'; cp n.txt '#n.txt#'; mv n.txt n.txt~; sed s/OLD/NEW/ n.txt~ > n.txt",
            "sed s/OLD/NEW/ n.txt > ../copy; dd if=../copy of=n.txt conv=notrunc status=none",
        ]
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": "step0\n" + trip])
            let id = try #require(a.json("list")["notes"].array?.first?["id"])
            for (index, way) in ways.enumerated() {
                try a.shell(
                    way.replacing("OLD", with: "step\(index)").replacing("NEW", with: "step\(index + 1)")
                )
                .succeeding()
                try world.expect(["n.txt": "step\(index + 1)\n" + trip])
            }
            try b.expectVersions(ways.count + 1, of: "n.txt")
            #expect(try b.json("list")["notes"].array?.map { $0["id"] } == [id])
            #expect(try b.json("trash")["notes"] == [])
            #expect(TestFiles.names(in: b.folder).map(\.asText).sorted() == [".notefolder", "n.txt"])
        }
    }

    @Test func aHalfWrittenSaveWaitsWhileOtherNotesTravel() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            try world.execute("mkfifo", a.home / "go")
            let script = "exec > n.txt; printf 'Trip\\n'; read x < ../go; printf 'Stay at home.\\n'"
            let writer = try a.spawn(["sh", "-c", script], in: a.folder)
            try a.expectArrival("n.txt", "Trip\n")
            try a.write("other.txt", "later\n")
            try world.expect(["n.txt": trip, "other.txt": "later\n"], on: [b])
            try a.shell("echo > ../go").succeeding()
            try writer.finish()
            try world.expect(["n.txt": "Trip\nStay at home.\n", "other.txt": "later\n"])
            try b.expectVersions(2, of: "n.txt")
        }
    }

    @Test func filesArriveByteForByteAndMerge() async throws {
        @Sendable func files(_ first: String, _ last: String) -> [Path: Bytes] {
            let text = "Café \(first)\nmiddle\nthe \(last) line\n"
            let filler = String(repeating: "and so on ", count: 20_000)
            return [
                "crlf.txt": Bytes(text.replacing("\n", with: "\r\n")),
                "mixed.txt": Bytes(text.replacing("middle\n", with: "middle\r\n")),
                "no final newline.txt": Bytes(String(text.dropLast())),
                "BOM.TXT": [0xEF, 0xBB, 0xBF] + Bytes(text),
                "utf-16le.txt": [0xFF, 0xFE] + text.utf16.flatMap { [UInt8($0), 0] },
                "utf-16be.txt": [0xFE, 0xFF] + text.utf16.flatMap { [0, UInt8($0)] },
                "latin-1.txt": text.utf16.map { UInt8($0) },
                "windows-1252.txt": text.utf16.map { UInt8($0) } + [0x93, 0x80, 0x35, 0x94, 0x0A],
                "invalid.txt": Bytes(text) + [0xC3, 0x28, 0xFF, 0x0A],
                "one line.md": Bytes("\(first) \(filler)\(last)"),
                "caf\u{E9}.txt": Bytes("composed " + text),
                "cafe\u{301}.txt": Bytes("decomposed " + text),
                Path(Bytes("caf") + [0xE9] + Bytes("/") + [0xFF, 0xFE] + Bytes(".txt")): Bytes(text),
                "-rf $(x) 'a' \"b\" *?\\ 日記\t\n.txt": Bytes(text),
                "empty.txt": [],
            ]
        }
        try await World.run { world in
            let (a, b) = (try world.machine("a", start: false), try world.machine("b"))
            for (path, content) in files("first", "last") { try a.write(path, content) }
            try a.start()
            try a.pair(with: b)
            try world.expect(bytes: files("first", "last"))
            for (path, content) in files("first", "last") {
                #expect(try b.run("show", Bytes("./") + path.bytes).bytes == content, "\(path)")
            }
            let listed = try b.json("list")["notes"].array?.compactMap { $0["path"].bytes.map(Path.init) }
            #expect(Set(listed ?? []) == Set(files("", "").keys))
            try world.apart {
                for (path, content) in files("première", "last") { try a.write(path, content) }
                for (path, content) in files("first", "dernière") { try b.write(path, content) }
            }
            try world.expect(bytes: files("première", "dernière"))
        }
    }

    @Test func aCharacterThatTheEncodingLacksMakesTheNoteUTF8() async throws {
        try await World.run { world in
            let (a, b) = try world.couple()
            let latin = Bytes("Caf") + [0xE9] + Bytes("\nmiddle\nend\n")
            try a.write("n.txt", latin)
            try world.expect(bytes: ["n.txt": latin])
            try world.apart {
                try a.edit("n.txt", "middle", Bytes("cr") + [0xE8] + Bytes("me"))
                try b.write("n.txt", "Café\nmiddle\nend\n日記\n")
            }
            try world.expect(["n.txt": "Café\ncrème\nend\n日記\n"])
        }
    }
}
