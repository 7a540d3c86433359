import Basics
import FolderAPI
import NoteFolderKit
import SyncCore

extension Invocation {
    /// How to use the network, where the folder is run by this process.
    var folderOptions: NoteFolder.Options {
        NoteFolder.Options(name: self[.name], listen: self[.listen]?.printable, discovery: !has(.noDiscovery))
    }

    /// Whether the command's path may be the whole folder.
    var takesFolder: Bool { command?.name == .log || has(.since) || (command?.name == .restore && has(.at)) }

    /// What to ask of the folder. Nil for a command that asks nothing of it.
    /// - Parameter resolve: Turns a typed path into one within the folder.
    func request(resolving resolve: (Bytes) throws -> Path, clock: LocalClock) throws -> (any Request)? {
        let first = operand(0) ?? []
        let at = VersionChoice(typed: self[.at], wallMillis: self[.at].flatMap { clock.moment($0.printable) })
        let since = self[.since].flatMap { clock.start(of: $0.printable) }
        let code = String(decoding: first, as: UTF8.self)
        return switch command?.name {
        case .status: StatusRequest { $0.explainsUnsynced = has(.why) }
        case .sync:
            SyncRequest {
                $0.timeoutSeconds = self[.timeout].flatMap { Double($0.printable) }.map {
                    Int($0.rounded(.up))
                }
            }
        case .pause: PauseRequest()
        case .resume: ResumeRequest()
        case .pair where operands.isEmpty: PairRequest { $0.machineName = self[.name] }
        case .pair:
            JoinRequest {
                ($0.code, $0.address) = (code, self[.address]?.printable)
                ($0.machineName, $0.isGuestOnly) = (self[.name], has(.guest))
                $0.relay = self[.relay]?.printable
            }
        case .share: try ShareRequest { ($0.note, $0.isReadOnly) = (try resolve(first), has(.readOnly)) }
        case .invite:
            try InviteRequest {
                ($0.name, $0.note, $0.isReadOnly) = (first, try operand(1).map(resolve), has(.readOnly))
            }
        case .accept: AcceptRequest { ($0.code, $0.isGuestOnly) = (code, has(.guest)) }
        case .decline: DeclineRequest()
        case .nearby: NearbyRequest()
        case .visible: VisibleRequest { $0.isOn = first == Bytes("on") }
        case .peers where operands.isEmpty: PeersRequest()
        case .peers:
            AddressRequest { ($0.name, $0.address) = (operand(1) ?? [], operand(2)?.printable ?? "") }
        case .relay where first == Bytes("serve"): nil
        case .relay where first == Bytes("use"): UseRelayRequest { $0.address = operand(1)?.printable ?? "" }
        case .relay: RelayRequest { $0.turnsOff = first == Bytes("off") }
        case .unpair: UnpairRequest { $0.name = first }
        case .list: ListRequest()
        case .new: NewRequest { $0.title = first }
        case .title: try TitleRequest { ($0.note, $0.title) = (try resolve(first), operand(1)) }
        case .review where operands.count < 2: ReviewRequest()
        case .review:
            SettleRequest {
                $0.action = first == Bytes("reverse") ? .reverse : .accept
                ($0.id, $0.keep) = (operand(1)?.asciiLowercased ?? [], number(.keep))
            }
        case .conflicts: ConflictsRequest()
        case .trash: TrashRequest()
        case .purge: try PurgeRequest { $0.note = try resolve(first) }
        case .deletions: DeletionsRequest { $0.action = first == Bytes("apply") ? .apply : .undo }
        case .log:
            try LogRequest {
                ($0.note, $0.limit) = (try operand(0).map(resolve), number(.limit))
                ($0.sinceMillis, $0.author) = (since, self[.by])
            }
        case .search:
            SearchRequest {
                ($0.words, $0.includesHistory, $0.limit) = (operands, has(.history), number(.limit))
            }
        case .files: FilesRequest { $0.choice = FileChoice(rawValue: first.printable) }
        case .undo where since != nil:
            try RewindRequest {
                ($0.path, $0.afterMillis, $0.author) = (
                    try operand(0).map(resolve) ?? .root, (since ?? 0) - 1, self[.by]
                )
            }
        case .show: try ShowRequest { ($0.note, $0.at) = (try resolve(first), at) }
        case .diff: try DiffRequest { ($0.note, $0.at) = (try resolve(first), at) }
        case .blame: try BlameRequest { $0.note = try resolve(first) }
        case .restore: try RestoreRequest { ($0.note, $0.at) = (try resolve(first), at) }
        case .undo: try UndoRequest { ($0.note, $0.at) = (try resolve(first), at) }
        case .members: try MembersRequest { $0.note = try resolve(first) }
        case .unshare: try UnshareRequest { ($0.note, $0.name) = (try resolve(first), operand(1) ?? []) }
        case .storage: StorageRequest { $0.trims = has(.trim) }
        case .fetch: try FetchRequest { $0.path = try resolve(first) }
        case .export, .mailbox, .watch, .doctor, .service, .web, .client, .editor, .completions, .manual,
            .help, nil:
            nil
        }
    }

    private func number(_ option: Option) -> Int? {
        self[option].flatMap { Int($0.printable) }
    }
}
