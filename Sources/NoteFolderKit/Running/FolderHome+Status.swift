import Basics
import FolderAPI
import FolderEngine
import NoteStore
import PeerLink
import Posix
import SyncCore

extension FolderHome {
    /// The status of a folder that no process has open. It takes no lock and sets nothing up.
    func restingStatus() throws -> Status {
        var status = Status()
        if isSetUp {
            let seed = try storedID().flatMap(state.seed)
            let machine = try seed.map { Machine(key: try KeyPair(seed: $0).publicKey, name: []) }
            do {
                if try Files.info(databasePath) != nil {
                    let store = try Store(path: databasePath, readOnly: true)
                    let book = try storedID().map { try MailboxBook(of: $0, in: state) }
                    status = try Engine.status(of: store, machine: machine?.id, mailboxes: book?.places ?? [])
                }
            } catch let error as StoreError where error.kind != .newerFormat {
                status.addProblems(["\(error)"], in: .history)
            }
            if seed == nil {
                let warning =
                    "Its key is not in \(state.path), so any other command makes this a new, unpaired machine."
                status.addProblems([warning])
            }
        } else if isAway {
            status.addProblems([awayMessage])
        } else if record != nil {
            status.addProblems([
                "\(path) has lost its .notefolder. `notefolder watch` starts it as a new machine."
            ])
        } else {
            throw notSetUp
        }
        do {
            let configuration = try configuration()
            if isSetUp { status.name = configuration.settings.machineName }
            status.addProblems(configuration.warnings, in: .configuration)
        } catch {
            status.addProblems(["\(error)"], in: .configuration)
        }
        (status.folder, status.isPaused) = (path, (try? Files.info(pausePath)) != nil)
        return status
    }
}

extension Path {
    static let configuration: Path = ".notefolder/config.json"
    fileprivate static let history: Path = ".notefolder/history.db"
}
