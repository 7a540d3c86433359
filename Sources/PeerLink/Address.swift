import Basics
import Posix

/// Where a machine may be reached: a host name or a numeric address, and a port.
package struct Address: Hashable, Sendable, CustomStringConvertible {
    private static let hostBytes: Int = 253

    package let host: String
    package let port: UInt16

    package init(host: String, port: UInt16) {
        self.host = host
        self.port = port
    }

    /// Parses `HOST:PORT`, with an IPv6 address in brackets. A host alone gets the default port.
    package init?(parsing text: String) {
        self.init(parsing: text, defaultPort: Network.defaultPort)
    }

    package init?(parsing text: String, defaultPort: UInt16) {
        let bytes = Bytes(text)
        let colon = UInt8(ascii: ":")
        var host = bytes[...]
        var suffix = bytes[bytes.endIndex...]
        if bytes.first == UInt8(ascii: "["), let end = bytes.firstIndex(of: UInt8(ascii: "]")) {
            (host, suffix) = (bytes[1..<end], bytes[(end + 1)...])
            guard host.contains(colon) else { return nil }
        } else if bytes.count(where: { $0 == colon }) == 1, let end = bytes.firstIndex(of: colon) {
            (host, suffix) = (bytes[..<end], bytes[end...])
        }
        guard suffix.isEmpty || suffix.first == colon && suffix.dropFirst().allSatisfy(\.isDigit),
            let port = suffix.isEmpty ? defaultPort : UInt16(suffix.dropFirst().printable)
        else { return nil }
        self.init(checking: Bytes(host), port: port)
    }

    init(_ address: SocketAddress) {
        self.init(host: address.host, port: address.port)
    }

    init(from reader: inout ByteReader) throws {
        guard
            let address = Address(
                checking: try reader.blob(atMost: Address.hostBytes), port: try reader.port())
        else { throw MalformedData("an address is not valid") }
        self = address
    }

    private init?(checking host: Bytes, port: UInt16) {
        self.init(host: host.printable, port: port)
        func isSpelled(with marks: String) -> Bool {
            host.allSatisfy { $0.isLetterOrDigit || marks.utf8.contains($0) }
        }
        let isName = isSpelled(with: "-._") && host.contains(where: \.isLetter)
        guard host.count <= Address.hostBytes, isName || (isSpelled(with: "-._:%") && numeric != nil) else {
            return nil
        }
    }

    package var description: String {
        host.utf8.contains(UInt8(ascii: ":")) ? "[\(host)]:\(port)" : "\(host):\(port)"
    }

    /// Nil for a host name.
    var numeric: SocketAddress? { SocketAddress(numeric: host, port: port) }

    var isLoopback: Bool { numeric?.isLoopback ?? (host == "localhost") }

    /// Whether it names one of this computer's interfaces, and so means nothing on another.
    var isScoped: Bool { host.utf8.contains(UInt8(ascii: "%")) }

    func write(to writer: inout ByteWriter) {
        writer.blob(host.utf8)
        writer.count(Int(port))
    }
}

extension ByteReader {
    mutating func port() throws -> UInt16 { UInt16(try count(atMost: Int(UInt16.max))) }
}

extension Sequence where Element: Hashable {
    /// The first of each set of equal elements, in order.
    var withoutRepeats: [Element] {
        var seen: Set<Element> = []
        return filter { seen.insert($0).inserted }
    }
}
