import Basics
import Foundation
import Testing

struct UsageTests {
    @Test func wrongUsageEndsWithTwoAndSetsNothingUp() async throws {
        let mistakes = [
            ("stauts", "Did you mean `status`?"), ("status --folow", "Did you mean `--follow`?"),
            ("show", "needs NOTE"), ("show n.txt --at", "needs a value"), ("visible maybe", "on or off"),
            ("watch . --no-discovery --listen 127.0.0.1:99999", "HOST:PORT"),
            ("pair --address 127.0.0.1:9", "CODE"),
            ("watch one --folder two --no-discovery --listen 127.0.0.1:0", "different folders"),
            ("invite b --read-only", "needs a PATH"),
            ("pair --guest", "CODE"), ("review accept 3fa9 --keep 1", "goes with"),
            ("review --step --json", "no --json"),
            ("", "Usage"),
        ]
        try await World.run { world in
            let a = try world.machine("a", start: false)
            for (words, advice) in mistakes {
                let outcome = try a.shell("notefolder " + words)
                #expect(
                    outcome.status == 2 && outcome.bytes.isEmpty && outcome.errors.contains(advice),
                    "\(words)")
            }
            let status = try a.shell("notefolder status")
            #expect(status.status == 1 && status.errors.contains("notefolder watch"))
            #expect(TestFiles.names(in: a.folder).isEmpty)
        }
    }

    @Test func helpAndVersionNeedNoFolder() async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            #expect(try a.shell("notefolder --version").output == "notefolder 2.0.0\n")
            #expect(try a.shell("notefolder --help").succeeding().output.contains("notefolder watch ~/Notes"))
            let page = try a.run("restore", "--help").output
            #expect(page.contains("Example\n  notefolder restore "))
            #expect(try a.shell("notefolder help restore").output == page)
            let full = try a.shell("notefolder --help > /dev/full")
            #expect(full.status == 1 && full.errors.contains("No space"))
        }
    }

    @Test(.needs("man")) func theManPageFormatsWithoutWarnings() async throws {
        try await World.run { world in
            let page = try world.machine("a", start: false).shell("notefolder manual | man --warnings -l -")
            #expect(page.status == 0 && page.errors.isEmpty)
            #expect(page.output.contains("notefolder share PATH [--read-only]"))
            #expect(page.output.contains("Example: notefolder watch ~/Notes"))
        }
    }

    @Test(.needs("tmux", "bash", "zsh", "fish"), arguments: ["bash", "zsh", "fish"])
    func shellsCompleteCommandsNotesAndMachines(shell: String) async throws {
        let awkward = "it's $(touch gone) `x` a:b!.txt"
        try await World.run { world in
            let a = try world.machine("a", [awkward: "odd text\n", "my work/plan b.txt": "the plan\n"])
            try a.pair(with: world.machine("Big desk"))
            try TestFiles.write(a.home / "completions/_notefolder", a.run("completions", shell).bytes)
            let (program, load) =
                switch shell {
                case "bash": ("bash --norc", "source ~/completions/_notefolder")
                case "zsh": ("zsh -f", "fpath=(~/completions $fpath); autoload compinit; compinit -u -D")
                default: ("fish --no-config", "source ~/completions/_notefolder")
                }
            let window = try Window(on: a, program, columns: 200, rows: 60)
            try window.enter(load + "; printf '%s-%s\\n' is ready")
            try window.expect("is-ready")
            let lines = [
                ("notefolder conf\t--js\t", "{\"conflicts\": []}"), ("notefolder show it\t", "odd text"),
                ("notefolder show my\\ w\t", "the plan"),
                ("notefolder title \"my work/p\t --json", "\"title\""),
                ("notefolder storage --folder ~/No\t", "Free on this disk"),
                ("notefolder unpair Bi\t", "Unpaired Big desk"),
            ]
            for (keys, result) in lines {
                try window.enter(keys)
                try window.expect(result)
            }
            #expect(a.size("gone") == nil)
        }
    }
}
