import Basics

/// Where each directory is. Moves take effect in the order of their logical clocks, and one that would put
/// a directory inside itself is passed over, so all machines reach the same tree.
///
/// Directories are never deleted: one exists on disk while it holds a file. Several may share a path.
package struct DirectoryTree: Sendable {
    private struct Move {
        let clock: Int
        let record: ID
        let directory: ID
        let place: Place
    }

    private var births: [ID: Place] = [:]
    private var moves: [Move] = []
    /// Where those directories are that have moved.
    private var moved: [ID: Place] = [:]
    /// The earliest clock among each directory's moves.
    private var firstMoves: [ID: Int] = [:]
    private var occupants: [Place: [ID]] = [:]
    /// The names that each directory has been given, for reporting those that lost.
    package private(set) var renames: [ID: Register<Place>] = [:]
    private var replacedMoves: Set<ID> = []

    package init() {}

    package func contains(_ directory: ID) -> Bool {
        directory == .zero || births[directory] != nil
    }

    /// Returns the directories whose own place changed, with the paths that they had.
    /// - Complexity: O(all moves) for a move that arrives after a later one.
    @discardableResult
    package mutating func apply(_ event: DirectoryEvent, record: ID) throws -> [(id: ID, formerPath: Path?)] {
        switch event {
        case .create(let place, _):
            try check(place)
            if births.updateValue(place, forKey: record) == nil {
                occupants[place, default: []].append(record)
            }
            return []
        case .move(let directory, let edition):
            try check(edition.value)
            guard births[directory] != nil else { throw MalformedData("it moves an unknown directory") }
            renames[directory, default: Register()].apply(edition, record: record)
            replacedMoves.formUnion(edition.replaces)
            renames[directory]?.dropOvertaken(replacedMoves)
            let move = Move(
                clock: edition.stamp.clock, record: record, directory: directory, place: edition.value)
            firstMoves[directory] = min(firstMoves[directory] ?? .max, move.clock)
            let index = moves.lastIndex { ($0.clock, $0.record) < (move.clock, record) }.map { $0 + 1 } ?? 0
            moves.insert(move, at: index)
            if index == moves.count - 1 {
                let formerPath = path(of: directory)
                return perform(move) ? [(directory, formerPath)] : []
            }
            let before = self
            for id in moved.keys { put(id, at: nil) }
            for move in moves { perform(move) }
            return renames.keys.sorted().filter { place(of: $0) != before.place(of: $0) }
                .map { ($0, before.path(of: $0)) }
        }
    }

    /// Nil if the directory is unknown or deeper than the limit.
    package func path(of directory: ID) -> Path? {
        var names: [Bytes] = []
        var current = directory
        while current != .zero {
            guard let place = place(of: current), names.count < Limits.directoryDepth else { return nil }
            names.append(place.name)
            current = place.directory
        }
        return names.reversed().reduce(Path.root) { $0.appending($1) }
    }

    /// Nil if the path would be past the limits.
    package func path(of place: Place) -> Path? {
        path(of: place.directory).map { $0.appending(place.name) }
            .flatMap { $0.bytes.count <= Limits.pathBytes ? $0 : nil }
    }

    /// The directories at `path`, in ascending order.
    package func directories(at path: Path) -> [ID] {
        var found = [ID.zero]
        for name in path.components {
            func children(of parent: ID) -> [ID] { occupants[Place(directory: parent, name: name)] ?? [] }
            found = found.count == 1 ? children(of: found[0]) : found.flatMap(children)
        }
        return found.count > 1 ? found.sorted() : found
    }

    /// The path of `place` from one of `roots`. Nil if it lies in none of them, whatever their names.
    package func path(of place: Place, within roots: [ID]) -> Path? {
        guard let root = ancestry(of: place.directory).first(where: roots.contains) else { return nil }
        return path(of: root).flatMap { path(of: place)?.relative(to: $0) }
    }

    /// Every directory that this one was made in or moved to.
    package func parents(of directory: ID) -> [ID] {
        ([births[directory]] + moves.filter { $0.directory == directory }.map(\.place)).compactMap {
            $0?.directory
        }
    }

    /// The directory and those above it, nearest first. The last is the folder itself.
    package func ancestry(of directory: ID) -> some Sequence<ID> {
        sequence(first: directory) { place(of: $0)?.directory }
    }

    /// Whether the directory, or one above it, is no longer where it was made.
    package func hasMoved(_ directory: ID) -> Bool {
        ancestry(of: directory).contains { moved[$0] != nil }
    }

    /// The path that `place` would have if no directory had ever moved.
    package func firstPath(of place: Place) -> Path {
        let names = sequence(first: place) { births[$0.directory] }.map(\.name)
        return Path(Bytes(names.reversed().joined(separator: [Path.separator])))
    }

    /// Of the places where copies of one file were made, the one whose directory was moved first: the others
    /// stayed behind only because their machines did not know of it.
    package func leader(among places: [Place]) -> Place? {
        guard places.count > 1 else { return places.first }
        func moveClocks(_ place: Place) -> [Int] {
            sequence(first: place) { births[$0.directory] }.compactMap { firstMoves[$0.directory] }.sorted()
                + [.max]
        }
        return places.min { moveClocks($0).lexicographicallyPrecedes(moveClocks($1)) }
    }

    /// The record that makes a directory at `place`. Inside a directory, any other machine which knows the
    /// same earlier holders of the name would write it too.
    /// - Parameter salt: Random, for the top of the folder. A machine with no history would otherwise take its
    ///   directory for the first of that name, and follow that one's moves.
    package func creation(at place: Place, salt: UInt32) -> Record {
        var generation = place.directory == .zero ? Int(salt) : 0
        while true {
            let record = Record.directory(.create(place, generation: generation))
            if !contains(ID(hashing: record.encoded())) { return record }
            generation += 1
        }
    }

    private func check(_ place: Place) throws {
        guard contains(place.directory) else { throw MalformedData("its directory is unknown") }
        guard Names.mayBeRecorded(place.name) else {
            throw MalformedData("the name '\(place.name.printable)' is not allowed")
        }
    }

    package func place(of directory: ID) -> Place? {
        moved[directory] ?? births[directory]
    }

    @discardableResult
    private mutating func perform(_ move: Move) -> Bool {
        guard !ancestry(of: move.place.directory).contains(move.directory) else { return false }
        put(move.directory, at: move.place)
        return true
    }

    /// Nil puts the directory back where it was made.
    private mutating func put(_ directory: ID, at target: Place?) {
        if let old = place(of: directory) {
            occupants[old]?.removeAll { $0 == directory }
            if occupants[old] == [] { occupants[old] = nil }
        }
        moved[directory] = target
        if let new = place(of: directory) { occupants[new, default: []].append(directory) }
    }
}
