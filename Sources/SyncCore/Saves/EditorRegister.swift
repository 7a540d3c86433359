import Basics

/// Which editors have which notes open, from events on their lock files and from looks at the running programs.
///
/// An editor that quits as it saves, as with `:wq`, is gone before the save is read. So one that has closed is
/// remembered for a moment.
package struct EditorRegister: Sendable {
    private struct Item {
        var editor: OpenEditor
        var closedMillis: Int64?
        /// Whether it was still there when the save that is under way began.
        var closedInSave: Bool = false
        /// Whether its lock file was made after that save began.
        var openedInSave: Bool = false
        /// When its lock file was last made, until a read shows that to be a load.
        var lockedMillis: Int64?
        /// When its process was last seen to run.
        var seenMillis: Int64 = .min
        /// Whether a peer or another program may have written the note since this editor last did.
        var hasMissedVersion: Bool = false
    }

    /// A save's events may still be on their way when its process is found gone.
    private static let processGraceMillis: Int64 = 200
    /// A save's time comes from its file, whose clock is coarse.
    private static let clockSlackMillis: Int64 = 20
    /// vim writes to its new swap file by itself for about this long.
    private static let settlingMillis: Int64 = 300

    /// An event may be heard of this late. A lock that seems older still shows that the clock has been set.
    private static let lateMillis: Int64 = 5000

    /// A process's start is known to a tick of this length.
    private static let startSlackMillis: Int64 = 50

    private var items: [Path: [Item]] = [:]
    /// When each note was first loaded since the last look at the processes, and how many lone reads it has had, by the
    /// hash of its path.
    private var loadsSinceLook: [Int: (firstMillis: Int64, lone: Int)] = [:]
    /// When a look last found that a note with an editor had been loaded by something else, which has ended.
    private var strayLoads: [Path: Int64] = [:]
    /// When a peer or a tool last wrote any note. A process from before then that is found only now may have
    /// missed that.
    private var lastArrivalMillis: Int64 = .min

    package init() {}

    /// An event on a file that is not synced, which may be a lock.
    package mutating func sideFile(_ event: DiskEvent, now: Int64, isSaving: (Path) -> Bool) {
        guard [.created, .modified, .removed].contains(event.kind),
            let (note, kind) = SideFiles.lock(at: event.path)
        else { return }
        let isSwap = SideFiles.isSwap(kind)
        if event.kind == .created, isSaving(note),
            items[note]?.last(where: { $0.editor.source == .lock(kind) })?.closedInSave == true
        {
            // The editor that is saving has quit, and this is another.
            items[note]?.append(Item(editor: EditorRegister.lock(kind, sinceMillis: now)))
        }
        update(.lock(kind), on: note) { item in
            switch event.kind {
            case .created:
                // nano makes its swap file anew at the first keystroke, so only a gap or a read means a new start.
                let goesOn = item.closedMillis.map { now - $0 <= ReadTracker.togetherMillis } ?? false
                if !goesOn { (item.editor.sinceMillis, item.editor.loadedThen) = (now, false) }
                (item.closedMillis, item.closedInSave, item.lockedMillis) = (nil, false, isSwap ? now : nil)
                (item.editor.hasTyped, item.openedInSave) = (true, isSaving(note) && !goesOn)
            case .removed: (item.closedMillis, item.closedInSave) = (now, isSaving(note))
            default:
                if now - item.editor.sinceMillis > Self.settlingMillis { item.editor.hasTyped = true }
            }
        }
    }

    /// An editor that has just made its swap file reads the note in order to load it.
    package mutating func noteRead(of note: Path, isLone: Bool, now: Int64) {
        guard !items.isEmpty, var known = items[note] else { return }
        for index in known.indices {
            guard let locked = known[index].lockedMillis, known[index].closedMillis == nil,
                now - locked <= (isLone ? ReadTracker.togetherMillis : 100)
            else { continue }
            known[index].lockedMillis = nil
            known[index].editor.sinceMillis = locked
            (known[index].editor.loadedThen, known[index].editor.hasTyped) = (true, false)
        }
        items[note] = known
    }

    /// Some program may have loaded the note. It could save and quit before the processes are next looked at.
    package mutating func noteLoad(of note: Path, isLone: Bool = true, now: Int64) {
        loadsSinceLook[note.hashValue, default: (now, 0)].lone += isLone ? 1 : 0
    }

    /// Takes in the lock files that stand beside a note, with the times of their making.
    package mutating func noteLocks(_ born: [Int: Int64], of note: Path, now: Int64) {
        for (kind, millis) in born.sorted(by: { $0.key < $1.key }) {
            update(.lock(kind), on: note) { item in
                if item.editor.sinceMillis < 0 || item.closedMillis != nil {
                    item = Item(editor: EditorRegister.lock(kind, sinceMillis: millis), openedInSave: true)
                } else if millis > 0, (1..<Self.lateMillis).contains(item.editor.sinceMillis &- millis) {
                    item.editor.sinceMillis = millis
                }
            }
        }
        for item in items[note] ?? [] where item.closedMillis == nil {
            guard case .lock(let kind) = item.editor.source, born[kind] == nil else { continue }
            // The event of its removal is yet to come.
            update(.lock(kind), on: note) { ($0.closedMillis, $0.closedInSave) = (now, true) }
        }
    }

    /// Takes in all the processes that have a note open now.
    package mutating func noteProcesses(_ found: [(note: Path, editor: OpenEditor)], now: Int64) {
        for (note, known) in items {
            let kept = known.compactMap { item -> Item? in
                var item = item
                if item.editor.isProcess { item.closedMillis = item.closedMillis ?? now }
                return now - (item.closedMillis ?? now) > ReadTracker.togetherMillis && !item.closedInSave
                    ? nil : item
            }
            items[note] = kept.isEmpty ? nil : kept
        }
        for (note, editor) in found {
            update(editor.source, on: note) { [lastArrivalMillis] in
                let isNew = $0.seenMillis == .min
                let hasMissed = isNew ? editor.sinceMillis <= lastArrivalMillis : $0.hasMissedVersion
                $0 = Item(editor: editor, seenMillis: now, hasMissedVersion: hasMissed)
            }
        }
        strayLoads = [:]
        for (note, known) in items {
            guard let (loaded, lone) = loadsSinceLook[note.hashValue] else { continue }
            let started = known.map(\.editor).filter { $0.sinceMillis + Self.settlingMillis >= loaded }
            if lone > started.leastCount { strayLoads[note] = now }
            // A load from before every known editor was by a program that has ended since.
            guard known.allSatisfy({ $0.editor.sinceMillis > loaded + Self.startSlackMillis }) else {
                continue
            }
            let editor = OpenEditor(.process(0), family: .unknown, sinceMillis: loaded, loadedThen: true)
            items[note]?.append(Item(editor: editor, closedMillis: now, hasMissedVersion: true))
        }
        loadsSinceLook = [:]
    }

    /// We have put a new version of the note in place. Returns whether a process is believed to have it open.
    package mutating func noteArrival(at note: Path, now: Int64) -> Bool {
        lastArrivalMillis = now
        guard !items.isEmpty, var known = items[note] else { return false }
        for index in known.indices { known[index].hasMissedVersion = true }
        items[note] = known
        return known.contains { $0.editor.isProcess && $0.closedMillis == nil }
    }

    /// After lost events, a lock that is there may be another than the one that was seen.
    package mutating func forgetLocks() {
        items = items.mapValues { $0.filter(\.editor.isProcess) }.filter { !$0.value.isEmpty }
    }

    /// - Parameter saveMillis: When the save in question was made. An editor that came after it cannot have made it.
    package func editors(of note: Path, before saveMillis: Int64 = .max, now: Int64) -> [OpenEditor] {
        guard !items.isEmpty, var known = items[note] else { return [] }
        // A lock's time is when we heard of it, which may be late.
        known.removeAll { $0.editor.sinceMillis > saveMillis && ($0.editor.isProcess || $0.openedInSave) }
        let open = known.filter { $0.closedMillis == nil }
        return known.filter { item in
            guard let closed = item.closedMillis else { return true }
            guard item.editor.isProcess else { return item.closedInSave }
            let mayBeSaver = saveMillis == .max || closed + Self.clockSlackMillis >= saveMillis
            // A process may have ended long before it was found gone, so one that was started since counts instead,
            // unless that could cost somebody else's text.
            let isSucceeded =
                !item.hasMissedVersion
                && open.contains { $0.editor.isProcess && $0.editor.sinceMillis > item.seenMillis }
            return mayBeSaver && now - closed <= Self.processGraceMillis && !isSucceeded
        }.map(\.editor)
    }

    /// Whether one of several processes has been found gone since a save, which it may have made as it quit.
    package func hasLostProcess(on note: Path, since saveMillis: Int64) -> Bool {
        let processes =
            items[note]?.filter { $0.editor.isProcess && $0.closedMillis ?? .max >= saveMillis } ?? []
        return processes.count > 1 && processes.contains { $0.closedMillis != nil }
    }

    /// Whether a program has loaded the note, and ended unseen, in the time up to a look that followed a save.
    package func hasStrayLoad(of note: Path, since saveMillis: Int64) -> Bool {
        strayLoads[note] ?? .min >= saveMillis
    }

    /// A save of the note by a program that keeps no buffer has been dealt with.
    /// - Parameter hasRead: Whether it read the note first, as `>>` does not.
    package mutating func noteSavedByTool(_ note: Path, hasRead: Bool = true, now: Int64) {
        noteSaved(note)
        if hasRead, loadsSinceLook[note.hashValue]?.lone ?? 0 > 0 {
            loadsSinceLook[note.hashValue]?.lone -= 1
        }
        _ = noteArrival(at: note, now: now)
    }

    /// A save of the note has been dealt with.
    package mutating func noteSaved(_ note: Path) {
        guard !items.isEmpty, let known = items[note] else { return }
        var open = known.filter { $0.closedMillis == nil }
        // One that quit as it saved has left the others a version behind.
        let isMissed = known.filter { $0.closedMillis == nil || $0.closedInSave }.map(\.editor).leastCount > 1
        // After a load that no look has followed, the saver may be none of them.
        let mayBeStranger = loadsSinceLook[note.hashValue] != nil
        for index in open.indices {
            (open[index].editor.hasTyped, open[index].openedInSave) = (false, false)
            open[index].hasMissedVersion = isMissed || (mayBeStranger && open[index].hasMissedVersion)
        }
        items[note] = open.isEmpty ? nil : open
    }

    private mutating func update(_ source: OpenEditor.Source, on note: Path, _ change: (inout Item) -> Void) {
        var known = items[note] ?? []
        let index = known.lastIndex { $0.editor.source == source } ?? known.count
        if index == known.count {
            let kind = if case .lock(let kind) = source { kind } else { 0 }
            known.append(Item(editor: EditorRegister.lock(kind, sinceMillis: -1)))
        }
        change(&known[index])
        items[note] = known
    }

    private static func lock(_ kind: Int, sinceMillis: Int64) -> OpenEditor {
        OpenEditor(
            .lock(kind), family: SideFiles.isSwap(kind) ? .vim : .otherEditor, sinceMillis: sinceMillis,
            loadedThen: false)
    }
}
