import Basics

/// The key that the other side of a connection must hold.
enum KeyPin {
    case key(Bytes)
    /// The hash of the key, which is all that a relay's address has room for.
    case fingerprint(ID)

    func matches(_ key: Bytes) -> Bool {
        switch self {
        case .key(let pinned): pinned == key
        case .fingerprint(let pinned): pinned == ID(hashing: key)
        }
    }
}
