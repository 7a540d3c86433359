import Basics
import FolderAPI
import PeerLink

/// Where the web app is served. Ports and names last, since a browser keeps its notes and its token by address.
package struct WebSettings: JSONObject {
    /// On loopback. The port on the local network is the next.
    package var port: Int = 0
    package var servesNetwork: Bool = false
    /// Gives this folder its `.local` name.
    var nameToken: ID = .zero
    /// The address under which the person's own proxy or certificate serves it, without a path.
    package var ownAddress: String?
    package var ownCertificate: Path?
    package var ownKey: Path?

    package init() {}

    package static let fields: [Field<Self>] = [
        Field("port", \.port, .required), Field("lan", \.servesNetwork),
        Field("name", \.nameToken, .required),
        Field("url", \.ownAddress, .ifSet), Field("certificate", \.ownCertificate, .ifSet),
        Field("key", \.ownKey, .ifSet),
    ]

    package static let ports: ClosedRange<Int> = 1...65_534

    package var networkPort: Int { port + 1 }
    var hostToken: Bytes { Bytes(nameToken.bytes.prefix(6)) }
    var hostName: String { HostResponder.name(for: hostToken) }
    /// Whether the port on the network has our own name and certificate.
    package var usesAuthority: Bool { servesNetwork && ownCertificate == nil }

    /// Not `localhost`, which may lead to an IPv6 port that another user holds.
    package var loopbackAddress: String { "http://127.0.0.1:\(port)" }
    package var outsideAddress: String { ownAddress ?? "https://\(hostName):\(networkPort)" }

    /// As a browser would spell it in `Origin`. Nil unless it is `https://HOST` or `https://HOST:PORT`.
    package static func origin(typed: Bytes) -> String? {
        var text = typed.asciiLowercased[...]
        guard text.starts(with: "https://".utf8) else { return nil }
        if text.last == UInt8(ascii: "/") { text.removeLast() }
        if Bytes(text).ends(with: ":443".utf8) { text.removeLast(4) }
        let host = text.dropFirst(8)
        guard !host.isEmpty, host.allSatisfy({ $0.isLetterOrDigit || "-.:[]".utf8.contains($0) }) else {
            return nil
        }
        return text.printable
    }
}
