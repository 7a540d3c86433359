import Basics
import FolderHistory
import NoteStore
import SyncCore

/// Answers one batch of a guest's claims: takes all its offers, and then tells how each file stands.
struct Answering {
    private static let heldReason: String =
        "so many files went at once that its owner has to agree. They can run `notefolder deletions apply`."

    let view: ShareView
    let visit: Visit
    let uploads: Uploads
    let isSure: Bool

    private var ledger: Ledger { view.ledger }
    private var intake: Intake { Intake(view: view, uploads: uploads) }

    /// - Parameter lossTimes: When the guest's latest losses were taken, in milliseconds of uptime.
    func answer(_ claims: Claims, lossTimes: inout [Int64]) throws -> [Answer] {
        for (source, target) in claims.moves { try intake.moveDirectory(from: source, to: target) }
        var (answers, points) = ([Answer](), [Standpoint]())
        for claim in claims.files {
            switch try Locator(view: view, isSure: isSure).locate(claim, known: visit.notes[claim.file]) {
            case .found(let point): points.append(point)
            case .adrift: answers.append(Answer(file: claim.file, outcome: .adrift))
            case .behind(let note):
                visit.park(claim.file, for: .note(note))
                answers.append(Answer(file: claim.file, outcome: .behind))
            }
            ledger.trimDocuments()
        }
        let obstacles = try takeOffers(&points, lossTimes: &lossTimes)
        var size = 0
        for point in points {
            let file = point.claim.file
            if let obstacle = obstacles[file] {
                answers.append(Answer(file: file, outcome: outcome(of: obstacle, at: point)))
            } else if size > ShareMessage.batchBytes {
                continue
            } else if let state = try Teller(view: view).state(after: point) {
                size += state.parcel.count + state.steps.reduce(0) { $0 + $1.revision.addedBytes }
                visit.noteTold(file, mark: state.mark, note: point.entry?.id)
                answers.append(Answer(file: file, outcome: .state(state)))
                ledger.trimDocuments()
            } else {
                visit.park(file, for: .note(point.entry?.id))
                answers.append(Answer(file: file, outcome: .wait(reason: [])))
            }
        }
        return answers
    }

    /// An attachment's new version is a new file and a deletion. That deletion is no loss, and stands or falls with the file.
    private func takeOffers(_ points: inout [Standpoint], lossTimes: inout [Int64]) throws -> [ID: Intake
        .Obstacle]
    {
        var successors: [Path: ID] = [:]
        for point in points where point.entry == nil && point.claim.offer?.blob != nil {
            if let path = point.claim.offer?.path { successors[path] = point.claim.file }
        }
        var (replaced, losses) = ([Int: ID](), Set<Int>())
        for (index, point) in points.enumerated() where try intake.isLoss(point) {
            replaced[index] = try point.entry.flatMap { $0.isAttachment ? try view.path(of: $0) : nil }
                .flatMap { successors[$0] }
            if replaced[index] == nil { losses.insert(index) }
        }
        let now = ledger.context.uptime
        let wasHolding = ledger.reviews.heldLosses.contains { $0.share == view.share.id }
        lossTimes.removeAll { now - $0 > GuestLosses.windowMillis }
        let holds = wasHolding || lossTimes.count + losses.count > DeletionGuard.mostUnquestioned

        var obstacles: [ID: Intake.Obstacle] = [:]
        for index in points.indices.filter({ replaced[$0] == nil }) + replaced.keys.sorted() {
            let (file, start) = (points[index].claim.file, ledger.end)
            obstacles[file] = replaced[index].flatMap { obstacles[$0] }
            guard obstacles[file] == nil else { continue }
            do {
                try intake.take(&points[index], holdsLoss: holds && losses.contains(index))
                if losses.contains(index), ledger.end != start { lossTimes.append(now) }
            } catch let obstacle as Intake.Obstacle {
                obstacles[file] = obstacle
            } catch let error where !(error is StoreError) {
                obstacles[file] = .refused("\(error). Update notefolder on both machines.")
            }
            ledger.trimDocuments()
        }
        if holds, !wasHolding, ledger.reviews.heldLosses.contains(where: { $0.share == view.share.id }) {
            lossTimes = []
            for message in GuestLosses.messages(for: ledger.reviews, roster: ledger.roster) {
                ledger.context.reporter.report(.deletionsHeld, message)
            }
        }
        return obstacles
    }

    private func outcome(of obstacle: Intake.Obstacle, at point: Standpoint) -> Answer.Outcome {
        switch obstacle {
        case .refused(let reason):
            visit.park(point.claim.file, for: .note(nil))
            return .refused(reason: Bytes(reason))
        case .taken(let path, let rival):
            visit.park(point.claim.file, for: .name(path, heldBy: rival))
            return .refused(reason: Bytes("a guest cannot write to that name. Give it another."))
        case .held:
            visit.park(point.claim.file, for: .note(nil))
            return .wait(reason: Bytes(Answering.heldReason))
        case .uploading(let blob):
            visit.park(point.claim.file, for: .upload(blob))
            return .wait(reason: [])
        }
    }
}
