import Basics
import NoteStore
import SyncCore
import TextMerge

/// One item of the ledger's feed. The feed is all that history tells files, shares and open buffers: it knows
/// none of them.
package enum LedgerChange {
    /// The entry's text, title, place or life may have changed.
    case updated(Entry)
    /// A note that was known already has a new record, or another note's history.
    case amended(Entry)
    /// A path that the entry wants has come free.
    case pathFreed(for: Entry)
    /// Two entries have become one. Each is `updated` next.
    case joined(kept: Entry, absorbed: Entry)
    /// The entry's history is erased. `blob` is what it held, if it was an attachment.
    case purged(Entry, blob: Blob?)
    /// A file that is purged, or has left its share, had edits that came too late. `heir` is a new one with its text at
    /// `lastVersion`.
    case succeeded(Entry, heir: Entry, lastVersion: Version)
    /// The entry of a share that has ended is no more.
    case removed(Entry)
    case directoryMoved(from: Path, to: Path)
    /// This machine has lent a note, which was then at `version`.
    case lent(share: ID, version: Version)
    /// The person has moved a directory within a borrowed subfolder. Both paths are from the top of that.
    case borrowedDirectoryMoved(share: ID, from: Path, to: Path)
    /// Members, shares or what guests may get have changed.
    case accessChanged
    case guessed(ID)
}

package protocol LedgerFollower: AnyObject {
    /// Called within the transaction that makes the change, so whatever the follower stores is committed with
    /// it. The follower must add no record meanwhile.
    func follow(_ change: LedgerChange) throws
}
