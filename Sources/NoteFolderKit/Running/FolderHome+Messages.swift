import Basics
import Posix

/// What a person is told when a folder cannot be run.
extension FolderHome {
    var alreadyWatched: Failure {
        Failure(
            "\(path) is already being watched. Use that `notefolder watch`, which the other commands talk to, "
                + "or stop it first.")
    }

    var watchedElsewhere: Failure {
        Failure(
            "\(path) is already being watched, under another path, user or XDG_STATE_HOME. Run the command in "
                + "the same way as that `notefolder watch`, or stop it first.")
    }

    var waitingForCommand: String {
        "Waiting for another notefolder command on \(path) to end."
    }

    var awayMessage: String {
        "\(path) is missing or has lost its .notefolder, so syncing waits and deletes nothing. Mount it or move it "
            + "back. To start afresh there, put a note in it or run `notefolder pair CODE`."
    }

    var replacedMessage: String {
        "Another notes folder has taken the place of \(path), so syncing waits and deletes nothing. Move the "
            + "first one back, or restart `notefolder watch` to use this one."
    }

    /// Why a command that sets nothing up has no folder to work on.
    var notSetUp: Failure {
        isAway
            ? Failure(awayMessage)
            : Failure(
                "\(path) is not a notes folder. Make it one with `notefolder watch`, or choose another with --folder."
            )
    }

    /// Adds the next step to a failed system call. Other errors have their own.
    func explain(_ error: any Error) -> any Error {
        guard let error = error as? SystemError else { return error }
        return Failure(
            "Cannot \(error.call) \(error.subject.printable): \(error.reason). Check that \(path) and "
                + "\(state.path) are yours to write, and that the disk has room.")
    }

    /// The lock of this path, not yet taken.
    func openLock() throws -> FolderLock {
        do {
            try Files.makeDirectories(place, mode: 0o700)
            return try FolderLock(lockPath)
        } catch {
            throw explain(error)
        }
    }
}
