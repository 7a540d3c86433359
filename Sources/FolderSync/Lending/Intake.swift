import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Writes one guest's offers into the group's history, under its name.
///
/// Every record follows from the offer and its token alone. So when two members take one offer, they write the same.
struct Intake {
    /// Why an offer is not taken now.
    enum Obstacle: Error {
        case refused(String)
        /// A file that the guest may not write wants the path.
        case taken(Path, by: ID)
        case held
        case uploading(ID)
    }

    /// Merging costs the square of the branches, and a guest that follows the protocol adds one at a time.
    private static let mostBranches: Int = 64
    /// How far an offer's time may be from this machine's. A keystroke has the time at which its burst began.
    private static let slackMillis: (save: UInt64, keystroke: UInt64) = (5000, 70_000)
    private static let recordBytes: Int = 128

    let view: ShareView
    let uploads: Uploads

    private var ledger: Ledger { view.ledger }
    private var guest: ID { view.share.guest }

    /// Whether the offer deletes or empties a file of the subfolder.
    func isLoss(_ point: Standpoint) throws -> Bool {
        guard !view.isSingleNote, let offer = point.claim.offer, let entry = point.entry, point.token != nil,
            try view.shownPath(of: entry) != nil
        else { return false }
        return try !offer.isLive
            || (point.content == [] && !ledger.content(of: entry, at: point.version).isEmpty)
    }

    /// - Parameter holdsLoss: Whether it is a loss that must wait for a member's word.
    /// - Throws: An `Obstacle`.
    func take(_ point: inout Standpoint, holdsLoss: Bool) throws {
        guard let offer = point.claim.offer else { return }
        let (signature, start) = (Signature(author: guest, timeMillis: offer.timeMillis), ledger.end)
        if let content = point.content {
            guard content.count <= Limits.noteBytes, NoteText.isText(content) else {
                throw Obstacle.refused(
                    "it is no text of at most \(Limits.noteBytes >> 20) MiB. Give it another name.")
            }
        }
        var obstacle: Obstacle?
        if let entry = point.entry {
            obstacle = try change(entry, at: &point, by: offer, signature, holdsLoss: holdsLoss)
        } else {
            point.entry = try create(&point, from: offer, signature)
        }
        if ledger.end != start { try noteArrival(of: signature, isTyped: offer.revision?.typing != nil) }
        if let obstacle { throw obstacle }
    }

    /// Files follow their own offers. A directory is moved whole only for the sake of a share inside it, and only if
    /// that brings no ignored file to light.
    func moveDirectory(from source: Path, to target: Path) throws {
        guard let root = view.root,
            case (let from, let to) = (root.appending(source), root.appending(target)),
            ledger.roster.subfolders.flatMap(ledger.borders.roots).contains(where: from.contains),
            !from.contains(to),
            !view.files.rulesDependOnPlace(of: from),
            view.files.groupExclusion(of: to.appending(Bytes("a.txt"))) == nil,
            try !view.store.hasLiveEntry(beneath: to), try ledger.claimants(of: to).isEmpty
        else { return }
        let signature = Signature(author: guest, timeMillis: ledger.context.now.wallMillis)
        for id in ledger.tree.directories(at: from) where ledger.borders.contains(id, in: view.share) {
            try ledger.moveDirectory(id, to: ledger.place(for: to, in: view.share), by: signature)
        }
    }

    private func create(_ point: inout Standpoint, from offer: Claim.Offer, _ signature: Signature) throws
        -> Entry?
    {
        guard let id = view.id(ofFileMadeAs: point.claim.file), let path = offer.path, offer.isLive else {
            point.hasOffer = false
            return nil
        }
        let target = try checkedPath(path, for: nil)
        try checkSpace(
            for: Limits.guestFileBytes + (point.content?.count ?? offer.blob?.size ?? 0), besides: offer.blob)
        if let content = point.content {
            var document = Document()
            let root = try document.addRoot(
                content, copyOf: .empty, author: guest.bytes, timeMillis: offer.timeMillis)
            try ledger.add(
                .node(id, .createNote(ledger.place(for: target, in: view.share), offer.title, root: root)))
            point.version = Version([root.id])
        } else if let blob = offer.blob {
            // Were its word enough, a guest could name a private file's hash and have that copied into the share.
            if try !view.shows(blob: blob.id) { try uploads.require(blob, from: guest) }
            try ledger.add(
                .node(id, .createAttachment(ledger.place(for: target, in: view.share), blob, signature)))
            uploads.noteRecorded(blob.id, from: guest)
        } else {
            throw MalformedData("a new file has no content")
        }
        return try ledger.entry(id: id)
    }

    /// Returns `held` if all but a loss was taken.
    private func change(
        _ entry: Entry, at point: inout Standpoint, by offer: Claim.Offer, _ signature: Signature,
        holdsLoss: Bool
    ) throws -> Obstacle? {
        guard let path = try view.path(of: entry), offer.blob == nil || offer.blob == entry.node.blob,
            point.content == nil || entry.isNote
        else {
            point.hasOffer =
                point.hasOffer && point.content == nil && (offer.blob ?? entry.node.blob) == entry.node.blob
            return nil
        }
        let newPath = point.token == nil || offer.path == path ? nil : offer.path
        let isRevival = offer.isLive && !entry.isLive && point.token?.isLive == false && offer.revision == nil
        guard point.content != nil || newPath != nil || isRevival || !offer.isLive else { return nil }
        guard view.isSingleNote || !entry.history.attributes.modes.contains(.isExecutable) else {
            throw Obstacle.refused("it is executable, and a guest cannot change such a file. Make a copy.")
        }
        let target = try newPath.map { try checkedPath($0, for: entry) }
        let added = (point.content == nil ? 0 : offer.revision?.addedBytes ?? 0) + (target?.bytes.count ?? 0)
        try checkSpace(for: added > 0 || isRevival ? added + Intake.recordBytes : 0)
        guard entry.node.version.heads.count < Intake.mostBranches else {
            throw Obstacle.refused("it has too many branches. A save by its owner merges them.")
        }

        let isEmptied = try offer.isLive && isLoss(point)
        if isRevival, entry.isNote { point.content = try ledger.content(of: entry, at: point.version) }
        if !isEmptied { try save(&point, in: entry, by: offer, signature) }
        if let target, let token = point.token {
            let stamp = Stamp(signature: signature, clock: token.clock + 1)
            let place = try ledger.place(for: target, in: view.share)
            try ledger.record(
                .rename(Edition(value: place, stamp: stamp, replaces: token.renames)), about: entry)
        }
        guard isEmptied || (!offer.isLive && entry.isLive && point.token != nil) else { return nil }

        let loss = Guess(
            note: entry.id, subject: .loss(share: view.share.id, seen: point.version, isEmptied: isEmptied),
            signature: signature)
        let item = ID(hashing: Record.review(.guess(loss)).encoded())
        if ledger.reviews.isSettled(item) {
            // A member has decided against it, so the guest gets the text again.
            if isEmptied { point.version = .empty }
        } else if holdsLoss || ledger.reviews.open[item] != nil {
            try ledger.add(loss)
            return .held
        } else if isEmptied {
            try save(&point, in: entry, by: offer, signature)
        } else {
            try ledger.record(.delete(seen: point.version, signature), about: entry)
        }
        return nil
    }

    private func save(
        _ point: inout Standpoint, in note: Entry, by offer: Claim.Offer, _ signature: Signature
    ) throws {
        guard let content = point.content else { return }
        if point.version == .empty {
            point.version = try ledger.addCopy(
                content, to: note, of: .empty, timeMillis: offer.timeMillis, author: guest)
            return try ledger.raiseRules(of: note)
        }
        let rules = min(point.token?.rules ?? .format2, ledger.rules(for: note))
        point.version = try ledger.revise(
            note, to: content, typing: offer.revision?.typing, on: point.version, by: signature, rules: rules)
        for (firstLine, lineCounts) in offer.collisions {
            guard let save = point.version.heads.first,
                let versions = CrossedLines(in: content, firstLine: firstLine, lineCounts: lineCounts)?
                    .versions,
                !CrossedLines.areKnown(versions, in: note, to: ledger)
            else { continue }
            let subject = Guess.Subject.crossed(save: save, firstLine: firstLine, lineCounts: lineCounts)
            try ledger.add(Guess(note: note.id, subject: subject, signature: signature))
        }
    }

    /// The path in the folder. Two notes of one name may be made one, so it must not be that of a file which the guest
    /// may not write.
    private func checkedPath(_ path: Path, for entry: Entry?) throws -> Path {
        guard let target = view.root?.appending(path), !Names.isHidden(target) else {
            throw Obstacle.refused("the subfolder takes no files at present. Ask its owner.")
        }
        if let exclusion = view.files.groupExclusion(of: target) {
            throw Obstacle.refused("its owner would not sync it (\(exclusion.reason)). Give it another name.")
        }
        for rival in try ledger.claimants(of: target) where rival !== entry {
            guard try view.path(of: rival) != nil, !rival.history.attributes.modes.contains(.isExecutable)
            else {
                throw Obstacle.taken(target, by: rival.id)
            }
        }
        return target
    }

    private func checkSpace(for bytes: Int, besides blob: Blob? = nil) throws {
        let promised = bytes > 0 ? uploads.unrecordedBytes(of: guest, besides: blob?.id) : 0
        if let reason = try GuestSpace(ledger: ledger).refusal(of: bytes + promised, from: guest) {
            throw Obstacle.refused(reason)
        }
    }

    private func noteArrival(of signature: Signature, isTyped: Bool) throws {
        let now = ledger.context.now.wallMillis
        let known = ledger.roster.shares.arrivalMillis(of: signature) ?? signature.timeMillis
        guard (now &- known).magnitude > (isTyped ? Intake.slackMillis.keystroke : Intake.slackMillis.save)
        else {
            return
        }
        try ledger.add(.roster(.sharing(.arrival(signature, wallMillis: now))))
    }
}
