import Basics
import SyncCore
import TextMerge

/// A note's metadata, as JSON in `.notefolder/notes/`.
package struct Sidecar: Equatable, Sendable {
    package static let directory: Path = ".notefolder/notes"
    package static let mostBytes: Int = 1 << 20
    private static let format: Int = 1
    private static let suffix: Bytes = Bytes(".json")

    package let id: ID
    package let title: Bytes
    /// What the note's file held when the sidecar was written.
    package let version: Version
    /// When the note was made, if the sidecar says so in our own spelling.
    package let createdMillis: Int64?

    /// A name with no room for `.json` is cut short, and told from others by its hash.
    package static func path(for note: Path) -> Path {
        var name = note.name
        if name.count + suffix.count > Limits.nameBytes {
            name = Names.shortened(name, to: 200) + Bytes("-\(ID(hashing: name))")
        }
        return directory.appending(note.parent).appending(name + suffix)
    }

    /// The note whose sidecar would be at `path`, unless its name was cut short.
    package static func note(for path: Path) -> Path? {
        guard path.bytes.ends(with: suffix) else { return nil }
        return Path(Bytes(path.bytes.dropLast(suffix.count))).relative(to: directory)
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

extension Version {
    /// The ids of the heads, joined by `+`.
    package var name: String { heads.map(\.description).joined(separator: "+") }
}
