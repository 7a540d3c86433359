import Basics
import NoteStore
import SyncCore
import TextMerge

extension Ledger {
    /// Validates a record, takes it in and logs it. A refused record changes nothing, and throws something
    /// other than a `StoreError`.
    /// - Parameter received: The bytes that the record came as.
    /// - Returns: False if the record was known already, or is about a purged note.
    @discardableResult
    package func add(
        _ record: Record, from origin: Store.Origin = .own, received: Bytes? = nil
    ) throws -> Bool {
        let bytes = received ?? record.encoded()
        let id = ID(hashing: bytes)
        guard try !store.hasRecord(id) else { return false }
        func log(entry: Int?) throws {
            end = end.advanced(by: id)
            try store.append(id, at: end, entry: entry, from: origin, bytes: bytes)
            switch record {
            case .node(_, .rename), .directory(.move): lastMovePosition = end.position
            default: break
            }
            guard record.clock > clock else { return }
            clock = record.clock
            try store.setNumber(clock, for: "clock")
        }
        switch record {
        case .directory(let event):
            let moved = try tree.apply(event, record: id)
            try log(entry: Store.folderEntry)
            try noteName(of: event.place)
            guard case .move = event else { break }
            try follow(moved)
            if !roster.subfolders.isEmpty { try noteAccessChanged() }
        case .roster(let event):
            if event.isPrivate, origin != .private { throw MalformedData("a private record was sent") }
            roster.apply(event, record: id)
            try log(entry: Store.folderEntry)
            if case .sharing(.arrival) = event { break }
            try noteAccessChanged()
            try updateBreadth()
        case .review(let event):
            let holds = reviews.holding.count
            var endsLoss = false
            if case .settle(let item, _, _) = event, case .loss = reviews.open[item]?.subject {
                endsLoss = true
            }
            reviews.apply(event, record: id)
            if case .guess = event { try publish(.guessed(id)) }
            // What a guest may get is part of the roster's effects, and of its copy.
            if reviews.holding.count != holds || endsLoss { try noteAccessChanged() }
            try log(entry: Store.folderEntry)
        case .node(let node, .join(let other)):
            let pair = try [node, other].map { try target(of: $0, from: origin) }
            try join(pair[0] ?? stub(node), pair[1] ?? stub(other))
            try log(entry: nil)
        case .node(let node, .purge(let seen, _)):
            let entry = try target(of: node, from: origin) ?? stub(node)
            try log(entry: nil)
            try purge(entry, seen: seen)
        case .node(let node, .modes(let edition)):
            let entry = try target(of: node, from: origin) ?? stub(node)
            guard entry.node.purged == nil else { return false }
            store[history: entry].attributes.modeClaims.apply(edition, record: id)
            try log(entry: entry.number)
            if entry.history.attributes.modeClaims.hasLosers { try dropOvertakenClaims(of: entry) }
            try refresh(entry, wasLive: entry.isLive)
        case .node(let node, let event):
            let known = try target(of: node, from: origin)
            guard known?.node.purged == nil else { return false }
            try log(entry: apply(event, record: id, to: known, id: node).number)
            if origin != .private { try GuestSpace(ledger: self).count(event, recordBytes: bytes.count) }
        }
        return true
    }

    private func noteAccessChanged() throws {
        rosterChanged = true
        try publish(.accessChanged)
    }

    /// Works out where the node now belongs, and tells the followers of it and of the rivals that it has left.
    func refresh(_ entry: Entry, wasLive: Bool) throws {
        let former = entry.wanted
        if case .borrowed(let path) = entry.tie {
            store[history: entry].wanted = path
        } else {
            store[history: entry].wanted =
                entry.joinedInto == nil ? entry.node.place(in: tree).flatMap(tree.path(of:)) : nil
        }
        store[history: entry].isScattered =
            !entry.node.isRenamed && entry.node.birthplaces.count > 1
            && Set(entry.node.birthplaces.map(tree.path(of:))).count > 1
        if wasLive, let former, former != entry.wanted || !entry.isLive {
            for rival in try claimants(of: former).sorted(by: { $0.number < $1.number }) where rival !== entry
            {
                try publish(.pathFreed(for: rival))
            }
            // If it was the last file in a directory, a note may now take that directory's name.
            for claimant in try former.ancestors.flatMap(claimants) { try publish(.pathFreed(for: claimant)) }
        }
        try save(entry)
        try publish(.updated(entry))
    }

    /// The entry that a record about `node` applies to. Members' records never reach a share's history.
    private func target(of node: ID, from origin: Store.Origin) throws -> Entry? {
        guard let entry = try entry(id: node) else { return nil }
        guard entry.tie == nil || origin == .private else { throw MalformedData("its note's id is in use") }
        return try principal(of: entry)
    }

    /// The entry with this id, or a new and empty one. A machine that joins the group after a purge gets only
    /// the note's joins and its purge, and needs an entry to apply them to.
    private func stub(_ id: ID) throws -> Entry {
        if let entry = try entry(id: id) { return entry }
        let entry = try makeEntry(id: id)
        try save(entry)
        return entry
    }

    private func apply(_ event: NodeEvent, record: ID, to known: Entry?, id: ID) throws -> Entry {
        try check(event, against: known)
        var heads = known?.node.version ?? .empty
        var slot: DocumentCache.Slot?
        if case let changes = event.changes, !changes.isEmpty {
            let edited =
                try known.map { try self.slot(of: $0) { $0.canTake(changes) || $0.canFollow(changes) } }
                ?? DocumentCache.Slot()
            do {
                for change in changes { try edited.document.apply(change) }
            } catch {
                if let known { documents[known.number] = nil }
                throw error
            }
            (slot, heads) = (edited, edited.document.version)
        }
        let entry = try known ?? makeEntry(id: id)
        if let slot { documents[entry.number] = slot }
        if heads.heads.count > 1 || slot?.document.hasMarks == true
            || event.changes.contains(where: { $0.parents.heads.count > 1 })
        {
            store[history: entry].isConflicted = true
        }
        if entry.tie == nil, let change = event.changes.last { try noteRules(of: change) }
        if let place = event.place { try noteName(of: place) }
        if case .date(let edition) = event {
            store[history: entry].attributes.dateClaims.apply(edition, record: record)
        }
        let wasLive = entry.isLive
        store[history: entry].node.apply(event, record: record, heads: heads)
        if event.replacedClaims != nil, entry.node.isDisputed { try dropOvertakenClaims(of: entry) }
        if known != nil { try publish(.amended(entry)) }
        try refresh(entry, wasLive: wasLive)
        return entry
    }

    /// A name, title or mode that only seems to be disputed, since the one that followed it came first.
    private func dropOvertakenClaims(of entry: Entry) throws {
        var replaced: Set<ID> = []
        try store.forEachRecord(ofEntry: entry.number) { row in
            if case .node(_, let event) = try row.record() { replaced.formUnion(event.replacedClaims ?? []) }
        }
        store[history: entry].node.dropOvertaken(replaced)
        store[history: entry].attributes.modeClaims.dropOvertaken(replaced)
    }

    private func check(_ event: NodeEvent, against entry: Entry?) throws {
        if let place = event.place, !tree.contains(place.directory) {
            throw MalformedData("its directory is unknown")
        }
        let exists = entry?.node.exists == true || (entry?.tie != nil && entry?.isInBorrowedFolder == false)
        switch event {
        case .createNote(_, _, let root):
            guard root.parents == .empty, entry?.node.blob == nil else {
                throw MalformedData("its id is in use")
            }
        case .createAttachment(_, let blob, _):
            guard !exists || entry?.node.blob == blob else { throw MalformedData("its id is in use") }
        case .edit(let changes):
            guard exists, entry?.node.blob == nil,
                entry?.tie != nil || changes.last.map({ !$0.isRepair || $0.rules > .format1 }) == true
            else {
                throw MalformedData("it is no save of a known note")
            }
        default:
            guard exists else { throw MalformedData("its note is unknown") }
        }
    }

    private func follow(_ moved: [(id: ID, formerPath: Path?)]) throws {
        var affected = try store.entries(marked: [.pathless, .scattered])
        for case (let id, let former?) in moved {
            affected += try store.entries(wantingBeneath: former)
            if let path = tree.path(of: id), path != former {
                try publish(.directoryMoved(from: former, to: path))
            }
        }
        for entry in try entries(affected) { try refresh(entry, wasLive: entry.isLive) }
    }

    /// The lower id carries on, so the outcome does not depend on the order of joins.
    private func join(_ one: Entry, _ other: Entry) throws {
        guard one !== other else { return }
        let (kept, absorbed) = one.id < other.id ? (one, other) : (other, one)
        guard kept.node.blob == absorbed.node.blob || !kept.node.exists || !absorbed.node.exists
        else {
            throw MalformedData("it joins files of different kinds")
        }
        if let seen = kept.node.purged ?? absorbed.node.purged {
            for entry in [kept, absorbed] where entry.node.purged == nil { try purge(entry, seen: seen) }
        }
        let slot = try slot(of: kept)
        try Ledger.trusting { try slot.document.merge(document(of: absorbed)) }
        documents[absorbed.number] = nil
        try store.moveRecords(ofEntry: absorbed.number, to: kept.number)
        let wereLive = (kept: kept.isLive, absorbed: absorbed.isLive)
        store[history: kept].node.absorb(absorbed.node, heads: slot.document.version)
        store[history: kept].attributes.absorb(absorbed.history.attributes)
        store[history: absorbed].joinedInto = kept.id
        if !kept.isAttachment { store[history: kept].isConflicted = true }
        try publish(.joined(kept: kept, absorbed: absorbed))
        try publish(.amended(kept))
        try refresh(absorbed, wasLive: wereLive.absorbed)
        try refresh(kept, wasLive: wereLive.kept)
    }

    /// Text that the purging machine never had is not its to erase, so such a note carries on as a new one.
    private func purge(_ entry: Entry, seen: Version) throws {
        let known = Set(seen.heads)
        let document = try document(of: entry)
        let (wasLive, path) = (entry.isLive, entry.wanted)
        let isEdited = document.changes(since: .empty).contains { !$0.isRepair && !known.contains($0.id) }
        let (lastVersion, blob, modes) = (entry.node.version, entry.node.blob, entry.history.attributes.modes)
        store[history: entry].node.apply(.purge(seen: seen, context.signature), record: .zero, heads: .empty)
        (store[history: entry].isConflicted, store[history: entry].attributes) = (false, FileAttributes())
        documents[entry.number] = nil
        try store.eraseRecords(ofEntry: entry.number)
        try store.requireScrub()
        try publish(.purged(entry, blob: blob))
        try publish(.amended(entry))
        try refresh(entry, wasLive: wasLive)

        guard isEdited, wasLive, let path else { return }
        let heir = try createNote(
            document.content, at: path, timeMillis: context.now.wallMillis, modes: modes)
        try publish(.succeeded(entry, heir: heir, lastVersion: lastVersion))
        context.reporter.report(
            .notice,
            "\(path) was purged elsewhere but has edits that the purge never saw. It is kept as a new note.",
            path: path)
    }
}
