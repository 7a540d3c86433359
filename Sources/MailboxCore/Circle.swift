import Basics
import SyncCore

/// Who may read and write a mailbox, as one machine's roster has it.
package struct Circle: Sendable {
    /// The public keys of the members, this machine among them.
    package private(set) var members: [Writer: Bytes] = [:]
    /// The recovery keys that stand. They may write keyrings, and so let a machine in.
    package private(set) var recoveryKeys: [Writer: Bytes] = [:]
    /// Former members, and the recovery keys that ended with them.
    package private(set) var former: Set<Writer> = []
    /// What each former member is told.
    package private(set) var notices: [(Bytes, ID)] = []
    /// Changes with every removal.
    package private(set) var epoch: Bytes = []

    package init(roster: Roster, own: Machine) {
        members[Writer(key: own.key)] = own.key
        for peer in roster.peers(of: own.id, partners: []).sorted(by: { $0.machine.id < $1.machine.id }) {
            let (key, revoked) = (peer.machine.key, roster.revokedGrants(of: peer.machine.id))
            epoch += revoked.flatMap(\.bytes)
            if peer.role == .member {
                members[Writer(key: key)] = key
            } else {
                former.insert(Writer(key: key))
                notices.append((key, Keyring.notice(ofRevoked: revoked)))
            }
        }
        epoch += roster.revokedGrants(of: own.id).flatMap(\.bytes)
        for grant in roster.recoveryGrants where !roster.stands(grant) {
            former.insert(Writer(key: grant.key))
        }
        for grant in roster.recoveryGrants where !former.contains(Writer(key: grant.key)) {
            recoveryKeys[Writer(key: grant.key)] = grant.key
        }
    }

    package var readers: [Bytes] {
        members.merging(recoveryKeys) { key, _ in key }.sorted { $0.key < $1.key }.map(\.value)
    }

    /// The key that must have signed the object. Nil if its writer is not believed.
    package func signer(of name: ObjectName) -> Bytes? {
        members[name.writer] ?? (name.kind == .keyring ? recoveryKeys[name.writer] : nil)
    }

    /// The keyrings that a machine should begin with, when all that it has is a recovery key.
    ///
    /// The key has signed a list of the members of its day, and those come first. Without any of them, the others
    /// will do, since only the group knows that list. A writer that another of them has removed is left out.
    package static func firstBelieved(
        among keyrings: [(keyring: Keyring, writerKey: Bytes)], recoveryKey: Bytes
    ) -> [Int] {
        let writers = keyrings.map { ID(hashing: $0.writerKey) }
        let rosters = keyrings.map { found in
            found.keyring.records.reduce(into: Roster()) { roster, bytes in
                guard let record = try? Record(decoding: bytes), record.concernsAccess,
                    case .roster(let event) = record
                else { return }
                roster.apply(event, record: ID(hashing: bytes))
            }
        }
        let grants = rosters.map { roster in
            roster.recoveryGrants.first {
                $0.key == recoveryKey && roster.stands($0)
                    && SigningKey.isValid($0.proof, of: $0.statement, by: recoveryKey)
            }
        }
        let informed = keyrings.indices.filter { grants[$0] != nil }
        let listed = informed.filter { grants[$0]?.members.contains(writers[$0]) == true }
        let candidates = listed.isEmpty ? informed : listed
        return candidates.filter { one in
            !candidates.contains {
                rosters[$0].standingGrants(of: writers[one]).isEmpty
                    && !rosters[$0].revokedGrants(of: writers[one]).isEmpty
            }
        }
    }
}
