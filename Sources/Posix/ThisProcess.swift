import Basics
import CLinux
import Glibc

/// What the system knows about the running program.
package enum ThisProcess {
    /// Nil also when the variable is empty.
    package static func variable(_ name: String) -> Bytes? {
        getenv(name).map { Bytes(cString: $0) }.flatMap { $0.isEmpty ? nil : $0 }
    }

    /// The directory that a variable names. One that is not absolute counts as unset, as XDG asks.
    package static func directory(in variable: String) -> Path? {
        self.variable(variable).map { Path($0) }.flatMap { $0.isAbsolute ? $0 : nil }
    }

    package static var homeDirectory: Path? {
        directory(in: "HOME") ?? getpwuid(geteuid())?.pointee.pw_dir.map { Path(Bytes(cString: $0)) }
    }

    package static func currentDirectory() throws -> Path {
        try Directory.resolve(".")
    }

    package static func executable() throws -> Path {
        try Directory.current.target(ofLink: "/proc/self/exe")
    }

    package static var user: UInt32 { geteuid() }

    package static var hostName: Bytes {
        var names = utsname()
        uname(&names)
        return withUnsafeBytes(of: names.nodename) { Bytes($0.prefix { $0 != 0 }) }
    }

    package static func sleep(millis: Int) {
        usleep(UInt32(clamping: millis * 1000))
    }

    /// Allows as many open descriptors as the system lets this process have, and returns that number.
    @discardableResult
    package static func raiseDescriptorLimit() -> Int {
        let resource = __rlimit_resource_t(RLIMIT_NOFILE.rawValue)
        var limit = rlimit()
        guard getrlimit(resource, &limit) == 0 else { return 0 }
        var raised = rlimit(rlim_cur: limit.rlim_max, rlim_max: limit.rlim_max)
        return Int(clamping: setrlimit(resource, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur)
    }

    /// Has all threads allocate from one heap. What a thread has freed at the end of its own, `trimMemory` leaves.
    package static func useOneHeap() {
        mallopt(M_ARENA_MAX, 1)
    }

    /// Hands memory that has been freed back to the system.
    package static func trimMemory() {
        malloc_trim(0)
    }

    /// Lets go of the code that has run so far. It stays in the page cache for as long as the system has room.
    package static func unmapCode() {
        clinux_unmap_code()
    }
}

extension [UInt8] {
    init(cString text: UnsafePointer<CChar>) {
        self.init(UnsafeRawBufferPointer(start: text, count: strlen(text)))
    }
}
