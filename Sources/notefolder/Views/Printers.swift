import Basics
import FolderAPI
import SyncCore

/// A request whose reply is printed as lines, unless `--json` is given.
protocol PrintedRequest: Request {
    func lines(for reply: Reply, using views: Views) -> [Line]
}

extension StatusRequest: PrintedRequest {
    func lines(for reply: Status, using views: Views) -> [Line] { views.status(reply) }
}

extension SyncRequest: PrintedRequest {
    func lines(for reply: SyncOutcome, using views: Views) -> [Line] { views.synced(reply) }
}

extension MailboxRequest: PrintedRequest {
    func lines(for reply: MailboxList, using views: Views) -> [Line] {
        switch action {
        case .list, .check: views.mailboxes(reply)
        case .key: views.recoveryKey(reply.key ?? "", in: reply)
        case .remove: ["No longer using \(place.printable). What it holds stays there."]
        case .add:
            ["Using \(place.printable) as a mailbox. Add it on your other machines too."]
                + (reply.mailboxes.contains { $0.place == place && $0.strangers > 0 }
                    ? [
                        "A machine that is not paired with this one writes there too, and is ignored. To join it, run `notefolder pair` or `notefolder mailbox recover`."
                    ] : [])
                + (reply.recoveryKeys.isEmpty
                    ? ["`notefolder mailbox key` makes a key for when every machine is lost."] : [])
        }
    }
}

extension RecoverRequest: PrintedRequest {
    func lines(for reply: Recovery, using views: Views) -> [Line] { views.recovered(reply) }
}

extension PauseRequest: PrintedRequest {
    func lines(for reply: PauseState, using views: Views) -> [Line] {
        ["Paused. Saves are still recorded, and travel after `notefolder resume`."]
    }
}

extension ResumeRequest: PrintedRequest {
    func lines(for reply: PauseState, using views: Views) -> [Line] { ["Resumed."] }
}

extension NearbyRequest: PrintedRequest {
    func lines(for reply: NearbyList, using views: Views) -> [Line] { views.nearby(reply) }
}

extension VisibleRequest: PrintedRequest {
    func lines(for reply: Visibility, using views: Views) -> [Line] {
        reply.isVisible
            ? ["Other machines on the network can see this one."]
            : ["This machine is hidden from strangers. Paired machines still find it."]
    }
}

extension PeersRequest: PrintedRequest {
    func lines(for reply: PeerList, using views: Views) -> [Line] { views.peers(reply) }
}

extension AddressRequest: PrintedRequest {
    func lines(for reply: PeerAddress, using views: Views) -> [Line] {
        ["Will look for \(reply.name.printable) at \(reply.address)."]
    }
}

extension RelayRequest: PrintedRequest {
    func lines(for reply: RelayList, using views: Views) -> [Line] {
        let none: Line =
            turnsOff
            ? "The group uses no relay from now on."
            : "The group has no relay. `notefolder relay use ADDRESS` sets one."
        return (reply.relays.contains { $0.owner == nil } ? [] : [none]) + reply.relays.map(views.relay)
    }
}

extension UseRelayRequest: PrintedRequest {
    func lines(for reply: RelayList, using views: Views) -> [Line] {
        reply.relays.prefix(1).map(views.relay)
            + ["Members and guests learn of it at their next link. `notefolder pair` shows how others join."]
    }
}

extension DeclineRequest: PrintedRequest {
    func lines(for reply: Declined, using views: Views) -> [Line] {
        ["Declined the invitation from \(reply.name.printable)."]
    }
}

extension UnpairRequest: PrintedRequest {
    func lines(for reply: Unpairing, using views: Views) -> [Line] {
        ["Unpaired \(reply.name.printable). It keeps its files, and gets no more changes."]
    }
}

extension ListRequest: PrintedRequest {
    func lines(for reply: NoteList, using views: Views) -> [Line] { views.list(reply) }
}

extension TitleRequest: PrintedRequest {
    func lines(for reply: NoteTitle, using views: Views) -> [Line] { [Line(reply.title)] }
}

extension ConflictsRequest: PrintedRequest {
    func lines(for reply: ConflictList, using views: Views) -> [Line] { views.conflicts(reply) }
}

extension TrashRequest: PrintedRequest {
    func lines(for reply: Trash, using views: Views) -> [Line] { views.trash(reply) }
}

extension PurgeRequest: PrintedRequest {
    func lines(for reply: Purge, using views: Views) -> [Line] {
        ["Erased \(reply.path) and its history. Other machines erase theirs as they connect."]
    }
}

extension DeletionsRequest: PrintedRequest {
    func lines(for reply: DeletionCount, using views: Views) -> [Line] {
        let notes = counted(reply.count, "note")
        return action == .apply
            ? ["Deleted \(notes). `notefolder trash` lists them."] : ["Brought back \(notes)."]
    }
}

extension LogRequest: PrintedRequest {
    func lines(for reply: Log, using views: Views) -> [Line] { views.log(reply) }
}

extension BlameRequest: PrintedRequest {
    func lines(for reply: Blame, using views: Views) -> [Line] { views.blame(reply) }
}

extension RestoreRequest: PrintedRequest {
    func lines(for reply: Restoration, using views: Views) -> [Line] {
        ["\(reply.path): \(reply.message)"]
    }
}

extension UndoRequest: PrintedRequest {
    func lines(for reply: Restoration, using views: Views) -> [Line] {
        ["\(reply.path): \(reply.message)"]
    }
}

extension MembersRequest: PrintedRequest {
    func lines(for reply: MemberList, using views: Views) -> [Line] { views.members(reply) }
}

extension UnshareRequest: PrintedRequest {
    func lines(for reply: Unsharing, using views: Views) -> [Line] {
        let name = reply.name.printable
        guard let outer = reply.through else {
            return ["\(name) no longer shares \(reply.path), and keeps a plain copy."]
        }
        return ["That share has ended, but \(name) still has \(reply.path) as part of \(outer)/."]
    }
}

extension StorageRequest: PrintedRequest {
    func lines(for reply: Storage, using views: Views) -> [Line] { views.storage(reply) }
}

extension FetchRequest: PrintedRequest {
    func lines(for reply: FetchState, using views: Views) -> [Line] {
        ["\(reply.path) is here."]
    }
}

extension SearchRequest: PrintedRequest {
    func lines(for reply: Matches, using views: Views) -> [Line] { views.matches(reply) }
}

extension FilesRequest: PrintedRequest {
    func lines(for reply: FilesState, using views: Views) -> [Line] {
        reply.choice == .all
            ? ["all: every kind of file travels, on every machine of this group."]
            : ["notes: only .txt, .md and attachments travel. `notefolder files all` syncs every kind."]
    }
}
