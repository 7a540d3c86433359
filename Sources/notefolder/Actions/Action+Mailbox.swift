import Basics
import FolderAPI
import MailboxCore
import MailboxStorage
import Posix

extension Action {
    func mailbox(_ command: Command) throws {
        let word = invocation.operand(0)?.printable
        let takesPlace = word != nil && word != "key"
        guard takesPlace == (invocation.operand(1) != nil) else {
            throw UsageError(
                "`mailbox \(word ?? "")` \(takesPlace ? "needs" : "takes no") PLACE.", in: command)
        }
        if invocation.has(.name), word != "recover" {
            throw UsageError("--name goes with `mailbox recover`.", in: command)
        }
        let folder = try locate()
        let place = try invocation.operand(1).map { try Action.mailboxPlace($0, in: folder) }
        let (user, password) = try word == "remove" ? (nil, nil) : credentials(for: place)
        guard word != "recover" else {
            let key = try recoveryKey()
            // A slip should not leave a folder set up.
            _ = try RecoveryCode(parsing: key)
            let request = RecoverRequest {
                ($0.place, $0.user, $0.password) = (place?.spelling ?? [], user, password)
                ($0.key, $0.mayMerge) = (key, invocation.has(.yes))
            }
            let problems = try performAndReport(request, in: folder).problems
            if !problems.isEmpty { throw Failure(problems.joined(separator: "\n")) }
            return
        }
        let request = MailboxRequest {
            $0.action = word.flatMap(MailboxRequest.Action.init) ?? .list
            ($0.place, $0.user, $0.password) = (place?.spelling ?? [], user, password)
        }
        let reply = try performAndReport(request, in: folder)
        if request.action == .add,
            let complaint = reply.mailboxes.first(where: { $0.place == request.place })?.complaint
        {
            throw Failure(complaint)
        }
    }

    /// Links are left as they are, since one may lead to a disk that is not mounted.
    private static func mailboxPlace(_ typed: Bytes, in folder: Place) throws -> MailboxPlace {
        guard !MailboxPlace.isAddress(typed) else { return try MailboxPlace(parsing: typed) }
        let path = folder.absolute(typed)
        let hasDots = path.components.contains { [".", ".."].contains($0.printable) }
        return try MailboxPlace(parsing: (hasDots ? Files.canonical(path) : path).bytes)
    }

    /// With neither, a mailbox that is known keeps its own.
    private func credentials(for place: MailboxPlace?) throws -> (user: Bytes?, password: Bytes?) {
        let labels: (user: Line, password: Line)
        switch place {
        case .directory, nil: return (nil, nil)
        case .webDAV: labels = ("User (or nothing):", "Password:")
        case .s3: labels = ("Access key (or nothing):", "Secret key:")
        }
        guard
            let user = try ThisProcess.variable("NOTEFOLDER_MAILBOX_USER") ?? console.askExactly(labels.user),
            !user.isEmpty
        else { return (nil, nil) }
        return try (
            user,
            ThisProcess.variable("NOTEFOLDER_MAILBOX_PASSWORD")
                ?? console.askExactly(labels.password, hiding: true)
        )
    }

    private func recoveryKey() throws -> Bytes {
        guard
            let key = try ThisProcess.variable("NOTEFOLDER_RECOVERY_KEY")
                ?? console.askExactly("Recovery key:", hiding: true)
        else {
            throw Failure(
                "The recovery key is needed. Put it in NOTEFOLDER_RECOVERY_KEY, or run this on a terminal.")
        }
        return key
    }
}
