import Basics
import TextMerge

/// One fact in a folder's history. The folder's state is a function of the set of its records.
///
/// A record's id is the hash of its encoding, so an id never has two meanings. A record is only ever
/// stored after those that it refers to. Those without a signature are derived: every machine that has
/// cause to write one writes the same bytes.
package enum Record: Sendable {
    case node(ID, NodeEvent)
    case directory(DirectoryEvent)
    case roster(RosterEvent)
    case review(ReviewEvent)
}

/// What happens to a note or an attachment.
package enum NodeEvent: Sendable {
    /// A note may be created more than once, as when two copies of a folder are paired.
    case createNote(Place, Title, root: Change)
    /// An attachment never changes: a new version is a new node.
    case createAttachment(Place, Blob, Signature)
    /// A save, after the repair that it builds on if there is one; or a moment's keystrokes, by anyone.
    case edit([Change])
    case rename(Edition<Place>)
    case retitle(Edition<Title>)
    /// Holds only while the note has no change beyond `seen`.
    case delete(seen: Version, Signature)
    /// `seen` lists every change that the purging machine had.
    case purge(seen: Version, Signature)
    /// This node and the other are one from now on.
    case join(ID)
    /// Comes before the record that makes the node, so that a private file is never readable anywhere.
    case modes(Edition<FileModes>)
    case date(Edition<FileDate>)
}

package enum DirectoryEvent: Sendable {
    /// The directory's id is the hash of this record. `generation` tells it from earlier holders of the name.
    case create(Place, generation: Int)
    case move(ID, Edition<Place>)
}

extension DirectoryEvent {
    /// The place that the event gives the directory.
    package var place: Place {
        switch self {
        case .create(let place, _): place
        case .move(_, let edition): edition.value
        }
    }
}

package enum RosterEvent: Sendable {
    case grant(Machine, Signature)
    /// Withdraws the listed grants, and no later one.
    case revoke(grants: [ID], Signature)
    case recovery(RecoveryGrant)
    /// The author's name.
    case name(Bytes, Stamp)
    /// The author lends a note to a guest.
    case share(Share, note: ID, Signature)
    case unshare(ID, Signature)
    /// This machine is the guest. The record never leaves it.
    case borrow(Share, Path)
    case sharing(ShareEvent)
    case relay(Edition<RelayChoice>)
    /// The machine has shown that it can work in this format.
    case format(Format, of: ID)
    /// What a folder syncs until somebody chooses: `all` if it is new, and `notes` if it comes from format 1.
    case firstFiles(FileChoice)
    case files(Edition<FileChoice>)
}

extension RosterEvent {
    /// Whether the event is a guest's own business, which no peer may send.
    package var isPrivate: Bool {
        switch self {
        case .borrow, .sharing(.borrow), .sharing(.carriers): true
        case .relay(let edition): edition.value.owner != nil
        default: false
        }
    }
}

/// A note or a subfolder, lent to one machine.
package struct Share: Equatable, Sendable, BinaryValue {
    /// Random, and unrelated to the note's id.
    package let id: ID
    /// The guest, or on the guest's machine the owner.
    package let partner: Machine
    package let isReadOnly: Bool

    package init(id: ID, partner: Machine, isReadOnly: Bool) {
        self.id = id
        self.partner = partner
        self.isReadOnly = isReadOnly
    }

    package func write(to writer: inout ByteWriter) {
        writer.id(id)
        writer.put(partner)
        writer.flag(isReadOnly)
    }

    package init(from reader: inout ByteReader) throws {
        self.init(id: try reader.id(), partner: try reader.take(), isReadOnly: try reader.flag())
    }
}

extension NodeEvent {
    /// The changes to the text that the event carries.
    package var changes: [Change] {
        switch self {
        case .createNote(_, _, let root): [root]
        case .edit(let changes): changes
        default: []
        }
    }

    /// Who made a new file, a save or a new name. Nil for any other event.
    package var author: ID? {
        switch self {
        case .createAttachment(_, _, let signature): signature.author
        case .rename(let edition): edition.stamp.signature.author
        default: changes.last.map { Signature(of: $0).author }
        }
    }

    /// For a new name, title or mode, the records of those that it replaces. A date that loses has no effect anyway.
    package var replacedClaims: [ID]? {
        switch self {
        case .rename(let edition): edition.replaces
        case .retitle(let edition): edition.replaces
        case .modes(let edition): edition.replaces
        default: nil
        }
    }

    /// The place that the event gives the node.
    package var place: Place? {
        switch self {
        case .createNote(let place, _, _), .createAttachment(let place, _, _): place
        case .rename(let edition): edition.value
        default: nil
        }
    }
}

extension Record {
    /// Whether the record can be taken ahead of its turn: all that it depends on is checked on arrival.
    package var mayOvertake: Bool {
        switch self {
        case .node(_, .edit), .node(_, .createNote): true
        // An edition that came before the one which it replaces would leave that one standing.
        case .node(_, .modes(let edition)): edition.replaces.isEmpty
        default: false
        }
    }

    /// Whether the record lets a member or a recovery key in, or shuts one out.
    package var concernsAccess: Bool {
        switch self {
        case .roster(.grant), .roster(.revoke), .roster(.recovery): true
        default: false
        }
    }

    /// The reading of the logical clock that the record carries, or zero.
    package var clock: Int {
        switch self {
        case .node(_, .rename(let edition)), .directory(.move(_, let edition)): edition.stamp.clock
        case .node(_, .retitle(let edition)): edition.stamp.clock
        case .node(_, .modes(let edition)): edition.stamp.clock
        case .node(_, .date(let edition)): edition.stamp.clock
        case .roster(.relay(let edition)): edition.stamp.clock
        case .roster(.files(let edition)): edition.stamp.clock
        case .roster(.name(_, let stamp)), .roster(.sharing(.borrow(_, _, let stamp))): stamp.clock
        default: 0
        }
    }
}
