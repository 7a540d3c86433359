import Basics
import SyncCore

/// What a machine offers, once it has proved the code and before either side has stored any trust.
package struct Proposal: Equatable, Sendable {
    package enum Decision: Sendable {
        case agree
        /// `failure` is for the person here, and `telling` for the person who made the offer.
        case refuse(Failure, telling: String)
    }

    package let machine: Machine
    package let terms: Bytes
}
