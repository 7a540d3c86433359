import Basics
import CLinux
import Glibc

/// An open file or directory.
package struct File: Sendable {
    package let descriptor: Descriptor
    /// What errors call it.
    package let path: Path

    private var number: Int32 { descriptor.number }

    package func info() throws -> FileInfo {
        try withExtendedLifetime(descriptor) {
            try FileInfo(in: number, at: .root, flags: clinux_at_empty_path, shownAs: path)
        }
    }

    /// Up to `count` bytes; fewer only at the end of the file.
    package func read(offset: Int = 0, count: Int) throws -> Bytes {
        try Bytes(unsafeUninitializedCapacity: count) { buffer, length in
            while length < count {
                let (start, done) = (buffer.baseAddress! + length, length)
                let got = try call("read") { pread($0, start, count - done, offset + done) }
                if got == 0 { break }
                length += got
            }
        }
    }

    package func write(_ bytes: Bytes, offset: Int = 0) throws {
        try bytes.withUnsafeBytes { buffer in
            var done = 0
            while done < buffer.count {
                done += try call("write") {
                    pwrite($0, buffer.baseAddress! + done, buffer.count - done, offset + done)
                }
            }
        }
    }

    package func sync() throws {
        try call("sync") { fsync($0) }
    }

    /// Makes everything on this file's file system durable.
    package func syncFileSystem() throws {
        try call("sync") { clinux_sync_file_system($0) }
    }

    /// Starts writing a range out, without waiting for it.
    package func startWriteback(offset: Int, count: Int) throws {
        try call("sync") { clinux_start_writeback($0, Int64(offset), Int64(count)) }
    }

    package func setMode(_ mode: UInt32) throws {
        try call("chmod") { fchmod($0, mode) }
    }

    /// Nil leaves the user as it is.
    package func setOwner(user: UInt32?, group: UInt32) throws {
        try call("chown") { fchown($0, user ?? .max, group) }
    }

    package func setModified(nanos: Int64) throws {
        try call("utimes") { futimens($0, File.times(modifiedNanos: nanos)) }
    }

    /// The pair that `utimensat` takes, leaving the time of access alone.
    static func times(modifiedNanos nanos: Int64) -> [timespec] {
        let (seconds, rest) = nanos.quotientAndRemainder(dividingBy: 1_000_000_000)
        let modified = timespec(
            tv_sec: Int(rest < 0 ? seconds - 1 : seconds),
            tv_nsec: Int(rest < 0 ? rest + 1_000_000_000 : rest))
        return [timespec(tv_sec: 0, tv_nsec: clinux_utime_omit), modified]
    }

    /// Keeps writers waiting until this file is closed. Fails with `EAGAIN` if one has it open already.
    package func takeReadLease() throws {
        _ = leaseBreaksAreHarmless
        try call("lease") { clinux_take_read_lease($0) }
    }

    /// Closing is not always enough: a child that another thread is starting holds the descriptor for a moment.
    package func releaseLease() {
        _ = try? call("lease") { clinux_release_lease($0) }
    }

    /// Takes an advisory lock that lasts until this file is closed. False if it is held elsewhere.
    package func tryLock(byte: Int32) throws -> Bool {
        do {
            try call("lock") { clinux_lock($0, byte) }
            return true
        } catch {
            guard error.code == EAGAIN || error.code == EACCES else { throw error }
            return false
        }
    }

    package func unlock() throws {
        try call("unlock") { clinux_unlock($0) }
    }

    package func isLockedElsewhere(byte: Int32) throws -> Bool {
        try call("lock") { clinux_is_locked($0, byte) } == 1
    }

    /// The space that an ordinary user may still fill, and the size of the file system.
    package func space() throws -> (freeBytes: Int, totalBytes: Int) {
        var info = statvfs()
        try call("statfs") { fstatvfs($0, &info) }
        func bytes(_ blocks: UInt) -> Int {
            let product = blocks.multipliedReportingOverflow(by: info.f_frsize)
            return product.overflow ? .max : Int(clamping: product.partialValue)
        }
        return (bytes(info.f_bavail), bytes(info.f_blocks))
    }

    package func attributeNames() throws -> [Bytes] {
        try sized("listxattr") { flistxattr($0, $1?.assumingMemoryBound(to: CChar.self), $2) }
            .split(separator: 0).map { Bytes($0) }
    }

    package func attribute(_ name: Bytes) throws -> Bytes {
        try Path(name).withCString { name in try sized("getxattr") { fgetxattr($0, name, $1, $2) } }
    }

    package func setAttribute(_ name: Bytes, to value: Bytes) throws {
        try Path(name).withCString { name in
            _ = try call("setxattr") { fsetxattr($0, name, value, value.count, 0) }
        }
    }

    package func removeAttribute(_ name: Bytes) throws {
        try Path(name).withCString { name in _ = try call("removexattr") { fremovexattr($0, name) } }
    }

    /// The names in a directory that was just opened for reading, without `.` and `..`.
    package func names() throws -> [Bytes] {
        // Offsets in the kernel's `linux_dirent64`.
        let (lengthOffset, nameOffset) = (16, 19)
        return try withUnsafeTemporaryAllocation(byteCount: 32 << 10, alignment: 8) { buffer in
            var names: [Bytes] = []
            while true {
                let filled = try call("list") { clinux_read_directory($0, buffer.baseAddress, buffer.count) }
                if filled == 0 { return names }
                var offset = 0
                while offset < filled {
                    let start = buffer.baseAddress! + offset + nameOffset
                    let count = strlen(start.assumingMemoryBound(to: CChar.self))
                    let name = Bytes(UnsafeRawBufferPointer(start: start, count: count))
                    if count > 2 || name.contains(where: { $0 != 0x2E }) { names.append(name) }
                    offset += Int(buffer.load(fromByteOffset: offset + lengthOffset, as: UInt16.self))
                }
            }
        }
    }

    /// Runs a call that gives the size of its result when it has no buffer.
    private func sized(_ name: String, _ body: (Int32, UnsafeMutableRawPointer?, Int) -> Int) throws -> Bytes
    {
        let size = try call(name) { body($0, nil, 0) }
        guard size > 0 else { return [] }
        return try Bytes(unsafeUninitializedCapacity: size) { buffer, length in
            let start = buffer.baseAddress
            length = try call(name) { body($0, start, size) }
        }
    }

    @discardableResult
    private func call<Result: FixedWidthInteger & SignedInteger>(_ name: String, _ body: (Int32) -> Result)
        throws(SystemError) -> Result
    {
        defer { withExtendedLifetime(descriptor) {} }
        return try systemCall(name, path.bytes) { body(number) }
    }
}

/// The kernel announces a waiting writer with SIGIO, which by default ends the process. A handler that the
/// program installed is left alone.
private let leaseBreaksAreHarmless: Void = {
    var action = sigaction()
    if sigaction(SIGIO, nil, &action) == 0, action.__sigaction_handler.sa_handler == nil {
        signal(SIGIO, SIG_IGN)
    }
}()
