import Basics
import Foundation
import Testing

/// Every kind of file, and the past of the whole folder, through the command.
struct VaultTests {
    @Test(.needs("git")) func aSourceTreeArrivesButForItsGitDirectoryAndLitter() async throws {
        try await World.run { world in
            let (a, b) = (try world.machine("a", start: false), try world.machine("b"))
            try a.shell(
                """
                mkdir -p src/deep docs && printf 'int main(){}\\n' >src/deep/main.c && printf 'all:\\n\\tcc\\n' >Makefile
                printf '#!/bin/sh\\n' >build.sh && chmod 755 build.sh && : >src/empty && printf '<svg/>' >docs/logo.svg
                head -c 1500000 /dev/urandom >docs/shot.png && head -c 3000 /dev/urandom >a.out && touch -d @1550000000 docs/*
                printf 'key\\n' >secret.env && chmod 600 secret.env && printf '*.o\\n' >.gitignore && printf '!.gitignore\\n' >.notefolderignore
                git init -q && git add -A && printf x >Makefile~ && ln -s Makefile link
                """
            ).succeeding()
            try a.start()
            try a.pair(with: b)
            let stays = [".git", "Makefile~", "link"].map { "Only in .: \($0)" }
            var lines: [String] = []
            try wait(for: "the tree, but diff says \(lines)") {
                lines = try a.shell("LC_ALL=C diff -r -x .notefolder . '\(b.folder)'").lines
                return lines == stays
            }
            #expect(
                try b.shell("stat -c %a build.sh secret.env").lines
                    == a.shell("stat -c %a build.sh secret.env").lines)
            #expect(try b.shell("stat -c %Y docs/*").lines == ["1550000000", "1550000000"])
        }
    }

    @Test func takingBackShowsItsPlanFirstAndSaysHowToRedo() async throws {
        try await World.run { world in
            let files = ["d/n.txt": trip, "k.txt": "keep\n"]
            let (a, b) = try world.couple(files)
            let then = Now.current().wallMillis / 1000 * 1000 + 1000
            try wait(for: "the next second") { Now.current().wallMillis > then + 20 }
            let since = CalendarTime(wallMillis: then).rfc3339
            try b.shell("sed -i s/train/tram/ d/n.txt && mv d e && rm k.txt").succeeding()
            let spoiled = ["e/n.txt": trip.replacing("train", with: "tram")]
            try world.expect(spoiled)
            let plan = try a.attempt("undo", "--since", since, "--by", "b")
            #expect(
                plan.status == 1 && plan.errors.contains("--yes")
                    && plan.output.contains("e/n.txt to d/n.txt"))
            #expect(try a.attempt("undo", "--since", since, "--by", "bb").errors.contains("Did you mean"))
            let done = try a.run("undo", "--since", since, "--by", "b", "--yes")
            try world.expect(files)
            #expect(
                try a.run("undo", "--since", since, "--by", "b").lines == ["There is nothing to take back."])
            try a.shell(String(try #require(done.lines.last?.split(separator: ": ").last)) + " --yes")
                .succeeding()
            try world.expect(spoiled)
            try b.run("restore", "d", "--at", CalendarTime(wallMillis: then - 1000).rfc3339, "--yes")
            try world.expect(["d/n.txt": trip])
        }
    }

    @Test(.needs("git")) func anExportIsASoundRepositoryWhateverTheNames() async throws {
        try await World.run { world in
            let names = ["git~1", "\u{200C}.git/x.txt", "a\\.git", "q\"\n.txt", "d/n.txt", "purged.txt"]
            let (a, b) = try world.couple(Dictionary(uniqueKeysWithValues: names.map { ($0, "of \($0)\n") }))
            try b.shell("mv d e && printf '\\0\\1' >p.png && chmod +x e/n.txt && echo more >>e/n.txt")
                .succeeding()
            try wait(for: "the changes") { a.size("p.png") == 2 && a.size("e/n.txt") == 16 }
            try a.run("purge", "purged.txt", "--yes")
            let out = world.root / "out"
            #expect(try a.json("export", out)["files"] == 6)
            let git = "git -C '\(out)'"
            #expect(try a.shell("\(git) fsck --strict 2>&1; \(git) status --short").succeeding().output == "")
            #expect(
                try a.shell(
                    "\(git) log --follow --format=%an e/n.txt | uniq; \(git) ls-files -s e | cut -c1-6"
                ).lines == ["b", "a", "100755"])
            #expect(
                try TestFiles.read(out / "p.png") == [0, 1]
                    && !a.shell("\(git) log -p").output.contains("purged"))
            #expect(try [out, a.folder / "inside"].map { try a.attempt("export", $0).status } == [1, 1])
        }
    }

    @Test(.needs("tmux")) func longOutputGoesThroughThePagerOnATerminalOnly() async throws {
        try await World.run { world in
            let a = try world.machine(
                "a", ["long.txt": String(repeating: "line\n", count: 500), "short.txt": "brief\n"])
            a.environment["PAGER"] = "wc -l"
            for (note, shown) in [("long.txt", "500"), ("short.txt", "brief")] {
                let window = try Window(on: a, "PAGER='wc -l' notefolder show \(note)")
                try window.expect("[ended with 0]")
                #expect(window.screen.contains(shown) && !window.screen.contains("line"))
            }
            #expect(try a.run("show", "long.txt").lines.count == 500)
        }
    }
}
