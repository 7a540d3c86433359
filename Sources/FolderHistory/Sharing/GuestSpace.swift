import Basics
import NoteStore
import SyncCore

/// Counts what each guest has added to the history. Every member counts the same records, whoever carried them.
package struct GuestSpace {
    private let ledger: Ledger

    package init(ledger: Ledger) {
        self.ledger = ledger
    }

    package var limitBytes: Int { ledger.context.settings.guestLimitBytes ?? Limits.guestBytes }

    /// Why the guest cannot add so much more. Nil if it can.
    package func refusal(of bytes: Int, from guest: ID) throws -> String? {
        let used = try ledger.store.number(for: key(of: guest))
        guard bytes > 0, bytes > limitBytes - min(used, limitBytes) else { return nil }
        return "it needs \(grouped(bytes)) bytes, and this guest has used \(grouped(used)) of its limit of "
            + "\(grouped(limitBytes)). The owner can raise guestLimitBytes in .notefolder/config.json."
    }

    func count(_ event: NodeEvent, recordBytes: Int) throws {
        guard let guest = event.author, ledger.roster.isGuest(guest) else { return }
        let fileBytes =
            switch event {
            case .createAttachment(_, let blob, _): Limits.guestFileBytes + blob.size
            case .createNote: Limits.guestFileBytes
            default: 0
            }
        let used = try ledger.store.number(for: key(of: guest))
        try ledger.store.setNumber(used &+ recordBytes &+ fileBytes, for: key(of: guest))
    }

    private func key(of guest: ID) -> String { "space \(guest)" }
}
