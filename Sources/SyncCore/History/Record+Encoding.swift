import Basics
import TextMerge

extension Record: BinaryValue {
    /// The first byte of a record. The numbers are part of the format.
    private enum Tag: UInt8 {
        case createNote = 1
        case createAttachment, edit, rename, retitle, delete, purge, join
        case createDirectory = 16
        case moveDirectory
        case grant = 32
        case revoke, name, share, unshare, borrow
        case relay = 71
        case guess = 64
        case settle, firstFiles, files, modes, date, typing
        case recovery = 72
        case lendSubfolder, shareSecret, borrowSubfolder, carriers, arrival
    }

    static let firstTagOfFormat2: UInt8 = 64

    package func write(to writer: inout ByteWriter) {
        switch self {
        case .node(let id, let event): Record.write(event, of: id, to: &writer)
        case .directory(.create(let place, let generation)):
            writer.byte(Tag.createDirectory.rawValue)
            writer.put(place)
            writer.count(generation)
        case .directory(.move(let id, let edition)):
            writer.byte(Tag.moveDirectory.rawValue)
            writer.id(id)
            writer.put(edition)
        case .roster(let event): Record.write(event, to: &writer)
        case .review(.guess(let guess)):
            writer.byte(Tag.guess.rawValue)
            writer.put(guess)
        case .review(.settle(let item, let isReversed, let signature)):
            writer.byte(Tag.settle.rawValue)
            writer.id(item)
            writer.flag(isReversed)
            writer.put(signature)
        }
    }

    private static func write(_ event: NodeEvent, of id: ID, to writer: inout ByteWriter) {
        func start(_ tag: Tag) {
            writer.byte(tag.rawValue)
            writer.id(id)
        }
        switch event {
        case .createNote(let place, let title, let root):
            start(.createNote)
            writer.put(place)
            writer.put(title)
            writer.blob(root.encoded())
        case .createAttachment(let place, let blob, let signature):
            start(.createAttachment)
            writer.put(place)
            writer.put(blob)
            writer.put(signature)
        case .edit(let changes) where changes.contains(where: \.isKeystroke):
            start(.typing)
            writer.put(PackedChanges(changes))
        case .edit(let changes):
            start(.edit)
            writer.changes(changes)
        case .rename(let edition):
            start(.rename)
            writer.put(edition)
        case .retitle(let edition):
            start(.retitle)
            writer.put(edition)
        case .delete(let seen, let signature):
            start(.delete)
            writer.version(seen)
            writer.put(signature)
        case .purge(let seen, let signature):
            start(.purge)
            writer.version(seen)
            writer.put(signature)
        case .join(let other):
            start(.join)
            writer.id(other)
        case .modes(let edition):
            start(.modes)
            writer.put(edition)
        case .date(let edition):
            start(.date)
            writer.put(edition)
        }
    }

    private static func write(_ event: RosterEvent, to writer: inout ByteWriter) {
        switch event {
        case .grant(let machine, let signature):
            writer.byte(Tag.grant.rawValue)
            writer.put(machine)
            writer.put(signature)
        case .revoke(let grants, let signature):
            writer.byte(Tag.revoke.rawValue)
            writer.put(grants)
            writer.put(signature)
        case .recovery(let grant):
            writer.byte(Tag.recovery.rawValue)
            writer.put(grant)
        case .name(let name, let stamp):
            writer.byte(Tag.name.rawValue)
            writer.blob(name)
            writer.put(stamp)
        case .share(let share, let note, let signature):
            writer.byte(Tag.share.rawValue)
            writer.put(share)
            writer.id(note)
            writer.put(signature)
        case .unshare(let id, let signature):
            writer.byte(Tag.unshare.rawValue)
            writer.id(id)
            writer.put(signature)
        case .borrow(let share, let path):
            writer.byte(Tag.borrow.rawValue)
            writer.put(share)
            writer.put(path)
        case .sharing(let event): write(event, to: &writer)
        case .relay(let edition):
            writer.byte(Tag.relay.rawValue)
            writer.put(edition)
        case .firstFiles(let choice):
            writer.byte(Tag.firstFiles.rawValue)
            writer.put(choice)
        case .files(let edition):
            writer.byte(Tag.files.rawValue)
            writer.put(edition)
        case .format(let format, let machine):
            write(.unshare(format.shareID, Signature(author: machine, timeMillis: 0)), to: &writer)
        }
    }

    private static func write(_ event: ShareEvent, to writer: inout ByteWriter) {
        switch event {
        case .lend(let share, let directories, let signature):
            writer.byte(Tag.lendSubfolder.rawValue)
            writer.put(share)
            writer.put(directories)
            writer.put(signature)
        case .secret(let share, let secret):
            writer.byte(Tag.shareSecret.rawValue)
            writer.id(share)
            writer.put(secret)
        case .borrow(let share, let path, let stamp):
            writer.byte(Tag.borrowSubfolder.rawValue)
            writer.put(share)
            writer.put(path)
            writer.put(stamp)
        case .carriers(let share, let list):
            writer.byte(Tag.carriers.rawValue)
            writer.id(share)
            writer.put(list)
        case .arrival(let signature, let millis):
            writer.byte(Tag.arrival.rawValue)
            writer.put(signature)
            writer.signed(millis)
        }
    }

    package init(from reader: inout ByteReader) throws {
        guard let tag = Tag(rawValue: try reader.byte()) else {
            throw MalformedData("the kind of record is unknown")
        }
        self =
            switch tag {
            case .createNote:
                try .node(
                    reader.id(),
                    .createNote(reader.take(), reader.take(), root: Change(decoding: reader.blob())))
            case .createAttachment:
                try .node(reader.id(), .createAttachment(reader.take(), reader.take(), reader.take()))
            case .edit: try .node(reader.id(), .edit(reader.changes()))
            case .typing: try .node(reader.id(), .edit(PackedChanges(from: &reader).changes))
            case .rename: try .node(reader.id(), .rename(reader.take()))
            case .retitle: try .node(reader.id(), .retitle(reader.take()))
            case .delete: try .node(reader.id(), .delete(seen: reader.version(), reader.take()))
            case .purge: try .node(reader.id(), .purge(seen: reader.version(), reader.take()))
            case .join: try .node(reader.id(), .join(reader.id()))
            case .createDirectory:
                try .directory(.create(reader.take(), generation: reader.count(atMost: .max)))
            case .moveDirectory: try .directory(.move(reader.id(), reader.take()))
            case .grant: try .roster(.grant(reader.take(), reader.take()))
            case .revoke: try .roster(.revoke(grants: reader.takeList(), reader.take()))
            case .recovery: try .roster(.recovery(reader.take()))
            case .name: try .roster(.name(reader.machineName(), reader.take()))
            case .share: try .roster(.share(reader.take(), note: reader.id(), reader.take()))
            case .unshare: try .roster(Record.unshare(reader.id(), reader.take()))
            case .borrow: try .roster(.borrow(reader.take(), reader.take()))
            case .lendSubfolder:
                try .roster(.sharing(.lend(reader.take(), directories: reader.takeList(), reader.take())))
            case .shareSecret: try .roster(.sharing(.secret(share: reader.id(), reader.take())))
            case .borrowSubfolder: try .roster(.sharing(.borrow(reader.take(), reader.take(), reader.take())))
            case .carriers: try .roster(.sharing(.carriers(share: reader.id(), reader.take())))
            case .arrival: try .roster(.sharing(.arrival(reader.take(), wallMillis: reader.signed())))
            case .relay: try .roster(.relay(reader.take()))
            case .firstFiles: try .roster(.firstFiles(reader.take()))
            case .files: try .roster(.files(reader.take()))
            case .modes: try .node(reader.id(), .modes(reader.take()))
            case .date: try .node(reader.id(), .date(reader.take()))
            case .guess: try .review(.guess(reader.take()))
            case .settle: try .review(.settle(item: reader.id(), isReversed: reader.flag(), reader.take()))
            }
    }

    private static func unshare(_ id: ID, _ signature: Signature) -> RosterEvent {
        guard let format = Format(shareID: id), signature.timeMillis == 0 else {
            return .unshare(id, signature)
        }
        return .format(format, of: signature.author)
    }
}
