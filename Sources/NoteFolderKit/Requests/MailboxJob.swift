import Basics
import FolderAPI
import FolderEngine
import FolderSync
import MailboxCore
import MailboxStorage
import Posix

/// `mailbox add`, `key` and `recover`: each ends when its round has.
private struct MailboxJob: Job {
    var round: MailboxRound
    var trial: Trial?
    let reply: (MailboxList, RunningFolder, Now) throws -> any JSONValue

    var deadline: Int64? { round.deadline }

    mutating func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws -> (
        any JSONValue
    )? {
        do {
            if try trial?.keepIfProved(in: folder) == true { trial = nil }
            guard let list = try round.advance(in: folder, at: now, interim: interim) else { return nil }
            if let place = trial?.place.spelling {
                let problem = list.mailboxes.first { $0.place == place }?.complaint
                throw Failure(problem ?? "The mailbox was removed meanwhile.")
            }
            return try reply(list, folder, now)
        } catch {
            cancel(in: folder)
            throw error
        }
    }

    func cancel(in folder: RunningFolder) {
        if let trial { try? folder.postRoom.use(trial.former, at: trial.place, in: folder.engine) }
    }
}

/// A mailbox that is in use, and is stored only once it has worked. So a slip in an address or a password changes
/// nothing, while a long first transfer that is cut short goes on with the next `sync`.
private struct Trial {
    let place: MailboxPlace
    let former: MailboxBook.Entry?

    init(of typed: Bytes, user: Bytes?, password: Bytes?, in folder: RunningFolder) throws {
        try folder.requireUnpaused()
        place = try MailboxPlace(parsing: typed)
        former = folder.postRoom.entry(for: place)
        if case .directory(let path) = place, folder.home.path.contains((try? Files.canonical(path)) ?? path)
        {
            throw Failure("\(path) is inside the notes folder. Give the mailbox a place outside it.")
        }
        guard former != nil || folder.postRoom.book.entries.count < MailboxBook.mostEntries else {
            throw Failure("A folder can have \(MailboxBook.mostEntries) mailboxes. Remove one first.")
        }
        guard !((user ?? []) + (password ?? [])).contains(where: { $0 < 0x20 }) else {
            throw Failure("The user or password holds a line break or control code. Give it without.")
        }
        let credentials = user.map { Credentials(user: $0, password: password ?? []) } ?? former?.credentials
        try folder.postRoom.use(
            MailboxBook.Entry(place: place, credentials: credentials), at: place, in: folder.engine)
    }

    func keepIfProved(in folder: RunningFolder) throws -> Bool {
        guard try folder.engine.withMailboxes({ $0.isProved(place.spelling) }) else { return false }
        try folder.postRoom.book.write()
        return true
    }
}

extension MailboxRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        switch action {
        case .list: break
        case .remove:
            let place = try MailboxPlace(parsing: place)
            guard folder.postRoom.entry(for: place) != nil else {
                throw Failure(
                    "\(place.spelling.printable) is no mailbox of this folder. `notefolder mailbox` lists them."
                )
            }
            try folder.postRoom.use(nil, at: place, in: folder.engine)
            try folder.postRoom.book.write()
        case .check: return MailboxJob(round: try MailboxRound(in: folder, at: now)) { list, _, _ in list }
        case .add:
            let trial = try Trial(of: place, user: user, password: password, in: folder)
            let round = try MailboxRound(in: folder, at: now) { $0.confirm(trial.place.spelling) }
            return MailboxJob(round: round, trial: trial) { list, _, _ in list }
        case .key: return try makeKey(in: folder, at: now)
        }
        return Settling(result: try folder.engine.withMailboxes { try $0.list() }, deadline: nil)
    }

    private func makeKey(in folder: RunningFolder, at now: Now) throws -> any Job {
        try folder.requireUnpaused()
        guard folder.hasMailboxes else {
            throw Failure(
                "A recovery key opens a mailbox, and this folder has none. Run `notefolder mailbox add PLACE`."
            )
        }
        var random = SystemRandomNumberGenerator()
        let code = RecoveryCode(secret: ID(using: &random))
        let round = try MailboxRound(in: folder, at: now) {
            try $0.grantRecovery(to: code)
            $0.hurry()
        }
        return MailboxJob(round: round) { list, _, _ in
            var list = list
            list.key = code.text
            return list
        }
    }
}

extension RecoverRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        let code = try RecoveryCode(parsing: key)
        // A recovery that was cut short is simply run again.
        if try !folder.engine.withMailboxes({ $0.knows(code) }) {
            guard !folder.engine.peers.contains(where: { $0.role == .member }) else {
                throw Failure(
                    "\(folder.home.path) is paired with other machines, which would all join the recovered group. Recover into a new folder, with --folder DIR."
                )
            }
            guard mayMerge || !Screening.hasContent(folder, at: now) else {
                throw Failure(
                    "\(folder.home.path) holds notes, which would be merged with the recovered ones and go to that group. Add --yes if you mean it, or name a new folder with --folder DIR."
                )
            }
        }
        let trial = try Trial(of: place, user: user, password: password, in: folder)
        let place = trial.place.spelling
        let round = try MailboxRound(in: folder, at: now) { $0.recover(from: place, with: code) }
        return MailboxJob(round: round, trial: trial) { list, folder, now in
            if let problem = list.mailboxes.first(where: { $0.place == place })?.complaint {
                throw Failure("\(problem) What has arrived is kept; run this again for the rest.")
            }
            let (status, shortfall) = try (folder.status(StatusRequest(), at: now), folder.engine.shortfall)
            let hasGaps = try folder.engine.withMailboxes { $0.hasForgone(at: place) }
            return Recovery {
                ($0.notes, $0.attachments) = (status.notes, status.attachments)
                $0.members = status.peers.filter { $0.role == .member }.map(\.name)
                $0.problems =
                    (hasGaps
                        ? [
                            "Part of the mailbox is damaged or missing, so some changes could not be brought back."
                        ] : [])
                    + list.mailboxes.filter { $0.place == place }.compactMap(\.missingSentence)
                    + (shortfall.failure.map { [$0.description] } ?? [])
            }
        }
    }
}
