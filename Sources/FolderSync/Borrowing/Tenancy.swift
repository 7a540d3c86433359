import Basics
import FolderHistory
import NoteStore
import SyncCore

/// One borrowed share, on the guest's side: which files to claim of which member.
///
/// A file is claimed of one member at a time, and offers go to the first that can take them. So however many members are
/// linked, each answer builds on the one before.
final class Tenancy {
    /// One member that has opened the share on its link.
    private final class Line {
        let member: ID
        /// How far this machine's clock is ahead of the member's.
        let clockErrorMillis: Int64
        /// The one that is unanswered.
        var survey: Survey?
        var needsSurvey: Bool = true
        var isOpen: Bool = false
        /// The marks that it has told of, and that are yet to be compared.
        var noticed: [ID: ID] = [:]
        var asked: Set<ID> = []
        /// The files that wait for its next notice of them; and those of which it lacks more than parcels can bring.
        var parked: Set<ID> = []
        var lacking: Set<ID> = []
        var parcelCounts: [ID: Int] = [:]
        var notices: (received: Int, confirmed: Int) = (0, 0)

        init(member: ID, clockErrorMillis: Int64) {
            (self.member, self.clockErrorMillis) = (member, clockErrorMillis)
        }
    }

    /// A smaller difference between clocks may be the time that a message takes.
    private static let clockSlackMillis: UInt64 = 2000
    /// No member's mark is this, so the file is claimed whatever its own.
    private static let unknownMark: ID = ID(high: 0, low: 1)

    let files: BorrowedFiles
    private let outbox: Outbox
    /// In the order in which they came.
    private var lines: [Line] = []
    /// The files that `differ`.
    private(set) var unsent: Set<ID> = []
    /// Those of them that are not offered again until they change, or a member tells of them.
    private var refused: Set<ID> = []
    /// What the person is told of each file that is refused or waits.
    private(set) var complaints: [ID: String] = [:]
    private var moves: [(from: Path, to: Path)] = []
    private(set) var hasWork: Bool = false

    private var ledger: Ledger { files.ledger }

    init(files: BorrowedFiles, outbox: Outbox) throws {
        (self.files, self.outbox) = (files, outbox)
        unsent = Set(try ledger.entries(borrowedThrough: files.share.id).filter(files.differs).map(\.id))
    }

    /// The member that is told who is typing here, and asked who is typing there.
    var lead: ID? { lines.first?.member }

    func isLevel(with member: ID) -> Bool {
        guard let line = line(to: member) else { return true }
        return !hasWork && line.isOpen && line.survey == nil && !line.needsSurvey
            && lines.allSatisfy(\.asked.isEmpty)
    }

    func follow(_ entry: Entry) {
        refused.remove(entry.id)
        if files.differs(entry) { unsent.insert(entry.id) } else { forget(entry.id) }
        hasWork = hasWork || (unsent.contains(entry.id) && !lines.isEmpty)
    }

    func noteMove(from source: Path, to target: Path) {
        if !files.share.isReadOnly, moves.count < ShareMessage.mostClaims { moves.append((source, target)) }
    }

    private func forget(_ file: ID) {
        unsent.remove(file)
        complaints[file] = nil
    }

    // MARK: Members

    private func line(to member: ID) -> Line? {
        lines.first { $0.member == member }
    }

    func open(to member: ID, wallMillis: Int64) {
        guard line(to: member) == nil else { return }
        let error = ledger.context.now.wallMillis &- wallMillis
        lines.append(
            Line(member: member, clockErrorMillis: error.magnitude > Tenancy.clockSlackMillis ? error : 0))
        (refused, hasWork) = ([], true)
    }

    /// The others may lack what that one took last, and find out by a survey.
    func close(to member: ID) {
        guard line(to: member) != nil else { return }
        lines.removeAll { $0.member == member }
        for line in lines { line.needsSurvey = true }
        hasWork = !lines.isEmpty
    }

    func receive(_ notices: Notices, from member: ID) throws {
        guard let line = line(to: member) else { return }
        var marks = notices.marks
        if let buckets = notices.buckets.map(Set.init), let survey = line.survey.take() {
            for file in try files.marks().keys
            where marks[file] == nil && buckets.contains(survey.bucket(of: file)) {
                marks[file] = .zero
            }
            line.isOpen = true
        }
        line.noticed.merge(marks) { $1 }
        line.parked.subtract(marks.keys)
        line.lacking.subtract(marks.keys)
        refused.subtract(marks.keys)
        line.notices.received += 1
        hasWork = true
    }

    func receive(_ answers: [Answer], from member: ID) throws {
        guard let line = line(to: member) else { return }
        let owner = ledger.name(of: member).printable
        hasWork = true
        for answer in answers {
            let file = answer.file
            guard line.asked.remove(file) != nil else {
                throw MalformedData("it answered a claim that was not made")
            }
            let entry = try files.entry(file)
            switch answer.outcome {
            case .state(let state):
                let wasRefused = refused.contains(file)
                try files.take(state, of: file, from: member)
                line.parcelCounts[file] = nil
                try files.entry(file).map(follow)
                if wasRefused { refused.insert(file) } else { complaints[file] = nil }
            case .behind where line.parcelCounts[file] == .max:
                line.lacking.insert(file)
                line.parcelCounts[file] = nil
                guard unsent.contains(file), let issuer = entry?.accord?.issuer else { break }
                complaints[file] =
                    "waits: \(owner) has yet to get its earlier text from \(ledger.name(of: issuer).printable). "
                    + "It goes as soon as those two have synced."
            case .behind:
                line.parcelCounts[file] = max(1, 8 * (line.parcelCounts[file] ?? 0))
                line.noticed[file] = Tenancy.unknownMark
            case .adrift:
                guard let entry, entry.accord?.token.isEmpty == false else {
                    throw MalformedData("it lost a token that was not shown")
                }
                try files.withdrawOffer(of: entry, forgettingToken: true)
                line.parcelCounts[file] = nil
                line.noticed[file] = Tenancy.unknownMark
                follow(entry)
            case .wait(let reason):
                line.parked.insert(file)
                complaints[file] = reason.isEmpty ? nil : "waits at \(owner): \(reason.printable)"
            case .refused(let reason):
                guard let entry, entry.accord?.pending != nil else {
                    throw MalformedData("it refused an offer that was not made")
                }
                try files.withdrawOffer(of: entry)
                follow(entry)
                line.noticed[file] = Tenancy.unknownMark
                guard unsent.contains(file) else { break }
                let complaint = "was refused by \(owner), and stays on this machine: \(reason.printable)"
                if complaint != complaints[file] {
                    ledger.context.reporter.report(.problem, "\(entry.path) \(complaint)", path: entry.path)
                }
                complaints[file] = complaint
                refused.insert(file)
            }
            ledger.trimDocuments()
        }
        for file in line.asked { line.noticed[file] = Tenancy.unknownMark }
        line.asked = []
    }

    // MARK: A turn

    func update() throws {
        guard hasWork else { return }
        hasWork = false
        for line in lines {
            if line.needsSurvey, line.survey == nil {
                (line.survey, line.needsSurvey) = (Survey(of: try files.marks()), false)
                line.survey.map { send(.survey($0), over: line) }
            }
            if line.isOpen, line.asked.isEmpty { try claim(over: line) }
        }
        for line in lines where line.notices.confirmed < line.notices.received {
            guard lines.allSatisfy(\.asked.isEmpty), !hasWork else { break }
            line.notices.confirmed = line.notices.received
            send(.receipt(line.notices.received), over: line)
        }
    }

    private func claim(over line: Line) throws {
        let offered = files.share.isReadOnly ? [] : unsent.subtracting(refused)
        let due = offered.union(line.noticed.keys).filter { file in
            !line.lacking.contains(file)
                && !lines.contains { $0.asked.contains(file) || $0.parked.contains(file) }
        }
        var (claims, size) = ([Claim](), 0)
        for file in due.sorted() {
            guard claims.count < ShareMessage.mostClaims, size < ShareMessage.batchBytes else { break }
            let entry = try files.entry(file)
            var offer: Claim.Offer?
            if let entry, offered.contains(file), files.hasOffer(entry) {
                guard lines.first(where: { $0.isOpen && !$0.lacking.contains(file) }) === line else {
                    continue
                }
                offer = try files.offer(
                    of: entry, timeMillis: ledger.context.now.wallMillis,
                    clockErrorMillis: line.clockErrorMillis)
                if offer == nil { forget(file) }
                ledger.trimDocuments()
            } else if entry?.accord?.pending != nil {
                continue
            }
            let (accord, noticed) = (entry?.accord, line.noticed.removeValue(forKey: file))
            guard offer != nil || noticed.map({ $0 != accord?.mark ?? .zero }) == true else { continue }
            // With no token, the answer could only replace what has been written here.
            if offer == nil, let entry, accord?.token.isEmpty == true, files.hasOffer(entry) { continue }
            var claim = Claim(
                file: file, token: accord?.token ?? [], issuer: accord?.issuer ?? .zero, offer: offer)
            if let accord, let count = line.parcelCounts[file] {
                (claim.parcels, claim.hasAllParcels) = try ParcelShelf(store: files.store, file: file).latest(
                    count, of: accord)
                if claim.hasAllParcels { line.parcelCounts[file] = .max }
            }
            size += claim.parcels.reduce(offer?.revision?.addedBytes ?? 0) { $0 + $1.count }
            claims.append(claim)
        }
        guard !claims.isEmpty else { return }
        line.asked = Set(claims.map(\.file))
        let isOffering = claims.contains { $0.offer != nil }
        send(.claims(Claims(claims, moves: isOffering ? moves : [])), over: line)
        if isOffering { moves = [] }
    }

    private func send(_ message: ShareMessage, over line: Line) {
        outbox.send(.carried(share: files.share.id, message), to: line.member)
    }
}
