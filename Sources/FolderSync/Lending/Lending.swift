import Basics
import FolderHistory
import NoteStore
import SyncCore
import TextMerge

/// Carries the group's shares to the guests that are linked to this machine. docs/protocols.md describes the exchange.
///
/// It stores nothing that another member would need. The guest says where it stands, with every claim.
package final class Lending: LedgerFollower {
    /// After a start, how long members are awaited before what they might have brought is given up.
    private static let membersAwaitedMillis: Int64 = 60_000

    private let ledger: Ledger
    private let store: any PeerStore
    private let outbox: Outbox
    private let files: any LocalFiles
    private let uploads: Uploads
    /// The linked machines that have shown format 2.
    private var linked: Set<ID> = []
    /// By share.
    private var visits: [ID: Visit] = [:]
    private var lossTimes: [ID: [Int64]] = [:]
    private var isAccessStale: Bool = false
    private var isReady: Bool = false
    private var wasSure: Bool = false
    private let sureMillis: Int64
    private var limitBytes: Int
    /// Goes up whenever a guest may have been told of other files.
    private(set) var edition: Int = 0

    private var context: Context { ledger.context }

    package init(
        ledger: Ledger, store: any PeerStore, outbox: Outbox, files: any LocalFiles,
        storage: any AttachmentStorage
    ) {
        (self.ledger, self.store, self.outbox, self.files) = (ledger, store, outbox, files)
        uploads = Uploads(outbox: outbox, storage: storage)
        sureMillis = ledger.context.uptime + Lending.membersAwaitedMillis
        limitBytes = GuestSpace(ledger: ledger).limitBytes
        ledger.addFollower(self)
    }

    package var nextDeadline: Int64? {
        if isAccessStale { return 0 }
        guard isReady else { return nil }
        if visits.values.contains(where: \.hasWork) { return 0 }
        return !wasSure && visits.values.contains(where: \.isWaiting) ? sureMillis : nil
    }

    package func follow(_ change: LedgerChange) throws {
        switch change {
        case .updated(let entry) where entry.wanted == Names.ignoreFile: reconsiderAll()
        case .updated(let entry) where entry.tie == nil, .pathFreed(let entry) where entry.tie == nil:
            for (id, visit) in visits {
                if let view = view(of: id) { try visit.follow(entry, in: view) }
            }
        case .accessChanged, .purged: reconsiderAll()
        default: break
        }
    }

    private func reconsiderAll() {
        isAccessStale = isAccessStale || !ledger.roster.shares.secrets.isEmpty
        for visit in visits.values { visit.reconsiderAll() }
    }

    func connected(_ peer: ID) {
        linked.insert(peer)
        isAccessStale = isAccessStale || !ledger.roster.shares.secrets.isEmpty
    }

    func disconnected(_ peer: ID) {
        linked.remove(peer)
        visits = visits.filter { $0.value.guest != peer }
        uploads.disconnected(peer)
    }

    func isLevel(with peer: ID) -> Bool {
        !isAccessStale && uploads.isIdle(peer)
            && visits.values.allSatisfy { $0.guest != peer || $0.hasToldEnd || $0.isLevel }
    }

    // MARK: Messages

    func receive(_ message: ShareMessage, about id: ID, from peer: ID) throws {
        if case .survey = message, let loan = ledger.roster.loans[id], loan.share.partner.id == peer,
            loan.host == context.machine.id, ledger.roster.shares.secrets[id] == nil,
            !ledger.roster.hasEnded(id)
        {
            // This machine has been restored to before the share was the group's.
            return try ledger.entrustToGroup(id)
        }
        // The same for a share that has ended, is somebody else's or never was.
        guard let view = view(of: id), view.share.guest == peer else {
            return outbox.send(.shareEnded(id), to: peer)
        }
        guard let visit = visits[id] else { return }
        switch message {
        case .survey(let survey):
            visit.survey = survey
            if let entry = try ledger.entry(id: id), entry.tie != nil { try ledger.removeShareEntry(entry) }
        case .claims(let claims):
            guard visit.claims == nil, visit.marks != nil else {
                throw MalformedData("it claims files out of turn")
            }
            let offers = claims.files.compactMap(\.offer)
            guard !view.share.share.isReadOnly || (offers.isEmpty && claims.moves.isEmpty) else {
                throw MalformedData("it changed a file that it may only read")
            }
            guard
                !view.isSingleNote
                    || (claims.files.allSatisfy { $0.file == id }
                        && offers.allSatisfy { $0.isLive && $0.path == nil })
            else { throw MalformedData("a guest asked for more than its note") }
            visit.claims = claims
        case .receipt(let count): visit.noticesConfirmed = count
        case .welcome, .notices, .answers: break
        }
    }

    /// The guest has heard that the share is over.
    func receiveEnd(of id: ID, from peer: ID) throws {
        guard ledger.roster.shares.secrets[id] != nil, ledger.roster.lent(id)?.guest == peer,
            ledger.roster.hasEnded(id)
        else { return }
        try ledger.add(.roster(.unshare(id, Signature(author: peer, timeMillis: 0))))
    }

    func receive(piece: Int, of blob: ID, _ bytes: Bytes?, from peer: ID) throws {
        guard try uploads.receive(piece: piece, of: blob, bytes, from: peer) else { return }
        for visit in visits.values where visit.guest == peer { visit.wake { $0 == .upload(blob) } }
    }

    // MARK: A turn

    /// - Parameters:
    ///   - isCatchingUp: Whether a member's log is half taken in. The rest may move a file out, or remove text.
    ///   - isLevelWithMembers: As in `Exchange`.
    package func update(isCatchingUp: Bool, isLevelWithMembers: Bool) throws {
        if case let limit = GuestSpace(ledger: ledger).limitBytes, limit != limitBytes {
            limitBytes = limit
            reconsiderAll()
        }
        if isAccessStale { try followRoster() }
        isReady = !isCatchingUp && files.knowsItsFiles
        guard isReady, !visits.isEmpty else { return }
        let isAlone = ledger.roster.carrierList.machines(with: context.machine).count == 1
        let isSure = isLevelWithMembers || isAlone || sureMillis <= context.uptime
        for (id, visit) in visits.sorted(by: { $0.key < $1.key }) {
            guard let view = view(of: id) else { continue }
            if isSure, !wasSure { visit.wake { _ in true } }
            if let claims = visit.claims.take() {
                let answering = Answering(view: view, visit: visit, uploads: uploads, isSure: isSure)
                send(
                    .answers(try answering.answer(claims, lossTimes: &lossTimes[id, default: []])), about: id,
                    to: visit)
            }
            if visit.hasWork, let notices = try visit.takeNotices(from: view) {
                send(.notices(notices), about: id, to: visit)
            }
        }
        wasSure = isSure
        for (id, visit) in visits.sorted(by: { $0.key < $1.key }) where visit.isLevel { try noteLevel(id) }
    }

    private func followRoster() throws {
        for share in ledger.roster.carried {
            if let view = view(of: share.id), view.isSingleNote,
                try view.candidates().first?.node.purged != nil
            {
                try ledger.add(.roster(.unshare(share.id, context.signature)))
            }
            guard linked.contains(share.guest) else { continue }
            let visit = visits[share.id] ?? Visit(guest: share.guest)
            visits[share.id] = visit
            if let view = view(of: share.id) {
                try welcome(visit, to: view)
            } else if !visit.hasToldEnd {
                visits[share.id] = Visit(guest: share.guest)
                visits[share.id]?.hasToldEnd = true
                outbox.send(.shareEnded(share.id), to: share.guest)
            }
        }
        for (id, visit) in visits where ledger.roster.hasEnded(id) && !visit.hasToldEnd { visits[id] = nil }
        isAccessStale = false
    }

    private func welcome(_ visit: Visit, to view: ShareView) throws {
        guard case let carriers = ledger.roster.carrierList, carriers != visit.carriers else { return }
        visit.carriers = carriers
        var welcome = Welcome(carriers: carriers, wallMillis: context.now.wallMillis)
        if case .lent(let base, let shared) = try ledger.entry(id: view.share.id)?.tie, base != .empty,
            let note = try view.candidates().first
        {
            let token = try view.token(for: note, at: base, since: base, isLive: true)
            welcome.handover = (shared, view.seal(token, for: view.share.id))
        }
        send(.welcome(welcome), about: view.share.id, to: visit)
    }

    private func send(_ message: ShareMessage, about id: ID, to visit: Visit) {
        edition += 1
        outbox.send(.carried(share: id, message), to: visit.guest)
    }

    // MARK: What others ask

    private func view(of id: ID) -> ShareView? {
        ShareView(of: id, ledger: ledger, store: store, files: files)
    }

    private func views(for guest: ID) -> [ShareView] {
        visits.filter { $0.value.guest == guest }.keys.sorted().compactMap(view(of:))
    }

    /// A request for a piece travels in the live lane, and so may come before the guest's visit has begun.
    func shows(blob: ID, to peer: ID) throws -> Bool {
        try ledger.roster.carried.contains {
            try $0.guest == peer && view(of: $0.id)?.shows(blob: blob) == true
        }
    }

    /// What the peer calls a note, in each share through which it may see who is typing there.
    func files(ofNote entry: Entry, for peer: ID) throws -> [ID] {
        try views(for: peer).filter { try $0.shownPath(of: entry) != nil && !$0.isHeld(entry) }.map {
            $0.file(of: entry)
        }
    }

    /// The note that the peer has under this id.
    func note(_ file: ID, of peer: ID) -> ID? {
        views(for: peer).lazy.compactMap { self.visits[$0.share.id]?.notes[file] }.first
    }

    /// How many records about its files the guest is not known to have had the effect of.
    package func countUnsent(to guest: ID) throws -> Int {
        try ledger.roster.carried.filter { $0.guest == guest }.compactMap { view(of: $0.id) }.reduce(0) {
            try $0 + countRecords(of: $1, after: store.number(for: "level \($1.share.id)"))
        }
    }

    private func countRecords(of view: ShareView, after position: Int) throws -> Int {
        try view.isSingleNote
            ? view.candidates().reduce(0) { try $0 + store.countRecords(after: position, ofEntry: $1.number) }
            : ledger.borders.roots(of: view.share).reduce(0) {
                try $0 + store.countRecords(after: position, beneath: $1)
            }
    }

    private func noteLevel(_ id: ID) throws {
        if try store.number(for: "level \(id)") != ledger.end.position {
            try store.setNumber(ledger.end.position, for: "level \(id)")
        }
    }
}
