import Basics
import Posix
import SyncCore

/// The programs on this machine, as `/proc` and git's files show them.
package final class LocalDesktop: Desktop {
    private static let vims: Set<Bytes> = names("vi view ex rvim gvim gview evim vim nvim vimdiff")
    private static let gtkEditors: Set<Bytes> = names("gedit gnome-text-edit mousepad geany pluma xed")
    private static let otherEditors: Set<Bytes> = names(
        "emacs emacsclient nano pico micro kak hx helix joe jed ne mg mcedit kate kwrite featherpad leafpad")
    /// Programs that are given a note's path, and never save it from a buffer.
    private static let others: Set<Bytes> = names(
        "less more most man cat bat tail head grep rg watch entr inotifywait glow pandoc sed awk cp mv rsync tar "
            + "git sh bash dash zsh fish tmux sudo timeout xargs notefolder")

    package let boot: UInt32
    private let disk: LocalDisk
    private let folder: Path

    package init(disk: LocalDisk) {
        self.disk = disk
        folder = (try? Directory.resolve(disk.root.path)) ?? disk.root.path
        boot = UInt32(
            truncatingIfNeeded: ID(hashing: (try? Files.read("/proc/sys/kernel/random/boot_id")) ?? []).low)
    }

    package func editors(at now: Now) -> [(note: Path, editor: OpenEditor)] {
        let processes = RunningProcess.all()
        let parents = Dictionary(processes.map { ($0.id, $0.parent) }) { first, _ in first }
        func ancestors(of id: Int32) -> [Int32] {
            Array(sequence(first: id) { parents[$0] }.dropFirst().prefix(64))
        }
        let found = processes.flatMap { process in
            notes(openIn: process, at: now).map { (id: process.id, note: $0.key, editor: $0.value) }
        }
        // The hook is given paths too. A wrapper, or an editor's front end, has the arguments of its child.
        return found.filter { item in
            !ancestors(of: item.id).contains(RunningProcess.ownID)
                && !found.contains { $0.note == item.note && ancestors(of: $0.id).contains(item.id) }
        }.map { ($0.note, $0.editor) }
    }

    package func keepsAccessTimes(in directory: Path) -> Bool {
        Files.keepsAccessTimes(folder.appending(directory))
    }

    package func latestGitWork(in directory: Path) -> ClosedRange<Int64>? {
        let above = sequence(first: folder.appending(directory)) { $0.parent == $0 ? nil : $0.parent }
        guard let top = above.first(where: { (try? Files.info($0.appending(Bytes(".git")))) != nil }) else {
            return nil
        }
        var repository = top.appending(Bytes(".git"))
        // In a linked work tree or a submodule, `.git` is a file that names the repository.
        if let line = try? Files.read(repository, atMost: 4096), line.starts(with: "gitdir: ".utf8) {
            let named = Path(Bytes(line.dropFirst(8).prefix { $0 != 0x0A }))
            repository = named.isAbsolute ? named : top.appending(named)
        }
        func start(_ info: FileInfo) -> Int64 { info.bornNanos > 0 ? info.bornNanos : info.modifiedNanos }
        if let lock = try? Files.info(repository.appending(Bytes("index.lock"))) {
            return start(lock)...Int64.max
        }
        // The index is that lock, renamed.
        return (try? Files.info(repository.appending(Bytes("index")))).map {
            min(start($0), $0.changedNanos)...$0.changedNanos
        }
    }

    package func countWrites(to path: Path) {
        disk.watcher?.countWrites(to: path)
    }

    private func notes(openIn process: RunningProcess, at now: Now) -> [Path: OpenEditor] {
        // Debian's are called `vim.basic`, `emacs-gtk` and so on.
        let name = Bytes(process.name.prefix { $0 != 0x2E })
        let stem = Bytes(name.prefix(while: \.isLetter))
        guard !LocalDesktop.others.contains(name), !LocalDesktop.others.contains(stem) else { return [:] }
        let family: OpenEditor.Family =
            if LocalDesktop.vims.contains(stem) {
                .vim
            } else if LocalDesktop.gtkEditors.contains(name) {
                .gtk
            } else {
                LocalDesktop.otherEditors.contains(stem) ? .otherEditor : .unknown
            }
        var since: [Path: Int64] = [:]
        for argument in process.arguments().dropFirst()
        where Names.isNote(argument) || (family != .unknown && argument.first != UInt8(ascii: "-")) {
            let path = Path(argument).isAbsolute ? Path(argument) : process.directory?.appending(argument)
            if let note = path.flatMap(note(at:)) { since[note] = process.startMillis }
        }
        var swappedElsewhere: Set<Path> = []
        // vim makes its swap file anew whenever it loads a note, and keeps it open.
        for file in family == .vim ? process.openFiles() : [] {
            guard let note = note(swappedAt: file.path), let born = file.info()?.bornNanos else { continue }
            since[note] = max(process.startMillis, now.uptimeMillis &- (now.wallMillis &- born / 1_000_000))
            if file.path.name.first == 0x25 { swappedElsewhere.insert(note) }
        }
        var editors = since.mapValues {
            OpenEditor(.process(process.id), family: family, sinceMillis: $0, loadedThen: true)
        }
        for note in swappedElsewhere { editors[note]?.swapsElsewhere = true }
        return editors
    }

    private func note(at path: Path) -> Path? {
        (try? Files.canonical(path))?.relative(to: folder)
    }

    /// A swap file lies beside its note, or elsewhere under the note's whole path with `%` for each slash.
    private func note(swappedAt path: Path) -> Path? {
        guard path.name.dropLast().suffix(3).elementsEqual(".sw".utf8) else { return nil }
        let name = Bytes(path.name.dropLast(4))
        guard name.first == 0x25 else { return note(at: path.parent.appending(Bytes(name.dropFirst()))) }
        return note(at: Path(name.map { $0 == 0x25 ? Path.separator : $0 }))
    }

    private static func names(_ list: String) -> Set<Bytes> {
        Set(list.utf8.split(separator: 0x20).map { Bytes($0) })
    }
}
