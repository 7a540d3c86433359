import Basics

/// Something that a client asks of a folder. In JSON it is an object whose `command` says which.
package protocol Request: JSONObject {
    associatedtype Reply: JSONObject
    /// What the folder may send, any number of times, before the reply.
    associatedtype Interim: JSONObject = Nothing

    static var command: String { get }
    /// Where two requests have one command, this one is meant if it has this key.
    static var tellingKey: String? { get }
    static var needs: Needs { get }
    /// Whether a version 1 `watch` would overlook one of its fields, and so do what the person has refused.
    var mustNotReachVersion1: Bool { get }
}

extension Request {
    package static var tellingKey: String? { nil }
    package static var needs: Needs { Needs() }
    package var mustNotReachVersion1: Bool { false }

    /// The request as it travels. One that version 1 must not carry out goes inside a command that it does
    /// not know.
    package var message: JSON {
        let plain = JSON.object([JSON.Member(key: Bytes("command"), value: JSON(Self.command))] + members)
        return mustNotReachVersion1 ? ["command": "screened", "request": plain] : plain
    }
}

/// What a request needs of the folder. Where no `watch` runs, the client runs the folder that far by itself.
package struct Needs: Sendable {
    /// What to do where there is no notes folder.
    package enum SetUp: Sendable {
        case never
        /// Set one up, unless the path was one before and now holds no notes.
        case unlessAway
        case always
    }

    package enum Reach: Sendable {
        case offline
        /// It links to other machines, and listens if it can.
        case outward
        case listening
    }

    package var setUp: SetUp = .never
    package var reach: Reach = .offline
    /// Whether it waits until the saves so far are recorded.
    package var notes: Bool = true
    /// Whether it lasts until the client hangs up, and so needs a folder that runs for its own sake.
    package var watch: Bool = false
}

package enum Requests {
    package static let all: [any Request.Type] = [
        StatusRequest.self, EventsRequest.self, SyncRequest.self, PauseRequest.self, ResumeRequest.self,
        StorageRequest.self, FetchRequest.self,
        ListRequest.self, NewRequest.self, TitleRequest.self, TrashRequest.self, PurgeRequest.self,
        DeletionsRequest.self,
        ReadRequest.self, CreateRequest.self, EditRequest.self, RenameRequest.self, DeleteRequest.self,
        OpenRequest.self, BufferEditRequest.self, LiveRequest.self,
        LogRequest.self, ShowRequest.self, DiffRequest.self, BlameRequest.self, RestoreRequest.self,
        UndoRequest.self,
        RewindRequest.self, SearchRequest.self, FilesRequest.self,
        ReviewRequest.self, SettleRequest.self, ConflictsRequest.self,
        PeersRequest.self, AddressRequest.self, UnpairRequest.self, MembersRequest.self, UnshareRequest.self,
        NearbyRequest.self, VisibleRequest.self, RelayRequest.self, UseRelayRequest.self,
        PairRequest.self, ShareRequest.self, InviteRequest.self, JoinRequest.self, AcceptRequest.self,
        DeclineRequest.self, AnswerRequest.self,
        CatalogueRequest.self, ExcerptsRequest.self, DraftRequest.self, LocateRequest.self,
        VacancyRequest.self,
        WebRequest.self, MailboxRequest.self, RecoverRequest.self,
    ]

    /// The inverse of `Request.message`.
    package static func read(_ message: JSON) throws -> any Request {
        let json = message["command"] == "screened" ? message["request"] : message
        let command = json["command"].text
        let named = all.filter { $0.command == command }
        guard
            let type = named.first(where: { $0.tellingKey.map { json[$0] != .null } ?? false })
                ?? named.first(where: { $0.tellingKey == nil })
        else { throw Failure("The running `watch` does not know this command. Restart it.") }
        return try type.init(reading: json, strictly: true)
    }
}
