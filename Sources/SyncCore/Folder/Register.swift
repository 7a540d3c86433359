import Basics

/// A new value for a register, with the records whose values its author saw there.
package struct Edition<Value: BinaryValue & Equatable & Sendable>: Equatable, Sendable, BinaryValue {
    package let value: Value
    package let stamp: Stamp
    package let replaces: [ID]

    package init(value: Value, stamp: Stamp, replaces: [ID]) {
        self.value = value
        self.stamp = stamp
        self.replaces = replaces
    }

    package func write(to writer: inout ByteWriter) {
        writer.put(value)
        writer.put(stamp)
        writer.put(replaces)
    }

    package init(from reader: inout ByteReader) throws {
        self.init(value: try reader.take(), stamp: try reader.take(), replaces: try reader.takeList())
    }
}

/// A name or title that several machines may set at once. The latest by logical clock wins, and the
/// others stay visible until somebody who has seen them sets it again.
package struct Register<Value: BinaryValue & Equatable & Sendable>: Equatable, Sendable, BinaryValue {
    package struct Claim: Equatable, Sendable {
        package let record: ID
        package let value: Value
        package let stamp: Stamp
    }

    /// The winner is last.
    package private(set) var claims: [Claim] = []

    package init() {}

    package var winner: Claim? { claims.last }

    /// The claims that lost to a different value.
    package var losers: [Claim] { claims.filter { $0.value != winner?.value } }

    package var hasLosers: Bool { claims.count > 1 && !losers.isEmpty }

    package func edition(_ value: Value, stamp: Stamp) -> Edition<Value> {
        Edition(value: value, stamp: stamp, replaces: claims.map(\.record))
    }

    package mutating func apply(_ edition: Edition<Value>, record: ID) {
        claims.removeAll { edition.replaces.contains($0.record) }
        add([Claim(record: record, value: edition.value, stamp: edition.stamp)])
    }

    /// Drops the claims that came after an edition which replaces them, as they can through a mailbox with a gap.
    /// - Parameter replaced: What all the editions so far replace.
    package mutating func dropOvertaken(_ replaced: Set<ID>) {
        claims.removeAll { replaced.contains($0.record) }
    }

    package mutating func absorb(_ other: Register) {
        add(other.claims)
    }

    private mutating func add(_ more: [Claim]) {
        claims = (claims + more).sorted { ($0.stamp.clock, $0.record) < ($1.stamp.clock, $1.record) }
    }

    package func write(to writer: inout ByteWriter) {
        writer.list(claims) { writer, claim in
            writer.id(claim.record)
            writer.put(claim.value)
            writer.put(claim.stamp)
        }
    }

    package init(from reader: inout ByteReader) throws {
        claims = try reader.list { try Claim(record: $0.id(), value: $0.take(), stamp: $0.take()) }
    }
}
