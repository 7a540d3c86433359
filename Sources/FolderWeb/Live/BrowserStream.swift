import Basics
import FolderAPI
import PeerLink
import Posix
import Synchronization

/// `/api/stream`: all that one tab is told as it happens, which is the list of notes, others' typing, and that the status
/// has changed. Its own thread waits in `next`, while others bring what the tab posts.
final class BrowserStream: Sendable {
    private struct State {
        let catalogue: ControlClient
        let events: ControlClient
        let live: ControlClient
        var session: BrowserSession = BrowserSession()
        var unsent: [JSON]
        var isOver: Bool = false

        mutating func passOutputs() {
            for output in session.takeOutputs() {
                switch output {
                case .toBrowser(let message): unsent.append(message)
                case .toFolder(let input): if (try? live.send(input.json.encoded())) == nil { isOver = true }
                }
            }
        }
    }

    /// The events that say nothing new about the status. The list tells of them.
    private static let quietEvents: Set<Event.Kind> = [.saved, .received, .renamed, .deleted]

    let id: ID
    let device: Doorman.Device
    private let descriptors: [Int32]
    private let doorbell: Doorbell
    private let state: Mutex<State>

    init(for device: Doorman.Device, of folder: FolderLink, hasAuthority: Bool) throws {
        var random = SystemRandomNumberGenerator()
        (id, self.device, doorbell) = (ID(using: &random), device, try Doorbell())
        let hello: JSON = [
            "type": "hello", "stream": JSON(id), "name": .string(try folder.ask(StatusRequest()).name),
            "device": .string(device.name),
            "authority": JSON(hasAuthority),
        ]
        let state = try State(
            catalogue: folder.open(CatalogueRequest()), events: folder.open(EventsRequest()),
            live: folder.open(LiveRequest()),
            unsent: [hello])
        descriptors = [state.catalogue.descriptor, state.events.descriptor, state.live.descriptor]
        self.state = Mutex(state)
    }

    func take(_ messages: [JSON]) {
        change { session in for message in messages { session.take(message) } }
    }

    func giveWay(to note: Path) {
        change { $0.giveWay(to: note) }
    }

    func end() {
        state.withLock { $0.isOver = true }
        doorbell.ring()
    }

    /// Waits for something to send. Nil once the folder has gone, or the browser on `socket`.
    func next(for socket: Int32) -> [JSON]? {
        let pingMillis = Now.current().uptimeMillis + Int64(Calls.heartbeatMillis)
        while true {
            let (lines, isOver) = state.withLock { state in
                defer { state.unsent = [] }
                return (state.unsent, state.isOver)
            }
            guard lines.isEmpty else { return lines }
            let waitMillis = Int32(max(0, pingMillis - Now.current().uptimeMillis))
            guard !isOver,
                let ready = try? Readiness.wait(
                    toRead: descriptors + [socket, doorbell.descriptor.number], toWrite: [],
                    timeoutMillis: waitMillis),
                !ready.contains(socket)
            else { return nil }
            guard !ready.isEmpty else { return [["type": "ping"]] }
            doorbell.clear()
            state.withLock { state in
                do { try BrowserStream.read(ready, into: &state) } catch { state.isOver = true }
            }
        }
    }

    private func change(_ body: (inout BrowserSession) -> Void) {
        let hasNews = state.withLock { state in
            body(&state.session)
            state.passOutputs()
            return state.isOver || !state.unsent.isEmpty
        }
        if hasNews { doorbell.ring() }
    }

    private static func read(_ ready: [Int32], into state: inout State) throws {
        var hasEnded = false
        func interims(from client: ControlClient) throws -> [JSON] {
            guard ready.contains(client.descriptor) else { return [] }
            if !client.read() { hasEnded = true }
            return try client.takeReceived().compactMap { message in
                let response = try Response(decoding: message)
                if response.isFinal { hasEnded = true }
                if case .interim(let value) = response { return value.json } else { return nil }
            }
        }
        for news in try interims(from: state.live) { state.session.take(try LiveNews(reading: news)) }
        state.passOutputs()
        for news in try interims(from: state.catalogue) {
            state.unsent.append(
                .object([JSON.Member(key: Bytes("type"), value: "notes")] + (news.members ?? [])))
        }
        if try interims(from: state.events).contains(where: {
            try !quietEvents.contains(Event(reading: $0).kind)
        }) {
            state.unsent.append(["type": "changed"])
        }
        if hasEnded { state.isOver = true }
    }
}
