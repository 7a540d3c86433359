import Basics

/// Names a change. It is a hash of the change, so it never has two meanings.
public struct ChangeID: Hashable, Comparable, Sendable, CustomStringConvertible {
    package let raw: ID

    package init(_ raw: ID) {
        self.raw = raw
    }

    /// Parses what `description` gives.
    public init?(_ description: String) {
        guard let raw = ID(hex: description.utf8) else { return nil }
        self.raw = raw
    }

    /// 32 hexadecimal digits.
    public var description: String { raw.description }

    // These two are spelled out so that this module can inline them. The id is a hash already, so half of it will do.
    public static func == (left: ChangeID, right: ChangeID) -> Bool {
        left.raw.low == right.raw.low && left.raw.high == right.raw.high
    }

    public func hash(into hasher: inout Hasher) {
        hasher.combine(raw.low)
    }

    public static func < (left: ChangeID, right: ChangeID) -> Bool {
        (left.raw.high, left.raw.low) < (right.raw.high, right.raw.low)
    }
}

/// A point in a history: some changes and all that they descend from.
public struct Version: Hashable, Sendable {
    /// The version before any change.
    public static let empty: Version = Version([])

    /// In ascending order, without repeats.
    public internal(set) var heads: [ChangeID]

    public init(_ heads: [ChangeID]) {
        self.heads = heads.isAscending ? heads : Set(heads).sorted()
    }
}

extension [ChangeID] {
    /// Whether each id is greater than the one before it.
    var isAscending: Bool {
        indices.dropFirst().allSatisfy { self[$0 - 1] < self[$0] }
    }
}
