import Basics
import FolderAPI
import Testing

@testable import notefolder

/// Splits as a shell would.
func words(_ line: String) -> [Bytes] {
    BashLine(Bytes(line)).words
}

struct InvocationTests {
    @Test func theTableHasEachCommandOnce() {
        #expect(Command.all.map(\.name.rawValue).sorted() == Command.Name.allCases.map(\.rawValue).sorted())
    }

    @Test(arguments: Command.all.map(\.name)) func everyExampleParsesAndEveryPageShowsIt(name: Command.Name)
        throws
    {
        let command = try #require(Command.named(name.rawValue))
        let example = words(command.example).prefix { ![">", ">>", "|"].contains($0.printable) }
        #expect(try Invocation(parsing: Array(example)).command?.name == name)
        #expect(
            Help.page(of: command, columns: 80).last?.rendered(inColor: false) == "  notefolder "
                + command.example)
        #expect(Manual.roff.contains("\\fBnotefolder \(name)"))
    }

    @Test func helpFitsItsWidth() {
        let pages =
            Help.overview(columns: 80) + Command.all.flatMap { Help.page(of: $0, columns: 80).dropFirst() }
        #expect(pages.filter { $0.width > 80 }.map { $0.rendered(inColor: false) } == [])
    }

    @Test(arguments: [
        "title --folder d a b", "title a --folder=d b", "title a b --folder d", "--folder d title a b",
        "title --folder d -- a b",
    ])
    func optionsStandAnywhere(line: String) throws {
        let invocation = try Invocation(parsing: words(line))
        #expect(invocation.operands == [Bytes("a"), Bytes("b")] && invocation[.folder] == Bytes("d"))
    }

    @Test func operandsStayBytes() throws {
        let invocation = try Invocation(parsing: [
            Bytes("title"), Bytes("--"), [0xFF, 0x2F], Bytes("--json"),
        ])
        #expect(invocation.operands == [[0xFF, 0x2F], Bytes("--json")] && !invocation.has(.json))
    }

    @Test(arguments: [
        ("wacth", "Did you mean `watch`?"), ("ls", "Did you mean `list`?"), ("conflict", "`conflicts`"),
        ("xyzzy", "no command \"xyzzy\".\nRun"), ("log --limt 3", "Did you mean `--limit`?"),
        ("log -n 0", "above 0"), ("log -n 99999999999999999999", "whole number"),
        ("sync --timeout nan", "seconds"),
        ("sync --timeout -1", "seconds"), ("status --json=yes", "takes no value"), ("new A trip", "quotes"),
        ("new ''", "cannot be empty"), ("peers address b", "needs HOST:PORT"),
        ("peers adress b c:1", "`address`"),
        ("peers address b c:70000", "HOST:PORT"), ("editor vi", "`vim`"), ("help nothing", "no command"),
        ("review accept", "needs ID"), ("review acept 3fa9", "`accept`"), ("review accept n.txt", "an ID"),
        ("review 3fa9 3fa9", "accept or reverse"), ("review reverse 3fa9 --keep 0", "above 0"),
        ("watch --name a/b", "slash"), ("--json", "command is needed"), ("\u{1B}[2J", "\\x1b[2J"),
    ])
    func mistakesAreExplained(line: String, advice: String) {
        let error = #expect(throws: UsageError.self) { try Invocation(parsing: words(line)) }
        #expect(error?.description.contains(advice) == true)
    }

    @Test(arguments: [
        ("visible off", #"{"command": "visible", "on": false}"#),
        ("log n.txt -n 3", #"{"command": "log", "note": "d/n.txt", "limit": 3}"#),
        (
            "show ../n.txt --at 2d",
            #"{"command": "show", "note": "n.txt", "at": "2d", "atMillis": 827200000}"#
        ),
        ("undo n.txt --at 3fa9", #"{"command": "undo", "note": "d/n.txt", "at": "3fa9"}"#),
        (
            "invite b n.txt --read-only",
            #"{"command": "invite", "name": "b", "note": "d/n.txt", "readOnly": true}"#
        ),
        (
            "sync --timeout 0.5 --no-discovery",
            #"{"command": "sync", "timeoutSeconds": 1}"#
        ),
        ("review", #"{"command": "review"}"#), ("review 3FA9", #"{"command": "review"}"#),
        ("peers address b c:1", #"{"command": "peers", "name": "b", "address": "c:1"}"#),
        (
            "review reverse 3fa9 --keep 2",
            #"{"command": "review", "action": "reverse", "id": "3fa9", "keep": 2}"#
        ),
        (
            "accept 1 a b c --guest",
            #"{"command": "screened", "request": {"command": "accept", "code": "1 a b c", "guest": true}}"#
        ),
        ("fetch /notes/p.png", #"{"command": "fetch", "path": "p.png"}"#),
    ])
    func commandLinesBecomeRequests(line: String, request: String) throws {
        let paths = NotePaths(folder: "/notes", currentDirectory: "/notes/d")
        let clock = LocalClock(nowMillis: 1_000_000_000) { _ in 0 }
        let made = try Invocation(parsing: words(line)).request(
            resolving: { try paths.resolve($0) }, clock: clock)
        #expect(made?.message.encoded().printable == request)
    }

    @Test func networkOptionsAreForTheFolderThatIsRunHere() throws {
        let options = try Invocation(parsing: words("pair --name a --listen 127.0.0.1:1 --no-discovery"))
            .folderOptions
        #expect(options.name == Bytes("a") && options.listen == "127.0.0.1:1" && !options.discovery)
    }

    @Test(arguments: Command.all.map(\.name)) func everyRequestHasAPrinterOrAnAction(name: Command.Name)
        throws
    {
        let example = words(try #require(Command.named(name.rawValue)).example).prefix {
            ![">", "|"].contains($0.printable)
        }
        let request = try Invocation(parsing: Array(example)).request(
            resolving: { Path($0) }, clock: LocalClock(nowMillis: 0) { _ in 0 })
        let withActions: [Command.Name] = [
            .watch, .doctor, .service, .editor, .completions, .manual, .help, .pair, .share, .invite, .accept,
            .relay, .review, .new, .show, .diff, .undo, .export, .client, .web, .mailbox,
        ]
        #expect((request is any PrintedRequest) != withActions.contains(name))
    }

    @Test func notePathsStayInsideTheFolder() throws {
        let outside = NotePaths(folder: "/notes", currentDirectory: "/notes-old")
        #expect(try outside.resolve(Bytes("./a//b/../n.txt")) == "a/n.txt")
        for typed in ["../n.txt", "/notes-old/n.txt", "a/../..", ".", "/"] {
            #expect(throws: Failure.self) { try outside.resolve(Bytes(typed)) }
        }
        let inside = NotePaths(folder: "/notes", currentDirectory: "/notes/a/b")
        for (path, typed) in [
            ("a/b/n.txt", "n.txt"), ("a/bc/n.txt", "../bc/n.txt"), ("n.txt", "../../n.txt"),
        ] {
            #expect(inside.typed(Path(Bytes(path))).description == typed)
            #expect(try inside.resolve(Bytes(typed)).description == path)
        }
    }
}
