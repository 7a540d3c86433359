import Basics
import FolderEngine
import FolderSync
import MailboxCore
import MailboxStorage
import Posix

/// Carries the engine's operations to its mailboxes, and their results back. A mailbox gets its thread when it is first
/// used.
final class PostRoom {
    /// What is in use. It is ahead of the stored book while a new mailbox is being tried.
    private(set) var book: MailboxBook
    private(set) var access: MailboxAccess
    var onResult: (StorageResult, _ ticket: UInt64) -> Void = { _, _ in }

    private let poller: Poller
    private var workers: [Bytes: StorageWorker] = [:]
    /// Of the latest call to each place.
    private var tickets: [Bytes: UInt64] = [:]

    init(book: MailboxBook, seed: Bytes, polls: Bool, isPaused: Bool, poller: Poller) {
        (self.book, self.poller) = (book, poller)
        access = MailboxAccess(key: SigningKey(seed: seed))
        (access.places, access.polls, access.isPaused) = (book.places, polls, isPaused)
    }

    deinit {
        for worker in workers.values { poller.remove(worker.descriptor) }
    }

    func entry(for place: MailboxPlace) -> MailboxBook.Entry? {
        book.entries.first { $0.place == place }
    }

    /// Starts or, with nil, stops using a mailbox.
    func use(_ entry: MailboxBook.Entry?, at place: MailboxPlace, in engine: Engine) throws {
        if let worker = workers.removeValue(forKey: place.spelling) { poller.remove(worker.descriptor) }
        // The worker takes its answer with it, and the engine may be waiting for that. One too many is ignored.
        if let ticket = tickets.removeValue(forKey: place.spelling) {
            onResult(
                .failure(StorageFault("A request was cancelled. It is tried again.", mayPass: true)), ticket)
        }
        let index = book.entries.firstIndex { $0.place == place } ?? book.entries.count
        book.entries.replaceSubrange(
            index..<min(index + 1, book.entries.count), with: entry.map { [$0] } ?? [])
        access.places = book.places
        try engine.adopt(access)
    }

    func setPaused(_ isPaused: Bool, in engine: Engine) throws {
        access.isPaused = isPaused
        try engine.adopt(access)
    }

    func submit(_ call: StorageCall) {
        tickets[call.place] = call.ticket
        do {
            try worker(for: call.place)?.submit(call)
        } catch {
            onResult(.failure(StorageFault("\(error). Close some programs.", mayPass: true)), call.ticket)
        }
    }

    private func worker(for place: Bytes) throws -> StorageWorker? {
        if let worker = workers[place] { return worker }
        guard let entry = book.entries.first(where: { $0.place.spelling == place }) else { return nil }
        let worker = try StorageWorker(place: entry.place, credentials: entry.credentials)
        try poller.add(worker.descriptor, .readable) { [unowned self] _ in
            for (ticket, result) in workers[place]?.takeResults() ?? [] { onResult(result, ticket) }
        }
        workers[place] = worker
        return worker
    }
}
