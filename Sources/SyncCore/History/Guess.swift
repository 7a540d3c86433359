import Basics
import TextMerge

/// A decision that the evidence did not settle. It stands in `review` on every member until somebody settles it.
///
/// It holds ids and no text, so purging its note leaves nothing behind in it.
package struct Guess: Equatable, Sendable {
    /// Why a save's base is in doubt. The numbers are part of the format.
    package enum Doubt: UInt8, Sendable {
        /// It was taken to come from an old buffer, so text that it lacks was kept.
        case stale
        /// It was taken as it stands, so text that it lacks is gone.
        case removal
        /// It is an old version. The later work was kept, or went.
        case rollbackRefused, rollbackApplied
    }

    package enum Subject: Equatable, Sendable {
        /// The bytes of `saved` were added to the note as it was at `before`. Their base may have been `other`.
        /// If a further change put back lines that the save lacked, `saved` names both.
        case base(Doubt, before: Version, saved: Version, other: Version)
        /// The file that this save was read from is taken for the note, renamed, because it looks like it.
        case match(save: ChangeID)
        /// The note looks like a shared one that went at the same time, and was not taken for it.
        case lookalike(of: ID)
        /// This change may be no part of the shared note, so the share's guest gets nothing from it on.
        case audience(share: ID, change: ChangeID)
        /// A guest's edit collided with another, which only the share's own history shows. In the text of `save`,
        /// the versions stand one after the other from `firstLine`, counted from 0, with so many lines each.
        case crossed(save: ChangeID, firstLine: Int, lineCounts: [Int])
        /// A merge with typing may have doubled letters in this line of the text of `save`.
        case echo(save: ChangeID, line: Int)
        /// A guest deleted or emptied the file, which it had at `seen`, along with many others. That waits for
        /// `deletions`, and is not listed in `review`.
        case loss(share: ID, seen: Version, isEmptied: Bool)
    }

    package let note: ID
    package let subject: Subject
    package let signature: Signature
    /// An earlier guess about the same buffer, whose text in question is part of this one's.
    package let replaces: ID?

    package init(note: ID, subject: Subject, signature: Signature, replaces: ID? = nil) {
        (self.note, self.subject, self.signature, self.replaces) = (note, subject, signature, replaces)
    }
}

package enum ReviewEvent: Sendable {
    /// The item's id is the record's.
    case guess(Guess)
    /// Ends an item, which may also be a conflict. What a reversal changes is in records of its own.
    case settle(item: ID, isReversed: Bool, Signature)
}

extension Guess: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.id(note)
        switch subject {
        case .base(let doubt, let before, let saved, let other):
            writer.byte(doubt.rawValue)
            for version in [before, saved, other] { writer.version(version) }
        case .match(let save):
            writer.byte(16)
            writer.id(save.raw)
        case .lookalike(let shared):
            writer.byte(17)
            writer.id(shared)
        case .audience(let share, let change):
            writer.byte(18)
            writer.id(share)
            writer.id(change.raw)
        case .crossed(let save, let firstLine, let lineCounts):
            writer.byte(19)
            writer.id(save.raw)
            writer.count(firstLine)
            writer.list(lineCounts) { $0.count($1) }
        case .loss(let share, let seen, let isEmptied):
            writer.byte(20)
            writer.id(share)
            writer.version(seen)
            writer.flag(isEmptied)
        case .echo(let save, let line):
            writer.byte(21)
            writer.id(save.raw)
            writer.count(line)
        }
        writer.put(signature)
        writer.put(optional: replaces)
    }

    package init(from reader: inout ByteReader) throws {
        note = try reader.id()
        switch try reader.byte() {
        case 16: subject = .match(save: ChangeID(try reader.id()))
        case 17: subject = .lookalike(of: try reader.id())
        case 18: subject = try .audience(share: reader.id(), change: ChangeID(reader.id()))
        case 19:
            subject = try .crossed(
                save: ChangeID(reader.id()), firstLine: reader.count(atMost: Limits.messageBytes),
                lineCounts: reader.list(atMost: 64) { try $0.count(atMost: Limits.messageBytes) })
        case 20:
            subject = try .loss(
                share: reader.id(), seen: reader.version(atMost: Message.mostIDs), isEmptied: reader.flag())
        case 21:
            subject = try .echo(save: ChangeID(reader.id()), line: reader.count(atMost: Limits.messageBytes))
        case let tag:
            guard let doubt = Doubt(rawValue: tag) else {
                throw MalformedData("the kind of guess is unknown")
            }
            func version() throws -> Version { try reader.version(atMost: Message.mostIDs) }
            subject = try .base(doubt, before: version(), saved: version(), other: version())
        }
        (signature, replaces) = try (reader.take(), reader.takeOptional())
    }
}
