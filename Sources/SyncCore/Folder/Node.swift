import Basics
import TextMerge

/// What the records say about one note or attachment, in whichever order they came. The text itself is in
/// the note's `Document`; the node holds only its heads.
package struct Node: Equatable, Sendable {
    private static let birthplacesKept: Int = 8

    /// Nil for a note.
    package private(set) var blob: Blob?
    package private(set) var version: Version = .empty
    package private(set) var renames: Register<Place> = Register()
    package private(set) var titles: Register<Title> = Register()
    package private(set) var created: Signature?
    package private(set) var deletion: Signature?
    /// The changes that were known to those who purged the node.
    package private(set) var purged: Version?
    /// Ascending. There are several when machines made copies of one file in directories of their own.
    package private(set) var birthplaces: [Place] = []
    /// The latest save after the first, by its author's clock.
    private var edited: Signature?
    private var firstTitle: Title = Title([])
    /// The heads that some deletion has seen.
    private var buried: Version = .empty

    package init() {}

    /// Whether it has been made, and not purged.
    package var exists: Bool { !birthplaces.isEmpty }

    /// Empty while the title follows the file's name.
    package var title: Bytes { (titles.winner?.value ?? firstTitle).bytes }

    package var modified: Signature? { edited ?? created }

    /// A deleted note is live again as soon as it has a change that no deletion saw.
    package var isLive: Bool { purged == nil && (deletion == nil || buried != version) }

    /// The heads that no deletion has seen.
    package var unburiedHeads: [ChangeID] { version.heads.filter { !buried.heads.contains($0) } }

    package var isRenamed: Bool { renames.winner != nil }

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
            edited = greatest([edited] + saves.filter { $0.parents != .empty }.map(Signature.init(of:)))
        case .rename(let edition): renames.apply(edition, record: record)
        case .retitle(let edition): titles.apply(edition, record: record)
        case .delete(let seen, let signature):
            deletion = greatest([deletion, signature])
            buried = Version(buried.heads + seen.heads)
        case .purge, .join: break
        }
        move(to: heads)
    }

    /// Becomes one with `other`. `heads` is the version of their histories together.
    package mutating func absorb(_ other: Node, heads: Version) {
        guard purged == nil, other.purged == nil else { return erase(seen: other.purged ?? .empty) }
        addBirthplaces(other.birthplaces)
        firstTitle = Node.greater(firstTitle, other.firstTitle)
        created = least([created, other.created])
        edited = greatest([edited, other.edited])
        deletion = greatest([deletion, other.deletion])
        renames.absorb(other.renames)
        titles.absorb(other.titles)
        buried = Version(buried.heads + other.buried.heads)
        move(to: heads)
    }

    /// For a node that only this machine has, whose deletion no other need hear of.
    package mutating func forgetDeletion() {
        (deletion, buried) = (nil, .empty)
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
        birthplaces = Array(
            (birthplaces + places.filter { !birthplaces.contains($0) }).sorted().prefix(Node.birthplacesKept))
    }

    /// A change that is no longer a head never becomes one again, so only heads need stay buried.
    private mutating func move(to heads: Version) {
        version = heads
        if buried != .empty { buried = Version(buried.heads.filter(heads.heads.contains)) }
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

private func least<Value: Comparable>(_ values: [Value?]) -> Value? { values.compactMap { $0 }.min() }
private func greatest<Value: Comparable>(_ values: [Value?]) -> Value? { values.compactMap { $0 }.max() }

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
        writer.put(optional: edited)
        writer.put(optional: deletion)
    }

    package init(from reader: inout ByteReader) throws {
        blob = try reader.takeOptional()
        version = try reader.version()
        buried = try reader.version()
        purged = try reader.optional { try $0.version() }
        birthplaces = try reader.takeList()
        renames = try reader.take()
        firstTitle = try reader.take()
        titles = try reader.take()
        created = try reader.takeOptional()
        edited = try reader.takeOptional()
        deletion = try reader.takeOptional()
    }
}
