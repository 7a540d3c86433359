import Basics
import Glibc
import Posix
import Synchronization

#if !PlainInotify
    import CInotifyTools
#endif

/// An inotify instance and the way its events are read.
protocol EventSource: AnyObject {
    var inotify: Inotify { get }

    /// Hands over waiting events without waiting for more. False if it stopped at `limit` with some left.
    func drain(limit: Int, _ handle: (Inotify.Event) -> Void) -> Bool
}

/// Whether libinotifytools, which has one instance for each process, is taken. Every instance is made under
/// this lock, so that none can be mistaken for the library's.
private let libraryIsTaken = Mutex(false)

/// The library's instance if it is linked and free, and otherwise a plain one.
func openEventSource() throws -> any EventSource {
    #if !PlainInotify
        if let source = LibraryEventSource.take() { return source }
    #endif
    return try PlainEventSource()
}

final class PlainEventSource: EventSource {
    private let descriptor: Descriptor
    private let buffer: UnsafeMutableRawBufferPointer

    init() throws {
        descriptor = try libraryIsTaken.withLock { _ in try Inotify.open() }
        buffer = .allocate(byteCount: 32 << 10, alignment: 8)
    }

    deinit { buffer.deallocate() }

    var inotify: Inotify { Inotify(number: descriptor.number) }

    func drain(limit: Int, _ handle: (Inotify.Event) -> Void) -> Bool {
        var count = 0
        while count < limit {
            let mayHaveMore = inotify.read(through: buffer) {
                count += 1
                handle($0)
            }
            if !mayHaveMore { return true }
        }
        return false
    }
}

#if !PlainInotify
    /// libinotifytools makes the instance and reads its events. Watches are added directly, because the
    /// library's own table of paths goes stale when a directory is renamed or made again.
    final class LibraryEventSource: EventSource {
        let inotify: Inotify

        private init(number: Int32) {
            inotify = Inotify(number: number)
        }

        /// The library does not tell its descriptor, but gets the lowest free number like anyone else.
        static func take() -> LibraryEventSource? {
            let number: Int32? = libraryIsTaken.withLock { isTaken in
                guard !isTaken,
                    let lowest = try? Directory.current.open("/", flags: Directory.pathOnly).descriptor
                        .number,
                    lowest < FD_SETSIZE / 2,  // The library aborts on a number too high for `select`.
                    inotifytools_initialize() == 1
                else { return nil }
                guard (try? Directory.current.target(ofLink: .descriptor(lowest))) == "anon_inode:inotify",
                    fcntl(lowest, F_SETFD, FD_CLOEXEC) == 0
                else {
                    inotifytools_cleanup()
                    return nil
                }
                isTaken = true
                return lowest
            }
            return number.map { LibraryEventSource(number: $0) }
        }

        deinit {
            // Events that the library has read ahead would outlive its cleanup and reach the next owner.
            _ = drain(limit: .max) { if $0.watch >= 0 { inotify.unwatch($0.watch) } }
            libraryIsTaken.withLock { isTaken in
                inotifytools_cleanup()
                isTaken = false
            }
        }

        func drain(limit: Int, _ handle: (Inotify.Event) -> Void) -> Bool {
            for _ in 0..<limit {
                // Of the library's ways to ask, only this one neither waits nor spins.
                guard let event = inotifytools_next_events(0, 1) else { return true }
                handle(Inotify.Event(copying: event))
            }
            return false
        }
    }
#endif
