import Basics
import FolderAPI
import NoteStore
import SyncCore

/// Who has which note open, here and on linked machines, and where their cursors are.
package final class Company {
    /// An editor in a note that this machine has. Its `presence` has the id that the note has here.
    package struct Seat {
        package let presence: Presence
        /// The peer that told of it, or nil for an editor on this machine.
        package let source: ID?
        let path: Path
    }

    /// Goes up whenever `seats` has changed.
    package private(set) var edition: Int = 0
    package private(set) var seats: [Seat] = []
    private var own: [Presence] = []
    private var heard: [ID: [Presence]] = [:]
    /// By the ids that editors use. Nil for a note that is not here.
    private var notes: [ID: (id: ID, path: Path)?] = [:]
    private(set) var isStale: Bool = false

    package func hear(_ editors: [Presence], from peer: ID) {
        guard editors != heard[peer] ?? [] else { return }
        (heard[peer], isStale) = (editors.isEmpty ? nil : editors, true)
    }

    func setOwn(_ editors: [Presence]) {
        (own, isStale) = (editors, true)
    }

    /// Notes may have come, gone or moved.
    func forgetNotes() {
        if !notes.isEmpty { (notes, isStale) = ([:], true) }
    }

    func forgetPeers() {
        (heard, isStale) = ([:], true)
    }

    func refresh(from ledger: Ledger) throws {
        guard isStale else { return }
        if notes.count > 8 * Presence.limit { notes = [:] }
        let all =
            own.map { ($0, ID?.none) }
            + heard.sorted { $0.key < $1.key }.flatMap { peer, editors in editors.map { ($0, peer) } }
        seats = try all.compactMap { presence, source in
            if notes[presence.note] == nil {
                let entry = try ledger.entry(id: presence.note).map(ledger.principal)
                notes[presence.note] = .some(entry.flatMap { entry in entry.wanted.map { (entry.id, $0) } })
            }
            guard let note = notes[presence.note] ?? nil else { return nil }
            var presence = presence
            presence.note = note.id
            return Seat(presence: presence, source: source, path: note.path)
        }
        (edition, isStale) = (edition + 1, false)
    }

    /// For `status`.
    package var editing: [Status.Editing] {
        Dictionary(grouping: seats, by: \.path).sorted { $0.key < $1.key }.map { path, seats in
            Status.Editing {
                $0.path = path
                $0.names = Set(seats.map(\.presence.name)).sorted { $0.lexicographicallyPrecedes($1) }
            }
        }
    }
}

/// The cursors that one editor has been told of.
struct KnownCursors {
    private var told: [ID: Company.Seat] = [:]
    private var edition: Int = 0

    /// Cursors that have left a note come first.
    mutating func takeNews(from company: Company, for editor: ID) -> [LiveNews] {
        guard edition != company.edition else { return [] }
        let others = company.seats.filter { $0.presence.editor != editor && !$0.presence.ranges.isEmpty }
        let (former, present) = (
            told, Dictionary(others.map { ($0.presence.editor, $0) }) { first, _ in first }
        )
        (told, edition) = (present, company.edition)
        func news(of seat: Company.Seat, ranges: [TextRange]) -> LiveNews {
            LiveNews {
                ($0.kind, $0.editor, $0.name) = (.cursor, seat.presence.editor, seat.presence.name)
                ($0.note, $0.path, $0.ranges) = (seat.presence.note, seat.path, ranges)
            }
        }
        let left = former.values.filter { present[$0.presence.editor]?.presence.note != $0.presence.note }
        let moved = present.values.filter { former[$0.presence.editor]?.presence != $0.presence }
        return left.map { news(of: $0, ranges: []) }.sorted { $0.editor < $1.editor }
            + moved.map { news(of: $0, ranges: $0.presence.ranges) }.sorted { $0.editor < $1.editor }
    }
}
