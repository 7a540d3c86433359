import Basics
import Glibc

/// A process as `/proc` shows it. It may end at any moment, and another user's shows only in part, so whatever
/// cannot be read is left out.
package struct RunningProcess: Sendable {
    package struct OpenFile: Sendable {
        package let path: Path
        fileprivate let link: Path

        package func info() -> FileInfo? { try? Files.info(link) }
    }

    package let id: Int32
    package let parent: Int32
    /// The program's name, cut to 15 bytes.
    package let name: Bytes
    /// In uptime, rounded down.
    package let startMillis: Int64

    private static let kernelThreadFlag: Int64 = 0x20_0000

    package static var ownID: Int32 { getpid() }

    /// All but the kernel's own threads.
    package static func all() -> [RunningProcess] {
        let ticksPerSecond = Int64(max(1, sysconf(Int32(_SC_CLK_TCK))))
        return ((try? Files.names(in: "/proc")) ?? []).compactMap { entry in
            guard let id = Int32(String(decoding: entry, as: UTF8.self)),
                let line = try? Files.read(Path(Bytes("/proc/\(id)/stat"))),
                let open = line.firstIndex(of: 0x28), let close = line.lastIndex(of: 0x29), open < close,
                case let fields = line[(close + 1)...].split(separator: 0x20), fields.count > 19
            else { return nil }
            func number(_ index: Int) -> Int64 { Int64(String(decoding: fields[index], as: UTF8.self)) ?? 0 }
            guard number(6) & kernelThreadFlag == 0 else { return nil }
            return RunningProcess(
                id: id, parent: Int32(clamping: number(1)), name: Bytes(line[(open + 1)..<close]),
                startMillis: number(19) &* 1000 / ticksPerSecond)
        }
    }

    package func arguments() -> [Bytes] {
        ((try? Files.read(path("cmdline"))) ?? []).split(separator: 0).map { Bytes($0) }
    }

    package var directory: Path? { try? Directory.current.target(ofLink: path("cwd")) }

    package func openFiles() -> [OpenFile] {
        ((try? Files.names(in: path("fd"))) ?? []).compactMap { number in
            let link = path("fd").appending(number)
            return (try? Directory.current.target(ofLink: link)).map { OpenFile(path: $0, link: link) }
        }
    }

    private func path(_ name: String) -> Path {
        Path(Bytes("/proc/\(id)/\(name)"))
    }
}
