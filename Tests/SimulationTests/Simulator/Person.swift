import Basics
import SyncCore

/// Somebody at one computer, with a few editors that never reload. A save is a series of system calls,
/// which the engine's own steps may come between.
final class Person {
    private enum Manner: CaseIterable { case inPlace, byRename, byBackup, byUnlink }

    private final class Buffer {
        let path: Path
        /// The note's first word, which nobody removes.
        let marker: Bytes
        let manner: Manner
        var words: [Bytes]
        var had: Set<Bytes>
        /// Whether anything but this editor may have read or written the note since it was loaded.
        var isDisturbed = false
        let blindSpells: Int

        init(path: Path, words: [Bytes], manner: Manner, blindSpells: Int) {
            (self.path, self.words, self.manner, self.blindSpells) = (path, words, manner, blindSpells)
            (marker, had) = (words[0], Set(words))
        }
    }

    private static let directories: [Path] = ["", "", "p", "q", "p/r"]
    private static let names = ["a.txt", "b.txt", "c.txt", "d.md", "e.txt"].map { Bytes($0) }

    let computer: Computer
    private let cluster: Cluster
    private let oracle: Oracle
    private var buffers: [Buffer] = []
    /// The rest of the save that is under way.
    private var calls: [() throws -> Void] = []
    /// Appended, and not synced by the writer.
    private var unsynced: [(inode: SimulatedFiles.Inode, word: Bytes)] = []
    /// The last save, until the engine says that it has recorded it.
    private var lastSave: (path: Path, bytes: Bytes, eventsBefore: Int)?
    private var hasCaughtUp = false
    /// The paths that files were moved to or deleted from, while that may be unrecorded.
    private var unseen: (moves: [Path: [Bytes]], deletions: Set<Path>) = ([:], [])
    /// Whether some note may be in a file that the engine has not seen. It could then not follow a move.
    var hasUnseenFile = false
    /// What stale saves left out, until the engine has caught up with them. It may yet restart first.
    private var omitted: [(path: Path, words: Set<Bytes>, blindSpells: Int, eventsBefore: Int)] = []

    private var files: SimulatedFiles { computer.files }

    init(at computer: Computer, in cluster: Cluster, oracle: Oracle) {
        (self.computer, self.cluster, self.oracle) = (computer, cluster, oracle)
    }

    var isSaving: Bool { !calls.isEmpty }

    func continueSaving() {
        guard isSaving else { return }
        do { try calls.removeFirst()() } catch { calls = [] }
    }

    func finishSaving() {
        while isSaving { continueSaving() }
    }

    /// The editors close, and what was never synced is gone through no fault of ours.
    func losePower() {
        finishSaving()
        oracle.released.formUnion(
            unsynced.filter { !Oracle.words(in: $0.inode.durableBytes).contains($0.word) }.map(\.word))
        closeEditors()
    }

    func closeEditors() {
        (buffers, unsynced, lastSave) = ([], [], nil)
    }

    /// To be called between turns.
    func noteRecordedSave() {
        for stale in omitted where stale.blindSpells != computer.blindSpells {
            oracle.expose(stale.words, on: computer, eventsBefore: stale.eventsBefore)
        }
        hasCaughtUp = computer.isCaughtUp(at: cluster.uptime)
        if hasCaughtUp, !isSaving { (omitted, unseen, hasUnseenFile) = ([], ([:], []), false) }
        guard let save = lastSave,
            computer.events[save.eventsBefore...].contains(where: {
                $0.kind == .saved && $0.path == save.path.bytes
            })
        else { return }
        oracle.versions.insert(save.bytes)
        lastSave = nil
    }

    func editText() {
        begin()
        switch roll(10) {
        case 0, 1: open()
        case 2: append()
        case 3: if let path = someNote() { read(path) }
        default:
            if buffers.isEmpty || roll(3) == 0 { open() }
            if let buffer = buffers.randomElement(using: &cluster.dice) { save(buffer) }
        }
    }

    func arrangeFiles() {
        begin()

        let (path, target) = (files.tree.keys.sorted().randomElement(using: &cluster.dice), freePath())
        switch hasUnseenFile ? [0, 4, 9][roll(3)] : roll(10) {
        case 0...3: if let target { create(at: target) }
        case 4: create(at: Person.directories[roll(3) + 1].appending(Bytes("photo.png")))
        case 5, 6:
            guard let path, let target, Names.isNote(path.name),
                (try? files.makeDirectories(target.parent)) != nil
            else { return }
            move(path, to: target)
        case 7: move(["p", "q", "p/r"][roll(3)], to: ["p", "q", "q/s", "t"][roll(4)])
        case 8:
            guard let one = someNote(), let other = someNote(), one != other else { return }
            for (source, target) in [(one, "swap.tmp"), (other, one), ("swap.tmp", other)] as [(Path, Path)] {
                move(source, to: target)
            }
        default:
            guard let path else { return }
            log("deletes \(path)")
            // A deletion takes the note as it was last recorded, into the trash.
            oracle.released.formUnion(words(at: path) + omitted.filter { $0.path == path }.flatMap(\.words))
            try? files.remove(path)
            unseen.deletions.insert(path)
        }
        // Together, these can amount to one note moved over another.
        if !unseen.deletions.isEmpty { oracle.copied.formUnion(unseen.moves.values.joined()) }
        files.syncNames()
        // An editor that saved to a name from before would make a copy, as it does without us.
        buffers.removeAll { !words(at: $0.path).contains($0.marker) }
    }

    func create(at path: Path) {
        let words =
            [oracle.newWord("n")]
            + (0..<(Names.isNote(path.name) ? 2 + roll(3) : 0)).map { _ in oracle.newWord() }
        oracle.released.formUnion(self.words(at: path))
        guard (try? files.makeDirectories(path.parent)) != nil,
            let inode = try? files.put(Oracle.text(of: words), at: path)
        else { return }
        log("creates \(path): \(words.map(\.printable))")
        files.sync(inode)
        files.syncNames()
        oracle.noteSaved(words, on: computer)
    }

    private func begin() {
        finishSaving()
        lastSave = nil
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

    private func someNote() -> Path? {
        files.tree.keys.filter { Names.isNote($0.name) }.sorted().randomElement(using: &cluster.dice)
    }

    private func freePath() -> Path? {
        let path = Person.directories[roll(Person.directories.count)].appending(
            Person.names[roll(Person.names.count)])
        return files.names[path] == nil ? path : nil
    }

    private func move(_ source: Path, to target: Path) {
        guard (try? files.move(source, to: target, replacing: false)) != nil else { return }
        log("moves \(source) to \(target)")
        unseen.moves[target, default: []] += words(at: target)
    }

    private func read(_ path: Path) {
        log("reads \(path)")
        files.emit(.read, path)
        disturb(path, sparing: nil)
    }

    private func disturb(_ path: Path, sparing own: Buffer?) {
        let present = words(at: path)
        for buffer in buffers where buffer !== own && present.contains(buffer.marker) {
            buffer.isDisturbed = true
        }
    }

    private func open() {
        guard let path = someNote(), case let words = words(at: path), !words.isEmpty else { return }
        if roll(4) > 0 { buffers.removeAll { $0.path == path } }
        read(path)
        buffers =
            buffers.suffix(2) + [
                Buffer(
                    path: path, words: words, manner: Manner.allCases[roll(Manner.allCases.count)],
                    blindSpells: computer.blindSpells)
            ]
    }

    private func append() {
        guard let path = someNote(), let inode = files.names[path] else { return }
        let word = oracle.newWord()
        log("appends \(word.printable) to \(path)")
        disturb(path, sparing: nil)
        files.open(inode)
        calls = [
            { [self] in
                files.set(inode.bytes + word + [0x0A], in: inode)
                files.close(inode)
                oracle.noteSaved([word], on: computer)
                unsynced.append((inode, word))
            }
        ]
    }

    private func save(_ buffer: Buffer) {
        let path = buffer.path
        guard words(at: path).contains(buffer.marker), let inode = files.names[path] else {
            return buffers.removeAll { $0 === buffer }
        }
        for _ in 0...roll(2) {
            let removable = buffer.words.indices.filter { buffer.words[$0].first != 0x6E }
            if roll(3) == 0, let index = removable.randomElement(using: &cluster.dice) {
                oracle.released.insert(buffer.words.remove(at: index))
            } else {
                buffer.words.insert(oracle.newWord(), at: 1 + roll(buffer.words.count))
            }
        }
        buffer.had.formUnion(buffer.words)
        let bytes = Oracle.text(of: buffer.words)
        log("saves \(path) \(buffer.manner): \(buffer.words.map(\.printable))")
        var overwritten = Set(words(at: path))
        // Saving the bytes that are there already makes no version.
        let isNewVersion = hasCaughtUp && bytes != inode.bytes
        disturb(path, sparing: buffer)
        func finish(_ written: SimulatedFiles.Inode) {
            hasUnseenFile = hasUnseenFile || written !== inode
            files.sync(written)
            files.syncNames()
            oracle.noteSaved(buffer.words, on: computer)
            if buffer.isDisturbed || buffer.blindSpells != computer.blindSpells || computer.engine == nil
                || files.losesEvents
            {
                oracle.expose(
                    overwritten.subtracting(buffer.had), on: computer, eventsBefore: computer.events.count)
            }
            omitted.append(
                (path, overwritten.subtracting(buffer.had), computer.blindSpells, computer.events.count))
            if isNewVersion, !path.bytes.starts(with: "Shared/".utf8) {
                lastSave = (path, bytes, computer.events.count)
            }
        }
        /// Writes under a name that the engine may have moved the note from, or put another note at.
        func writeAnew(at target: Path) throws -> SimulatedFiles.Inode {
            if files.names[path.parent] == nil, !path.parent.isRoot { oracle.copied.formUnion(buffer.words) }
            try files.makeDirectories(path.parent)
            return try files.put(bytes, at: target)
        }
        // After an unseen move, a save to a new file would leave nothing to know the note by.
        switch unseen.moves.isEmpty ? buffer.manner : .inPlace {
        case .inPlace:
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
                    guard present.contains(buffer.marker) else { return buffers.removeAll { $0 === buffer } }
                    overwritten.formUnion(present)
                    let temporary = path.parent.appending(Bytes(".goutputstream"))
                    let written = try writeAnew(at: temporary)
                    try files.move(temporary, to: path, replacing: true)
                    finish(written)
                }
            ]
        case .byBackup, .byUnlink:
            let backup = Path(path.bytes + Bytes("~"))
            if buffer.manner == .byBackup {
                try? files.move(path, to: backup, replacing: true)
            } else {
                try? files.remove(path)
            }
            calls = [
                { [self] in
                    oracle.released.formUnion(
                        words(at: path).filter { _ in !words(at: path).contains(buffer.marker) })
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
