import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Lets a guest bring one member the records that another has shown it the effect of.
///
/// Two members may never be running at once. Were the second to take the first one's edits from the guest's text, it would
/// write them a second time, under the wrong name. So each answer has a parcel with the records themselves, sealed, and the
/// guest hands those on.
struct Parcels {
    /// A member that lacks a larger step waits for one that has it.
    private static let mostBytes: Int = 4 << 20
    private static let mostNamings: Int = 16

    let view: ShareView

    private var ledger: Ledger { view.ledger }

    /// Empty if there is nothing to hand on. What a file was before it came into the share is in no parcel.
    func parcel(of entry: Entry, from old: Token?, to new: Token, file: ID) throws -> Bytes {
        guard try view.path(of: entry) != nil, old == nil ? isBornInside(entry) : old?.note == entry.id else {
            return []
        }
        if let old, !old.isLive, !view.placement(of: entry).allSatisfy(old.records.contains) { return [] }
        var (first, last) = ([Store.LogRow](), [Store.LogRow]())
        if old?.records != new.records {
            let rows = try namings(of: entry, withBirth: old == nil)
            first = try directories(for: rows.births + rows.others, movedBy: new.records) + rows.births
            last = rows.others
        }
        let changes = try ledger.document(of: entry)
            .changes(in: new.isLive ? new.version : entry.node.version, notIn: old?.version ?? .empty)
            .filter { old != nil || $0.parents != .empty }
        guard changes.count <= Message.mostIDs else { return [] }
        let edit = changes.isEmpty ? [] : [Record.node(entry.id, .edit(changes)).encoded()]
        let records = first.map(\.bytes) + edit + last.map(\.bytes)
        var writer = ByteWriter()
        writer.list(records) { $0.blob($1) }
        return records.isEmpty || writer.bytes.count > Parcels.mostBytes
            ? [] : view.seal(parcel: writer.bytes, for: file)
    }

    /// Takes in what fits. The rest comes from a member in its turn.
    ///
    /// Edits wait for the moves that the token names. One of them may have taken the note out of a share within this one,
    /// whose guest would else be shown what was written afterwards.
    /// - Parameter isLastChance: Whether no member will ever bring the moves that are missing.
    func take(from claim: Claim, for token: Token, isLastChance: Bool) throws {
        let records = claim.parcels.flatMap { parcel -> [(bytes: Bytes, record: Record)] in
            var reader = ByteReader(view.open(parcel: parcel, for: claim.file) ?? [])
            return ((try? reader.list { try $0.blob() }) ?? []).compactMap { bytes in
                (try? Record(decoding: bytes)).map { (bytes, $0) }
            }
        }
        var waiting: [(bytes: Bytes, record: Record)] = []
        for (bytes, record) in records {
            switch record {
            case .node(_, .edit), .node(_, .delete): waiting.append((bytes, record))
            default: try take(record, encoded: bytes, about: token.note)
            }
        }
        let missing = try Set(token.records.filter { try !isInForce($0, for: token.note) })
        guard isLastChance || missing.isSubset(of: waiting.map { ID(hashing: $0.bytes) }) else { return }
        for (bytes, record) in waiting { try take(record, encoded: bytes, about: token.note) }
    }

    /// A move that this machine has for another note is not, until it hears that the two have been joined.
    private func isInForce(_ record: ID, for note: ID) throws -> Bool {
        guard let position = try view.store.position(ofRecord: record) else { return false }
        guard let row = try view.store.record(at: position), row.entry != Store.folderEntry else {
            return true
        }
        return try row.entry == ledger.entry(id: note).map(ledger.principal)?.number
    }

    private func take(_ record: Record, encoded bytes: Bytes, about note: ID) throws {
        do {
            if try admits(record, about: note) { try ledger.add(record, from: .relayed, received: bytes) }
        } catch let error where !(error is StoreError) {}
    }

    /// A machine that has been removed still has the key. So a parcel can do no more than a guest: nothing outside the
    /// share.
    private func admits(_ record: Record, about note: ID) throws -> Bool {
        switch record {
        case .directory(.create(let place, _)): return isInside(place)
        case .directory(.move(let id, let edition)):
            return try isInside(edition.value) && ledger.borders.contains(id, in: view.share)
                && staysWithItsGuests(edition.value) { ledger.borders.contains(id, in: $0) }
                && !view.share.directories.contains(id) && edition.replaces.allSatisfy(view.store.hasRecord)
        case .node(note, let event):
            guard let entry = try ledger.entry(id: note).map(ledger.principal) else {
                guard case .createAttachment(_, let blob, _) = event else {
                    return event.place.map(isInside) == true
                }
                return try event.place.map(isInside) == true
                    && (view.store.entries(withBlob: blob.id).isEmpty || view.shows(blob: blob.id))
            }
            guard try view.path(of: entry) != nil else { return false }
            switch event {
            case .edit(let changes):
                return try !changes.map(\.id).allSatisfy(ledger.document(of: entry).contains)
            case .rename(let edition):
                return try isInside(edition.value)
                    && staysWithItsGuests(edition.value) { ledger.borders.path(of: entry, in: $0) != nil }
                    && edition.replaces.allSatisfy(view.store.hasRecord)
            case .retitle(let edition): return try edition.replaces.allSatisfy(view.store.hasRecord)
            case .delete(let seen, _):
                return try !view.isSingleNote && ledger.document(of: entry).holds(seen)
            default: return false
            }
        default: return false
        }
    }

    private func isInside(_ place: Place) -> Bool {
        ledger.borders.contains(place.directory, in: view.share)
    }

    /// A move into a further share waits for a member's log, which also has what may hold the file back from that guest.
    private func staysWithItsGuests(_ place: Place, isIn: (GroupShare) -> Bool) -> Bool {
        ledger.roster.subfolders.allSatisfy { isIn($0) || !ledger.borders.contains(place.directory, in: $0) }
    }

    private func isBornInside(_ entry: Entry) -> Bool {
        !view.isSingleNote && !entry.node.isRenamed && entry.history.attributes.modes.isEmpty
            && entry.node.birthplaces.allSatisfy { isInside($0) && !hasMoved($0.directory) }
            && (entry.node.created.map {
                $0.timeMillis >= view.share.signature.timeMillis || $0.author == view.share.guest
            }
                ?? false)
    }

    private func hasMoved(_ directory: ID) -> Bool {
        inner(above: directory).contains { ledger.tree.renames[$0] != nil }
    }

    private func inner(above directory: ID) -> [ID] {
        Array(ledger.tree.ancestry(of: directory).prefix { !view.share.directories.contains($0) })
    }

    /// The entry's records that are no edits, and that name no place outside.
    private func namings(of entry: Entry, withBirth: Bool) throws -> (
        births: [Store.LogRow], others: [Store.LogRow]
    ) {
        var (births, others) = ([Store.LogRow](), [Store.LogRow]())
        try view.store.forEachRecord(ofEntry: entry.number) { row in
            guard case .node(entry.id, let event) = try row.record(), event.place.map(isInside) != false
            else { return }
            switch event {
            case .createNote, .createAttachment: if withBirth { births.append(row) }
            case .rename, .retitle, .delete: others.append(row)
            default: break
            }
        }
        return (births, others.suffix(Parcels.mostNamings))
    }

    /// The records that make and move the directories which `rows` build on, in the order of the log.
    private func directories(for rows: [Store.LogRow], movedBy records: [ID]) throws -> [Store.LogRow] {
        func row(_ id: ID) throws -> Store.LogRow? {
            try view.store.position(ofRecord: id).flatMap(view.store.record(at:))
        }
        func place(_ row: Store.LogRow) throws -> Place? {
            switch try row.record() {
            case .node(_, let event): event.place
            case .directory(let event): event.place
            default: nil
            }
        }
        let moves = try records.compactMap(row).filter { $0.entry == Store.folderEntry }
        let ids = try (rows + moves).compactMap(place).filter(isInside).flatMap { inner(above: $0.directory) }
        return try (Set(ids).compactMap(row) + moves).filter { try place($0).map(isInside) == true }
            .sorted { $0.position < $1.position }
    }
}
