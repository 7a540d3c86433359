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
        /// A partner's last list, as it came.
        var heard: [Presence] = []
        /// The edition of the company that `told` was made from.
        var edition: Int = -1
    }

    private let ledger: Ledger
    private let typing: Typing
    private let outbox: Outbox
    private let partners: Partners
    private var links: [ID: Link] = [:]
    /// Who may hear what changes only with one of these: the end of the log, and the editions of the shares' links.
    private var access: [Int] = []

    package init(ledger: Ledger, typing: Typing, outbox: Outbox, partners: Partners) {
        (self.ledger, self.typing, self.outbox, self.partners) = (ledger, typing, outbox, partners)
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
            return typing.company.hear(try editors.filter { try !ledger.isBorrowed($0.note) }, from: peer)
        }
        links[peer]?.heard = editors
        let allowed = try editors.compactMap { editor -> Presence? in
            guard let note = try partners.note(editor.note, of: peer) else { return nil }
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

    /// - Parameter mayOvertake: Whether a member may be sent keystrokes ahead of the log.
    func pump(mayOvertake: (ID) -> Bool) throws {
        let company = typing.company
        let present = [ledger.end.position, partners.lending.edition, partners.borrowing.edition]
        let hasRecords = present != access
        access = present
        for (peer, link) in links.sorted(by: { $0.key < $1.key }) {
            if hasRecords, !link.heard.isEmpty { try receive(link.heard, from: peer) }
            for (note, changes) in link.isMember && mayOvertake(peer) ? typing.takeUnsent(to: peer) : [] {
                outbox.send(.keystrokes(note: note, changes), to: peer)
            }
            guard link.edition != company.edition || (hasRecords && !link.isMember),
                !company.seats.isEmpty || !link.told.isEmpty,
                let editors = try link.isMember ? editorsForMembers() : editors(forPartner: peer)
            else { continue }
            let told = Array(editors.prefix(Presence.limit))
            links[peer] = Link(
                isMember: link.isMember, told: told, heard: link.heard, edition: company.edition)
            if told != link.told { outbox.send(.presence(told), to: peer) }
        }
    }

    /// Our own, and our guests'. Other members speak for themselves.
    private func editorsForMembers() throws -> [Presence] {
        try typing.company.seats.filter { seat in
            try !ledger.isBorrowed(seat.presence.note)
                && seat.source.map { links[$0]?.isMember == false } ?? true
        }.map(\.presence)
    }

    /// Nil while a cursor would arrive ahead of its text.
    private func editors(forPartner peer: ID) throws -> [Presence]? {
        var editors: [Presence] = []
        for seat in typing.company.seats where seat.source != peer {
            let files = try partners.files(ofNote: seat.presence.note, for: peer)
            guard files.isEmpty || !typing.hasUnrecorded(in: seat.presence.note) else { return nil }
            editors += files.map {
                Presence(
                    editor: seat.presence.editor, note: $0, name: seat.presence.name,
                    ranges: seat.presence.ranges)
            }
        }
        return editors
    }
}
