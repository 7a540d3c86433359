import Basics
import FolderAPI
import PeerLink
import Posix

/// `notefolder client`: joins an editor on the standard streams to the running folder.
///
/// It never blocks on the editor, so one that has stopped reading can still be heard.
package struct LiveClient {
    /// An editor that has left this much unread is given up.
    private static let backlogBytes: Int = 64 << 20
    private static let farewellMillis: Int32 = 2000

    private let folder: ControlClient
    private var session: EditorSession
    private var framing: Framing = Framing()
    private var unsent: Bytes = []
    private var sentCount: Int = 0
    private var isReading: Bool = true
    private var isFolderGone: Bool = false

    /// Throws if nothing is watching the folder.
    package init(sockets: [Path], session: EditorSession) throws {
        var found: ControlClient?
        for path in sockets where found == nil { found = try ControlClient(path: path) }
        guard let found, (try? found.send(LiveRequest().message.encoded())) != nil,
            let first = try found.receive()
        else {
            throw Failure("Live typing needs a folder that is watched. Run `notefolder watch` there.")
        }
        if case .failure(let message) = try Response(decoding: first) { throw Failure(message) }
        (folder, self.session) = (found, session)
    }

    /// Returns when the editor or the folder has gone. Throws if the editor cannot be understood or does not read.
    package mutating func run() throws {
        defer {
            try? Terminal.output.write(Bytes(unsent[sentCount...]), timeoutMillis: LiveClient.farewellMillis)
        }
        for message in try folder.takeReceived() { try take(message) }
        pass(session.takeOutputs())
        while !isFolderGone, isReading || session.isWaiting || session.awaitsSave {
            let (input, output) = (Terminal.input.number, Terminal.output.number)
            let ready = try Readiness.wait(
                toRead: [folder.descriptor] + (isReading && !session.isWaiting ? [input] : []),
                toWrite: unsent.isEmpty ? [] : [output],
                timeoutMillis: isReading ? nil : 5 * LiveClient.farewellMillis)
            guard !ready.isEmpty else { return }
            if ready.contains(output) { write() }
            if ready.contains(input) {
                let bytes = try Terminal.input.read()
                isReading = !bytes.isEmpty
                framing.add(bytes)
            }
            if ready.contains(folder.descriptor) {
                isFolderGone = !folder.read()
                for message in try folder.takeReceived() { try take(message) }
            }
            try takeFromEditor()
            guard unsent.count - sentCount <= LiveClient.backlogBytes else {
                (unsent, sentCount) = ([], 0)
                throw Failure(
                    "The editor has stopped reading, so live typing has ended. Open the note again.")
            }
        }
    }

    private mutating func take(_ message: Bytes) throws {
        switch try Response(decoding: message) {
        case .interim(let value): session.take(try LiveNews(received: value))
        case .started: break
        case .result: isFolderGone = true
        case .failure(let reason):
            isFolderGone = true
            try? Terminal.errors.write(Bytes(reason + "\n"), timeoutMillis: 0)
        }
    }

    private mutating func takeFromEditor() throws {
        defer { pass(session.takeOutputs()) }
        do {
            while !session.isWaiting, let message = try framing.next() { session.take(message: message) }
        } catch {
            session.refuseStream(error)
            throw error
        }
    }

    private mutating func pass(_ outputs: [EditorSession.Output]) {
        for output in outputs {
            switch output {
            case .toFolder(let input):
                if (try? folder.send(input.json.encoded())) == nil { isFolderGone = true }
            case .toEditor(let message): unsent += Framing.framed(message)
            }
        }
    }

    /// What an editor sent before it closed its end still counts, so a failed write only drops what was for it.
    private mutating func write() {
        sentCount =
            (try? Terminal.output.writeSome(unsent[sentCount...])).map { sentCount + $0 } ?? unsent.count
        guard sentCount >= unsent.count / 2 else { return }
        unsent.removeFirst(sentCount)
        sentCount = 0
    }
}
