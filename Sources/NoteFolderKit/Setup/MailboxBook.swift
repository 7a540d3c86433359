import Basics
import MailboxStorage
import Posix

/// A folder's mailboxes and their credentials. It lies beside the folder's key, and never in the notes folder.
struct MailboxBook {
    struct Entry: Equatable {
        let place: MailboxPlace
        let credentials: Credentials?
    }

    static let mostEntries: Int = 16

    var entries: [Entry] = []
    private let path: Path

    init(of folder: ID, in state: StateDirectory) throws {
        path = state.path.appending(Bytes("keys/\(folder).mailboxes"))
        guard let bytes = try Files.read(path) else { return }
        do {
            guard let listed = try JSON(parsing: bytes)["mailboxes"].array else {
                throw MalformedData("no list")
            }
            entries = try listed.map { entry in
                Entry(
                    place: try MailboxPlace(parsing: entry["place"].bytes ?? []),
                    credentials: entry["user"].bytes.map {
                        Credentials(user: $0, password: entry["password"].bytes ?? [])
                    })
            }
        } catch {
            throw Failure(
                "The list of mailboxes in \(path) is damaged. Delete it, and add each mailbox again.")
        }
    }

    var places: [Bytes] { entries.map(\.place.spelling) }

    func write() throws {
        guard !entries.isEmpty else { return try Files.remove(path) }
        let listed: [JSON] = entries.map { entry in
            [
                "place": .string(entry.place.spelling),
                "user": entry.credentials.map { .string($0.user) } ?? .null,
                "password": entry.credentials.map { .string($0.password) } ?? .null,
            ]
        }
        try Files.write(
            (["mailboxes": .array(listed)] as JSON).encoded(indented: true), to: path, mode: 0o600)
    }
}
