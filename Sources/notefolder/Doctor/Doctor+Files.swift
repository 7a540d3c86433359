import Basics
import FolderAPI
import Glibc
import Posix
import SyncCore

extension Doctor {
    func inotify() throws -> [Finding] {
        let limit = try Files.read("/proc/sys/fs/inotify/max_user_watches").flatMap {
            Int($0.dropLast().printable)
        }
        let directories = Doctor.directories(in: home.path)
        // The engine also watches the sidecars, whose directories mirror the notes'.
        let sidecars = Doctor.directories(in: home.privateDirectory.appending(Bytes("notes")))
        let needed = directories.count + sidecars.count + 1
        do {
            // Other programs draw on the same limit, so only trying tells whether there is room.
            let instance = try Inotify.open()
            for directory in isWatching ? [] : directories + sidecars {
                do {
                    _ = try Inotify(number: instance.number).watch(directory: directory, for: IN_DELETE_SELF)
                } catch let error as SystemError where error.code != ENOSPC {
                    continue
                }
            }
            withExtendedLifetime(instance) {}
        } catch let error as SystemError where error.code == ENOSPC {
            return [.watches(needed: needed, limit: limit, areUsedUp: true)]
        } catch let error as SystemError {
            return [
                .failed(
                    "No further program can use inotify (\(error.reason)), so saves are found late, by polling.",
                    mend: Finding.raising("max_user_instances", to: 1024))
            ]
        }
        let isPolling = status.problems.contains { $0.message.contains("max_user_watches") }
        return [.watches(needed: needed, limit: limit, areUsedUp: isPolling)]
    }

    func fileSystem() throws -> [Finding] {
        let mounts = try Files.read("/proc/self/mounts", atMost: 16 << 20) ?? []
        let type = Doctor.fileSystemType(of: home.path, inMounts: mounts) ?? "this file system"
        let remedy = "Keep the notes on a local Linux file system, such as ext4, Btrfs or XFS."
        let faults: [String]
        do {
            faults = try missingAbilities()
        } catch let error as SystemError {
            let fix =
                "Make \(home.path) writable by you, on a disk with room that is not read-only."
            return [.failed("Cannot write in the folder: \(error.reason).", mend: fix)]
        }
        let isRemote = ["nfs", "cifs", "smb", "9p", "vboxsf", "virtiofs", "fuse.", "ceph", "afs"].contains(
            where: type.hasPrefix)
        let all = faults + (isRemote ? ["gives no events for changes made elsewhere"] : [])
        return all.isEmpty
            ? [.ok("The folder is on \(type), which has atomic exchange and leases.")]
            : all.map { .warning("The folder is on \(type), which \($0).", mend: remedy) }
    }

    /// The type of the deepest and latest mount that holds `path`.
    static func fileSystemType(of path: Path, inMounts table: Bytes) -> String? {
        let escaped = Path(
            path.bytes.flatMap { byte in
                " \t\n\\".utf8.contains(byte) ? Bytes(Wording.octalEscape(byte)) : [byte]
            })
        let mounts = table.split(separator: 0x0A).map { $0.split(separator: 0x20) }
            .filter { $0.count > 2 && Path(Bytes($0[1])).contains(escaped) }
        return mounts.reversed().max { $0[1].count < $1[1].count }?[2].printable
    }

    /// Tries what writing a note back relies on, in a directory whose name keeps it from travelling.
    private func missingAbilities() throws -> [String] {
        let scratch = home.path.appending(
            Bytes(".doctor-\(getpid())"))
        let (one, two) = (scratch.appending(Bytes("one")), scratch.appending(Bytes("two")))
        try Directory.current.makeDirectory(scratch)
        defer {
            for file in [one, two] { try? Files.remove(file) }
            try? Directory.current.removeDirectory(scratch)
        }
        for file in [one, two] { try Files.write([0x0A], to: file) }
        var faults: [String] = []
        if (try? Directory.current.rename(one, to: two, in: .current, .exchanging)) == nil {
            faults.append(
                "cannot exchange two files at once, so a save that races a peer's change is at more risk")
        }
        if (try? Directory.current.open(one, flags: O_RDONLY).takeReadLease()) == nil {
            faults.append("gives no leases, so a save that is still being written is harder to tell")
        }
        if try Files.info(scratch.appending(Bytes("ONE"))) != nil {
            faults.append("ignores letter case, so names that differ only in case collide")
        }
        return faults
    }

    private static func directories(in top: Path, depth: Int = 0) -> [Path] {
        guard depth <= Limits.directoryDepth, let names = try? Files.names(in: top) else { return [] }
        let beneath = names.filter { $0.first != UInt8(ascii: ".") }.map { top.appending($0) }
            .filter { (try? Directory.current.info(of: $0))?.isDirectory == true }
        return [top] + beneath.flatMap { directories(in: $0, depth: depth + 1) }
    }
}

extension Finding {
    static func watches(needed: Int, limit: Int?, areUsedUp: Bool) -> Finding {
        let need =
            "The folder needs \(grouped(needed)) of your \(limit.map(grouped) ?? "") watches"
        let remedy = raising("max_user_watches", to: max(524_288, 4 * needed, 2 * (limit ?? 0)))
        if areUsedUp || needed > limit ?? .max {
            return .failed(
                "\(need), and too few are left, so saves are found late, by polling.", mend: remedy)
        }
        if needed > (limit ?? .max) / 2 {
            return .warning("\(need), which other programs share.", mend: remedy)
        }
        return .ok(need + ".")
    }

    static func raising(_ setting: String, to value: Int) -> String {
        "echo fs.inotify.\(setting)=\(value) | sudo tee -a /etc/sysctl.d/60-notefolder.conf; sudo sysctl --system"
    }
}
