import Basics
import MailboxCore

package struct Credentials: Equatable, Sendable {
    package let user: Bytes
    package let password: Bytes

    package init(user: Bytes, password: Bytes) {
        (self.user, self.password) = (user, password)
    }
}

/// Where a mailbox is.
package enum MailboxPlace: Equatable, Sendable {
    case directory(Path)
    case webDAV(Server, path: Path)
    case s3(Server, bucket: Bytes, prefix: Path)

    package struct Server: Equatable, Sendable {
        package let isSecure: Bool
        /// With its port, if one was given.
        let host: String

        var origin: String { (isSecure ? "https://" : "http://") + host }
    }

    /// Whether `typed` is meant as an address rather than a directory.
    package static func isAddress(_ typed: Bytes) -> Bool {
        let scheme = typed.prefix { $0.isLetterOrDigit || $0 == 0x2B }
        return typed.dropFirst(scheme.count).starts(with: "://".utf8)
    }

    /// An address may have its spaces and accents as they are, or escaped.
    package init(parsing typed: Bytes) throws {
        guard typed.count <= 2048, !typed.contains(where: { $0 < 0x20 || $0 == 0x7F }) else {
            throw Failure("A mailbox's place is one line of at most 2,048 bytes. Type it again.")
        }
        guard MailboxPlace.isAddress(typed) else {
            guard Path(typed).isAbsolute else {
                throw Failure("\(typed.printable) is not a whole path. Give one that starts with /.")
            }
            self = .directory(Path([Path.separator]).appending(MailboxPlace.joined(Path(typed).components)))
            return
        }
        let scheme = typed.prefix { $0 != 0x3A }.asciiLowercased.printable
        let rest = typed.drop { $0 != 0x3A }.dropFirst(3)
        let host = rest.prefix { $0 != Path.separator }.asciiLowercased
        guard ["http", "https", "s3+http", "s3+https"].contains(scheme) else {
            throw Failure(
                "A mailbox cannot be reached by \(scheme)://. Give a directory, an https:// WebDAV address, or s3+https://HOST/BUCKET/PREFIX."
            )
        }
        guard !host.contains(0x40) else {
            throw Failure(
                "Leave the user and password out of the address. They are asked for, or taken from NOTEFOLDER_MAILBOX_USER and NOTEFOLDER_MAILBOX_PASSWORD."
            )
        }
        let parts = Path(rest.dropFirst(host.count).percentDecoded).components
        guard !host.isEmpty, host.allSatisfy({ $0.isLetterOrDigit || "-._:[]".utf8.contains($0) }),
            !rest.contains(0x3F), !parts.contains(where: { [".", ".."].contains($0.printable) })
        else {
            throw Failure(
                "\(typed.printable) is not a mailbox's address. Give a host and a path, without ?, . or .. in it."
            )
        }
        let server = Server(isSecure: scheme.hasSuffix("s"), host: host.printable)
        guard scheme.hasPrefix("s3") else {
            self = .webDAV(server, path: MailboxPlace.joined(parts))
            return
        }
        guard let bucket = parts.first else {
            throw Failure("\(typed.printable) names no bucket. Write \(scheme)://HOST/BUCKET/PREFIX.")
        }
        self = .s3(server, bucket: bucket, prefix: MailboxPlace.joined(parts.dropFirst()))
    }

    /// The one spelling under which the place is known. It parses to the same place.
    package var spelling: Bytes {
        func address(_ origin: String, _ path: Path) -> Bytes {
            Bytes(origin + "/")
                + path.bytes.flatMap {
                    $0 < 0x20 || [0x25, 0x3F, 0x7F].contains($0) ? [$0].percentEncoded() : [$0]
                }
        }
        return switch self {
        case .directory(let path): path.bytes
        case .webDAV(let server, let path): address(server.origin, path)
        case .s3(let server, let bucket, let prefix):
            address("s3+" + server.origin, Path(bucket).appending(prefix))
        }
    }

    /// - Parameter isWanted: Once it returns false, a request that is under way gives up.
    package func open(
        as credentials: Credentials?, isWanted: @escaping () -> Bool = { true }
    ) -> any ObjectStorage {
        switch self {
        case .directory(let path): DirectoryStorage(root: path)
        case .webDAV(let server, let path):
            WebDAVStorage(
                server: server, root: path, credentials: credentials, client: HTTPClient(isWanted: isWanted))
        case .s3(let server, let bucket, let prefix):
            S3Storage(
                server: server, bucket: bucket, prefix: prefix, credentials: credentials,
                client: HTTPClient(isWanted: isWanted))
        }
    }

    private static func joined(_ components: some Sequence<Bytes>) -> Path {
        Path(Bytes(components.joined(separator: [Path.separator])))
    }
}
