import Basics
import Foundation
import Testing

/// The program's side of `review`, against a stand-in for `watch` that gives canned replies.
struct ReviewCommandTests {
    /// Serves three items on the control socket, and prints each request that settles one.
    private static let standIn: String = """
        import glob, json, os, socket
        path = glob.glob(os.path.expanduser('~/.local/state/notefolder/folders/*'))[0] + '/control'
        texts = [{'label': 'From a', 'text': 'at 9\\n'}, {'label': 'From b', 'text': 'at \\x1b[2J10\\n'}]
        items = [{'id': c * 12, 'path': c + '.txt', 'kind': 'text', 'texts': texts} for c in 'abc']
        server = socket.socket(socket.AF_UNIX)
        server.bind(path)
        server.listen()
        print('ready', flush=True)
        while True:
            with server.accept()[0] as client, client.makefile('rb') as stream:
                request = json.loads(stream.read(int.from_bytes(stream.read(4), 'big')))
                result = {'items': items}
                if 'action' in request:
                    print(request['action'], request['id'], request.get('keep'), flush=True)
                    items = [item for item in items if item['id'] != request['id']]
                    result = {'path': request['id'][0] + '.txt', 'message': 'Settled.'}
                reply = json.dumps({'result': result}).encode()
                client.sendall(len(reply).to_bytes(4, 'big') + reply)
        """

    @Test(.needs("python3", "tmux")) func itemsAreListedCompletedAndSteppedThrough() async throws {
        try await World.run { world in
            let a = try world.machine("a")
            try a.stop()
            let folder = try a.spawn(["python3", "-c", Self.standIn])
            try folder.expectOutput("ready")
            #expect(try a.json("review")["items"].array?.count == 3)
            #expect(try a.run("review").lines.contains("    | at \\x1b[2J10"))
            let completed = try a.shell("notefolder __complete fish review accept ''").lines
            #expect(completed.dropFirst().first == "aaaaaaaaaaaa\ta.txt (text)")
            let piped = try a.attempt("review", "--step")
            #expect(piped.status == 1 && piped.errors.contains("needs a terminal"))

            let window = try Window(on: a, "notefolder review --step", rows: 60)
            for (number, answer) in [(1, "2"), (2, "s"), (3, "a")] {
                try window.expect("Item \(number) of 3")
                try window.enter(answer)
            }
            try window.expect("[ended with 0]")
            #expect(window.screen.contains("1 item left to review."))
            #expect(try a.run("review", "reverse", "bb").lines == ["b.txt: Settled."])
            let settled = ["reverse aaaaaaaaaaaa 2", "accept cccccccccccc None", "reverse bbbbbbbbbbbb None"]
            #expect(
                try folder.output.split(separator: "\n").dropFirst().map(String.init) == settled
                    && a.run("review").lines == ["Nothing to review."])
        }
    }
}
