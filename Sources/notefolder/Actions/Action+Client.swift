import Basics
import FolderLive
import NoteFolderKit
import Posix

extension Action {
    func client() throws {
        let place = try locate()
        let session = EditorSession(folder: place.folder) { path in
            // A link in the folder may lead out of it, or to another note.
            try place.note(((try? Files.canonical(path)) ?? path).bytes)
        }
        var client = try LiveClient(sockets: place.home.socketPaths, session: session)
        try client.run()
    }
}
