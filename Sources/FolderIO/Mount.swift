import Basics

/// A file system that holds the folder, or is mounted inside it.
package struct Mount: Equatable, Sendable {
    package enum Kind: Sendable {
        /// Every change passes through this kernel.
        case local
        /// A program serves it, and may get changes from elsewhere.
        case served
        /// Other computers use it too, and only its server can grant a lease.
        case network
    }

    /// Relative to the folder. `root` for the one that holds the folder.
    package let path: Path
    /// Tells it from a later mount at the same place, for as long as the system runs.
    package let number: Int
    package let kind: Kind

    package init(path: Path, number: Int, kind: Kind) {
        (self.path, self.number, self.kind) = (path, number, kind)
    }

    /// The mounts that concern `folder`, from the text of `/proc/self/mountinfo`. Of several at one place, the
    /// last is on top.
    static func parse(_ table: Bytes, folder: Path) -> [Mount] {
        var found: [Path: Mount] = [:]
        var holder = Path.root
        for line in table.split(separator: 0x0A) {
            let fields = line.split(separator: 0x20)
            guard fields.count > 6, let dash = fields[6...].firstIndex(of: [0x2D]), dash + 1 < fields.count,
                let number = Int(String(decoding: fields[0], as: UTF8.self))
            else { continue }
            let point = Path(unescaped(fields[4]))
            if point.contains(folder), point.bytes.count >= holder.bytes.count {
                holder = point
            } else if !folder.contains(point) {
                continue
            }
            let path = point.relative(to: folder) ?? .root
            found[path] = Mount(path: path, number: number, kind: Kind(type: Bytes(fields[dash + 1])))
        }
        return found.values.sorted { $0.path < $1.path }
    }

    /// The kernel writes a space, a tab, a line end and a backslash as a backslash and three octal digits.
    private static func unescaped(_ field: ArraySlice<UInt8>) -> Bytes {
        var (bytes, rest) = (Bytes(), field)
        while let byte = rest.popFirst() {
            if byte == 0x5C, let code = UInt8(String(decoding: rest.prefix(3), as: UTF8.self), radix: 8) {
                bytes.append(code)
                rest = rest.dropFirst(3)
            } else {
                bytes.append(byte)
            }
        }
        return bytes
    }
}

extension Mount.Kind {
    private static let networkTypes: Set<Bytes> = Set(
        ["nfs", "nfs4", "cifs", "smb3", "9p", "ceph", "afs", "lustre", "gfs2", "ocfs2", "vboxsf"].map {
            Bytes($0)
        })

    /// `fuseblk` is a driver for a disk of this computer's own, and so is local.
    init(type: Bytes) {
        let isServed = type == Bytes("fuse") || type.starts(with: "fuse.".utf8) || type == Bytes("virtiofs")
        self = Mount.Kind.networkTypes.contains(type) ? .network : isServed ? .served : .local
    }

    /// What it says about writers when a read lease is granted, or is refused with `EAGAIN`.
    func writers(leaseWasGranted: Bool) -> Writers {
        switch self {
        case .local: leaseWasGranted ? .absent : .present
        case .served: leaseWasGranted ? .unknown : .present
        // A refusal may only mean that the server has delegated nothing.
        case .network: .unknown
        }
    }
}
