import Basics

/// The public half of a recovery key. Whoever has the other half can read the group's mailboxes, and let a machine in.
package struct RecoveryGrant: Equatable, Sendable, BinaryValue {
    /// An Ed25519 public key.
    package let key: Bytes
    package let maker: Signature
    /// The maker's grants that had been revoked by then. Any further one ends the key.
    package let formerRemovals: [ID]
    /// The members of the time, whom a recovering machine believes first.
    package let members: [ID]
    /// The key's own signature of `statement`.
    package var proof: Bytes

    package init(key: Bytes, maker: Signature, formerRemovals: [ID], members: [ID], proof: Bytes = []) {
        (self.key, self.maker, self.formerRemovals) = (key, maker, formerRemovals)
        (self.members, self.proof) = (members, proof)
    }

    /// All but the proof.
    package var statement: Bytes {
        var writer = ByteWriter()
        writer.raw(key)
        writer.put(maker)
        writer.put(formerRemovals)
        writer.put(members)
        return writer.bytes
    }

    package func write(to writer: inout ByteWriter) {
        writer.raw(statement)
        writer.raw(proof)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(
            key: reader.raw(32), maker: reader.take(), formerRemovals: reader.takeList(),
            members: reader.takeList(), proof: reader.raw(64))
    }
}
