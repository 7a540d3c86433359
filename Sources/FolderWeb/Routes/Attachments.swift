import Basics
import FolderAPI
import Glibc
import PeerLink
import Posix

/// Pictures and other files. The folder says which paths may be used, and their bytes pass by it.
struct Attachments {
    private static let partBytes: Int = 256 << 10

    let folder: FolderLink
    let root: Path

    /// Never under its own type, since a picture in SVG or a page in HTML can hold scripts.
    func download(_ path: Path) throws -> HTTPResponse {
        let file: File
        do {
            var found = try folder.ask(LocateRequest { $0.path = path })
            if !found.isHere {
                found = try FetchState(reading: folder.wait(for: FetchRequest { $0.path = path }))
            }
            file = try directory().openBeneath(found.path, flags: O_RDONLY | O_NONBLOCK | O_NOCTTY)
        } catch let error where !(error is Refusal) {
            throw Refusal(.missing, "\(error)")
        }
        let info = try file.info()
        guard info.isFile else { throw Refusal(.missing, "\(path) is no file. Check the link to it.") }
        var offset = 0
        var response = HTTPResponse(
            type: "application/octet-stream",
            .parts(length: info.size) {
                let part = try? file.read(
                    offset: offset, count: min(Attachments.partBytes, info.size - offset))
                offset += part?.count ?? 0
                return part
            })
        response.headers["Content-Disposition"] = "attachment"
        return response
    }

    /// The file appears whole or not at all, and replaces nothing.
    func upload(_ bytes: Bytes, named name: Bytes, beside note: Path) throws -> JSON {
        let path = try folder.ask(VacancyRequest { ($0.note, $0.name) = (note, name) }).path
        let parent = try Directory(
            file: directory().openBeneath(
                path.parent.isRoot ? "." : path.parent, flags: O_RDONLY | O_DIRECTORY))
        // Names that start so are never synced.
        let temporary = Path(Bytes(".notefolder-upload-\(Bytes.secretRandom(count: 8).hex)"))
        do {
            let file = try parent.open(temporary, flags: O_WRONLY | O_CREAT | O_EXCL, mode: 0o666)
            try file.write(bytes)
            try file.sync()
            try parent.rename(temporary, to: Path(path.name), in: parent, .keepingTarget)
        } catch {
            try? parent.remove(temporary)
            throw error
        }
        return ["path": JSON(path), "name": .string(path.name)]
    }

    private func directory() throws -> Directory {
        Directory(file: try Directory.current.open(root, flags: O_RDONLY | O_DIRECTORY))
    }
}
