/// The bounds that every machine applies alike.
package enum Limits {
    /// A larger note is carried whole, like an attachment.
    package static let noteBytes: Int = 16 << 20
    package static let attachmentBytes: Int = 2 << 30
    /// What one guest may add to a folder, unless a setting says otherwise.
    package static let guestBytes: Int = 1 << 30
    /// What a new file counts for beside its content, so that the limit also bounds their number.
    package static let guestFileBytes: Int = 4 << 10
    /// Directories between the folder and a file.
    package static let directoryDepth: Int = 64
    package static let pathBytes: Int = 4000
    package static let nameBytes: Int = 255
    package static let machineNameBytes: Int = 63
    package static let titleBytes: Int = 1024
    package static let frameBytesBeforeAuthentication: Int = 4 << 10
    package static let frameBytes: Int = 1 << 20
    /// A message may span frames. The largest holds one change that rewrites a whole note, whose text
    /// can be three times its size on disk.
    package static let messageBytes: Int = 64 << 20
    package static let unauthenticatedConnections: Int = 64
    package static let unauthenticatedMillis: Int64 = 10_000

    /// The free space that incoming changes leave alone.
    package static func reserveBytes(ofTotal totalBytes: Int) -> Int {
        min(100 << 20, totalBytes / 20)
    }
}
