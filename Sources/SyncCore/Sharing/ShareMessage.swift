import Basics
import TextMerge

/// What a member that carries a share and its guest say to each other. docs/protocols.md describes the exchange.
package enum ShareMessage: Sendable {
    /// From a member: opens the share on this link, and comes again when the group has changed.
    case welcome(Welcome)
    /// From the guest: asks which files differ.
    case survey(Survey)
    case notices(Notices)
    /// From the guest, which sends no more until these are answered.
    case claims(Claims)
    /// One for each claim, as far as they fit. The guest makes the others again.
    case answers([Answer])
    /// From the guest: it has dealt with so many `notices` on this link.
    case receipt(Int)

    package static let mostClaims: Int = 1024
    /// A batch of claims or answers ends with the one that passes this size.
    package static let batchBytes: Int = 2 << 20
}

package struct Welcome: Sendable {
    package var carriers: CarrierList
    /// The member's time. The guest signs its offers by this clock.
    package var wallMillis: Int64
    /// For a single note that had a history of its own so far: a version of that, and the token for it.
    package var handover: (version: Version, token: Bytes)?

    package init(carriers: CarrierList, wallMillis: Int64) {
        (self.carriers, self.wallMillis) = (carriers, wallMillis)
    }
}

package struct Notices: Sendable {
    /// By file, a keyed hash of all that the member would tell of it. Zero if the file is not in the share.
    package var marks: [ID: ID]
    /// In answer to a survey, the buckets that differ. All their files are in `marks`.
    package var buckets: [Int]?

    package init(marks: [ID: ID], buckets: [Int]? = nil) {
        (self.marks, self.buckets) = (marks, buckets)
    }
}

package struct Claims: Sendable {
    package var files: [Claim]
    /// The directories that the guest has moved whole. Their files are moved by offers.
    package var moves: [(from: Path, to: Path)]

    package init(_ files: [Claim], moves: [(from: Path, to: Path)] = []) {
        (self.files, self.moves) = (files, moves)
    }
}

/// Says what the guest has of a file, and asks for the rest.
package struct Claim: Sendable {
    package static let mostParcels: Int = 4096

    package var file: ID
    /// As in `Accord`.
    package var token: Bytes
    package var issuer: ID
    package var offer: Offer?
    /// For a member that is behind: the latest parcels, oldest first.
    package var parcels: [Bytes] = []
    /// Whether the guest has no older ones to give.
    package var hasAllParcels: Bool = false

    package init(file: ID, token: Bytes = [], issuer: ID = .zero, offer: Offer? = nil) {
        (self.file, self.token, self.issuer, self.offer) = (file, token, issuer, offer)
    }

    /// What the guest has done to the file since its token.
    package struct Offer: Sendable {
        package static let mostCollisions: Int = 64

        package var timeMillis: Int64
        package var revision: Revision?
        /// With no token, the hash of the text that `revision` was made on.
        package var formerText: ID?
        /// Of a new attachment.
        package var blob: Blob?
        /// Within the share, if it is new or has changed.
        package var path: Path?
        /// Counts only for a new note.
        package var title: Title = Title([])
        package var isLive: Bool = true
        /// Where the guest's own merge kept several versions, as in `Guess.Subject.crossed`.
        package var collisions: [(firstLine: Int, lineCounts: [Int])] = []

        package init(timeMillis: Int64) {
            self.timeMillis = timeMillis
        }
    }
}

package struct Answer: Sendable {
    package enum Outcome: Sendable {
        case state(FileState)
        /// The member lacks what the token names. The guest sends parcels, or having none left turns to another.
        case behind
        /// Nobody has what the token names. The guest claims the file again without it.
        case adrift
        /// The guest claims it again after the next notice of it. The reason may be empty.
        case wait(reason: Bytes)
        /// The offer is not taken.
        case refused(reason: Bytes)
    }

    package let file: ID
    package let outcome: Outcome

    package init(file: ID, outcome: Outcome) {
        (self.file, self.outcome) = (file, outcome)
    }
}

/// A file as the group has it, from where the guest's claim left off.
package struct FileState: Sendable {
    package static let mostSteps: Int = 32

    /// One machine's run of edits.
    package struct Step: Sendable {
        package let author: Bytes
        package let timeMillis: Int64
        package let revision: Revision

        package init(author: Bytes, timeMillis: Int64, revision: Revision) {
            (self.author, self.timeMillis, self.revision) = (author, timeMillis, revision)
        }
    }

    package var token: Bytes = []
    /// As in `Notices`. With zero, the file has left the share.
    package var mark: ID = .zero
    /// The group's own records that lead from the claim's token to this one, sealed. It may be empty.
    package var parcel: Bytes = []
    /// False if the file had left the share before the claim's offer came.
    package var hasOffer: Bool = true
    package var path: Path = .root
    package var title: Title = Title([])
    package var steps: [Step] = []
    package var blob: Blob?
    /// The machine that made an attachment or deleted the file, by name, and when.
    package var author: Bytes = []
    package var timeMillis: Int64 = 0

    package init() {}
}
