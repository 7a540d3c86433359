import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Passes keystrokes and cursors to the linked machines that can read them.
///
/// Keystrokes go only to members, since their ids are of the note's history. A guest gets typing through its share,
/// once that is recorded, and hears only of the editors in the notes that are shared with it.
package final class LiveRelay {
    private struct Link {
        let isMember: Bool
        var told: [Presence] = []
        /// The edition of the company that `told` was made from.
        var edition: Int = -1
    }

    private let ledger: Ledger
    private let typing: Typing
    private let outbox: Outbox
    private var links: [ID: Link] = [:]
    /// The end of the log at the last `pump`. Who may hear what changes only with a record.
    private var logPosition: Int = 0

    package init(ledger: Ledger, typing: Typing, outbox: Outbox) {
        (self.ledger, self.typing, self.outbox) = (ledger, typing, outbox)
    }

    /// For when the peer has shown that it is of format 2.
    func connected(_ peer: ID, isMember: Bool) {
        links[peer] = Link(isMember: isMember)
    }

    func disconnected(_ peer: ID) {
        links[peer] = nil
        typing.company.hear([], from: peer)
    }

    func receive(_ changes: [Change], for note: ID, from peer: ID) throws {
        try typing.receive(changes, for: note, from: peer, in: ledger)
    }

    func receive(_ editors: [Presence], from peer: ID) throws {
        guard let link = links[peer] else { return }
        guard !link.isMember else {
            return typing.company.hear(editors.filter { ledger.roster.borrowed[$0.note] == nil }, from: peer)
        }
        let notes = Dictionary(try shares(with: peer).map { ($0.id, $0.note) }) { first, _ in first }
        let allowed = editors.compactMap { editor -> Presence? in
            guard let note = notes[editor.note] else { return nil }
            // An owner speaks for others too. A guest speaks only for itself, and cannot take another's place.
            let isOwner = note == editor.note
            var presence = Presence(
                editor: ID(hashing: peer.bytes + editor.editor.bytes), note: note,
                name: isOwner ? editor.name : ledger.name(of: peer), ranges: editor.ranges)
            presence.isAcrossShare = true
            return presence
        }
        typing.company.hear(Array(allowed.prefix(Typing.mostEditors)), from: peer)
    }

    func pump() throws {
        let company = typing.company
        let hasRecords = logPosition != ledger.end.position
        logPosition = ledger.end.position
        for (peer, link) in links.sorted(by: { $0.key < $1.key }) {
            for (note, changes) in link.isMember ? typing.takeUnsent(to: peer) : [] {
                outbox.send(.keystrokes(note: note, changes), to: peer)
            }
            guard link.edition != company.edition || (hasRecords && !link.isMember),
                !company.seats.isEmpty || !link.told.isEmpty,
                let editors = try link.isMember ? editorsForMembers() : editors(forPartner: peer)
            else { continue }
            let told = Array(editors.prefix(Presence.limit))
            links[peer] = Link(isMember: link.isMember, told: told, edition: company.edition)
            if told != link.told { outbox.send(.presence(told), to: peer) }
        }
    }

    /// Our own, and our guests'. Other members speak for themselves.
    private func editorsForMembers() -> [Presence] {
        typing.company.seats.filter { seat in
            ledger.roster.borrowed[seat.presence.note] == nil
                && seat.source.map { links[$0]?.isMember == false } ?? true
        }.map(\.presence)
    }

    /// Nil while a cursor would arrive ahead of its text.
    private func editors(forPartner peer: ID) throws -> [Presence]? {
        let shares = try shares(with: peer).filter { share in
            !ledger.reviews.holding.contains { $0.share == share.id }
        }
        guard !shares.contains(where: { typing.hasUnrecorded(in: $0.note) }) else { return nil }
        return shares.flatMap { share in
            typing.company.seats.filter { $0.presence.note == share.note && $0.source != peer }.map {
                Presence(
                    editor: $0.presence.editor, note: share.id, name: $0.presence.name,
                    ranges: $0.presence.ranges)
            }
        }
    }

    /// The standing shares between this machine and the peer, each with the id that its note has here.
    private func shares(with peer: ID) throws -> [(id: ID, note: ID)] {
        try ledger.shareEntries().compactMap { entry in
            guard ledger.share(of: entry)?.partner.id == peer, !ledger.roster.hasEnded(entry.id),
                let note = entry.isBorrowed ? entry : try ledger.note(lentThrough: entry),
                !Names.isHidden(note.path)
            else { return nil }
            return (entry.id, note.id)
        }
    }
}
