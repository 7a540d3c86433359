import Basics

/// Tells the reads of a search or a backup from an editor's. Such a program lists a directory just before it reads
/// the files in it, and goes on without a pause.
struct Sweeps: Sendable {
    /// Less than a person takes to pick a file from a list.
    private static let beforeFirstReadMillis: Int64 = 400
    private static let betweenReadsMillis: Int64 = 1000
    /// A program that keeps listing one directory must not keep the sweep of another alive.
    private static let directoryIdleMillis: Int64 = 30_000

    /// By the hash of the directory's path.
    private var listings: [Int: (number: UInt32, lastMillis: Int64)] = [:]
    private var count: UInt32 = 0
    private var endMillis: Int64 = .min

    mutating func noteListing(of directory: Path, now: Int64) {
        if now > endMillis { listings = [:] }
        count &+= 1
        listings[directory.hashValue] = (count | 1 << 31, now)
        endMillis = max(endMillis, now + Sweeps.beforeFirstReadMillis)
    }

    /// Notes a read, and returns the listing that it may belong to. That number is never zero.
    /// - Parameter latest: The listing that this file was last read in, since a sweep reads it only once.
    mutating func noteRead(of file: Path, latest: UInt32 = 0, now: Int64) -> UInt32? {
        guard now <= endMillis, case let key = file.parent.hashValue, let listing = listings[key],
            listing.number != latest, now - listing.lastMillis <= Sweeps.directoryIdleMillis
        else { return nil }
        listings[key]?.lastMillis = now
        endMillis = now + Sweeps.betweenReadsMillis
        return listing.number
    }
}
