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
        let options = NoteFolder.Options(
            name: invocation[.name], listen: invocation[.listen]?.printable,
            discovery: !invocation.has(.noDiscovery))
        let folder = NoteFolder(path: place.folder.bytes, options: options)
        folder.stopOnSignals()
        var log = EventLog(console: console, asJSON: wantsJSON)
        defer { try? console.write([], timeoutMillis: 0) }
        try folder.run { log.add($0) }
    }
}
