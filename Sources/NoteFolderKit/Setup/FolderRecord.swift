import Basics
import Posix

/// What this user last ran at one path.
struct FolderRecord: Equatable {
    private static let fileName = Bytes("record.json")

    var path: Path
    var id: ID
    /// The last `watch`'s `--listen` and `--no-discovery`, which commands that run without it repeat.
    var listen: String?
    var discovery: Bool = true

    func write(in place: Path) throws {
        let json: JSON = [
            "path": JSON(path), "id": JSON(id), "listen": listen.map { JSON($0) } ?? .null,
            "discovery": JSON(discovery),
        ]
        try Files.makeDirectories(place, mode: 0o700)
        try Files.write(json.encoded(indented: true), to: place.appending(FolderRecord.fileName), mode: 0o600)
    }

    static func remove(in place: Path) throws {
        try Files.remove(place.appending(fileName))
    }
}

extension FolderRecord {
    /// Nil if the record is missing or damaged. The folder's next run writes it again.
    init?(in place: Path) {
        guard let bytes = try? Files.read(place.appending(FolderRecord.fileName)),
            let json = try? JSON(parsing: bytes), let path = json["path"].bytes,
            let id = ID(hex: json["id"].bytes ?? [])
        else { return nil }
        self.init(
            path: Path(path), id: id, listen: json["listen"].text, discovery: json["discovery"] != false)
    }
}
