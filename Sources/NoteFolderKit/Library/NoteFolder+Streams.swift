import Basics
import Dispatch
import FolderAPI
import Posix

/// Following a folder that is running, here or as a `notefolder watch`. A stream ends when the folder stops,
/// and lets go of it when its task is cancelled or the stream is dropped.
extension NoteFolder {
    /// A reader that falls further behind than this misses the oldest events.
    private static let bufferedEvents: Int = 10_000

    /// Every event from the moment that this returns.
    public func events() async throws -> AsyncThrowingStream<FolderEvent, any Error> {
        try await stream(EventsRequest(), keeping: NoteFolder.bufferedEvents, awaitingFirst: false) {
            event, _ in FolderEvent(event)
        }
    }

    /// The note as it is, and then again after each change to its text, title or path. A slow reader gets
    /// only the latest. The stream also ends when the note is deleted.
    public func follow(_ path: [UInt8]) async throws -> AsyncThrowingStream<Note, any Error> {
        try await stream(OpenRequest { $0.note = Path(path) }, keeping: 1, awaitingFirst: true) {
            update, last in
            guard let content = update.edits.applied(to: last?.content ?? []) else {
                throw Failure("The running `notefolder watch` is of another version. Restart it.")
            }
            return Note(
                id: update.note.description, path: update.path.bytes, title: update.title,
                version: update.version, content: content)
        }
    }

    /// Returns once the folder has taken the request up, or with `awaitingFirst` once there is an element.
    /// - Parameter next: Makes an element from an interim reply and the element before it.
    private func stream<Asked: Request, Element: Sendable>(
        _ request: Asked, keeping count: Int, awaitingFirst: Bool,
        next: @escaping @Sendable (Asked.Interim, Element?) throws -> Element
    ) async throws -> AsyncThrowingStream<Element, any Error> {
        let (stream, sink) = AsyncThrowingStream.makeStream(
            of: Element.self, bufferingPolicy: .bufferingNewest(count))
        let stop = try StopFlag()
        sink.onTermination = { _ in stop.raise() }
        try await withCheckedThrowingContinuation { (continuation: CheckedContinuation<Void, any Error>) in
            DispatchQueue(label: "notefolder.stream").async { [path] in
                var (waiting, last): (CheckedContinuation<Void, any Error>?, Element?) = (continuation, nil)
                do {
                    _ = try FolderClient(folder: path, stop: stop).perform(
                        request, onStart: { if !awaitingFirst { waiting.take()?.resume() } },
                        interim: {
                            let element = try next($0, last)
                            last = element
                            sink.yield(element)
                            waiting.take()?.resume()
                        })
                    sink.finish()
                    waiting?.resume()
                } catch {
                    sink.finish(throwing: error)
                    waiting?.resume(throwing: error)
                }
            }
        }
        return stream
    }
}
