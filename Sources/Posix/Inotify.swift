import Basics
import Glibc

/// The calls on an inotify instance that somebody else keeps open.
package struct Inotify {
    package struct Event {
        package let watch: Int32
        package let mask: UInt32
        /// Pairs the two halves of a rename.
        package let cookie: UInt32
        /// Empty when the event is about the watched directory itself.
        package let name: Bytes

        /// Copies a kernel event and the name that follows it.
        package init(copying start: UnsafeRawPointer) {
            let header = start.loadUnaligned(as: inotify_event.self)
            let text = start + MemoryLayout<inotify_event>.size
            let length = strnlen(text.assumingMemoryBound(to: CChar.self), Int(header.len))
            (watch, mask, cookie) = (header.wd, header.mask, header.cookie)
            name = Bytes(UnsafeRawBufferPointer(start: text, count: length))
        }

        package func has(_ bits: Int32) -> Bool { mask & UInt32(bitPattern: bits) != 0 }
    }

    package let number: Int32

    package init(number: Int32) {
        self.number = number
    }

    /// A new instance, whose reads never wait.
    package static func open() throws -> Descriptor {
        Descriptor(owning: try systemCall("inotify_init") { inotify_init1(Int32(IN_NONBLOCK | IN_CLOEXEC)) })
    }

    /// The number of the watch, which is the same for as long as one directory stays watched.
    package func watch(directory path: Path, for mask: Int32) throws -> Int32 {
        try watch(file: path, for: mask | IN_ONLYDIR)
    }

    package func watch(file path: Path, for mask: Int32) throws -> Int32 {
        try path.withCString { name in
            try systemCall("watch", path.bytes) { inotify_add_watch(number, name, UInt32(bitPattern: mask)) }
        }
    }

    /// A watch that has ended by itself is no error.
    package func unwatch(_ watch: Int32) {
        inotify_rm_watch(number, watch)
    }

    /// Hands over as many waiting events as fit in `buffer`, and says whether more may be waiting.
    package func read(through buffer: UnsafeMutableRawBufferPointer, _ handle: (Event) -> Void) -> Bool {
        let start = buffer.baseAddress!
        // It never waits, so the one failure to expect is an empty queue, which is too common to make an error of.
        guard case let filled = Glibc.read(number, start, buffer.count), filled > 0 else { return false }
        let headerSize = MemoryLayout<inotify_event>.size
        var offset = 0
        while offset < filled {
            handle(Event(copying: start + offset))
            offset += headerSize + Int((start + offset).loadUnaligned(as: inotify_event.self).len)
        }
        return buffer.count - filled <= headerSize + Int(NAME_MAX) + 1
    }
}
