import Basics
import SyncCore
import TextMerge

/// A note's metadata, as JSON in `.notefolder/notes/`.
package struct Sidecar: Equatable, Sendable {
    package static let directory: Path = ".notefolder/notes"
    package static let mostBytes: Int = 1 << 20
    private static let format: Int = 1
    private static let suffix: Bytes = Bytes(".json")
    private static let wrapping: (before: Bytes, after: Bytes) = (Bytes("."), Bytes(".d"))

    package let id: ID
    package let title: Bytes
    /// What the note's file held when the sidecar was written.
    package let version: Version
    /// When the note was made, if the sidecar says so in our own spelling.
    package let createdMillis: Int64?

    /// A name with no room for `.json` is cut short, and told from others by its hash.
    package static func path(for note: Path) -> Path {
        note.parent.components.reduce(directory) { $0.appending(directoryName(for: $1)) }
            .appending(fitted(note.name, leaving: suffix.count) + suffix)
    }

    /// Where the first release kept the sidecar, if that is another place.
    package static func formerPath(for note: Path) -> Path? {
        let path = path(for: note)
        let former = directory.appending(note.parent).appending(path.name)
        return former == path ? nil : former
    }

    /// The note whose sidecar would be at `path`, unless a name in it was cut short.
    package static func note(for path: Path) -> Path? {
        guard path.bytes.ends(with: suffix) else { return nil }
        return notes(in: path.parent)?.appending(Bytes(path.name.dropLast(suffix.count)))
    }

    /// The directory of notes whose sidecars would be in `path`.
    package static func notes(in path: Path) -> Path? {
        path.relative(to: directory)?.components.reduce(Path.root) { parent, name in
            let isWrapped = name.starts(with: wrapping.before) && name.ends(with: wrapping.after)
            return parent.appending(
                isWrapped ? Bytes(name.dropFirst(wrapping.before.count).dropLast(wrapping.after.count)) : name
            )
        }
    }

    /// A directory named `n.txt.json` would take the place of the sidecar of `n.txt`, so it becomes
    /// `.n.txt.json.d`.
    private static func directoryName(for name: Bytes) -> Bytes {
        guard name.asciiLowercased.ends(with: suffix) else { return name }
        return wrapping.before + fitted(name, leaving: wrapping.before.count + wrapping.after.count)
            + wrapping.after
    }

    private static func fitted(_ name: Bytes, leaving room: Int) -> Bytes {
        name.count + room > Limits.nameBytes
            ? Names.shortened(name, to: 200) + Bytes("-\(ID(hashing: name))") : name
    }

    package static func encode(_ entry: Entry, file: FileRecord, author: Bytes, members: [Bytes]) -> Bytes {
        let json: JSON = [
            "format": JSON(format),
            "id": JSON(entry.id),
            "title": .string(entry.title),
            "created": .time(entry.node.created?.timeMillis ?? 0),
            "modified": .time(entry.node.modified?.timeMillis ?? 0),
            "author": .string(author),
            "members": .array(members.map(JSON.string)),
            "version": JSON(file.version.name),
            "sha256": JSON(file.digest.hex),
        ]
        return json.encoded(indented: true)
    }

    package init(parsing bytes: Bytes) throws {
        let json = try JSON(parsing: bytes)
        guard let id = json["id"].bytes.flatMap({ ID(hex: $0) }) else {
            throw MalformedData("it has no valid id")
        }
        guard let title = json["title"].bytes, title.count <= Limits.titleBytes else {
            throw MalformedData("its title is not a string of at most \(Limits.titleBytes) bytes")
        }
        self.id = id
        self.title = title
        version = Version(
            (json["version"].bytes ?? []).split(separator: 0x2B).compactMap { ID(hex: $0) }.map {
                ChangeID($0)
            })
        let parts = (json["created"].text ?? "").split { !$0.isNumber }.compactMap { UInt16($0) }.map {
            Int($0)
        }
        createdMillis =
            parts.count == 6 && (1...12).contains(parts[1])
            ? CalendarTime(
                year: parts[0], month: parts[1], day: parts[2],
                secondOfDay: parts[3] * 3600 + parts[4] * 60 + parts[5]
            ).wallMillis
            : nil
    }
}
