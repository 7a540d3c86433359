import Basics
import Foundation
import MailboxCore
import MailboxStorage
import Posix
import Testing

/// Mailboxes on real servers.
@Suite(.needs("rclone", "curl", "openssl", "/usr/sbin/apache2")) struct StorageServerTests {
    @Test(arguments: StorageServer.kinds) func aShelfKeepsOverAThousandObjects(kind: StorageServer.Kind)
        async throws
    {
        try await World.run { world in
            let server = try StorageServer(kind, in: world)
            let storage = try MailboxPlace(parsing: Bytes(server.place)).open(as: StorageServer.credentials)
            #expect(try storage.list(.log) ?? [] == [])
            for _ in 0..<2 { try storage.prepare() }
            let names = (0..<1005).map { "object-\($0)" }
            for name in names { _ = try storage.put(Bytes(name), as: name, on: .files) }
            let large = Bytes(repeating: 7, count: 2 << 20)
            let stamp = try storage.put(large, as: "large", on: .log)
            for _ in 0..<2 { try storage.delete(names[0], from: .files) }

            let listed = try #require(try storage.list(.files)).map { "\($0.name.asText) \($0.size)" }
            #expect(listed.sorted() == names.dropFirst().map { "\($0) \($0.count)" }.sorted())
            let log = try #require(try storage.list(.log))
            #expect(log.map(\.size) == [large.count] && (stamp == nil || stamp == log.first?.stamp))
            #expect(
                try storage.get("large", from: .log) == large && storage.get(names[0], from: .files) == nil)
        }
    }

    @Test(arguments: StorageServer.kinds) func machinesThatNeverMeetSyncAndAreRecovered(
        kind: StorageServer.Kind
    ) async throws {
        try await World.run { world in
            let server = try StorageServer(kind, in: world)
            let (a, b) = try world.couple(["n.txt": trip])
            for machine in [a, b] {
                server.admit(machine)
                try machine.run("mailbox", "add", server.place)
                try machine.stop()
                // From here on they are those that were stored.
                machine.environment["NOTEFOLDER_MAILBOX_PASSWORD"] = "other"
            }
            try a.edit("n.txt", "train", "bus")
            try a.write("p.png", Bytes(repeating: 0, count: 1_200_000))
            try b.append("n.txt", "More.\n")
            let key = try a.json("mailbox", "key")["key"].text
            try b.run("sync")

            let heir = try world.machine("heir", start: false)
            server.admit(heir)
            heir.environment["NOTEFOLDER_RECOVERY_KEY"] = key
            #expect(
                try heir.run("mailbox", "recover", server.place).output.contains("1 note and 1 attachment"))
            #expect(
                try heir.tree == b.tree
                    && heir.read("n.txt") == trip.replacing("train", with: "bus") + "More.\n")

            let failure = try a.attempt("mailbox", "add", server.place)
            #expect(failure.status == 1 && failure.errors.contains("is wrong"), "\(failure.errors)")
            #expect(
                try a.json("doctor")["checks"].array?.last?["result"] == "ok",
                "the password that worked stays")
        }
    }

    @Test func eachFailureIsNamedAndAddsNoMailbox() async throws {
        try await World.run { world in
            let server = try StorageServer(.apache, in: world)
            let a = try world.machine("a", ["n.txt": trip])
            server.admit(a)
            var causes = [
                "\(server.origin)/full": "quota", "\(server.origin)/busy": "busy",
                "https://127.0.0.1:\(server.securePort)/x": "certificate",
                "http://127.0.0.1:\(Computer.freePort())/x": "cannot be reached",
                "s3+\(server.origin)/bucket": "wrong",
            ]
            if StorageServer.minio != nil {
                causes["s3+\(try StorageServer(.minio, in: world).origin)/nowhere/x"] = "no such bucket"
            }
            for (place, cause) in causes {
                let outcome = try a.attempt("mailbox", "add", place)
                #expect(outcome.status == 1 && outcome.errors.contains(cause), "\(place): \(outcome.errors)")
            }
            #expect(server.requests.count { $0[1] == "503" } == 1, "Retry-After is honoured")
            #expect(try a.json("mailbox")["mailboxes"] == [])
        }
    }

    @Test(.needs("ss")) func anAddThatIsInterruptedLeavesAKnownMailboxWorking() async throws {
        try await World.run { world in
            let server = try StorageServer(.rclone, in: world)
            let a = try world.machine("a", ["n.txt": trip])
            server.admit(a)
            try a.run("mailbox", "add", server.place)
            server.job?.signal(SIGSTOP)
            let adding = try a.begin(["mailbox", "add", server.place])
            // The first column is the number of connections that the stopped server has yet to accept.
            try wait(for: "its request") {
                try !world.execute("ss", "-Htn", "state", "listening", "sport = :\(server.port)").output
                    .hasPrefix("0")
            }
            adding.kill()
            try a.run("list")
            server.job?.signal(SIGCONT)
            try a.append("n.txt", "More.\n")
            #expect(try a.json("sync")["mailboxes"].array?.first?["unsent"] == 0)
        }
    }

    @Test func certificatesProxiesRedirectsAndDigestWork() async throws {
        try await World.run { world in
            let server = try StorageServer(.apache, in: world)
            let a = try world.machine("a", ["n.txt": trip])
            try a.stop()
            server.admit(a)
            let secure = "https://127.0.0.1:\(server.securePort)"
            a.environment["SSL_CERT_FILE"] = "\(server.certificate)"
            // Only the proxy, which is the server itself, listens.
            let behindProxy = "http://127.0.0.1:\(Computer.freePort())/proxied"
            for (place, directory) in [
                ("\(secure)/tls", "tls"), ("\(server.origin)/moved", "new"),
                ("\(server.origin)/digest", "digest"), (behindProxy, "proxied"),
            ] {
                a.environment["http_proxy"] = place == behindProxy ? server.origin : nil
                try a.run("mailbox", "add", place)
                #expect(TestFiles.names(in: server.data / directory / "log").count == 2, "\(place)")
            }
            #expect(try a.attempt("mailbox", "add", "\(secure)/down").errors.contains("away from https"))
        }
    }

    @Test func aWordCostsTwoRequestsAndAnIdleSyncOne() async throws {
        try await World.run { world in
            let server = try StorageServer(.apache, in: world)
            let a = try world.machine("a", ["n.txt": prose(bytes: 100_000, seed: 1).asText])
            try a.stop()
            server.admit(a)
            try a.run("mailbox", "add", server.place)
            func requests(of change: () throws -> Void) throws -> [[Substring]] {
                // Apache logs a request after it has answered it. This one marks the place.
                func mark() throws -> Int {
                    let marks = server.requests.count { $0[0] == "HEAD" }
                    try world.execute("curl", "-sI", "--noproxy", "*", server.origin)
                    try wait(for: "the log") { server.requests.count { $0[0] == "HEAD" } > marks }
                    return server.requests.count
                }
                let start = try mark()
                try change()
                try a.run("sync")
                let end = try mark()
                return server.requests[start..<end].filter { $0[0] != "HEAD" }
            }
            #expect(try requests {}.map { $0[0] } == ["PROPFIND"])
            let posting = try requests { try a.append("n.txt", " word") }
            #expect(posting.map { $0[0] } == ["PROPFIND", "PUT"])
            #expect(posting.compactMap { Int($0[2]) }.reduce(0, +) < 500)
        }
    }
}
