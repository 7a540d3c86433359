import Basics
import Foundation
import Posix
import Testing

/// The web app's server and its guards, on the real binary.
struct WebServerTests {
    private func libraries(of job: Job?) throws -> String {
        try String(contentsOfFile: "/proc/\(try #require(job).pid)/maps", encoding: .utf8)
    }

    private func server(of machine: Computer) throws -> Int32? {
        let pid = try #require(machine.watch).pid
        return Int32(
            try String(contentsOfFile: "/proc/\(pid)/task/\(pid)/children", encoding: .utf8).filter(
                \.isNumber))
    }

    @Test func itIsOffUntilAskedForAndThenLasts() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            #expect(try server(of: a) == nil)
            let browser = try Browser(on: a)
            func isServed() -> Bool {
                (try? browser.post("read", ["note": "n.txt"]).json["content"]) == "one\n"
            }
            try browser.post("preview", ["content": "x"])
            #expect(try isServed() && !libraries(of: a.watch).contains(/microhttpd|cmark|qrencode|gnutls/))
            let sockets = try String(contentsOfFile: "/proc/net/tcp", encoding: .utf8)
            #expect(sockets.contains("0100007F:" + String(browser.port, radix: 16, uppercase: true)))
            #expect(throws: SystemError.self) { try Browser.Connection(port: browser.port + 1) }

            #expect(
                try a.attempt("doctor").output.contains("ok       web app: It is served at http://127.0.0.1:")
            )

            kill(try #require(try server(of: a)), SIGKILL)
            try wait(for: "a new server", until: isServed)
            try a.stop(SIGKILL)
            try wait(for: "the server to follow") { (try? Browser.Connection(port: browser.port)) == nil }
            try a.start()
            try wait(for: "the server's return", until: isServed)
            try a.run("web", "off")
            #expect(
                try server(of: a) == nil && !isServed() && !a.attempt("doctor").output.contains("web app"))
            try a.run("web")
            #expect(isServed())
        }
    }

    @Test func aBusyPortIsNamedAndChangesNothing() async throws {
        try await World.run { world in
            let a = try world.machine("a")
            let browser = try Browser(on: a)
            let refusal = try a.attempt("web", "--port", "\(a.port)")
            #expect(refusal.status == 1 && refusal.errors.contains("cannot use port \(a.port)"))
            #expect(try browser.fetch("GET /").status == 200 && a.json("status")["problems"] == [])
        }
    }

    @Test func aRevokedBrowserIsCutOffAtOnce() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let (first, second) = try (Browser(on: a), Browser(on: a))
            #expect(try first.post("sign-in", ["secret": JSON(second.secret)]).status == 403)
            #expect(
                try a.json("web", "devices")["devices"].array?.map { $0["name"] } == ["phone", "phone-2"])
            let lines = try first.stream().lines
            try lines.next("notes")
            try a.run("web", "revoke", "phone")
            try a.write("later.txt", "private\n")
            #expect(try !lines.read().asText.contains("later"))
            #expect(try [first, second].map { try $0.post("read", ["note": "n.txt"]).status } == [401, 200])
        }
    }

    @Test func whatIsNotAllowedGetsAQuickRefusal() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["n.txt": "one\n"])
            let (browser, stranger) = try (Browser(on: a), Browser(on: a, signingIn: false))
            #expect(try stranger.fetch("GET /").head.contains("default-src 'none'; script-src 'self'"))
            // Neither body is ever sent.
            #expect(try stranger.fetch("POST /api/save", length: 1000).status == 401)
            #expect(try browser.fetch("POST /api/file?note=n.txt&name=p.png", length: 1 << 30).status == 413)
            stranger.headers["Host"] = "rebound.example:\(browser.port)"
            #expect(try stranger.fetch("GET /").status == 403)
            for route in ["call", "read", "save", "live", "change", "preview"] {
                for body in ["", "{", "[]", #"{"note": 1, "stream": [], "content": {}, "command": 3}"#] {
                    let answer = try browser.fetch("POST /api/\(route)", body: Bytes(body))
                    #expect(
                        [400, 409].contains(answer.status) && answer.json["failure"] != .null,
                        "\(route) \(body)")
                }
            }
            for request in [["command": "pause"], ["command": "screened", "request": ["command": "files"]]]
                as [JSON]
            {
                #expect(try browser.post("call", request).status == 403)
            }
            for directory in ["..", "/tmp", "a/../..", ".notefolder", "n.txt"] {
                let answer = try browser.post(
                    "call", ["command": "new", "title": "x", "directory": JSON(directory)])
                #expect(
                    answer.json["failure"] != .null || answer.json["result"]["path"] == "tmp/x.txt",
                    "\(directory)")
            }
            let streams = try (0..<16).map { _ in try browser.stream() }
            #expect(try withExtendedLifetime(streams) { try browser.fetch("GET /api/stream").status } == 429)
        }
    }

    @Test func filesStayInsideTheFolderAndNeverRun() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["d/n.md": "one\n", "p.svg": "<svg><script/></svg>\n"])
            try TestFiles.write(a.home / "outside.png", Bytes("secret"))
            try a.shell("ln -s ../outside.png link.png").succeeding()
            let browser = try Browser(on: a)
            let picture = try browser.fetch("GET /api/file?path=p.svg")
            #expect(picture.body == Bytes("<svg><script/></svg>\n"))
            #expect(["application/octet-stream", "sandbox", "nosniff"].allSatisfy(picture.head.contains))
            for path in [
                "../outside.png", "link.png", ".notefolder/folder.json", "\(a.home)/outside.png", "d",
                "p.svg%00", "",
            ] {
                #expect(try browser.fetch("GET /api/file?path=\(path)").status == 404, "\(path)")
            }
            for name in ["..%2Fx.png", ".bashrc", "x%0A%1B.png", "x%00.png", ""] {
                #expect(
                    try browser.fetch("POST /api/file?note=d/n.md&name=\(name)", body: [0]).status == 409,
                    "\(name)")
            }
            let paths = try [1, 2].map {
                try browser.fetch("POST /api/file?note=d/n.md&name=a%20b.png", body: [0, $0]).json["path"]
            }
            try wait(for: "both on the other machine") {
                paths.map { b.tree[Path($0.bytes ?? [])] } == [[0, 1], [0, 2]]
            }
            let html = try browser.post(
                "preview", ["content": "<script>x</script>\n\n[a](javascript:x) <b onclick=x> ~~s~~"])
            #expect(
                html.json["html"].text.map { !$0.contains(/script|onclick/) && $0.contains("<del>") } == true)
        }
    }

    @Test func slowAndManyClientsHoldNobodyUp() async throws {
        try await World.run { world in
            let (a, b) = try world.couple(["n.txt": "one\n"])
            let browser = try Browser(on: a)
            let (reading, deaf) = try (browser.stream().lines, browser.stream().lines)
            let crowd = try (0..<200).map { _ in
                let connection = try Browser.Connection(port: browser.port)
                try? connection.send(Bytes("GET / HTTP/1.1\r\nHost"))
                return connection
            }
            try wait(for: "an answer") { (try? browser.post("read", ["note": "n.txt"]).status) == 200 }
            try a.write("m.txt", "two\n")
            try b.expectArrival("m.txt", "two\n")
            try reading.next("notes") { $0["notes"].array?.first?["path"] == "m.txt" }
            // The library's own limit, for one that has fallen silent, is 30 s.
            for connection in crowd { #expect(try connection.read(seconds: 25).isEmpty) }
            withExtendedLifetime(deaf) {}
        }
    }

    @Test func theListComesNewestFirstAndFollowsChanges() async throws {
        try await World.run { world in
            let a = try world.machine(
                "a", Dictionary(uniqueKeysWithValues: (0..<130).map { ("n\($0).txt", "\($0)\n") }),
                start: false)
            try a.shell("touch -d '2 days ago' *.txt; touch -d yesterday n77.txt").succeeding()
            try a.start()
            try wait(for: "the scan") { try a.json("status")["notes"] == 130 }
            let lines = try Browser(on: a).stream().lines
            let parts = try [lines.next("notes"), lines.next("notes")]
            #expect(
                parts.map { $0["notes"].array?.count } == [100, 30]
                    && parts.map { $0["complete"] } == [false, true])
            let card = try #require(parts[0]["notes"].array?.first)
            #expect(card["path"] == "n77.txt")
            try a.run("title", "n77.txt", "Luck")
            try lines.next("notes") { $0["notes"].array?.first?["title"] == "Luck" }
            try a.remove("n77.txt")
            try lines.next("notes") { $0["gone"] == [card["id"]] }
        }
    }

    @Test(.needsNamespaces, .needs("curl", "openssl", "python3"))
    func aPhoneFindsTheNameAndTrustsTheAuthorityForItAlone() async throws {
        try await LocalNetwork.run { world, network in
            let (a, phone) = try (network.machine("a", ["n.txt": "one\n"]), network.host())
            let printed = try a.run("web", "--lan").output
            let link = try #require(printed.firstMatch(of: /https:..(notefolder-\w+.local):(\d+).#key=(\w+)/))
            let (name, site) = (link.1, "\(link.1):\(link.2)")
            #expect(printed.contains("█▀▀▀▀▀█"))
            let lookUp = """
                import socket, sys
                s = socket.socket(socket.AF_INET, socket.SOCK_DGRAM); s.bind(("192.0.2.2", 0)); s.settimeout(30)
                name = b"".join(bytes([len(p)]) + p.encode() for p in "\(name)".split("."))
                s.sendto(bytes([0, 1, 0, 0, 0, 1] + [0] * 6) + name + bytes([0, 0, 1, 0, 1]), ("224.0.0.251", 5353))
                sys.exit(bytes([0, 4, 192, 0, 2, 1]) not in s.recv(999))
                """
            try world.spawn(phone + ["python3", "-c", lookUp]).finish().succeeding()
            let curl = "curl -sS --noproxy '*' --resolve \(site):192.0.2.1"
            try network.run("\(curl) -k https://\(site)/authority.crt >ca.pem", on: phone)
            let fingerprint = try network.run(
                "openssl x509 -in ca.pem -noout -fingerprint -sha256 | cut -d= -f2", on: phone)
            #expect(
                try printed.contains(fingerprint.lines[0])
                    && !TestFiles.read(world.root / "ca.pem").asText.contains("KEY"))
            try a.stop()
            try a.start()
            try a.run("web")
            let signIn = #"-d '{"secret": "\#(link.3)"}' https://\#(site)/api/sign-in"#
            #expect(try network.run("\(curl) --cacert ca.pem \(signIn)", on: phone).output.contains("token"))
            for port in [Int(link.2)! - 1, Int(link.2)!] {
                try network.run("! \(curl) http://192.0.2.1:\(port)/", on: phone)
            }

            // Whoever steals the authority's key can still vouch for no other site.
            for other in ["DNS:bank.example", "IP:192.0.2.9", "IP:2001:db8::9", "DNS:\(name)"] {
                let verdict = try network.run(
                    """
                    key=$(echo \(a.home)/.local/state/notefolder/folders/*/web/*.authority.pem)
                    openssl req -x509 -newkey ed25519 -nodes -keyout k.pem -subj /O=x -CA $key -CAkey $key -out c.pem \\
                        -addext subjectAltName=\(other)
                    openssl verify -CAfile ca.pem c.pem 2>&1 || true
                    """, on: phone)
                #expect(
                    verdict.output.contains(other.hasSuffix(".local") ? "c.pem: OK" : "subtree violation"),
                    "\(other)")
            }

            try network.run(
                "openssl req -x509 -newkey rsa:2048 -nodes -keyout k.pem -out c.pem -subj /CN=notes.example "
                    + "-addext subjectAltName=DNS:notes.example", on: phone)
            let own = "notes.example:\(link.2)"
            func use(key: String) throws -> Outcome {
                try a.attempt(
                    "web", "--lan", "--url", "https://\(own)", "--certificate", world.root / "c.pem", "--key",
                    world.root / key)
            }
            #expect(
                try use(key: "ca.pem").errors.contains("matching pair")
                    && use(key: "k.pem").output.contains(own))
            try network.run(
                "\(curl) -f --resolve \(own):192.0.2.1 --cacert c.pem https://\(own)/ >/dev/null", on: phone)
        }
    }
}
