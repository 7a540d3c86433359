import Basics
import Foundation
import Posix
import Testing

/// `service` and `doctor`.
struct SetUpTests {
    /// Puts a systemctl first on the path that only records what it is asked.
    private static func mockSystemctl(on machine: Computer, status: Int) throws {
        let script = "#!/bin/sh\necho \"$*\" >> ~/asked\nexit \(status)\n"
        try TestFiles.write(machine.home / "bin/systemctl", Bytes(script), mode: 0o755)
        machine.environment["PATH"] = "\(machine.home)/bin:\(machine.environment["PATH"] ?? "")"
    }

    @Test(.needs("systemd-analyze"), arguments: ["My notes", "100% \"$HOME\" 'ż' \\"])
    func aServiceIsValidStartedAndRemoved(folder: String) async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            a.folder = a.home / folder
            a.environment["XDG_STATE_HOME"] = "\(a.home)/my state"
            try a.write("n.txt", trip)
            try Self.mockSystemctl(on: a, status: 0)
            let installed = try a.json("service", "install", "--listen", a.address, "--no-discovery")
            let (unit, file) = (installed["unit"].text ?? "", Path(installed["path"].bytes ?? []))
            #expect(installed["started"] == true && file == a.home / ".config/systemd/user" / unit)
            #expect(try Files.canonical(file.parent / "default.target.wants" / unit) == file)

            let verified = try a.spawn(["systemd-analyze", "--user", "--man=no", "verify", file]).finish()
            #expect(verified.status == 0 && !verified.errors.contains(unit), "\(verified.errors)")
            // At this level it prints the unit as it understood it. Dollars are undoubled only at the start.
            a.environment["SYSTEMD_LOG_LEVEL"] = "debug"
            let dump = try a.spawn(["systemd-analyze", "--user", "--man=no", "verify", file]).finish().output
            let line = try #require(dump.firstMatch(of: /Command Line: (.*)/)?.1)
            let words = try a.shell("printf '%s\\n' \(line)").lines.map { $0.replacing("$$", with: "$") }
            #expect(words.dropFirst() == ["watch", "\(a.folder)", "--listen", a.address, "--no-discovery"])
            #expect(dump.contains("Environment: XDG_STATE_HOME=\(a.home)/my state\n"))

            #expect(try a.run("service", "uninstall").output.hasPrefix("Removed "))
            #expect(
                TestFiles.info(file) == nil
                    && TestFiles.names(in: file.parent / "default.target.wants").isEmpty)
            let asked = ["daemon-reload", "restart \(unit)", "stop \(unit)", "daemon-reload"].map {
                "--user \($0)\n"
            }
            #expect(try TestFiles.read(a.home / "asked").asText == asked.joined())
            #expect(try a.attempt("service", "uninstall").status == 1)
        }
    }

    @Test func withoutASessionTheUnitIsStillInstalledAndMatchesTheExample() async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            try Self.mockSystemctl(on: a, status: 1)
            #expect(
                try a.run("service", "install").output.contains("systemctl --user start notefolder-Notes-"))
            let installed = try a.json("service", "install")
            #expect(installed["started"] == false)
            func settings(_ path: Path) throws -> [Substring] {
                try TestFiles.read(path).asText.split(separator: "\n")
                    .filter { !$0.hasPrefix("#") && !$0.hasPrefix("ExecStart=") }
            }
            let example = Path(Bytes(#filePath)).parent / "../../Config/notefolder.service"
            #expect(try settings(Path(installed["path"].bytes ?? [])) == settings(example))
        }
    }

    @Test(arguments: ["", "relative", "/my config"]) func theUnitFollowsOnlyAnAbsoluteConfigurationHome(
        value: String
    ) async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            try Self.mockSystemctl(on: a, status: 0)
            let isAbsolute = value.hasPrefix("/")
            let base = a.home / (isAbsolute ? "my config" : ".config")
            a.environment["XDG_CONFIG_HOME"] = isAbsolute ? "\(base)" : value
            let installed = try a.json("service", "install")
            let (unit, file) = (installed["unit"].text ?? "", Path(installed["path"].bytes ?? []))
            #expect(file == base / "systemd/user" / unit)
            let settings = try TestFiles.read(file).asText.split(separator: "\n").filter {
                $0.contains("XDG_")
            }
            #expect(settings == (isAbsolute ? ["Environment=\"XDG_CONFIG_HOME=\(base)\""] : []))

            // A unit in the usual place is still found once the variable is set.
            a.environment["XDG_CONFIG_HOME"] = "\(a.home)/my config"
            try a.run("service", "uninstall")
            #expect(TestFiles.info(file) == nil)
            let links = try TestFiles.read(a.home / "asked").asText.split(separator: "\n").filter {
                $0.contains("able ")
            }
            #expect(links == (isAbsolute ? ["--user enable \(file)", "--user disable \(unit)"] : []))
        }
    }

    /// The worst result of each check.
    private static func results(on machine: Computer) throws -> [String: JSON] {
        let outcome = try machine.attempt("doctor", "--json")
        let report = try JSON(parsing: outcome.bytes)
        #expect(outcome.status == (report["ok"] == true ? 0 : 1))
        let checks = (report["checks"].array ?? []).map { ($0["check"].text ?? "", $0) }
        return Dictionary(checks) { $0["result"] == "ok" ? $1 : $0 }
    }

    @Test func doctorPassesAHealthyFolderAndLeavesNothing() async throws {
        try await World.run { world in
            let (a, _) = try world.couple(["n.txt": trip])
            for _ in ["watching", "stopped"] {
                let results = try Self.results(on: a)
                for check in [
                    "settings", "inotify", "key", "database", "other synchronizers", "port", "peers",
                ] {
                    #expect(results[check]?["result"] == "ok", "\(results[check]?.encoded().asText ?? check)")
                }
                #expect(results["multicast"]?["result"] == "skipped")
                #expect(try a.run("doctor").output.contains("ok       key: "))
                try a.stop()
            }
            #expect(!TestFiles.names(in: a.folder).contains { $0.asText.contains("doctor") })
        }
    }

    @Test func doctorNamesEachFaultWithItsRemedy() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": trip])
            for machine in [a, b] { try machine.stop() }
            let squatter = try world.machine("c", start: false)
            squatter.networkOptions = a.networkOptions
            try squatter.start()
            try a.shell("chmod 644 ~/.local/state/notefolder/keys/*; mkdir ~/.stfolder").succeeding()
            var results = try Self.results(on: a)
            for (check, result, remedy) in [
                ("key", "failed", "chmod 600"), ("other synchronizers", "warning", "Syncthing"),
                ("port", "failed", "--listen"), ("peers", "warning", "peers address"),
            ] {
                #expect(results[check]?["result"].text == result, "\(check)")
                #expect(results[check]?["fix"].text?.contains(remedy) == true, "\(check)")
            }

            try a.shell(results["key"]?["fix"].text ?? "").succeeding()
            try a.write(".notefolder/history.db", String(repeating: "junk", count: 4096))
            try a.write(".notefolder/config.json", "{")
            results = try Self.results(on: a)
            #expect(
                ["key", "database", "settings"].map { results[$0]?["result"] } == ["ok", "failed", "failed"])
        }
    }

    @Test(.needs("nft"), .needsNamespaces) func doctorTriesMulticastOnlyWhereDiscoveryIsOn() async throws {
        try await LocalNetwork.run { world, network in
            let a = try world.machine("a", start: false, prefix: network.host())
            let rule =
                "table inet seen { chain c { type filter hook output priority 0; udp dport 5353 counter; }; }"
            try network.run("nft '\(rule)'", on: a.prefix)
            func isSilent() throws -> Bool {
                try network.run("nft list ruleset", on: a.prefix).output.contains("packets 0 ")
            }
            #expect(try Self.results(on: a)["multicast"]?["result"] == "skipped")
            try a.start()
            try a.stop()
            #expect(try Self.results(on: a)["multicast"]?["result"] == "skipped" && isSilent())

            a.networkOptions = []
            try a.start()
            #expect(
                try Self.results(on: a)["multicast"]?["fix"].text?.contains("5353") == true && !isSilent())
            _ = try network.machine("b")
            try wait(for: "an answer") {
                try Self.results(on: a)["multicast"]?["message"] == "1 machine answered."
            }
        }
    }

    @Test(.needsUserNamespaces) func doctorFindsTooFewWatchesAndAFullOrReadOnlyDisk() async throws {
        try await World.run { world in
            let a = try world.machine("a", start: false)
            try a.confine()
            try a.inside("mount -t tmpfs -o size=4m none Notes; mkdir -p Notes/1/2/3/4")
            for (change, check) in [
                ("echo 3 > /proc/sys/user/max_inotify_watches", "inotify"),
                ("head -c 4000k /dev/zero > Notes/filler", "free space"),
                ("mount --bind -o remount,ro Notes", "file system"),
            ] {
                #expect(try Self.results(on: a)[check]?["result"] != "failed", "\(check)")
                try a.inside(change)
                #expect(try Self.results(on: a)[check]?["result"] == "failed", "\(check)")
            }
        }
    }
}
