import Glibc
import Synchronization

/// Does one computation after another on a thread that gives way to all other work. Nobody ever waits for it.
///
/// The thread lasts until the worker is let go, so a look at the process's threads shows all the time that the work takes.
package final class IdleWorker<Value: Sendable> {
    private final class Desk: Sendable {
        struct Trays {
            var job: (@Sendable () -> Value)?
            var result: Value?
            var isClosed: Bool = false
        }

        let trays: Mutex<Trays> = Mutex(Trays())
        let bell: Doorbell

        init() throws {
            bell = try Doorbell()
        }

        func serve(waitingWith poller: Poller) {
            // On Linux this holds for the calling thread alone.
            nice(19)
            while !trays.withLock({ $0.isClosed }) {
                guard let job = trays.withLock({ $0.job.take() }) else {
                    try? poller.wait(timeoutMillis: nil)
                    continue
                }
                let result = job()
                trays.withLock { $0.result = result }
            }
        }
    }

    private let desk: Desk

    package init() throws {
        let (desk, poller) = try (Desk(), Poller())
        try poller.add(desk.bell.descriptor.number, .readable) { _ in desk.bell.clear() }
        try runInBackground { desk.serve(waitingWith: poller) }
        self.desk = desk
    }

    deinit {
        desk.trays.withLock { $0.isClosed = true }
        desk.bell.ring()
    }

    /// The result of the one before must have been taken.
    package func start(_ job: @escaping @Sendable () -> Value) {
        desk.trays.withLock { $0.job = job }
        desk.bell.ring()
    }

    /// Nil until the job is done.
    package func takeResult() -> Value? {
        desk.trays.withLock { $0.result.take() }
    }
}
