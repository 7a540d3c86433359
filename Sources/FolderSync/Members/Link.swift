import Basics
import SyncCore

/// What is known of one linked machine, for as long as the link lasts.
final class Link {
    let peer: ID
    let isMember: Bool
    /// The peer's number in the store.
    var number: Int = 0
    var feed: Feed?
    /// What the peer has said that it can read.
    var format: Format = .first
    var refusals: Refusals = Refusals()
    /// Whether it has said if our cursor was found. Until then, what it sent us is not known to be there.
    var hasVerdict: Bool = false
    /// Whether its batches follow on from our cursor.
    var isReceiving: Bool = false
    /// The size of a batch that was turned away for lack of space.
    var neededBytes: Int?
    var receipts: Receipts = Receipts()
    /// Records of its log that are still to come, and the most that there were in this catch-up.
    var progress: (remaining: Int, total: Int)?
    var theirProbe: Int?
    var probeSent: Int = 0
    var probeAnswered: Int = 0

    init(peer: ID, isMember: Bool) {
        (self.peer, self.isMember) = (peer, isMember)
    }
}
