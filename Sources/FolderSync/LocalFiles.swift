import Basics
import NoteStore
import SyncCore

// All that syncing knows of this machine's disk. The engine supplies both from the mirror.

package protocol LocalFiles: AnyObject {
    /// How many files are waiting to be written.
    var unwrittenCount: Int { get }
    /// Whether so many more bytes would leave the disk its reserve.
    func hasRoom(for bytes: Int) -> Bool
    /// Whether the first scan is over, and the rules for what travels are up to date.
    var knowsItsFiles: Bool { get }
    /// Why no member syncs a file at this path. Nil if one would.
    func groupExclusion(of path: Path) -> Scope.Exclusion?
    /// Whether moving this directory could change what is ignored inside it.
    func rulesDependOnPlace(of directory: Path) -> Bool
    /// Leaves a borrowed note's file to the person. False if that must wait.
    func release(_ entry: Entry) -> Bool
}

/// Keeps the content of attachments. A write that fails throws a `DiskFault`.
package protocol AttachmentStorage: AnyObject {
    /// Files that may hold the whole blob.
    func holders(of blob: ID) throws -> [Path]
    /// The file that the entry is to replace.
    func predecessor(of entry: Entry) throws -> (path: Path, blob: Blob)?
    func read(piece: Int, of path: Path) -> Bytes?

    /// Some of the blobs that no other member is known to hold.
    func blobsOnlyHere() throws -> [ID]
    func noteHeldElsewhere(_ blobs: [ID]) throws

    func hasRoom(for bytes: Int) -> Bool
    /// Where a download is put together. It may hold the start of one that was cut short.
    func partialPath(of blob: ID) -> Path
    func beginPartial(of blob: ID) throws
    func write(_ bytes: Bytes, asPiece piece: Int, of blob: ID, syncing: Bool) throws
    func completePartial(of partial: ID, as blob: ID) throws
    func removePartial(of blob: ID)
    /// The download that these entries waited for has ended.
    func wake(entries numbers: [Int])

    /// Whether `takeSurplus` or `expireTrashIfDue` has something to do.
    var hasSpaceWork: Bool { get }
    func noteHoldersChanged()
    /// The blobs that this machine would drop if a member kept them.
    func takeSurplus() throws -> [ID]?
    /// Those of `blobs` that others may rely on this machine for.
    func kept(among blobs: [ID]) throws -> [ID]
    func drop(among confirmed: Set<ID>) throws
    func expireTrashIfDue() throws
}
