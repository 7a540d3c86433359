import Basics
import NoteStore
import SyncCore
import TextMerge

/// Answers the requests that need no network. A reply is what `--json` prints.
/// A command checks everything before it writes anything.
struct Commands {
    let run: Run

    var ledger: Ledger { run.ledger }
    var context: Context { run.context }
    var store: Store { run.context.store }

    func perform(_ request: JSON) throws -> JSON {
        switch request["command"].text {
        case "status": try Status.live(of: run, explaining: request["why"] == true)
        case "list": try list()
        case "new": try new(request)
        case "title": try title(request)
        case "log": try request["note"] == .null ? folderLog(limit: request["limit"].integer) : log(request)
        case "show": try show(request)
        case "diff": try diff(request)
        case "blame": try blame(request)
        case "restore": try restore(request)
        case "undo": try undo(request)
        case "conflicts": ["conflicts": .array(try conflicts())]
        case "review": try Review(run: run).perform(request)
        case "trash": try trash()
        case "purge": try purge(request)
        case "deletions": try settleDeletions(applying: request["action"] == "apply")
        case "members": try members(request)
        case "unshare": try unshare(request)
        case "unpair": try unpair(request)
        case "storage": try storage(trimming: request["trim"] == true)
        case "fetch": try fetch(request)
        default: throw Failure("The running `watch` does not know this command. Restart it.")
        }
    }

    /// The note or attachment at a path, or with an id that starts so. A live one is preferred.
    func file(_ name: JSON) throws -> Entry {
        let path = Path(name.bytes ?? [])
        if let entry = try ledger.entry(withFileAt: path).map(ledger.principal), entry.isLive { return entry }
        let claimants = try ledger.entries(store.entries(wanting: path))
        if let entry = try claimants.first(where: \.isLive) ?? deleted(at: path) { return entry }

        var byID: [Int] = []
        var near: [(distance: Int, path: Path)] = []
        let (typed, mayBeID) = (
            path.bytes.asciiLowercased,
            path.bytes.count >= 6 && path.bytes.allSatisfy { $0.hexDigitValue != nil }
        )
        try store.forEachEntry { entry in
            guard entry.wanted != nil || entry.joinedInto != nil, !entry.isForwarder else { return }
            if mayBeID, entry.id.description.utf8.starts(with: typed) { byID.append(entry.number) }
            guard entry.wanted != nil else { return }
            let names = [entry.path.bytes, entry.path.name, Names.stem(of: entry.path.name), entry.title]
            let allowed = 1 + path.name.count / 4
            let distance =
                names.filter { abs($0.count - typed.count) <= allowed }.map(typed.editDistance).min() ?? .max
            if distance <= allowed || entry.path.name == path.name { near.append((distance, entry.path)) }
        }
        // An id keeps working after its note has become one with another.
        if byID.count == 1, let entry = try ledger.entry(byID[0]).map(ledger.principal), entry.wanted != nil {
            return entry
        }
        let matches = near.sorted { ($0.distance, $0.path) < ($1.distance, $1.path) }.prefix(3).map(
            \.path.description)
        let next =
            matches.isEmpty
            ? "`notefolder list` and `notefolder trash` show what there is."
            : "Did you mean \(matches.joined(separator: " or "))?"
        throw Failure("There is no note \(path). \(next)")
    }

    /// The file that was last deleted from a path.
    func deleted(at path: Path) throws -> Entry? {
        try ledger.entries(store.entries(wanting: path)).filter { !$0.isLive && $0.node.deletion != nil }
            .max {
                ($0.node.deletion?.timeMillis ?? 0, $0.number) < (
                    $1.node.deletion?.timeMillis ?? 0, $1.number
                )
            }
    }

    func note(_ name: JSON) throws -> Entry {
        let entry = try file(name)
        guard !entry.isAttachment else {
            throw Failure(
                "\(entry.path) is carried whole, so it has no versions, title or guests. Name a text note.")
        }
        guard entry.node.version != .empty else {
            throw Failure("\(entry.path) has not arrived yet. Run `notefolder sync`.")
        }
        return entry
    }

    func liveNote(_ name: JSON) throws -> Entry {
        let entry = try note(name)
        guard entry.isLive else {
            throw Failure(
                "\(entry.path) is deleted. `notefolder restore \(entry.path.commandWord)` brings it back.")
        }
        return entry
    }

    func name(of signature: Signature?) -> JSON {
        .string(signature.map { ledger.name(of: $0.author) } ?? [])
    }
}
