import Basics
import FolderHistory
import FolderIO
import NoteStore
import SyncCore

/// The parts that reading and writing the folder both rest on. Each keeps its own state, and this has none.
final class Workspace {
    let context: DiskContext
    let ledger: Ledger
    let queues: FileQueues
    let agenda: Agenda
    let rules: Rules
    let unsynced: UnsyncedFiles
    let absences: Absences
    let witness: Witness
    let recorder: SaveRecorder
    let mounts: Mounts
    let spellings: Spellings
    let staging: Staging
    let listener: Listener
    let attributes: Attributes

    init(context: DiskContext, ledger: Ledger, typing: Typing) throws {
        (self.context, self.ledger) = (context, ledger)
        agenda = Agenda(context: context)
        queues = try FileQueues(context: context, ledger: ledger, agenda: agenda)
        witness = Witness(context: context)
        recorder = try SaveRecorder(context: context, ledger: ledger, witness: witness, typing: typing)
        mounts = try Mounts(context: context)
        (spellings, staging) = try (Spellings(context: context), Staging(context: context))
        attributes = Attributes(context: context, ledger: ledger, staging: staging)
        rules = try Rules(context: context, ledger: ledger, queues: queues, agenda: agenda)
        unsynced = UnsyncedFiles(context: context, rules: rules)
        absences = try Absences(context: context, ledger: ledger, queues: queues, agenda: agenda)
        listener = Listener(
            context: context, agenda: agenda, rules: rules, unsynced: unsynced, spellings: spellings,
            witness: witness)
    }
}

/// A part of the mirror that builds on the workspace.
protocol MirrorPart {
    var workspace: Workspace { get }
}

extension MirrorPart {
    var context: DiskContext { workspace.context }
    var ledger: Ledger { workspace.ledger }
    var queues: FileQueues { workspace.queues }
    var agenda: Agenda { workspace.agenda }
    var rules: Rules { workspace.rules }
    var unsynced: UnsyncedFiles { workspace.unsynced }
    var absences: Absences { workspace.absences }
    var witness: Witness { workspace.witness }
    var recorder: SaveRecorder { workspace.recorder }
    var mounts: Mounts { workspace.mounts }
    var spellings: Spellings { workspace.spellings }
    var staging: Staging { workspace.staging }
    var attributes: Attributes { workspace.attributes }
    var listener: Listener { workspace.listener }
    var disk: any Disk { context.disk }
    var store: any DiskStore { context.store }
    var scope: Scope { rules.scope }
    var records: FileRecords { FileRecords(workspace: workspace) }
    var forwarders: Forwarders { Forwarders(workspace: workspace) }
}
