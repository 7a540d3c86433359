/// Where a machine may be reached: a host name or a numeric address, and a port.
package struct Address: Hashable, Sendable {
    package let host: String
    package let port: UInt16
}
