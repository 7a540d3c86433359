import Basics
import FolderAPI
import Testing
import TextMerge

private func json(_ text: String) throws -> JSON { try JSON(parsing: Bytes(text)) }

private let id = "0123456789abcdef0123456789abcdef"
private let time = "2026-12-01T08:30:00Z"

@Suite struct WireTests {
    /// Every request, with every field set. Those that version 1 has are spelled as it spells them.
    static let requests: [String] = [
        #"{"command": "status", "why": true}"#, #"{"command": "events"}"#,
        #"{"command": "sync", "timeoutSeconds": 3}"#, #"{"command": "pause"}"#, #"{"command": "resume"}"#,
        #"{"command": "storage", "trim": true}"#, #"{"command": "fetch", "path": "p.png"}"#,
        #"{"command": "list"}"#, #"{"command": "new", "title": "T", "directory": "d"}"#,
        #"{"command": "title", "note": "n", "title": ""}"#, #"{"command": "trash"}"#,
        #"{"command": "purge", "note": "n", "check": true}"#, #"{"command": "deletions", "action": "apply"}"#,
        #"{"command": "read", "note": "n", "version": "\#(id)"}"#,
        #"{"command": "create", "path": "\udcff.txt", "content": "\udce9\n"}"#,
        #"{"command": "edit", "note": "n", "on": "\#(id)", "content": "", "message": "m"}"#,
        #"{"command": "rename", "note": "n", "path": "m"}"#,
        #"{"command": "delete", "note": "n", "seen": "\#(id)"}"#, #"{"command": "open", "note": "n"}"#,
        #"{"command": "edit", "buffer": "\#(id)", "on": "\#(id)", "edits": [\#(edit)]}"#,
        #"{"command": "live"}"#,
        #"{"command": "screened", "request": {"command": "log", "note": "n", "limit": 3, "sinceMillis": 5, "by": "b"}}"#,
        #"{"command": "show", "note": "n", "at": "2d", "atMillis": 5}"#,
        #"{"command": "diff", "note": "n", "at": "2d", "atMillis": 5}"#,
        #"{"command": "blame", "note": "n"}"#,
        #"{"command": "restore", "note": "n", "at": "2d", "atMillis": 5}"#,
        #"{"command": "undo", "note": "n", "at": "2d", "atMillis": 5}"#,
        #"{"command": "rewind", "path": "", "afterMillis": 5, "by": "b", "check": true, "plan": "\#(id)"}"#,
        #"{"command": "search", "words": ["a", "\udcff"], "history": true, "limit": 3}"#,
        #"{"command": "files", "files": "all"}"#,
        #"{"command": "review"}"#,
        #"{"command": "review", "action": "reverse", "id": "3f", "keep": 2}"#, #"{"command": "conflicts"}"#,
        #"{"command": "peers"}"#, #"{"command": "peers", "name": "b", "address": "h:1"}"#,
        #"{"command": "unpair", "name": "b"}"#, #"{"command": "members", "note": "n"}"#,
        #"{"command": "unshare", "note": "n", "name": "b"}"#, #"{"command": "nearby"}"#,
        #"{"command": "visible", "on": false}"#, #"{"command": "relay", "off": true}"#,
        #"{"command": "relay", "address": "relay://h:1/f/s"}"#, #"{"command": "pair", "machineName": "a"}"#,
        #"{"command": "share", "note": "n", "readOnly": true}"#,
        #"{"command": "invite", "name": "b", "note": "n", "readOnly": true}"#,
        #"{"command": "pair", "code": "1-a", "address": "h:1", "machineName": "a"}"#,
        #"{"command": "screened", "request": {"command": "accept", "code": "1-a", "guest": true, "canAsk": true}}"#,
        #"{"command": "decline"}"#, #"{"command": "answer", "question": "\#(id)", "agreed": true}"#,
        #"{"command": "catalogue"}"#, #"{"command": "excerpts", "notes": ["\#(id)"]}"#,
        #"{"command": "draft", "note": "n", "on": "\#(id)", "trail": [{"hash": "\#(id)"}], "content": "x"}"#,
        #"{"command": "locate", "path": "p.png"}"#, #"{"command": "vacancy", "note": "n", "name": "p.png"}"#,
        #"{"command": "web", "restart": true}"#,
        #"{"command": "mailbox", "action": "add", "place": "/box", "user": "u", "password": "p"}"#,
        #"{"command": "recover", "place": "/box", "user": "u", "password": "p", "key": "k", "merge": true}"#,
    ]
    private static let edit = #"{"offset": 1, "remove": 2, "insert": "x"}"#

    @Test func everyRequestIsReadAndWrittenBackAsItCame() throws {
        let read = try WireTests.requests.map { try Requests.read(json($0)) }
        #expect(read.map { "\(type(of: $0))" } == Requests.all.map { "\($0)" })
        #expect(try read.map(\.message) == WireTests.requests.map(json))
    }

    @Test(arguments: [
        #"{"command": "edit", "note": "n", "on": "\#(id)"}"#,
        #"{"command": "edit", "note": "n", "on": "\#(id)", "content": 3}"#,
        #"{"command": "edit", "note": "n", "on": "latest", "content": "x"}"#,
        #"{"command": "edit", "buffer": "\#(id)", "on": "\#(id)", "edits": [{"offset": 0, "remove": 1}]}"#,
        #"{"command": "delete", "note": "n", "seen": "garbled"}"#,
        #"{"command": "purge", "note": "n", "check": "yes"}"#,
        #"{"command": "share", "note": "n", "readOnly": 1}"#,
        #"{"command": "review", "action": "drop", "id": "3f"}"#, #"{"command": "fly"}"#, "[]", "null",
    ])
    func aRequestThatCouldDoHarmByDefaultIsRefused(text: String) {
        #expect(throws: Failure.self) { try Requests.read(json(text)) }
    }

    @Test func aReplyOfAnotherVersionIsReadAsFarAsItGoes() throws {
        let status = try Status(
            received: json(#"{"notes": 3, "colour": "red", "peers": [{"role": "robot"}]}"#))
        #expect(status.notes == 3 && status.format == 1 && status.peers == [PeerStatus()])
    }

    /// The keys and their order are what `--json` prints.
    static let replies: [(any JSONObject.Type, String)] = [
        (
            Status.self,
            """
            {"watching": true, "name": "a", "id": "\(id)", "paused": true, "notes": 1, "attachments": 2,
            "peers": [{"name": "b", "id": "\(id)", "connected": true, "role": "guest", "address": "h:1",
            "detail": "d", "owner": true, "lastSeen": "\(time)", "unsent": 8}], "problems": [{"path": "p", "message": "m"}], "conflicts": 3, "heldDeletions": 4,
            "review": 5, "format": 2, "awaited": ["c"],
            "unsynced": {"count": 6, "files": [{"path": "p", "reason": "r"}]},
            "transfers": [{"path": "p", "done": 1, "total": 2, "unit": "bytes", "activity": "a"}],
            "recent": [{"path": "p", "author": "a", "time": "\(time)"}],
            "invitations": [{"name": "n", "address": "h:1"}], "port": 7, "folder": "/n", "files": "all",
            "onlyHere": {"changes": 1, "files": 1, "paths": ["p"]}, "recording": true,
            "editing": [{"path": "p", "names": ["a"]}],
            "mailboxes": [{"place": "/box", "lastReached": null, "unsent": 1, "unsentFiles": 2, "objects": 3, "bytes": 4,
            "missing": ["p"], "strangers": 5, "problem": "m"}]}
            """
        ),
        (
            NoteList.self,
            """
            {"notes": [{"path": "p", "id": "\(id)", "title": "t", "modified": "\(time)", "owner": "o",
            "readOnly": false}], "attachments": [{"path": "p", "size": 1, "held": true}]}
            """
        ),
        (
            Log.self,
            """
            {"versions": [{"id": "\(id)", "author": "a", "time": "\(time)", "path": "p", "message": "m",
            "added": 1, "removed": 2, "excerpt": "e"}], "more": true,
            "events": [{"kind": "renamed", "path": "p", "from": "o", "author": "a", "time": "\(time)"}],
            "attachments": [{"path": "p", "size": 1, "author": "a", "time": "\(time)"}]}
            """
        ),
        (
            Storage.self,
            """
            {"notes": 1, "history": 2, "trash": 3, "attachments": 4, "attachmentsElsewhere": 5, "budget": null,
            "free": 6}
            """
        ),
        (
            ConflictList.self,
            """
            {"conflicts": [{"path": "p", "kind": "text", "authors": ["a"], "firstLine": 1, "lastLine": 2,
            "text": "t", "id": "3f"}, {"path": "p", "kind": "name", "authors": [], "other": "o", "id": "3f"}]}
            """
        ),
        (NearbyList.self, #"{"machines": [{"name": "n", "address": "h:1", "paired": true, "id": null}]}"#),
        (Offer.self, #"{"code": "1-a", "discovery": false, "addresses": ["h:1"]}"#),
        (Pairing.self, #"{"name": "b", "id": "\#(id)", "role": "guest", "watching": true}"#),
        (SyncOutcome.self, #"{"peers": ["b"], "unreachable": ["c"]}"#),
    ]

    @Test(arguments: replies.indices) func aReplyKeepsItsKeysAndTheirOrder(index: Int) throws {
        let (type, text) = WireTests.replies[index]
        #expect(try type.init(reading: json(text)).json == json(text))
    }

    @Test(arguments: [Int64.min, -1, 0, 951_782_400_999, 1_800_000_000_123, .max])
    func aTimeComesBackToTheSecond(millis: Int64) {
        let stamp = Timestamp(wallMillis: millis)
        #expect(Timestamp(json: stamp.json) == stamp && stamp.json == .time(millis))
    }

    @Test func editsApplyOnlyWhereTheyFit() {
        func applied(_ edits: (Int, Int, String)...) -> String? {
            edits.map { edit in
                TextEdit { ($0.byteOffset, $0.removedBytes, $0.inserted) = (edit.0, edit.1, Bytes(edit.2)) }
            }.applied(to: Bytes("abcd"))?.printable
        }
        #expect(applied() == "abcd" && applied((0, 1, "XY"), (1, 0, "-"), (4, 0, "!")) == "XY-bcd!")
        let unfit = [
            applied((5, 0, "")), applied((3, 2, "")), applied((-1, 0, "")), applied((0, -1, "")),
            applied((2, 1, ""), (0, 1, "")), applied((0, 2, ""), (1, 1, "")), applied((1, .max, "")),
        ]
        #expect(unfit.allSatisfy { $0 == nil })
    }
}
