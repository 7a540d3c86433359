import Basics
import Testing

@testable import FolderWeb

private func status(_ body: () throws -> Void) -> Refusal.Status? {
    do { try body() } catch { return (error as? Refusal)?.status }
    return nil
}

@Suite struct DoormanTests {
    @Test func aLinkWorksOnceAndForTenMinutes() throws {
        var doorman = Doorman()
        let (first, second) = (Bytes(doorman.makeLink(at: 5000)), Bytes(doorman.makeLink(at: 5000)))
        for time in [4000, 605_000] as [Int64] {
            #expect(status { _ = try doorman.signIn(secret: first, suggestion: [], at: time) } == .forbidden)
        }
        let token = try doorman.signIn(secret: first, suggestion: [], at: 604_999).token
        #expect(status { _ = try doorman.signIn(secret: first, suggestion: [], at: 6000) } == .forbidden)
        #expect(doorman.device(withToken: Bytes(token)) != nil && doorman.device(withToken: second) == nil)
        let stored = doorman.json.encoded().printable
        #expect(!stored.contains(token) && !stored.contains(second.printable))
    }

    @Test func namesAreSafeToTypeAndUnique() throws {
        var doorman = Doorman()
        for suggestion in ["Pixel 8", "pixel-8", "\u{1B}[2J; rm -rf", "--", "手机"] {
            _ = try doorman.signIn(
                secret: Bytes(doorman.makeLink(at: 0)), suggestion: Bytes(suggestion), at: 0)
        }
        #expect(
            doorman.devices.map(\.name.printable) == [
                "Pixel-8", "pixel-8-2", "2J-rm-rf", "browser", "browser-2",
            ])
        let gone = try doorman.revoke(Bytes("PIXEL-8"))
        #expect(!doorman.admits(gone) && doorman.devices.allSatisfy(doorman.admits))
        #expect(throws: Failure.self) { try doorman.revoke(Bytes("pixel-8")) }
    }
}

@Suite struct GateTests {
    private let settings = WebSettings { ($0.port, $0.ownAddress) = (9000, "https://notes.example.org") }
    private var doorman = Doorman()
    private let token: String

    init() throws {
        token = try doorman.signIn(secret: Bytes(doorman.makeLink(at: 0)), suggestion: [], at: 0).token
    }

    private func refusal(
        _ line: String = "GET /api/stream", network: Bool = false, _ changes: [String: String?] = [:]
    )
        -> Refusal.Status?
    {
        let headers = (["Host": "127.0.0.1:9000", "Authorization": "Bearer \(token)"] as [String: String?])
            .merging(changes) { $1 }
        let words = line.split(separator: " ").map(String.init)
        let request = HTTPRequest(
            method: words[0], path: Bytes(words[1]), isFromNetwork: network,
            header: { (headers[$0] ?? nil).map { Bytes($0) } })
        return status { _ = try Gate(settings: settings).pass(request) { doorman } }
    }

    @Test(arguments: Route.allCases.filter { $0 != .signIn }) func everyRouteNeedsAToken(route: Route) {
        #expect(refusal(route.rawValue) == nil)
        for wrong in [nil, "", "Bearer", "Bearer 00", "Basic \(token)", "Bearer \(token) x"] {
            #expect(refusal(route.rawValue, ["Authorization": wrong]) == .notSignedIn)
        }
    }

    @Test(arguments: Route.allCases) func everyBodyHasALimit(route: Route) {
        #expect(refusal(route.rawValue, ["Content-Length": "\(route.mostBodyBytes)"]) == nil)
        #expect(refusal(route.rawValue, ["Content-Length": "\(route.mostBodyBytes + 1)"]) == .tooLarge)
        for unknown in [
            ["Content-Length": "-1"], ["Content-Length": "9e99"], ["Transfer-Encoding": "chunked"],
        ] {
            #expect(refusal(route.rawValue, unknown) == .noLength)
        }
    }

    @Test func onlyOurOwnNamesAreServed() {
        for host in ["LOCALHOST:9000", "notes.example.org"] {
            #expect(refusal("GET /", ["Host": host]) == nil)
        }
        for host in [
            nil, "rebound.example:9000", "127.0.0.1:9001", "127.0.0.1.example:9000",
            "\(settings.hostName):9001",
        ] {
            #expect(refusal("GET /", ["Host": host]) == .forbidden)
        }
        for host in ["\(settings.hostName):9001", "192.0.2.1:9001", "[2001:db8::1]:9001"] {
            #expect(refusal(network: true, ["Host": host, "Origin": "https://" + host]) == nil)
        }
        for host in ["other.local:9001", "192.0.2.1.example:9001", "192.0.2.1"] {
            #expect(refusal(network: true, ["Host": host]) == .forbidden)
        }
    }

    @Test func otherSitesAreRefused() {
        for origin in ["http://127.0.0.1:9000", "https://notes.example.org"] {
            #expect(refusal(["Origin": origin]) == nil)
        }
        for origin in [
            "null", "http://127.0.0.1:9002", "https://127.0.0.1:9000", "https://notes.example.org.example",
        ] {
            #expect(refusal("POST /api/sign-in", ["Origin": origin]) == .forbidden)
        }
    }

    private func refusal(_ changes: [String: String?]) -> Refusal.Status? {
        refusal("GET /api/stream", changes)
    }

    @Test func anAddressIsSpelledAsBrowsersSpellIt() {
        let typed = [
            "HTTPS://Notes.example.org:443/", "https://h:8443", "http://h", "https://h/notes", "https://",
            "https://u@h",
        ]
        #expect(
            typed.map { WebSettings.origin(typed: Bytes($0)) } == [
                "https://notes.example.org", "https://h:8443", nil, nil, nil, nil,
            ])
    }
}

@Suite struct ConnectionTableTests {
    @Test func aCrowdFromOneAddressDisplacesOnlyItself() {
        var table = ConnectionTable()
        _ = (table.open(1, from: [1], at: 0), table.open(2, from: [2], at: 0))
        table.noteRequest(on: 2, isSignedIn: true, at: 0)
        let cut = (10..<200).compactMap { table.open($0, from: [2], at: Int64($0)) }
        #expect(cut == Array(10..<Int32(200 - ConnectionTable.mostStrangers + 1)))
    }

    @Test func aStrangerHasTenSecondsForEachRequest() {
        var table = ConnectionTable()
        for socket in [1, 2, 3] as [Int32] { _ = table.open(socket, from: [1], at: 0) }
        table.noteRequest(on: 2, isSignedIn: false, at: 4000)
        table.noteRequest(on: 3, isSignedIn: true, at: 4000)
        #expect([9999, 10_000, 14_000, 1 << 40].map { table.takeOverdue(at: $0) } == [[], [1], [2], []])
    }

    @Test func bodiesShareOneBudget() {
        var table = ConnectionTable()
        #expect([100 << 20, 100 << 20, 100 << 20].map { table.reserve(bytes: $0) } == [true, true, false])
        table.release(bytes: 100 << 20)
        let hasRoom = table.reserve(bytes: 100 << 20)
        #expect(hasRoom)
    }
}
