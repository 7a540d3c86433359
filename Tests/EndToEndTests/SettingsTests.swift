import Basics
import Foundation
import Testing

struct SettingsTests {
    @Test func editsTakeEffectUnderWatch() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            try b.configure(["excluded": ["old"], "name": "desk", "notification": false])
            try b.expectLog("`notifications`?")
            try wait(for: "the new name to reach a") {
                try a.json("status")["peers"].array?.first?["name"] == "desk"
            }
            try a.write("old/k.txt", "left out\n")
            try a.run("sync")
            #expect(b.tree == ["n.txt": Bytes(trip)])
            try b.configure(["excluded": []])
            try world.expect(["n.txt": trip, "old/k.txt": "left out\n"])
        }
    }

    @Test func theHookGetsIncomingPathsAsData() async throws {
        try await World.run { world in
            let (a, b) = try world.couple()
            try b.configure([
                "hook": ["sh", "-c", #"for p; do test -f "$p"; printf '%s\0' "$p"; done >> ../seen"#, "-"]
            ])
            try b.write("own.txt", "not incoming\n")
            try b.run("sync")
            let names = ["--help.txt", "$(touch x); 'q' \"d\".txt", "two\nlines.txt", "d/*.txt"]
            for name in names { try a.write(name, name) }
            func seen() -> Set<String> {
                Set(
                    ((try? TestFiles.read(b.home / "seen")) ?? []).split(separator: 0).map {
                        Bytes($0).asText
                    })
            }
            try wait(for: "the hook, not \(seen())") { seen() == Set(names.map { "\(b.folder)/\($0)" }) }
            #expect(b.size("x") == nil)
        }
    }

    @Test func aStuckOrFailingHookStopsNothing() async throws {
        try await World.run { world in
            let (a, b) = try world.couple()
            try b.inside("mkfifo gate")
            try b.configure(["hook": ["sh", "-c", "echo $# >> ../counts; read go < ../gate; exit 3", "-"]])
            try b.run("status")
            var files: [String: String] = [:]
            for number in 0..<4 {
                files["\(number).txt"] = "Note \(number)\n"
                try a.write("\(number).txt", "Note \(number)\n")
                try world.expect(files)
            }
            try b.run("sync")
            try b.inside("echo > gate")
            try b.expectProblem("status 3")
            try wait(for: "a second run with the other three") { try b.inside("cat counts") == "1\n3\n" }
            try b.configure(["hook": ["no-such-program"]])
            try b.inside("echo > gate")
            try b.run("status")
            try a.write("last.txt", "last\n")
            try b.expectLog("could not be started")
        }
    }

    @Test func conflictsRaiseFewNotificationsWithTheirTextEscaped() async throws {
        try await World.run { world in
            let names = (1...3).map { "<b>&\\\($0).txt" }
            let (a, b) = try world.couple(
                Dictionary(uniqueKeysWithValues: names.map { ($0, "On Monday \($0)\n") }))
            for machine in [a, b] {
                let script = "#!/bin/sh\nprintf '%s\\n' \"$*\" >> \"$HOME/shown\"\n"
                try TestFiles.write(machine.home / "bin/notify-send", Bytes(script), mode: 0o755)
                machine.environment["PATH"] = "\(machine.home)/bin:\(machine.searchPath)"
            }
            try b.configure(["notifications": false])
            try world.apart {
                for name in names {
                    try a.edit(name, "Monday", "Tuesday")
                    try b.edit(name, "Monday", "Friday")
                }
            }
            try world.agree { $0.values.allSatisfy { $0.count { $0 == 0x0A } == 2 } }
            try wait(for: "a notification") { TestFiles.info(a.home / "shown")?.size ?? 0 > 0 }
            let shown = try a.inside("cat shown")
            #expect(shown.contains(#"&lt;b&gt;&amp;\\"#) && !shown.contains("<b>"), "\(shown)")
            #expect(
                shown.split(separator: "\n").count < names.count && TestFiles.info(b.home / "shown") == nil)
        }
    }
}
