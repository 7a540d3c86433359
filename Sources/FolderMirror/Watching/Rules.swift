import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore
import TextMerge

/// Keeps the `Scope`, which says which paths are synced, in line with the settings, the ignore file and the group's choice.
final class Rules {
    private(set) var scope: Scope
    private var hasNewRules: Bool = false
    /// Whether no earlier run has scanned the folder.
    let isNewFolder: Bool
    private let context: DiskContext
    private let ledger: Ledger
    private let queues: FileQueues
    private let agenda: Agenda

    private var store: any DiskStore { context.store }

    init(context: DiskContext, ledger: Ledger, queues: FileQueues, agenda: Agenda) throws {
        (self.context, self.ledger, self.queues, self.agenda) = (context, ledger, queues, agenda)
        scope = Scope(settings: context.settings, breadth: ledger.breadth)
        isNewFolder = try context.store.value(for: "scope") == nil
    }

    var isStale: Bool { hasNewRules || scope.breadth != ledger.breadth }

    func markStale() {
        hasNewRules = true
    }

    /// Why a file or directory that exists is not synced. Nil if it is.
    func exclusion(of path: Path, _ status: FileStatus) -> Scope.Exclusion? {
        if let exclusion = scope.exclusion(of: path, isDirectory: status.kind == .directory) {
            return exclusion
        }
        if status.kind == .link || status.kind == .other { return .notRegular }
        return status.kind == .file && status.size > Limits.attachmentBytes ? .tooLarge : nil
    }

    /// Applies the settings, and the ignore rules as they were last recorded: the file itself may be half
    /// written or briefly missing.
    func refresh() throws {
        hasNewRules = false
        var fresh = Scope(settings: context.settings, breadth: ledger.breadth)
        var text = Bytes()
        if let entry = try ledger.entry(withFileAt: Names.ignoreFile), let file = entry.file,
            !entry.isAttachment
        {
            text = try ledger.content(of: entry, at: file.version)
            fresh.rules = IgnoreRules(parsing: text)
        }
        scope = fresh
        var summary = ByteWriter()
        summary.blob(text)
        summary.put(context.settings.excluded)
        summary.list(context.settings.attachmentExtensions) { $0.blob($1) }
        summary.put(scope.breadth.files)
        // Unless the rules ask for a dot name, nothing depends on whether one is allowed, and pairing costs no scan.
        summary.flag(scope.breadth.allowsDotNames && text.contains(UInt8(ascii: "!")))
        let mark = ID(hashing: summary.bytes).bytes
        guard try store.value(for: "scope") != mark else { return }
        try store.setValue(mark, for: "scope")
        var affected: [Int] = []
        try store.forEachEntry { entry in
            let isOut = entry.file.map { scope.exclusion(of: $0.path) != nil }
            if isOut == nil ? entry.isLive : isOut != entry.file?.isDormant { affected.append(entry.number) }
        }
        for entry in try ledger.entries(affected) {
            if let file = entry.file, scope.exclusion(of: file.path) != nil {
                store[disk: entry].file?.isDormant = true
                store[disk: entry].isLossHeld = false
            }
            try queues.unsettle(entry)
        }
        agenda.scan(.root)
    }
}
