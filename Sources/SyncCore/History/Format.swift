import Basics

/// Which records a machine can read, and by which rules it merges.
///
/// A machine of format 1 refuses any record or message that it does not know. So a newer one shows its format in
/// a form that the older takes in and passes on unharmed: as the end of a share whose id is the format's number.
/// Real shares have random ids.
package struct Format: Comparable, Sendable {
    package static let first: Format = Format(number: 1)
    package static let current: Format = Format(number: 2)

    package let number: Int

    private init(number: Int) {
        self.number = number
    }

    init?(shareID id: ID) {
        guard id.high == 0, (2...255).contains(id.low) else { return nil }
        number = Int(id.low)
    }

    var shareID: ID { ID(high: 0, low: UInt64(number)) }

    /// Whether a machine of this format can read the record with these bytes.
    package func reads(record bytes: Bytes) -> Bool {
        self > .first || bytes.first ?? 0 < Record.firstTagOfFormat2
    }

    package static func < (left: Format, right: Format) -> Bool {
        left.number < right.number
    }
}
