import Basics
import NoteStore
import SyncCore
import TextMerge

/// Which format this machine writes. How a version is merged follows from its own changes, never from this.
extension Ledger {
    private static let historyKey: String = "historyFormat"

    /// The rules for a new save: the newest that every machine which gets the entry's history has shown it
    /// can read.
    package func rules(for entry: Entry) -> MergeRules {
        guard entry.accord == nil else { return .format2 }
        let partner = (roster.borrowed[entry.id] ?? roster.loans[entry.id]?.share)?.partner.id
        let format = partner.map(roster.format) ?? roster.groupFormat(of: context.machine.id)
        return min(format, context.format) == .first ? .format1 : .format2
    }

    /// Shows the group what this version can do. Until now, peers have held back the records that format 1
    /// lacks, so their logs are gone through again.
    package func announceFormat() throws {
        guard roster.format(of: context.machine.id) < context.format else { return }
        try add(.roster(.format(context.format, of: context.machine.id)))
        for number in try store.peerNumbers() { try store.forgetProgress(ofPeer: number) }
    }

    /// Settles what a folder syncs when this version first runs on it. For before any other record of the start.
    package func announceFiles() throws {
        guard context.format > .first, roster.files == nil else { return }
        try add(.roster(.firstFiles(end == .start ? .all : .notes)))
    }

    package func choose(_ files: FileChoice) throws {
        try add(.roster(.files(roster.fileChoices.edition(files, stamp: nextStamp))))
    }

    package func note(usesMailbox: Bool) throws {
        self.usesMailbox = usesMailbox
        try updateBreadth()
    }

    /// A lone folder keeps to format 1, so that it can still join a group that does. With a mailbox, though, its dot
    /// files have somewhere to go.
    func updateBreadth() throws {
        let group = usesMailbox && !roster.hasMembers ? .current : roster.groupFormat(of: context.machine.id)
        let format = try max(group, Ledger.historyFormat(in: store))
        breadth = Breadth(files: roster.files ?? .notes, allowsDotNames: min(format, context.format) > .first)
    }

    /// Format 1 cannot read a history that has a dot name.
    func noteName(of place: Place) throws {
        guard !Names.mayTravel(place.name), place.name != Names.ignoreFile.bytes else { return }
        try store.setNumber(Format.current.number, for: Ledger.historyKey)
        try updateBreadth()
    }

    /// A guest or an owner has said on its link what it can do. Members say it in their logs.
    package func noteFormat(_ format: Format, ofPartner partner: ID) throws {
        if roster.format(of: partner) < format {
            try add(.roster(.format(format, of: partner)), from: .private)
        }
    }

    /// Notes that a change for all members has been taken in.
    func noteRules(of change: Change) throws {
        if change.rules > .format1 { try store.setNumber(Format.current.number, for: Ledger.historyKey) }
    }

    /// The format that a machine needs in order to read all the notes' changes.
    package static func historyFormat(in store: any CommonStore) throws -> Format {
        try store.number(for: historyKey) > 0 ? .current : .first
    }

    /// Records the merge of a note that is too large to stay in memory, so that its next save need not merge
    /// again.
    package func recordCostlyMerge(of note: Entry) throws {
        guard note.node.version.heads.count > 1, note.node.deletion == nil,
            case let slot = try slot(of: note, orTailIf: { _ in true }), !slot.document.isTail,
            slot.document.rules == .format2, rules(for: note) == .format2,
            slot.document.footprintBytes > Ledger.restingDocumentBytes,
            let repair = try Ledger.trusting({ try slot.document.recordMerge() })
        else { return }
        try record(.edit([repair]), about: note)
    }

    /// As `raiseRules`, where our edited copy has met the history that we had lost. Other machines leave it to us:
    /// one that is catching up passes through such states long after they were merged.
    package func raiseRules(ofRejoined note: Entry) throws {
        if try isRejoined(note) { try raiseRules(of: note) }
    }

    /// The same mend for a group that is still in format 1. Where all of a note's roots are copies of each other, its merge can
    /// take our file for a stranger.
    func followCopy(ofRejoined note: Entry) throws {
        // An edit would keep a note that is about to be deleted again.
        guard try isRejoined(note), try !livesOnlyAsCopy(note),
            let copy = try document(of: note).copyAheadOfAll(by: context.machine.id.bytes),
            case let own = try content(of: note, at: copy), try own != content(of: note)
        else { return }
        try edit(note, to: own, message: Repeats.message)
    }

    private func isRejoined(_ note: Entry) throws -> Bool {
        try note.node.version.heads.count > 1
            && !document(of: note, holding: []).copiedHeads(by: context.machine.id.bytes).isEmpty
    }

    /// Has two notes that were begun apart under one name merged by the group's rules. First versions are of
    /// format 1, so that equal files are one change everywhere.
    package func raiseRules(of note: Entry) throws {
        guard note.isNote, note.isLive, note.node.deletion == nil, note.node.version.heads.count > 1,
            rules(for: note) == .format2,
            try document(of: note, holding: []).rules == .format1, case let slot = try slot(of: note),
            Set(note.node.version.heads).subtracting(slot.document.repeatedRoots).count > 1,
            let repair = try Ledger.trusting({ try slot.document.recordMerge() })
        else { return }
        try record(.edit([repair]), about: note)
    }
}
