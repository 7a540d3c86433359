import Basics

/// A recovery key as a person keeps it: 128 secret bits and 16 that catch a slip, in nine groups of hexadecimal digits.
package struct RecoveryCode: Sendable {
    private let secret: ID

    package init(secret: ID) {
        self.secret = secret
    }

    /// Letter case, spaces and dashes do not matter, and O and l are read as the digits that they look like.
    package init(parsing typed: Bytes) throws {
        let alike: [UInt8: UInt8] = [0x6F: 0x30, 0x6C: 0x31, 0x69: 0x31]
        let digits = typed.asciiLowercased.filter(\.isLetterOrDigit).map { alike[$0] ?? $0 }
        guard digits.count == 36, let secret = ID(hex: digits.prefix(32)) else {
            throw Failure(
                "That is not a recovery key. One has nine groups of four digits and letters, from `notefolder mailbox key`."
            )
        }
        self.secret = secret
        guard Bytes(self.digits) == digits else {
            throw Failure("The recovery key has a slip in it. Compare it with your copy, and try again.")
        }
    }

    package var key: SigningKey { SigningKey(seed: digest(of: Bytes("notefolder recovery") + secret.bytes)) }

    package var text: String {
        stride(from: 0, to: 36, by: 4).map { digits.dropFirst($0).prefix(4) }.joined(separator: "-")
    }

    private var digits: String { (secret.bytes + digest(of: secret.bytes).prefix(2)).hex }
}
