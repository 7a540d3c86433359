import Basics
import NoteStore
import SyncCore

/// Finds what a request names, or says what else may have been meant.
package struct Finder {
    let ledger: Ledger

    /// The note or attachment at a path, or with an id that starts so. A live one is preferred.
    package func file(_ path: Path) throws -> Entry {

        if let entry = try ledger.entry(withFileAt: path).map(ledger.principal), entry.isLive { return entry }
        let claimants = try ledger.entries(wanting: path)
        if let entry = try claimants.first(where: \.isLive) ?? deleted(at: path) { return entry }

        // Programs name notes by their whole ids, and should not pay for a search.
        if let id = ID(hex: path.bytes), let named = try ledger.entry(id: id), !named.isForwarder,
            case let entry = try ledger.principal(of: named), entry.wanted != nil
        {
            return entry
        }
        var byID: [Int] = []
        var near: [(distance: Int, path: Path)] = []
        let (typed, mayBeID) = (
            path.bytes.asciiLowercased,
            path.bytes.count >= 6 && path.bytes.allSatisfy { $0.hexDigitValue != nil }
        )
        try ledger.store.forEachEntry { entry in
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

    /// Whether the path is a directory that holds or has held a file, and no file stands there now.
    package func isDirectory(_ path: Path) throws -> Bool {
        try path.isRoot
            || (ledger.claimants(of: path).isEmpty && !ledger.store.entries(wantingBeneath: path).isEmpty)
    }

    /// As `isDirectory`, but also for a shared or borrowed subfolder that has never held a file.
    package func isSubfolder(_ path: Path) throws -> Bool {
        try isDirectory(path) || !ledger.borders.shares(at: path).isEmpty
            || ledger.borders.borrowed.contains { $0.root == path }
    }

    /// Every machine that has this name, this one and former members too.
    package func machines(named name: Bytes) throws -> Set<ID> {
        let (roster, own) = (ledger.roster, ledger.context.machine)
        let partners = roster.allLent.map(\.share.partner) + roster.borrowed.values.flatMap(roster.carriers)
        let all = [Peer(machine: own, role: .member)] + roster.peers(of: own.id, partners: partners)
        let exact = all.filter { $0.machine.name == name }
        let found = Set(exact.map(\.machine.id) + roster.machines(named: name))
        return found.isEmpty ? [try Finder.peer(named: name, among: all).machine.id] : found
    }

    /// The file that was last deleted from a path.
    package func deleted(at path: Path) throws -> Entry? {
        try ledger.entries(wanting: path).filter { !$0.isLive && $0.node.deletion != nil }
            .max {
                ($0.node.deletion?.timeMillis ?? 0, $0.number) < (
                    $1.node.deletion?.timeMillis ?? 0, $1.number
                )
            }
    }

    package func note(_ path: Path) throws -> Entry {
        let entry = try file(path)
        guard !entry.isAttachment else {
            throw Failure(
                "\(entry.path) is carried whole, so it has no versions, title or guests. Name a text note.")
        }
        guard entry.node.version != .empty else {
            throw Failure("\(entry.path) has not arrived yet. Run `notefolder sync`.")
        }
        return entry
    }

    package func liveNote(_ path: Path) throws -> Entry {
        try live(note(path))
    }

    package func live(_ entry: Entry) throws -> Entry {
        guard entry.isLive else {
            throw Failure(
                "\(entry.path) is deleted. `notefolder restore \(entry.path.commandWord)` brings it back.")
        }
        return entry
    }

    /// The one peer with that name, or with an id that starts so.
    package static func peer(named name: Bytes, among peers: [Peer]) throws -> Peer {
        let typed = name.asciiLowercased
        let ways: [(Machine) -> Bool] = [
            { $0.name == name }, { $0.name.asciiLowercased == typed },
            { typed.count >= 4 && $0.id.hasHexPrefix(typed) },
        ]
        let matches = ways.lazy.map { way in peers.filter { way($0.machine) } }.first { !$0.isEmpty } ?? []
        if matches.count == 1 { return matches[0] }
        guard matches.isEmpty else {
            let ids = matches.map { String($0.machine.id.description.prefix(8)) }.joined(separator: " or ")
            throw Failure(
                "Several machines are called \(name.printable). Give an id instead: \(ids). `notefolder peers` tells them apart."
            )
        }
        let near = peers.map(\.machine.name).sorted { $0.editDistance(to: name) < $1.editDistance(to: name) }
            .prefix(3).map(\.printable)
        let next =
            near.isEmpty
            ? "`notefolder peers` lists those that are paired."
            : "Did you mean \(near.joined(separator: " or "))?"
        throw Failure("There is no machine \(name.printable) here. \(next)")
    }
}
