import Basics
import SyncCore

/// Somebody at one computer, with a few editors that reload only when told to. A save is a series of system
/// calls, which the engine's own steps may come between.
final class Person {
    /// What this person does beyond typing into vim.
    struct Habits: OptionSet {
        let rawValue: Int

        /// Editors that leave no trace, several on one note, and programs that read a single note.
        static let obscurity = Habits(rawValue: 1)
        static let hints = Habits(rawValue: 2)
        static let templates = Habits(rawValue: 4)
        /// Half a second passes between opening a note and doing anything else.
        static let calm = Habits(rawValue: 8)
        /// Files of several kinds, and changes of mode.
        static let vault = Habits(rawValue: 16)
    }

    private static let directories: [Path] = ["", "", "p", "q", "p/r"]
    private static let names = ["a.txt", "b.txt", "c.txt", "d.md", "e.txt"].map { Bytes($0) }
    private static let vaultNames = ["a.txt", "b.org", "c.csv", "TODO", "e.sh"].map { Bytes($0) }
    /// Nobody opens a note sooner than this after saving one.
    private static let pauseMillis: Int64 = 300

    let computer: Computer
    private let cluster: Cluster
    private let oracle: Oracle
    private let habits: Habits
    private var editors: [Editor] = []
    /// The rest of the save that is under way.
    private var calls: [() throws -> Void] = []
    private var savedMillis: Int64 = -1000
    /// Appended, and not synced by the writer.
    private var unsynced: [(inode: SimulatedFiles.Inode, word: Bytes)] = []
    /// The last save, until the engine says that it has recorded it.
    private var lastSave: (path: Path, bytes: Bytes, eventsBefore: Int)?
    private var hasCaughtUp = false
    /// The paths that files were moved to or deleted from, while that may be unrecorded.
    private var unseen: (moves: Set<Path>, deletions: Set<Path>) = ([], [])
    /// Where the files that such moves took elsewhere were recorded.
    private var origins: [Path: Path] = [:]
    /// Whether some note may be in a file that the engine has not seen. It could then not follow a move.
    var hasUnseenFile = false
    /// What saves left out of their files, until the engine has caught up with them.
    private var omitted: [(path: Path, words: Set<Bytes>)] = []

    private var files: SimulatedFiles { computer.files }

    init(at computer: Computer, in cluster: Cluster, oracle: Oracle, habits: Habits) {
        (self.computer, self.cluster, self.oracle, self.habits) = (computer, cluster, oracle, habits)
    }

    var isSaving: Bool { !calls.isEmpty }

    func continueSaving() {
        guard isSaving else { return }
        do { try calls.removeFirst()() } catch { calls = [] }
        savedMillis = cluster.uptime
    }

    func finishSaving() {
        while isSaving { continueSaving() }
    }

    /// The editors die and leave their swap files. What was never synced is gone through no fault of ours.
    func losePower() {
        finishSaving()
        oracle.released.formUnion(
            unsynced.filter { !Oracle.words(in: $0.inode.durableBytes).contains($0.word) }.map(\.word))
        (editors, unsynced, lastSave) = ([], [], nil)
    }

    func closeEditors() {
        close { _ in true }
        (unsynced, lastSave) = ([], nil)
    }

    /// To be called between turns.
    func noteRecordedSave() {
        hasCaughtUp = computer.isCaughtUp(at: cluster.uptime)
        if hasCaughtUp, !isSaving { (omitted, unseen, origins, hasUnseenFile) = ([], ([], []), [:], false) }
        guard let save = lastSave,
            computer.events[save.eventsBefore...].contains(where: {
                $0.kind == .saved && $0.path == save.path
            })
        else { return }
        oracle.versions.insert(save.bytes)
        lastSave = nil
    }

    func editText() {
        begin()
        switch roll(12) {
        case 0, 1: open()
        case 2: append()
        case 3: if habits.contains(.obscurity), let path = someNote() { look(at: path) }
        case 4: filter()
        default:
            if editors.isEmpty || roll(4) == 0 { open() }
            if let editor = editors.randomElement(using: &cluster.dice) { save(editor) }
        }
    }

    func arrangeFiles() {
        begin()
        let (path, target) = (files.tree.keys.sorted().randomElement(using: &cluster.dice), freePath())
        switch hasUnseenFile ? [0, 4, 9][roll(3)] : roll(10) {
        case 0...3: if let target { create(at: target) }
        case 4:
            create(
                at: Person.directories[roll(3) + 1].appending(
                    Bytes(habits.contains(.vault) && roll(2) == 0 ? "letter.docx" : "photo.png")))
        case 5, 6:
            guard let path, let target, Oracle.isText(path.name),
                (try? files.makeDirectories(target.parent)) != nil
            else { return }
            move(path, to: target)
        case 7: move(["p", "q", "p/r"][roll(3)], to: ["p", "q", "q/s", "t"][roll(4)])
        case 8:
            guard let one = someNote(), let other = someNote(), one != other else { return }
            for (source, target) in [(one, "swap.tmp"), (other, one), ("swap.tmp", other)] as [(Path, Path)] {
                move(source, to: target)
            }
            // As in `endArranging`, which cannot tell two notes apart once one was moved over the other.
            close { $0.path == one || $0.path == other }
        default: if let path { delete(path) }
        }
        endArranging()
    }

    /// Makes a file private or executable, or no longer so.
    func changeMode() {
        begin()
        guard let path = files.tree.keys.sorted().randomElement(using: &cluster.dice) else { return }
        let mode: UInt32 = [0o600, 0o644, 0o700, 0o755][roll(4)]
        log("gives \(path) the mode \(String(mode, radix: 8))")
        try? files.change(path) { $0.mode = mode }
    }

    /// Deletes the shared note, and writes a private one, perhaps under its name.
    func replaceSharedNote() {
        begin()
        guard let path = files.tree.keys.sorted().first(where: { oracle.isShared(words(at: $0)) }) else {
            return
        }
        delete(path)
        if let target = roll(2) == 0 ? path : freePath() { create(at: target) }
        endArranging()
    }

    func create(at path: Path) {
        let isNote = Oracle.isText(path.name)
        let words =
            [oracle.newWord("n")] + (isNote && habits.contains(.templates) ? Oracle.template : [])
            + (0..<(isNote ? 2 + roll(3) : 0)).map { _ in oracle.newWord() }
        oracle.released.formUnion(self.words(at: path))
        guard (try? files.makeDirectories(path.parent)) != nil,
            let inode = try? files.put(Oracle.text(of: words), at: path)
        else { return }
        log("creates \(path): \(words.map(\.printable))")
        files.sync(inode)
        files.syncNames()
        oracle.noteSaved(words, on: computer)
        savedMillis = cluster.uptime
    }

    /// Adds a line with `>>`.
    func append(to given: Path? = nil) {
        guard let path = given ?? someNote(), let inode = files.names[path] else { return }
        let word = oracle.newWord()
        log("appends \(word.printable) to \(path)")
        files.open(inode)
        calls = [
            { [self] in
                files.set(inode.bytes + word + [0x0A], in: inode)
                files.close(inode)
                oracle.noteSaved(Oracle.words(in: inode.bytes), on: computer)
                unsynced.append((inode, word))
            }
        ]
    }

    /// Reads a note with a program that is no editor.
    func look(at path: Path) {
        log("reads \(path)")
        computer.read(path)
    }

    func someNote() -> Path? {
        files.tree.keys.filter { Oracle.isText($0.name) }.sorted().randomElement(using: &cluster.dice)
    }

    func begin() {
        finishSaving()
        lastSave = nil
    }

    private func endArranging() {
        files.syncNames()
        // An editor that saved to a name from before would make a copy, as it does without us.
        close { !words(at: $0.path).contains($0.marker) }
    }

    private func roll(_ sides: Int) -> Int {
        Int.random(in: 0..<sides, using: &cluster.dice)
    }

    private func log(_ action: String) {
        cluster.log("\(computer.name) \(action)")
    }

    private func words(at path: Path) -> [Bytes] {
        Oracle.words(in: files.names[path]?.bytes ?? [])
    }

    private func freePath() -> Path? {
        let path = Person.directories[roll(Person.directories.count)].appending(
            (habits.contains(.vault) ? Person.vaultNames : Person.names)[roll(Person.names.count)])
        return files.names[path] == nil ? path : nil
    }

    private func delete(_ path: Path) {
        log("deletes \(path)")
        // A deletion takes the note as it was last recorded, into the trash.
        oracle.released.formUnion(words(at: path) + omitted.filter { $0.path == path }.flatMap(\.words))
        try? files.remove(path)
        unseen.deletions.insert(path)
        // After a swap, this leaves the other note moved over this one.
        if let origin = origins.removeValue(forKey: path), unseen.moves.contains(origin) {
            oracle.copied.formUnion(words(at: origin))
        }
    }

    private func move(_ source: Path, to target: Path) {
        guard (try? files.move(source, to: target, replacing: false)) != nil else { return }
        log("moves \(source) to \(target)")
        unseen.moves.insert(target)
        origins[target] = origins.removeValue(forKey: source) ?? source
        // Together, these amount to one note moved over another.
        for deleted in unseen.deletions where target.contains(deleted) {
            oracle.copied.formUnion(words(at: deleted))
        }
    }

    private func close(where matches: (Editor) -> Bool) {
        for editor in editors where matches(editor) { editor.close() }
        editors.removeAll(where: matches)
    }

    private func open() {
        // An editor that starts in the very instant of an arrival may have either version.
        cluster.pass(
            millis: max(
                habits.contains(.obscurity) ? 0 : 20, savedMillis + Person.pauseMillis - cluster.uptime))
        guard let path = someNote(), !words(at: path).isEmpty else { return }
        if !habits.contains(.obscurity) || roll(4) > 0 { close { $0.path == path } }
        if editors.count > 2, let oldest = editors.first { close { $0 === oldest } }
        let kinds = habits.contains(.obscurity) ? Editor.Kind.allCases : [.vim, .neovim]
        var kind = kinds[roll(kinds.count)]
        // Nothing at all shows a mapping where times of access are off.
        if kind == .mapping, !computer.desktop.showsReads { kind = .inPlace }
        let editor = Editor(
            kind, on: path, at: computer, writesHints: habits.contains(.hints) && roll(3) == 0)
        log("opens \(path) in \(kind)")
        editor.load(at: cluster.uptime, token: oracle.newWord("t"))
        editors.append(editor)
        if habits.contains(.calm) { try? cluster.run(millis: 600) }
    }

    /// Removes a line with `sed -i`.
    private func filter() {
        guard unseen.moves.isEmpty, hasCaughtUp || habits.contains(.obscurity), let path = someNote(),
            case var words = words(at: path),
            let index = removable(in: words)
        else { return }
        let word = words.remove(at: index)
        log("removes \(word.printable) from \(path) with sed")
        guard (try? computer.filter(path, to: Oracle.text(of: words))) != nil else { return }
        oracle.remove(word)
        (hasUnseenFile, savedMillis) = (true, cluster.uptime)
    }

    private func removable(in words: [Bytes]) -> Int? {
        words.indices.filter { words[$0].first == 0x77 }.randomElement(using: &cluster.dice)
    }

    private func save(_ editor: Editor) {
        let path = editor.path
        guard words(at: path).contains(editor.marker), let inode = files.names[path] else {
            return close { $0 === editor }
        }
        // Now and then the buffer is saved again out of habit.
        for _ in 0..<[0, 1, 1, 1, 2, 2][roll(6)] {
            if roll(3) == 0, let index = removable(in: editor.words) {
                oracle.remove(editor.words.remove(at: index))
            } else {
                editor.words.insert(oracle.newWord(), at: 1 + roll(editor.words.count))
            }
        }
        editor.had.formUnion(editor.words)
        let (bytes, quits) = (Oracle.text(of: editor.words), roll(8) == 0)
        log(
            "saves \(path) from \(editor.kind)\(quits ? ", and quits" : ""): \(editor.words.map(\.printable))"
        )
        var overwritten = Set(words(at: path))
        // Saving the bytes that are there already makes no version.
        let wasCaughtUp = hasCaughtUp
        let isNewVersion = hasCaughtUp && bytes != inode.bytes
        func finish(_ written: SimulatedFiles.Inode) {
            hasUnseenFile = hasUnseenFile || written !== inode
            files.sync(written)
            files.syncNames()
            oracle.noteSaved(editor.words, on: computer)
            if !wasCaughtUp { oracle.overwrittenUnseen.formUnion(overwritten.subtracting(editor.had)) }
            omitted.append((path, overwritten.subtracting(editor.had)))
            if isNewVersion, !path.bytes.starts(with: "Shared/".utf8) {
                lastSave = (path, bytes, computer.events.count)
            }
            if quits { close { $0 === editor } }
        }
        /// Writes under a name that the engine may have moved the note from, or put another note at.
        func writeAnew(at target: Path) throws -> SimulatedFiles.Inode {
            if files.names[path.parent] == nil, !path.parent.isRoot { oracle.copied.formUnion(editor.words) }
            try files.makeDirectories(path.parent)
            return try files.put(bytes, at: target)
        }
        editor.prepareSave()
        // After an unseen move, a save to a new file would leave nothing to know the note by.
        switch unseen.moves.isEmpty ? editor.kind : .inPlace {
        case .inPlace, .mapping, .copyingNeovim:
            files.open(inode)
            calls = [
                { [self] in files.set([], in: inode) },
                { [self] in files.set(Bytes(bytes.prefix(bytes.count / 2)), in: inode) },
                { [self] in
                    files.set(bytes, in: inode)
                    files.close(inode)
                    finish(inode)
                },
            ]
        case .byRename:
            calls = [
                { [self] in
                    let present = words(at: path)
                    guard present.contains(editor.marker) else { return close { $0 === editor } }
                    overwritten.formUnion(present)
                    let temporary = path.parent.appending(Bytes(".goutputstream"))
                    let written = try writeAnew(at: temporary)
                    try files.move(temporary, to: path, replacing: true)
                    finish(written)
                }
            ]
        case .byUnlink, .vim, .anotherUsersVim, .neovim:
            if editor.kind == .byUnlink {
                try? files.remove(path)
            } else {
                try? files.move(path, to: Path(path.bytes + Bytes("~")), replacing: true)
            }
            calls = [
                { [self] in
                    oracle.released.formUnion(
                        words(at: path).filter { _ in !words(at: path).contains(editor.marker) })
                    finish(try writeAnew(at: path))
                    for stray in files.names.keys.sorted() where stray.bytes.last == 0x7E {
                        try files.remove(stray)
                    }
                    files.syncNames()
                }
            ]
        }
    }
}
