import Basics
import FolderAPI
import NoteStore
import SyncCore

/// A request that history can answer by itself. Like every handler, it checks everything before it writes
/// anything.
package protocol HistoryRequest: Request {
    func answer(from history: History) throws -> Reply
}

/// The ledger, with what clients need beside it.
package final class History {
    package let ledger: Ledger
    package let guesses: Guesses
    package let typing: Typing
    let buffers: Buffers
    let search: SearchIndex

    package init(ledger: Ledger, buffers: Buffers, typing: Typing, catalogues: Catalogues = Catalogues())
        throws
    {
        (self.ledger, self.buffers, self.typing) = (ledger, buffers, typing)
        guesses = Guesses(ledger: ledger)
        search = try SearchIndex(ledger: ledger)
        try buffers.start(following: ledger)
        try typing.start(following: ledger)
        catalogues.start(following: ledger)
    }

    package var finder: Finder { Finder(ledger: ledger) }

    /// Readies some of the notes that the next search would have to read, and returns whether more are left.
    package func prepareSearch() throws -> Bool {
        try search.prepare()
    }

    /// What waits in `review`: by path, and oldest first within one.
    package func openItems() throws -> [OpenItem] {
        // The machine that talks to a guest finds their collisions both as conflicts and as guesses.
        var seen: Set<ID> = []
        let all =
            try Conflicts(ledger: ledger).items() + RivalFiles(ledger: ledger).items() + guesses.items()
            + Strays(ledger: ledger).items()
        return all.filter { seen.insert($0.id).inserted }.sorted {
            ($0.path, $0.timeMillis, $0.id) < ($1.path, $1.timeMillis, $1.id)
        }
    }
}

extension Timestamp {
    package init(of signature: Signature?) {
        self.init(wallMillis: signature?.timeMillis ?? 0)
    }
}
