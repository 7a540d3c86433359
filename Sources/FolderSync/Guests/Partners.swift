import Basics
import FolderHistory
import NoteStore
import SyncCore

/// All dealings with machines outside the group. Each message about a share goes to the part that has that share.
package final class Partners {
    package let lending: Lending
    package let borrowing: Borrowing
    private let shares: Shares
    private let ledger: Ledger
    private let outbox: Outbox

    package init(
        ledger: Ledger, store: any PeerStore, outbox: Outbox, files: any LocalFiles,
        storage: any AttachmentStorage
    ) throws {
        (self.ledger, self.outbox) = (ledger, outbox)
        shares = try Shares(ledger: ledger, store: store, outbox: outbox, files: files)
        try shares.update()
        lending = Lending(ledger: ledger, store: store, outbox: outbox, files: files, storage: storage)
        borrowing = try Borrowing(ledger: ledger, store: store, outbox: outbox, files: files)
    }

    package var nextDeadline: Int64? {
        [shares.nextDeadline, lending.nextDeadline, borrowing.nextDeadline].compactMap { $0 }.min()
    }

    /// For when this turn's messages have been taken in.
    package func work(isCatchingUp: Bool, isLevelWithMembers: Bool) throws {
        try shares.update(isLevelWithMembers: isLevelWithMembers)
        try lending.update(isCatchingUp: isCatchingUp, isLevelWithMembers: isLevelWithMembers)
        try borrowing.update()
    }

    /// For before every commit.
    package func update() throws {
        try shares.update()
        try borrowing.update()
    }

    package func countUnsent(to peer: ID) throws -> Int {
        try shares.countUnsent(to: peer) + lending.countUnsent(to: peer) + borrowing.countUnsent(to: peer)
    }

    func connected(_ peer: ID) throws {
        try shares.connected(peer)
    }

    /// For when the peer has shown format 2.
    func showedFormat(_ peer: ID) {
        lending.connected(peer)
    }

    func disconnected(_ peer: ID) {
        shares.disconnected(peer)
        lending.disconnected(peer)
        borrowing.disconnected(peer)
    }

    func isLevel(with peer: ID) -> Bool {
        shares.isLevel(with: peer) && lending.isLevel(with: peer) && borrowing.isLevel(with: peer)
    }

    func receive(_ message: Message, from peer: ID) throws {
        let roster = ledger.roster
        switch message {
        case .carried(let id, let inner):
            switch inner {
            case .survey, .claims, .receipt: try lending.receive(inner, about: id, from: peer)
            case .welcome, .notices, .answers: try borrowing.receive(inner, about: id, from: peer)
            }
        case .shareEnded(let id):
            try lending.receiveEnd(of: id, from: peer)
            if try !borrowing.receiveEnd(of: id, from: peer) { try shares.receive(message, from: peer) }
        case .shareState(let id, _, _), .shareChanges(let id, _):
            // The other side has yet to hear that the share is the group's, or has been restored to before that.
            if roster.shares.secrets[id] != nil, roster.lent(id)?.guest == peer { return }
            guard roster.shares.carriers[id] != nil, roster.borrowed[id]?.partner.id == peer,
                !roster.hasEnded(id)
            else {
                return try shares.receive(message, from: peer)
            }
            outbox.send(.carried(share: id, .survey(Survey(of: [:]))), to: peer)
        case .piece(let blob, let piece, let bytes):
            try lending.receive(piece: piece, of: blob, bytes, from: peer)
        default: break
        }
    }

    /// Whether a subfolder is or was shared with the peer, either way. Only then may attachments pass.
    func hasSubfolder(with peer: ID) -> Bool {
        let roster = ledger.roster
        return roster.shares.subfolders.values.contains { $0.guest == peer }
            || roster.shares.roots.keys.compactMap { roster.borrowed[$0] }.flatMap(roster.carriers).contains {
                $0.id == peer
            }
    }

    /// Whether the peer may be sent an attachment's content, or else whether it may be asked for it or told of it.
    func shares(blob: ID, with peer: ID, toServe: Bool) throws -> Bool {
        try lending.shows(blob: blob, to: peer) || borrowing.shares(blob: blob, with: peer, toServe: toServe)
    }

    /// What the peer calls a note, in each share through which cursors there pass between the two.
    func files(ofNote id: ID, for peer: ID) throws -> [ID] {
        guard let entry = try ledger.entry(id: id) else { return [] }
        guard entry.accord == nil else { return borrowing.isLead(peer, for: entry) ? [id] : [] }
        return try lending.files(ofNote: entry, for: peer)
    }

    /// The reverse of `files(ofNote:for:)`.
    func note(_ file: ID, of peer: ID) throws -> ID? {
        try lending.note(file, of: peer)
            ?? ledger.entry(id: file).flatMap { borrowing.isLead(peer, for: $0) ? file : nil }
    }
}
