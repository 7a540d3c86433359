import Basics
import Posix

/// What one user's notefolder keeps outside every notes folder.
///
///     keys/ID.key          the private key of the folder with that id
///     keys/ID.mailboxes    its mailboxes and their credentials
///     relay/               the key, secret and address of `relay serve`
///     folders/HASH/        one for each path that has been a notes folder: its record, lock, socket and web app
package struct StateDirectory: Equatable, Sendable {
    package let path: Path

    /// `$XDG_STATE_HOME/notefolder`, by default under `~/.local/state`.
    package static func current() throws -> StateDirectory {
        let fallback = ThisProcess.homeDirectory?.appending(Bytes(".local/state"))
        guard let base = ThisProcess.directory(in: "XDG_STATE_HOME") ?? fallback else {
            throw Failure("There is no home directory to keep keys in. Set HOME or XDG_STATE_HOME.")
        }
        return StateDirectory(path: try Files.canonical(base.appending(Bytes("notefolder"))))
    }

    func keyPath(of id: ID) -> Path {
        path.appending(Bytes("keys/\(id).key"))
    }

    /// The seed of a folder's key, or nil if this user does not have it.
    func seed(of id: ID) throws -> Bytes? {
        guard let text = try Files.read(keyPath(of: id)) else { return nil }
        guard let seed = Bytes(hex: text.prefix { $0 > 0x20 }), seed.count == 32 else {
            throw Failure(
                "The key in \(keyPath(of: id)) is damaged. Restore it from a backup, or delete it and pair again."
            )
        }
        return seed
    }

    func makeKey(for id: ID) throws -> Bytes {
        // The system's generator is the kernel's, and fit for keys.
        let seed = (0..<32).map { _ in UInt8.random(in: .min ... .max) }
        try Files.makeDirectories(keyPath(of: id).parent, mode: 0o700)
        try Files.write(Bytes(seed.hex + "\n"), to: keyPath(of: id), mode: 0o600)
        return seed
    }

    /// Where the files about the notes folder at `folder` are.
    func place(for folder: Path) -> Path {
        path.appending(Bytes("folders/\(ID(hashing: folder.bytes))"))
    }

    /// Every path that has been a notes folder, in order, whether or not it still is.
    var records: [FolderRecord] {
        let folders = path.appending(Bytes("folders"))
        let places = ((try? Files.names(in: folders)) ?? []).map { folders.appending($0) }
        return places.compactMap { FolderRecord(in: $0) }.sorted { $0.path < $1.path }
    }
}
