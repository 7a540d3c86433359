import MailboxCore
import Posix
import Synchronization

/// Carries out one mailbox's operations in order, on a thread of its own, so that a slow server or a hung mount holds
/// nothing else up. Letting go of the worker ends the thread, and does not wait for it.
package final class StorageWorker {
    private final class Desk: Sendable {
        struct Trays {
            var calls: [StorageCall] = []
            var results: [(ticket: UInt64, result: StorageResult)] = []
            var isClosed: Bool = false
        }

        let trays: Mutex<Trays> = Mutex(Trays())
        let called: Doorbell
        let answered: Doorbell

        init() throws {
            (called, answered) = try (Doorbell(), Doorbell())
        }

        func serve(_ place: MailboxPlace, as credentials: Credentials?, waitingWith poller: Poller) {
            let isOpen = { !self.trays.withLock { $0.isClosed } }
            let storage = place.open(as: credentials, isWanted: isOpen)
            while isOpen() {
                guard let call = trays.withLock({ $0.calls.isEmpty ? nil : $0.calls.removeFirst() }) else {
                    try? poller.wait(timeoutMillis: nil)
                    continue
                }
                let result = storage.perform(call.operation)
                trays.withLock { $0.results.append((call.ticket, result)) }
                answered.ring()
            }
        }
    }

    private let desk: Desk

    package init(place: MailboxPlace, credentials: Credentials?) throws {
        let (desk, poller) = try (Desk(), Poller())
        try poller.add(desk.called.descriptor.number, .readable) { _ in desk.called.clear() }
        try runInBackground { desk.serve(place, as: credentials, waitingWith: poller) }
        self.desk = desk
    }

    deinit {
        desk.trays.withLock { $0.isClosed = true }
        desk.called.ring()
    }

    /// Is readable while there are results.
    package var descriptor: Int32 { desk.answered.descriptor.number }

    package func submit(_ call: StorageCall) {
        desk.trays.withLock { $0.calls.append(call) }
        desk.called.ring()
    }

    package func takeResults() -> [(ticket: UInt64, result: StorageResult)] {
        desk.answered.clear()
        return desk.trays.withLock { trays in
            defer { trays.results = [] }
            return trays.results
        }
    }
}
