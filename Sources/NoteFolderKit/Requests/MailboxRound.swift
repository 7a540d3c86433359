import Basics
import FolderAPI
import FolderEngine
import FolderSync

/// A job's wait for the mailboxes that it has hurried.
struct MailboxRound {
    private static let progressMillis: Int64 = 250

    private(set) var deadline: Int64

    /// - Parameter start: Hurries some mailboxes.
    init(in folder: RunningFolder, at now: Now, start: (Mailboxes) throws -> Void = { $0.hurry() }) throws {
        deadline = now.uptimeMillis + MailboxRound.progressMillis
        if folder.hasMailboxes { try folder.engine.withMailboxes(start) }
        folder.requestTurn()
    }

    /// Nil until each is level with this machine, or has failed.
    func outcome(in folder: RunningFolder) throws -> MailboxList? {
        guard folder.hasMailboxes else { return MailboxList() }
        return try folder.engine.withMailboxes { try $0.isBusy ? nil : $0.list() }
    }

    /// As `outcome`, for a job that has nothing else to wait for or to tell of.
    mutating func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws
        -> MailboxList?
    {
        try folder.requireUnpaused()
        if let outcome = try outcome(in: folder) { return outcome }
        if now.uptimeMillis >= deadline {
            deadline = now.uptimeMillis + MailboxRound.progressMillis
            if let stoppage = try folder.engine.shortfall.stoppage { throw stoppage }
            interim(try folder.status(StatusRequest(), at: now))
        }
        return nil
    }
}

extension RunningFolder {
    var hasMailboxes: Bool { !postRoom.book.entries.isEmpty }
}
