import Basics
import FolderAPI

/// The forms of `review`, in terms of the folder's two requests: to list the items, and to settle one.
struct Review {
    private static let idLength: Int = 12

    let views: Views
    let list: () throws -> ReviewList
    let settle: (SettleRequest) throws -> Settlement

    /// Lists, shows or settles, as the command line says.
    /// - Parameter id: The id that was typed, or its start.
    func carryOut(_ request: (any Request)?, id: Bytes?) throws -> (reply: any JSONObject, lines: [Line]) {
        if var request = request as? SettleRequest {
            if request.id.count < Review.idLength { request.id = try item(startingWith: request.id).id }
            let reply = try settle(request)
            return (reply, views.settled(reply))
        }
        guard let id else {
            let reply = try list()
            return (reply, views.review(reply))
        }
        let item = try item(startingWith: id.asciiLowercased)
        return (ReviewList { $0.items = [item] }, views.reviewItem(item, isWhole: true))
    }

    /// Asks about each item in turn. The list is read anew after each, since settling one item can settle
    /// others, and other members may be at work too.
    /// - Parameter ask: Gives nil at the end of input.
    func step(show: ([Line]) throws -> Void, ask: (Line) throws -> String?) throws {
        var open = try list().items
        let ids = open.map { $0.id }
        var failures = 0
        stepping: for (index, id) in ids.enumerated() {
            guard let item = open.first(where: { $0.id == id }) else { continue }
            try show(
                [Line("Item \(index + 1) of \(ids.count)", .faint)] + views.reviewItem(item, isWhole: false))
            switch try choice(for: item, show: show, ask: ask) {
            case .quit: break stepping
            case .skip: try show([""])
            case .settle(let request):
                do {
                    try show(views.settled(settle(request)) + [""])
                } catch let failure as Failure {
                    failures += 1
                    try show([Line(failure.description, .red), ""])
                }
                open = try list().items
            }
        }
        try show(open.isEmpty ? [Views.nothingToReview] : ["\(counted(open.count, "item")) left to review."])
        if failures > 0 {
            throw Failure("\(counted(failures, "item")) could not be settled. The reasons are above.")
        }
    }

    private enum Choice {
        case settle(request: SettleRequest)
        case skip
        case quit
    }

    private func choice(for item: ReviewItem, show: ([Line]) throws -> Void, ask: (Line) throws -> String?)
        throws
        -> Choice
    {
        let versions = Views.versionCount(of: item)
        let keeping = versions > 0 ? "keep version [1-\(versions)], " : ""
        func request(_ action: SettleRequest.Action, keeping number: Int? = nil) -> SettleRequest {
            SettleRequest { ($0.action, $0.id, $0.keep) = (action, item.id, number) }
        }
        while let answer = try ask("[a]ccept, [r]everse, \(keeping)[v]iew in full, [s]kip or [q]uit?") {
            switch answer.lowercased() {
            case "a", "accept": return .settle(request: request(.accept))
            case "r", "reverse": return .settle(request: request(.reverse))
            case "s", "skip", "": return .skip
            case "q", "quit": return .quit
            case "v", "view": try show(views.reviewItem(item, isWhole: true))
            default:
                guard let number = Int(answer), number >= 1, number <= versions else { continue }
                return .settle(request: request(.reverse, keeping: number))
            }
        }
        return .quit
    }

    private func item(startingWith start: Bytes) throws -> ReviewItem {
        let found = try list().items.filter { $0.id.starts(with: start) }
        guard found.count == 1 else {
            throw Failure(
                found.isEmpty
                    ? "No open item has the id \(start.printable). It may have been settled; see `notefolder review`."
                    : "\(found.count) items have an id that starts with \(start.printable). Give more of it.")
        }
        return found[0]
    }
}
