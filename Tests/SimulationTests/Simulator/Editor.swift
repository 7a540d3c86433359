import Basics
import NoteStore
import SyncCore

/// One editor with one note open: what it holds, and the traces that it leaves as it loads and saves.
final class Editor {
    enum Kind: CaseIterable {
        /// These leave no lock file and show in no process's arguments.
        case inPlace, byRename, byUnlink, mapping
        /// With a swap file beside the note. Another user's process cannot be seen.
        case vim, anotherUsersVim
        /// With its swap file elsewhere. One kind copies its backup elsewhere too, and saves in place.
        case neovim, copyingNeovim

        var isVim: Bool {
            self == .vim || self == .anotherUsersVim || self == .neovim || self == .copyingNeovim
        }
    }

    let path: Path
    let kind: Kind
    /// The note's first word, which nobody removes.
    private(set) var marker: Bytes = []
    var words: [Bytes] = []
    /// Every word that has been in the buffer.
    var had: Set<Bytes> = []

    private let computer: Computer
    private let writesHints: Bool
    private var hint: Bytes = []
    private var lock: Path?
    private var process: OpenEditor.Source?

    private var files: SimulatedFiles { computer.files }

    init(_ kind: Kind, on path: Path, at computer: Computer, writesHints: Bool) {
        (self.kind, self.path, self.computer, self.writesHints) = (kind, path, computer, writesHints)
    }

    /// Opens the note, or reloads it as `:e` does. `token` is new for each load.
    func load(at uptime: Int64, token: Bytes) {
        close()
        if kind == .vim || kind == .anotherUsersVim {
            lock = SideFiles.locks(of: path).prefix(3).first { files.names[$0] == nil }
            if let lock { _ = try? files.make(.file, at: lock) }
        }
        // With every swap name taken, vim goes on to others, and shows by its process alone.
        if kind.isVim, kind != .anotherUsersVim || lock == nil {
            process = computer.desktop.start(
                .vim, on: path, at: uptime, swapsElsewhere: kind == .neovim || kind == .copyingNeovim)
        }
        let bytes = computer.read(path, mapping: kind == .mapping)
        words = Oracle.words(in: bytes)
        (marker, had) = (words[0], Set(words))
        hint = token + Bytes(" \(sha256(bytes[...]).hex)\n")
    }

    func close() {
        if let lock { try? files.remove(lock) }
        computer.desktop.processes.removeAll { $0.editor.source == process }
        (lock, process) = (nil, nil)
    }

    /// What comes before the note itself is touched.
    func prepareSave() {
        if writesHints { _ = try? files.put(hint, at: SideFiles.hint(of: path)) }
        if kind == .copyingNeovim {
            computer.read(path)
        } else if kind.isVim, case let probe = path.parent.appending(Bytes("4913")),
            (try? files.make(.file, at: probe)) != nil
        {
            try? files.remove(probe)
        }
    }
}
