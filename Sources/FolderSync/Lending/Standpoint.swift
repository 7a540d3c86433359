import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Where a claim stands in the group's history.
struct Standpoint {
    let claim: Claim
    /// Nil if the claim has none, or none that counts.
    var token: Token?
    /// Nil for a file that the group does not have.
    var entry: Entry?
    /// The version that has the guest's text. Empty if none is known to.
    var version: Version = .empty
    /// The text that the guest offers, unless that is in the history already.
    var content: Bytes?
    /// False if the offer came after the file had left the share.
    var hasOffer: Bool = true
}

/// Finds the `Standpoint` of a claim.
struct Locator {
    enum Finding {
        case found(Standpoint)
        case behind(note: ID)
        case adrift
    }

    /// How far back a history is searched for a text that a guest has with no token.
    private static let versionsSearched: Int = 200

    let view: ShareView
    /// Whether nothing more is to be expected from other members.
    let isSure: Bool

    private var ledger: Ledger { view.ledger }

    /// - Parameter known: The note that this link has told of under the claim's id.
    func locate(_ claim: Claim, known: ID?) throws -> Finding {
        guard !claim.token.isEmpty else { return try locateWithoutToken(claim, known: known) }
        guard let token = view.token(of: claim) else { return .adrift }
        let isLastChance = claim.hasAllParcels && isSure && isLost(claim.issuer)
        if try !has(token) {
            try Parcels(view: view).take(from: claim, for: token, isLastChance: isLastChance)
        }
        var point = Standpoint(
            claim: claim, token: token, entry: try entry(token.note), version: token.version)
        if try !has(token) {
            guard isLastChance else { return .behind(note: token.note) }
            guard let entry = point.entry else { return .adrift }
            if try !hasText(of: token) {
                // After the loss of its history, this machine's file may be known to have come from that version.
                guard claim.offer == nil, try ledger.document(of: entry).root(copying: token.version) != nil
                else { return .adrift }
                return .found(Standpoint(claim: claim, entry: entry))
            }
        }
        guard let offer = claim.offer, let revision = offer.revision, let entry = point.entry else {
            return .found(point)
        }
        guard entry.isNote else {
            point.hasOffer = false
            return .found(point)
        }
        guard let content = try revision.applied(to: ledger.content(of: entry, at: token.version)) else {
            return .adrift
        }
        // Another member may have taken this offer, or this one on an earlier link.
        let signature = Signature(author: view.share.guest, timeMillis: offer.timeMillis)
        let taken = try ledger.document(of: entry).changes(since: token.version).filter {
            Signature(of: $0) == signature
        }
        .prefix(4).map { Version([$0.id]) }.first { try ledger.content(of: entry, at: $0) == content }
        (point.version, point.content) = (taken ?? token.version, taken == nil ? content : nil)
        return .found(point)
    }

    /// The file is new to one side, or the guest has lost its history, or the group has.
    private func locateWithoutToken(_ claim: Claim, known: ID?) throws -> Finding {
        let id =
            try view.id(ofFileMadeAs: claim.file) ?? known
            ?? (view.isSingleNote ? view.candidates().first?.id : nil)
        var point = Standpoint(claim: claim, entry: try id.flatMap(entry))
        guard let offer = claim.offer, let content = offer.revision?.applied(to: []) else {
            return .found(point)
        }
        point.content = content
        guard let entry = point.entry, entry.isNote else { return .found(point) }
        let document = try ledger.document(of: entry)
        if let same = document.content == content ? document.version : document.save(withContent: content) {
            (point.version, point.content) = (same, nil)
        } else if let former = offer.formerText {
            let changes = document.changes(since: .empty).suffix(Locator.versionsSearched).reversed()
            point.version =
                try ([document.version] + changes.flatMap { [Version([$0.id]), $0.parents] }).first {
                    try $0 != .empty && ID(hashing: ledger.content(of: entry, at: $0)) == former
                } ?? .empty
        }
        return .found(point)
    }

    private func entry(_ id: ID) throws -> Entry? {
        try ledger.entry(id: id).map(ledger.principal).flatMap {
            $0.tie == nil && ($0.node.exists || $0.node.purged != nil) ? $0 : nil
        }
    }

    private func has(_ token: Token) throws -> Bool {
        try entry(token.note)?.node.purged != nil
            || (hasText(of: token) && token.records.allSatisfy(view.store.hasRecord))
    }

    private func hasText(of token: Token) throws -> Bool {
        try entry(token.note).map { try ledger.document(of: $0).holds(token.version) }
            ?? false
    }

    /// Whether the machine will never bring what it once had: it was removed, or it is this one, restored.
    private func isLost(_ machine: ID) -> Bool {
        machine == ledger.context.machine.id
            || (ledger.roster.standingGrants(of: machine).isEmpty
                && !ledger.roster.revokedGrants(of: machine).isEmpty)
    }
}
