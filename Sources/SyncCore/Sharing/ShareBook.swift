import Basics

/// A share that belongs to the group, so that any member may carry it.
package struct GroupShare: Sendable {
    package enum Subject: Equatable, Sendable {
        case note(ID)
        /// Several if so many had the one path when it was shared.
        case directories([ID])
    }

    package let share: Share
    package let subject: Subject
    package let signature: Signature

    package init(share: Share, subject: Subject, signature: Signature) {
        (self.share, self.subject, self.signature) = (share, subject, signature)
    }

    package var id: ID { share.id }
    package var guest: ID { share.partner.id }

    /// Empty for a single note.
    package var directories: [ID] { if case .directories(let ids) = subject { ids } else { [] } }
}

/// The machines of a group, as much as a guest is told of them. Two lists unite in any order, as grants do.
package struct CarrierList: Equatable, Sendable, BinaryValue {
    private static let limit: Int = 1024

    /// By grant.
    private var standing: [ID: Machine] = [:]
    /// The machine of each grant that was withdrawn.
    private var revoked: [ID: ID] = [:]

    package init(standing: [ID: Machine] = [:], revoked: [ID: ID] = [:]) {
        (self.standing, self.revoked) = (standing, revoked)
    }

    /// - Parameter maker: The machine that made the share. It counts until it is known to have been removed.
    package func machines(with maker: Machine) -> [Machine] {
        let all =
            (revoked.values.contains(maker.id) ? [] : [maker])
            + standing.sorted { $0.key < $1.key }.map(\.value)
        return Dictionary(all.map { ($0.id, $0) }) { $1 }.values.sorted { $0.id < $1.id }
    }

    /// Stays as it is if it would pass its limit.
    package func uniting(_ other: CarrierList) -> CarrierList {
        let gone = revoked.merging(other.revoked) { own, _ in own }
        let rest = standing.merging(other.standing) { own, _ in own }.filter { gone[$0.key] == nil }
        return max(gone.count, rest.count) > Self.limit ? self : CarrierList(standing: rest, revoked: gone)
    }

    package func write(to writer: inout ByteWriter) {
        writer.list(standing.sorted { $0.key < $1.key }) {
            $0.id($1.key)
            $0.put($1.value)
        }
        writer.list(revoked.sorted { $0.key < $1.key }) {
            $0.id($1.key)
            $0.id($1.value)
        }
    }

    package init(from reader: inout ByteReader) throws {
        let machines = try reader.list(atMost: Self.limit) { try ($0.id(), Machine(from: &$0)) }
        let removals = try reader.list(atMost: Self.limit) { try ($0.id(), $0.id()) }
        self.init(standing: Dictionary(machines) { $1 }, revoked: Dictionary(removals) { $1 })
    }
}

/// The secret with which members seal what a guest keeps for them. The guest never has it.
package struct ShareSecret: Equatable, Sendable, BinaryValue {
    package let bytes: Bytes

    /// The same seed and share always give the same secret, so a restored machine makes no second one.
    package init(seed: Bytes, share: ID) {
        bytes = [0, 1].flatMap { ID(hashing: Bytes("notefolder share") + [$0] + seed + share.bytes).bytes }
    }

    package func write(to writer: inout ByteWriter) { writer.raw(bytes) }
    package init(from reader: inout ByteReader) throws { bytes = try reader.raw(32) }
}

/// The records of format 2 about shares.
package enum ShareEvent: Sendable {
    /// A member shares a subfolder.
    case lend(Share, directories: [ID], Signature)
    /// From now on any member carries the share.
    case secret(share: ID, ShareSecret)
    /// This machine is the guest of a subfolder, and keeps it at this path. A later record moves it.
    case borrow(Share, Path, Stamp)
    /// This machine is the guest, and these machines carry the share.
    case carriers(share: ID, CarrierList)
    /// What a guest signed so arrived at quite another time, by a member's clock.
    case arrival(Signature, wallMillis: Int64)
}

/// What the `ShareEvent`s come to. It knows nothing of which shares have ended.
package struct ShareBook: Sendable {
    package private(set) var subfolders: [ID: GroupShare] = [:]
    package private(set) var secrets: [ID: ShareSecret] = [:]
    /// Where each borrowed subfolder is kept.
    package private(set) var roots: [ID: Path] = [:]
    package private(set) var carriers: [ID: CarrierList] = [:]
    private var arrivals: [Signature: Int64] = [:]

    mutating func apply(_ event: ShareEvent) {
        switch event {
        case .lend(let share, let directories, let signature):
            guard subfolders[share.id] == nil else { return }
            subfolders[share.id] = GroupShare(
                share: share, subject: .directories(directories), signature: signature)
        case .secret(let share, let secret): secrets[share] = secrets[share] ?? secret
        case .borrow(let share, let path, _): roots[share.id] = path
        case .carriers(let share, let list): carriers[share] = list
        case .arrival(let signature, let millis):
            arrivals[signature] = max(arrivals[signature] ?? .min, millis)
        }
    }

    /// When something that a guest signed reached the group, if that was not at about the time that it names.
    package func arrivalMillis(of signature: Signature) -> Int64? {
        arrivals[signature]
    }
}
