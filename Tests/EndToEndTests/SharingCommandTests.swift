import Basics
import Foundation
import Testing

struct SharingCommandTests {
    @Test func aGuestIsSharedWithListedAndRemoved() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip, "diary.txt": "private\n"])
            let guest = try world.machine("g", ["own.txt": "mine\n"])
            let offer = try a.begin(["share", "n.txt", "--read-only"])
            try offer.expectOutput("Waiting")
            let command = try #require(offer.output.split(separator: "\n").first { $0.contains("--address") })
            #expect(command.contains(" --guest "))
            try guest.shell(String(command)).succeeding()
            #expect(try offer.finish().succeeding().lines.last == "Shared n.txt with g, read-only.")
            try world.expect(["own.txt": "mine\n", "Shared/a/n.txt": trip], on: [guest])

            let list = try guest.run("list").lines
            #expect(list[1].hasPrefix("own.txt") && list[2] == "Shared with you")
            #expect(list[3].contains("Shared/a/n.txt") && list[3].hasSuffix("from a, read-only"))
            #expect(
                try a.run("members", "n.txt").lines.contains {
                    $0.hasPrefix("g ") && $0.hasSuffix("read-only")
                })
            #expect(
                try a.json("members", "n.txt")["members"].array?.map { $0["access"] } == ["owner", "read"])
            #expect(try a.run("peers").output.contains("g (guest)"))

            #expect(try a.run("unshare", "n.txt", "g").output.hasPrefix("g no longer shares n.txt"))
            #expect(try a.json("members", "n.txt")["members"].array?.map { $0["name"] } == ["a"])
        }
    }

    @Test func machinesAreListedPointedAtAndUnpaired() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            let id = try #require(b.json("status")["id"].text).prefix(8)
            #expect(try a.run("peers").lines[1].hasPrefix("b     \(id)  connected"))
            let pointed = try a.run("peers", "address", "b", "localhost:\(b.port)")
            #expect(pointed.lines == ["Will look for b at localhost:\(b.port)."])
            #expect(
                try a.json("peers")["peers"].array?[0]["addresses"].array?.contains("localhost:\(b.port)")
                    == true)
            #expect(try a.json("visible", "off")["visible"] == false)
            #expect(try a.run("visible", "on").output.contains("can see"))
            for words in [["unpair", "nobody"], ["accept"], ["decline"]] {
                #expect(try a.begin(words).finish().status == 1, "\(words)")
            }
            #expect(try a.run("unpair", String(id)).output.hasPrefix("Unpaired b."))
            #expect(try a.json("status")["peers"] == [])
        }
    }

    @Test func attachmentsAreCountedDroppedAndFetched() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            var random = SeededRandom(seed: 1)
            let photo = (0..<200 << 10).map { _ in UInt8.random(in: 0...255, using: &random) }
            try a.write("photo.jpg", photo)
            try world.expect(bytes: ["n.txt": Bytes(trip), "photo.jpg": photo])
            #expect(try b.json("storage")["attachments"].integer == photo.count)
            #expect(
                try b.run("storage").lines.contains { $0.hasPrefix("Attachments") && $0.hasSuffix("200 KiB") }
            )

            try b.write(".notefolder/config.json", #"{"name": "b", "attachmentBudgetBytes": 1024}"#)
            try wait(for: "the photo to be dropped") { b.size("photo.jpg") == nil }
            #expect(try b.run("storage", "--trim").lines.contains { $0.hasPrefix("Freed just now") })
            #expect(try b.run("list").lines.last == "  photo.jpg  200 KiB  not held here")
            #expect(try b.run("storage").output.contains("200 KiB of attachments are only elsewhere"))
            #expect(try b.run("fetch", "photo.jpg").output == "photo.jpg is here.\n")
            #expect(try TestFiles.read(b.folder / "photo.jpg") == photo)

            try a.run("files", "notes")
            try a.write("sheet.xlsx", "cells")
            try wait(for: "the file to be counted") {
                try a.run("status").output.contains("1 file not synced")
            }
            #expect(try a.run("status", "--why").output.contains("sheet.xlsx"))
        }
    }
}
