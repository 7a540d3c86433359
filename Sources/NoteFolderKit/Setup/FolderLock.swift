import Basics
import Glibc
import Posix

/// A lock file with two locks in it. They end with this value, or with the process however it dies.
final class FolderLock {
    enum Claim: Int32 {
        /// Held by whichever process runs the folder, be it `watch` or a command.
        case running
        /// Held by `watch` alone, from before it waits for `running`.
        case watching
    }

    private let file: File

    /// Opens the file, and claims nothing yet.
    init(_ path: Path) throws {
        file = try Directory.current.open(path, flags: O_RDWR | O_CREAT | O_NOFOLLOW, mode: 0o600)
    }

    /// Closing would not do: a child that is just being started has the file open too, for a moment.
    deinit { try? file.unlock() }

    func take(_ claim: Claim) throws -> Bool {
        try file.tryLock(byte: claim.rawValue)
    }

    /// Looks without creating or taking anything.
    static func isHeld(_ claim: Claim, at path: Path) -> Bool {
        let file = try? Directory.current.open(path, flags: O_RDONLY | O_NONBLOCK)
        return (try? file?.isLockedElsewhere(byte: claim.rawValue)) == true
    }
}
