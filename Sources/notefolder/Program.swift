import Basics
import Glibc
import Posix

@main
enum Program {
    static func main() {
        // A reader that goes away must not end `watch`, nor a command that is midway through a change.
        signal(SIGPIPE, SIG_IGN)
        ThisProcess.useOneHeap()
        let words = (1..<max(Int(CommandLine.argc), 1)).compactMap { CommandLine.unsafeArgv[$0] }
            .map { word in
                UnsafeBufferPointer(start: word, count: strlen(word)).map { UInt8(truncatingIfNeeded: $0) }
            }
        let console = Console()
        do {
            try run(words, on: console)
        } catch let error as SystemError where error.code == EPIPE && Terminal.output.isAbandoned {
            exit(0)
        } catch {
            console.complain("\(error)")
            exit(error is UsageError ? 2 : 1)
        }
    }

    private static func run(_ words: [Bytes], on console: Console) throws {
        if words.first == Bytes(ShellScripts.request) {
            return try console.write(Completer.answer(Array(words.dropFirst())))
        }
        if words.count == 2, words[0] == Action.webServerWord { return try Action.serveWeb(for: words[1]) }
        if words.isEmpty {
            try Terminal.errors.write(
                Bytes(Help.overview(columns: 80).map { $0.rendered(inColor: false) + "\n" }.joined()))
            exit(2)
        }
        try Action(invocation: Invocation(parsing: words), console: console).run()
    }
}
