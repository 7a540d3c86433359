import Basics

/// An object of the log shelf, as it is stored: a format byte, a payload, and its writer's signature of both and of
/// its name's stem.
package struct Parcel: Sendable {
    /// Why an object cannot be used.
    package enum Flaw: Error, Equatable, Sendable {
        /// It is torn, altered or forged.
        case damaged
        case newerFormat
        /// It is sound, and needs a key that the reader lacks.
        case locked
    }

    private static let format: UInt8 = 1

    package let name: ObjectName
    package let bytes: Bytes

    /// - Throws: Unless `bytes` are what `name` stands for.
    package init(name: ObjectName, bytes: Bytes) throws(Flaw) {
        guard bytes.count > SigningKey.signatureBytes, ID(hashing: bytes) == name.hash else { throw .damaged }
        (self.name, self.bytes) = (name, bytes)
    }

    /// - Parameter payload: Is given the stem, to bind its cipher to.
    init(_ kind: ObjectName.Kind, number: Int, by key: SigningKey, payload: (Bytes) -> Bytes) {
        let stem = Bytes(ObjectName(writer: key.writer, kind: kind, number: number, hash: .zero).stem)
        let body = [Parcel.format] + payload(stem)
        bytes = body + key.signature(of: stem + [0] + body)
        name = ObjectName(writer: key.writer, kind: kind, number: number, hash: ID(hashing: bytes))
    }

    var stem: Bytes { Bytes(name.stem) }

    /// Nobody vouches for it before `checkSignature`.
    var payload: Bytes { Bytes(bytes.dropFirst().dropLast(SigningKey.signatureBytes)) }

    package func checkSignature(by key: Bytes) throws(Flaw) {
        let body = bytes.dropLast(SigningKey.signatureBytes)
        guard Writer(key: key) == name.writer,
            SigningKey.isValid(Bytes(bytes[body.count...]), of: stem + [0] + body, by: key)
        else { throw .damaged }
        guard bytes[0] == Parcel.format else { throw .newerFormat }
    }
}
