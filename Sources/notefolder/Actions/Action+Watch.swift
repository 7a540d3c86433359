import Basics
import NoteFolderKit
import Posix

extension Action {
    func watch() throws {
        let named = invocation.operand(0) ?? invocation[.folder]
        let place = try Place(named)
        if let other = invocation[.folder], try Place(other).folder != place.folder {
            throw UsageError(
                "DIR and --folder name different folders. Give just one.", in: invocation.command)
        }

        let folder = NoteFolder(path: place.folder.bytes, options: invocation.folderOptions)
        folder.stopOnSignals()
        var log = EventLog(console: console, asJSON: wantsJSON)
        defer { try? console.write([], timeoutMillis: 0) }
        // This path names the running program even after an upgrade has replaced its file.
        try folder.run(
            webCommand: [Bytes("/proc/self/exe"), Action.webServerWord], onStart: {}, onEvent: { log.add($0) }
        )
    }
}
