import Basics
import TextMerge

/// What the records say about one note or attachment, in whichever order they came. The text itself is in
/// the note's `Document`; the node holds only its heads.
package struct Node: Equatable, Sendable {
    /// A head, and who made it or deleted it.
    private struct Mark: Equatable, Sendable, BinaryValue {
        let id: ChangeID
        let signature: Signature

        init(id: ChangeID, signature: Signature) {
            (self.id, self.signature) = (id, signature)
        }

        func write(to writer: inout ByteWriter) {
            writer.id(id.raw)
            writer.put(signature)
        }

        init(from reader: inout ByteReader) throws {
            try self.init(id: ChangeID(reader.id()), signature: reader.take())
        }
    }

    private static let birthplacesKept: Int = 8

    /// Nil for a note.
    package private(set) var blob: Blob?
    package private(set) var version: Version = .empty
    package private(set) var renames: Register<Place> = Register()
    package private(set) var titles: Register<Title> = Register()
    package private(set) var created: Signature?
    /// The changes that were known to those who purged the node.
    package private(set) var purged: Version?
    /// Ascending. There are several when machines made copies of one file in directories of their own.
    package private(set) var birthplaces: [Place] = []
    /// The saves that no other builds on, in the order of their ids. A first version does not count. Only these
    /// are compared by time, so that a wrong clock is forgotten with the next save.
    private var latestSaves: [Mark] = []
    private var firstTitle: Title = Title([])
    /// The heads that some deletion has seen, in the order of their ids, each with the latest such deletion.
    private var burials: [Mark] = []
    /// The latest of all deletions, also of those that a save has undone.
    private var anyDeletion: Signature?

    package init() {}

    /// Whether it has been made, and not purged.
    package var exists: Bool { !birthplaces.isEmpty }

    /// Empty while the title follows the file's name.
    package var title: Bytes { (titles.winner?.value ?? firstTitle).bytes }

    package var modified: Signature? { latestSaves.map(\.signature).max() ?? created }

    /// A deletion that a save has undone does not compete with one that holds, whatever its time.
    package var deletion: Signature? { burials.map(\.signature).max() ?? anyDeletion }

    private var buried: Version { Version(burials.map(\.id)) }

    /// A deleted note is live again as soon as it has a change that no deletion saw.
    package var isLive: Bool { purged == nil && (anyDeletion == nil || buried != version) }

    /// The heads that no deletion has seen.
    package var unburiedHeads: [ChangeID] {
        version.heads.filter { head in !burials.contains { $0.id == head } }
    }

    package var isRenamed: Bool { !renames.claims.isEmpty }

    /// Whether it has a name or a title that lost to another.
    package var isDisputed: Bool { renames.hasLosers || titles.hasLosers }

    package func place(in tree: DirectoryTree) -> Place? {
        renames.winner?.value ?? tree.leader(among: birthplaces)
    }

    /// Takes in an event. `heads` is the note's version with the event's changes in it.
    package mutating func apply(_ event: NodeEvent, record: ID, heads: Version) {
        if case .purge(let seen, _) = event { return erase(seen: seen) }
        guard purged == nil else { return }
        switch event {
        case .createNote(let place, let title, let root):
            beBorn(at: place, titled: title, by: Signature(of: root))
        case .createAttachment(let place, let blob, let signature):
            self.blob = blob
            beBorn(at: place, titled: Title([]), by: signature)
        case .edit(let changes):
            let saves = changes.filter { !$0.isRepair }
            created = least([created] + saves.filter { $0.parents == .empty }.map(Signature.init(of:)))
            addSaves(
                saves.filter { $0.parents != .empty }.map { Mark(id: $0.id, signature: Signature(of: $0)) },
                heads: heads)
        case .rename(let edition): renames.apply(edition, record: record)
        case .retitle(let edition): titles.apply(edition, record: record)
        case .delete(let seen, let signature):
            anyDeletion = greatest([anyDeletion, signature])
            bury(seen.heads.map { Mark(id: $0, signature: signature) })
        case .purge, .join, .modes, .date: break
        }
        move(to: heads)
    }

    /// See `Register.dropOvertaken`.
    package mutating func dropOvertaken(_ replaced: Set<ID>) {
        renames.dropOvertaken(replaced)
        titles.dropOvertaken(replaced)
    }

    /// Becomes one with `other`. `heads` is the version of their histories together.
    package mutating func absorb(_ other: Node, heads: Version) {
        guard purged == nil, other.purged == nil else { return erase(seen: other.purged ?? .empty) }
        addBirthplaces(other.birthplaces)
        firstTitle = Node.greater(firstTitle, other.firstTitle)
        created = least([created, other.created])
        addSaves(other.latestSaves, heads: heads)
        anyDeletion = greatest([anyDeletion, other.anyDeletion])
        renames.absorb(other.renames)
        titles.absorb(other.titles)
        bury(other.burials)
        move(to: heads)
    }

    /// For a node that only this machine has, whose deletion no other need hear of.
    package mutating func forgetDeletion() {
        (anyDeletion, burials) = (nil, [])
    }

    /// Whether this node keeps the plain name when `other` wants the same path: a note before an
    /// attachment, the note that was there first, and the newer attachment.
    package func outranks(_ other: Node, ids: (own: ID, other: ID)) -> Bool {
        if (blob == nil) != (other.blob == nil) { return blob == nil }
        if blob != nil, let created, let rival = other.created, created != rival { return created > rival }
        return (renames.winner?.stamp.clock ?? 0, ids.own) < (
            other.renames.winner?.stamp.clock ?? 0, ids.other
        )
    }

    private mutating func beBorn(at place: Place, titled title: Title, by signature: Signature) {
        addBirthplaces([place])
        firstTitle = Node.greater(firstTitle, title)
        created = least([created, signature])
    }

    private mutating func addBirthplaces(_ places: [Place]) {
        guard exists || places.count > 1 else {
            birthplaces = places
            return
        }
        birthplaces = Array(
            (birthplaces + places.filter { !birthplaces.contains($0) }).sorted().prefix(Node.birthplacesKept))
    }

    private mutating func addSaves(_ saves: [Mark], heads: Version) {
        let all = (latestSaves + saves.filter { !latestSaves.contains($0) }).sorted { $0.id < $1.id }
        let current = all.filter { heads.heads.contains($0.id) }
        // In a share's history the only head may be a repair, which has no author.
        latestSaves = current.isEmpty ? all.max { $0.signature < $1.signature }.map { [$0] } ?? [] : current
    }

    private mutating func bury(_ more: [Mark]) {
        burials = Dictionary((burials + more).map { ($0.id, $0.signature) }, uniquingKeysWith: max)
            .map { Mark(id: $0.key, signature: $0.value) }.sorted { $0.id < $1.id }
    }

    /// A change that is no longer a head never becomes one again, so only heads need stay buried.
    private mutating func move(to heads: Version) {
        version = heads
        burials.removeAll { !heads.heads.contains($0.id) }
    }

    private mutating func erase(seen: Version) {
        let all = Version((purged?.heads ?? []) + seen.heads)
        self = Node()
        purged = all
    }

    private static func greater(_ one: Title, _ other: Title) -> Title {
        one.bytes.lexicographicallyPrecedes(other.bytes) ? other : one
    }
}

private func least<Value: Comparable>(_ values: [Value?]) -> Value? { values.lazy.compactMap { $0 }.min() }
private func greatest<Value: Comparable>(_ values: [Value?]) -> Value? { values.lazy.compactMap { $0 }.max() }

extension Node: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.put(optional: blob)
        writer.version(version)
        writer.version(buried)
        writer.optional(purged) { $0.version($1) }
        writer.put(birthplaces)
        writer.put(renames)
        writer.put(firstTitle)
        writer.put(titles)
        writer.put(optional: created)
        Node.write(latestSaves, on: version, usually: latestSaves.first?.signature, to: &writer)
        Node.write(burials, on: buried, usually: anyDeletion, to: &writer)
    }

    package init(from reader: inout ByteReader) throws {
        blob = try reader.takeOptional()
        version = try reader.version()
        let buried = try reader.version()
        purged = try reader.optional { try $0.version() }
        birthplaces = try reader.takeList()
        renames = try reader.take()
        firstTitle = try reader.take()
        titles = try reader.take()
        created = try reader.takeOptional()
        latestSaves = try Node.readMarks(on: version, from: &reader).marks
        (anyDeletion, burials) = try Node.readMarks(on: buried, from: &reader)
    }

    /// Writes 0 for no signature, or 1 and a signature that all of `heads` have: format 1 knows only these.
    /// Otherwise writes 2, the signature and the marks.
    private static func write(
        _ marks: [Mark], on heads: Version, usually usual: Signature?, to writer: inout ByteWriter
    ) {
        guard let usual else { return writer.byte(0) }
        let isUniform = marks == Node.marks(on: heads, by: usual)
        writer.byte(isUniform ? 1 : 2)
        writer.put(usual)
        if !isUniform { writer.put(marks) }
    }

    private static func readMarks(on heads: Version, from reader: inout ByteReader) throws -> (
        usual: Signature?, marks: [Mark]
    ) {
        let kind = try reader.count(atMost: 2)
        guard kind > 0 else { return (nil, []) }
        let usual: Signature = try reader.take()
        return (usual, kind == 1 ? marks(on: heads, by: usual) : try reader.takeList())
    }

    private static func marks(on version: Version, by signature: Signature) -> [Mark] {
        version.heads.sorted().map { Mark(id: $0, signature: signature) }
    }
}
