import Basics
import FolderAPI

extension Views {
    func mailboxRows(_ mailboxes: [MailboxStatus]) -> [[Line]] {
        mailboxes.map { mailbox in
            let reached = mailbox.lastReached.map { "reached \(clock.age($0))" } ?? "never reached"
            return [Line(mailbox.place, .cyan), Views.state(of: mailbox), Line(reached, .faint)]
        }
    }

    /// Such as `lacks 3 changes and 1 attachment`.
    static func lack(of mailbox: MailboxStatus) -> String? {
        let parts = [(mailbox.unsent, "change"), (mailbox.unsentFiles, "attachment")].filter { $0.0 > 0 }
        return parts.isEmpty ? nil : "lacks " + Wording.list(parts.map(counted))
    }

    func mailboxes(_ reply: MailboxList) -> [Line] {
        guard !reply.mailboxes.isEmpty else {
            return ["There is no mailbox. Run `notefolder mailbox add PLACE`."]
        }
        let keys: Line =
            reply.recoveryKeys.isEmpty
            ? "No recovery key stands. `notefolder mailbox key` makes one, for when every machine is lost."
            : "Recovery keys: \(reply.recoveryKeys.count), made on \(names(Set(reply.recoveryKeys).sorted { Path($0) < Path($1) }))."
        return Line.table(mailboxRows(reply.mailboxes)) + complaints(reply.mailboxes) + ["", keys]
    }

    func recoveryKey(_ key: String, in reply: MailboxList) -> [Line] {
        let late = reply.mailboxes.contains { $0.problem != nil }
        return [
            "Your recovery key, shown only this once:", "", "    " + Line(key, .bold), "",
            "Keep it away from your machines. Whoever has it and can reach a mailbox can read the folder and join it.",
            "It works until this machine is unpaired.",
        ] + (late ? ["It opens a mailbox only after that has been reached again."] : [])
            + complaints(reply.mailboxes)
    }

    func recovered(_ reply: Recovery) -> [Line] {
        let held =
            [counted(reply.notes, "note")]
            + (reply.attachments > 0 ? [counted(reply.attachments, "attachment")] : [])
        return [
            "Recovered \(Wording.list(held)), with all history.",
            "Still members: \(names(reply.members)). Remove each that is lost with `notefolder unpair NAME`,",
            "and then make a new key with `notefolder mailbox key`.",
        ]
    }

    func complaints(_ mailboxes: [MailboxStatus]) -> [Line] {
        mailboxes.compactMap { $0.complaint ?? $0.missingSentence }.map { Line($0, .yellow) }
    }

    private static func state(of mailbox: MailboxStatus) -> Line {
        let lack = lack(of: mailbox)
        guard mailbox.problem == nil else { return Line("failing" + (lack.map { ", \($0)" } ?? ""), .yellow) }
        return lack.map { Line($0, .yellow) } ?? Line("has every change", .green)
    }
}
