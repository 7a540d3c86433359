import Basics

/// The forms of `review`, in terms of the folder's two requests: to list the items, and to settle one.
struct Review {
    private static let idLength: Int = 12

    let views: Views
    let perform: (JSON) throws -> JSON

    /// Lists, shows or settles, as the request from the command line says.
    func carryOut(_ request: JSON) throws -> (reply: JSON, lines: [Line]) {
        guard let id = request["id"].bytes else {
            let reply = try perform(request)
            return (reply, views.review(reply))
        }
        guard request["action"] != .null else {
            let item = try item(startingWith: id)
            return (["items": [item]], views.reviewItem(item, isWhole: true))
        }
        var request = request
        if id.count < Review.idLength { request["id"] = try item(startingWith: id)["id"] }
        let reply = try perform(request)
        return (reply, views.settled(reply))
    }

    /// Asks about each item in turn. The list is read anew after each, since settling one item can settle
    /// others, and other members may be at work too.
    /// - Parameter ask: Gives nil at the end of input.
    func step(show: ([Line]) throws -> Void, ask: (Line) throws -> String?) throws {
        var open = try items()
        let ids = open.map { $0["id"] }
        var failures = 0
        stepping: for (index, id) in ids.enumerated() {
            guard let item = open.first(where: { $0["id"] == id }) else { continue }
            try show(
                [Line("Item \(index + 1) of \(ids.count)", .faint)] + views.reviewItem(item, isWhole: false))
            switch try choice(for: item, show: show, ask: ask) {
            case .quit: break stepping
            case .skip: try show([""])
            case .settle(let request):
                do {
                    try show(views.settled(perform(request)) + [""])
                } catch let failure as Failure {
                    failures += 1
                    try show([Line(failure.description, .red), ""])
                }
                open = try items()
            }
        }
        try show(open.isEmpty ? [Views.nothingToReview] : ["\(counted(open.count, "item")) left to review."])
        if failures > 0 {
            throw Failure("\(counted(failures, "item")) could not be settled. The reasons are above.")
        }
    }

    private enum Choice {
        case settle(request: JSON)
        case skip
        case quit
    }

    private func choice(for item: JSON, show: ([Line]) throws -> Void, ask: (Line) throws -> String?) throws
        -> Choice
    {
        let versions = Views.versionCount(of: item)
        let keeping = versions > 0 ? "keep version [1-\(versions)], " : ""
        func request(_ action: JSON) -> JSON { ["command": "review", "action": action, "id": item["id"]] }
        while let answer = try ask("[a]ccept, [r]everse, \(keeping)[v]iew in full, [s]kip or [q]uit?") {
            switch answer.lowercased() {
            case "a", "accept": return .settle(request: request("accept"))
            case "r", "reverse": return .settle(request: request("reverse"))
            case "s", "skip", "": return .skip
            case "q", "quit": return .quit
            case "v", "view": try show(views.reviewItem(item, isWhole: true))
            default:
                guard let number = Int(answer), number >= 1, number <= versions else { continue }
                var keep = request("reverse")
                keep["keep"] = JSON(number)
                return .settle(request: keep)
            }
        }
        return .quit
    }

    private func items() throws -> [JSON] {
        try perform(["command": "review"])["items"].items
    }

    private func item(startingWith start: Bytes) throws -> JSON {
        let found = try items().filter { $0["id"].bytes?.starts(with: start) == true }
        guard found.count == 1 else {
            throw Failure(
                found.isEmpty
                    ? "No open item has the id \(start.printable). It may have been settled; see `notefolder review`."
                    : "\(found.count) items have an id that starts with \(start.printable). Give more of it.")
        }
        return found[0]
    }
}
