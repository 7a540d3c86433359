import Basics

/// The next thing to do so that the disk shows what history says of one note or attachment.
package enum WritePlan: Equatable, Sendable {
    /// The disk is right, or the file is none of this machine's business.
    case settle
    /// Nothing for now. The event that ends the obstacle queues the entry again.
    case hold
    /// Try again after a pause.
    case wait
    /// The file has changed since it was recorded, so that must be recorded first.
    case lookFirst
    /// The recorded file is gone, and that is no deletion.
    case forgetFile
    case create(at: Path)
    case move(to: Path)
    case rewrite
    case remove

    /// The entry's recorded file.
    package struct File {
        package let path: Path
        package var isSynced: Bool = true
        /// Whether it shows the latest version. An attachment's always does.
        package var isCurrent: Bool = true
        /// Whether it is missing or emptied, and in its time of grace.
        package var isAbsent: Bool = false
        package var isLossHeld: Bool = false

        package init(at path: Path) {
            self.path = path
        }
    }

    /// What stands at the recorded file's path now.
    package enum Found: Sendable { case nothing, recordedFile, changedFile, other }

    /// The closures are facts that cost a system call or a search. They are asked only if they matter.
    package struct Facts {
        package var file: File?
        /// Where the file belongs. Nil if it is deleted, or dropped to save space.
        package var target: Path?
        package var isTargetSynced: Bool = true
        package var isAttachment: Bool = false
        /// False for a note whose text has not arrived.
        package var hasContent: Bool = true
        package var isPurged: Bool = false
        /// Whether the last try failed, and how many tries in a row there have been.
        package var hasFailed: Bool = false
        package var attempts: Int = 0
        package var found: () throws -> Found = { .recordedFile }
        /// Whether a person has put the file in place of a directory, whose files are about to count as
        /// deleted.
        package var replacesDirectory: () throws -> Bool = { false }
        /// Whether the target lies on a disk that is not mounted.
        package var isTargetAway: () -> Bool = { false }
        /// Whether no rename can reach the target, so that the file must be removed and written anew.
        package var needsDetour: () throws -> Bool = { false }
        package var hasWriter: () throws -> Bool = { false }

        package init() {}
    }

    /// After this many tries, about two seconds, a note's file is swapped out even under a writer.
    package static let triesUnderWriter: Int = 9

    package init(_ facts: Facts) throws {
        let syncedTarget = facts.isTargetSynced ? facts.target : nil
        guard let file = facts.file else {
            self = facts.hasContent ? syncedTarget.map { .create(at: $0) } ?? .settle : .settle
            return
        }
        if !file.isSynced, !facts.isPurged {
            // If the note has left the part that is not synced, its file comes along, to be looked at there.
            self =
                try syncedTarget.map {
                    try [.recordedFile, .changedFile].contains(facts.found()) ? .move(to: $0) : .forgetFile
                } ?? .settle
        } else if file.isLossHeld || file.isAbsent {
            self =
                try facts.target == nil && file.isLossHeld && facts.found() == .nothing ? .forgetFile : .hold
        } else if facts.target == file.path, file.isCurrent {
            self = .settle
        } else {
            self = try facts.found() == .recordedFile ? WritePlan.change(file, facts) : .lookFirst
        }
    }

    /// For a file that is as recorded, and has the wrong text or place.
    private static func change(_ file: File, _ facts: Facts) throws -> WritePlan {
        var isLeaving = facts.target == nil
        if let target = facts.target, target != file.path {
            if try facts.replacesDirectory() { return .wait }
            let isAway = facts.isTargetAway()
            // A note that cannot take its new name goes on getting its text under the old one.
            if file.isCurrent || !(isAway || facts.hasFailed) {
                guard !isAway else { return .hold }
                guard try facts.needsDetour() else { return .move(to: target) }
                isLeaving = true
            }
        }
        if try facts.hasWriter(), facts.isAttachment || facts.attempts < triesUnderWriter { return .wait }
        return isLeaving ? .remove : .rewrite
    }
}
