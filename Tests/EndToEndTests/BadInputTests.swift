import Basics
import Foundation
import Testing

/// Each mistake gets one message with the next step, and loses nothing.
struct BadInputTests {
    @Test func aWrongCodeSpendsTheOfferAndPairsNobody() async throws {
        try await World.run { world in
            let (a, b) = (try world.machine("a", ["secret.txt": trip]), try world.machine("b"))
            let (offer, code) = try a.offer()
            var words = code.split(separator: "-")
            words[1] = words[1] == "amber" ? "otter" : "amber"
            let wrong = try b.attempt("pair", words.joined(separator: "-"), "--address", a.address)
            #expect(wrong.isRefusal("code"), "\(wrong.errors)")
            #expect(try offer.finish().status == 1)
            #expect(try b.attempt("pair", code, "--address", a.address).status == 1)
            #expect(try a.json("status")["peers"] == [] && b.json("status")["peers"] == [] && b.tree == [:])
            try a.pair(with: b)
            try world.expect(["secret.txt": trip])
        }
    }

    @Test func anOfferEndsWithItsCommand() async throws {
        try await World.run { world in
            let (a, b) = (try world.machine("a"), try world.machine("b"))
            let (offer, code) = try a.offer()
            offer.kill()
            try a.run("status")
            let late = try b.attempt("pair", code, "--address", a.address)
            #expect(late.isRefusal("notefolder pair"), "\(late.errors)")
        }
    }

    @Test func anUnreachableAddressIsNamed() async throws {
        try await World.run { world in
            let (a, silent) = (try world.machine("a"), try world.machine("silent"))
            let code = try silent.offer().code
            try silent.stop()
            let outcome = try a.attempt("pair", code, "--address", silent.address)
            #expect(outcome.isRefusal(silent.address), "\(outcome.errors)")
        }
    }

    @Test func aBusyPortAndASecondWatchAreRefused() async throws {
        try await World.run { world in
            let (a, b) = (try world.machine("a", ["n.txt": trip]), try world.machine("b", start: false))
            let busy = try b.attempt("watch", "--listen", a.address, "--no-discovery")
            #expect(busy.isRefusal("\(a.port)", "--listen"), "\(busy.errors)")
            let second = try a.attempt("watch", "--listen", b.address, "--no-discovery")
            #expect(second.isRefusal("already being watched"), "\(second.errors)")
            b.folder = a.folder
            let stranger = try b.attempt("watch", "--listen", b.address, "--no-discovery")
            #expect(stranger.isRefusal("already being watched"), "\(stranger.errors)")
            #expect(try b.attempt("log").isRefusal("already being watched"))
            #expect(try a.json("status")["notes"] == 1)
        }
    }

    @Test(.needsUserNamespaces, .needs("ip")) func aBusyDefaultPortGivesWayToOneThatIsRemembered()
        async throws
    {
        try await World.run { world in
            let (a, b) = (try world.machine("a", start: false), try world.machine("b", start: false))
            try a.confine(ownNetwork: true)
            b.prefix = a.prefix
            (a.networkOptions, b.networkOptions) = (["--no-discovery"], ["--no-discovery"])
            try a.start()
            try b.start()
            let ports = try [a, b].map { try #require($0.json("status")["port"].integer) }
            #expect(ports[0] != ports[1])
            for machine in [a, b] { try machine.stop() }
            try b.start()
            #expect(try b.json("status")["port"].integer == ports[1])
        }
    }

    @Test func anUnreadableNoteIsReportedAndIsNoDeletion() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip], prefix: Computer.unprivileged)
            let b = try world.machine("b")
            try a.pair(with: b)
            try world.expect(["n.txt": trip])
            try a.stop()
            try a.inside("cd Notes; echo More. >> n.txt; chmod 0 n.txt; echo other > k.txt")
            try a.start()
            try a.expectProblem("n.txt")
            try world.expect(["n.txt": trip, "k.txt": "other\n"], on: [b])
            try a.inside("chmod 644 Notes/n.txt")
            try world.expect(["n.txt": trip + "More.\n", "k.txt": "other\n"])
            try a.expectNoProblems()
        }
    }

    @Test func aBrokenConfigurationIsExplainedAndNeverOverwritten() async throws {
        try await World.run { world in
            let (a, _) = try world.couple(["n.txt": trip])
            let (good, broken) = (try a.read(Computer.config), "{\n  \"visible\": tru\n}\n")
            try a.write(Computer.config, broken)
            try a.expectLog("line 2")
            #expect(try a.attempt("visible", "off").isRefusal("config.json", "line 2"))
            try a.append("n.txt", "Still syncing.\n")
            try world.expect(["n.txt": trip + "Still syncing.\n"])
            try a.stop()
            let refused = try a.attempt("watch", "--listen", a.address, "--no-discovery")
            #expect(refused.isRefusal("config.json", "line 2"), "\(refused.errors)")
            #expect(try a.problems.contains("line 2") && a.read(Computer.config) == broken)
            try a.write(Computer.config, good)
            try a.start()
            try a.expectNoProblems()
        }
    }

    @Test func aNewerFormatIsRefusedWithoutAWrite() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": trip])
            try a.stop()
            try a.edit(".notefolder/folder.json", "\"format\": 1", "\"format\": 2")
            let listing = "find Notes -printf '%p %s %T@\\n' | sort"
            let before = try a.inside(listing)
            #expect(try a.attempt("watch", "--listen", a.address, "--no-discovery").isRefusal("newer"))
            #expect(try a.attempt("list").isRefusal("newer") && a.attempt("status").isRefusal("newer"))
            #expect(try a.inside(listing) == before)
        }
    }

    @Test func theHomeDirectoryAndNestedFoldersAreRefused() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["work/n.txt": trip])
            for (folder, reason) in [(a.home, "private keys"), (a.folder / "work", "nested")] {
                a.folder = folder
                let outcome = try a.attempt(
                    "watch", "--listen", "127.0.0.1:\(Computer.freePort())", "--no-discovery")
                #expect(outcome.isRefusal(reason) && a.size(".notefolder") == nil, "\(outcome.errors)")
            }
        }
    }

    @Test func deepPathsWorkWithoutARuntimeDirectoryAndSecretsStayPrivate() async throws {
        try await World.run { world in
            let (a, b) = (try world.machine("a", start: false), try world.machine("b"))
            let deep =
                a.home
                / Array(repeating: String(repeating: "d é ", count: 30), count: 8).joined(separator: "/")
            (a.folder, a.environment["XDG_STATE_HOME"]) = (deep / "Notes", "\(deep)/state")
            try a.write("n.txt", trip)
            try a.start()
            a.environment["XDG_RUNTIME_DIR"] = nil
            try a.pair(with: b)
            try world.expect(["n.txt": trip])
            #expect(
                try a.inside("find . \\( -type s -o -name '*.key' \\) -printf '%y%m\\n' | sort")
                    == "f600\ns600\n")
            #expect(try a.inside("find \"$XDG_STATE_HOME/notefolder\" -perm /077") == "")
            try a.stop()
            #expect(try a.json("status")["notes"] == 1 && a.json("list")["notes"].array?.count == 1)
        }
    }
}
