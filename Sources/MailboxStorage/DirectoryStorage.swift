import Basics
import Glibc
import MailboxCore
import Posix

/// A mailbox in a directory: a USB stick, a NAS, or one that another program syncs. Others can write there, so no link
/// on a shelf is followed.
final class DirectoryStorage: ObjectStorage {
    private let root: Path

    init(root: Path) {
        self.root = root
    }

    func prepare() throws(StorageFault) {
        try explaining {
            guard try Files.info(root.parent)?.isDirectory == true else {
                throw StorageFault("\(root.parent) is not there. Mount its disk, or check the path.")
            }
            for shelf in Shelf.allCases { try Files.makeDirectories(path(of: shelf)) }
        }
    }

    func list(_ shelf: Shelf) throws(StorageFault) -> [StoredObject]? {
        try explaining {
            guard try Files.info(path(of: shelf))?.isDirectory == true else { return nil }
            let names = try Files.names(in: path(of: shelf))
            guard names.count <= StorageOperation.mostListed else { throw StorageFault.crowded }
            return names.compactMap { name in
                guard let info = try? Directory.current.info(of: path(of: shelf).appending(name)), info.isFile
                else { return nil }
                return StoredObject(name: name, size: info.size, stamp: DirectoryStorage.stamp(of: info))
            }
        }
    }

    func get(_ name: String, from shelf: Shelf) throws(StorageFault) -> Bytes? {
        try explaining {
            do {
                let file = try Directory.current.open(
                    path(of: shelf, name), flags: O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY)
                let info = try file.info()
                guard info.isFile else { return nil }
                return info.size > StorageOperation.mostObjectBytes ? [] : try file.read(count: info.size)
            } catch let error as SystemError where [ENOENT, ENOTDIR, ELOOP].contains(error.code) {
                return nil
            }
        }
    }

    func put(_ bytes: Bytes, as name: String, on shelf: Shelf) throws(StorageFault) -> UInt64? {
        try explaining {
            let target = path(of: shelf, name)
            try Files.remove(target)
            let file = try Directory.current.open(target, flags: O_WRONLY | O_CREAT | O_EXCL, mode: 0o666)
            do {
                try file.write(bytes)
                try file.sync()
            } catch {
                try? Files.remove(target)
                throw error
            }
            Files.syncEntry(of: target)
            return DirectoryStorage.stamp(of: try file.info())
        }
    }

    func delete(_ name: String, from shelf: Shelf) throws(StorageFault) {
        try explaining { try Files.remove(path(of: shelf, name)) }
    }

    private static func stamp(of info: FileInfo) -> UInt64 {
        UInt64(bitPattern: info.modifiedNanos)
    }

    private func path(of shelf: Shelf, _ name: String = "") -> Path {
        root.appending(Bytes(shelf.rawValue)).appending(Bytes(name))
    }

    private func explaining<Result>(_ work: () throws -> Result) throws(StorageFault) -> Result {
        do {
            return try work()
        } catch let error as SystemError {
            let advice =
                switch error.code {
                case ENOSPC, EDQUOT: "Free some space there."
                case EACCES, EPERM: "Give your user access to it."
                case EROFS: "Mount it for writing."
                case ENOTDIR: "A mailbox needs a directory. Move that file away, or name another place."
                case ENOENT, ENOTCONN, ESTALE, EHOSTDOWN, ENODEV: "Mount its disk again."
                default: "Check its disk."
                }
            throw StorageFault("\(error.reason). \(advice)")
        } catch {
            throw error as? StorageFault ?? StorageFault("\(error)")
        }
    }
}
