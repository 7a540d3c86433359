import NoteStore
import SyncCore

/// Rebuilds a history from the log of a damaged one.
///
/// Only records are taken over, each checked against its id, and all else is worked out from them again. A
/// record that is unreadable, or builds on one that is, comes from a peer. The first scan then ties each file
/// to its note, as after any loss of the history.
package enum Salvage {
    private static let recordsPerCommit: Int = 1024

    package static func replay(_ damaged: Store, into ledger: Ledger, commit: () throws -> Void) throws {
        var count = 0
        try damaged.forEachSoundRecord { row in
            // A share's history comes from its partner, and whom to trust from the roster's copy.
            guard !row.isPrivate, let record = try? Record(decoding: row.bytes) else { return }
            if case .roster = record { return }
            do {
                try ledger.add(record, from: .relayed, received: row.bytes)
            } catch let error where !(error is StoreError) {}
            count += 1
            guard count.isMultiple(of: recordsPerCommit) else { return }
            try commit()
            ledger.endTurn(resting: false, catchingUp: true)
        }
    }
}
