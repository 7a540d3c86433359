import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

extension ListRequest: HistoryRequest {
    package func answer(from history: History) throws -> NoteList {
        let ledger = history.ledger
        var list = NoteList()
        try ledger.store.forEachEntry { entry in
            guard entry.isLive else { return }
            if let blob = entry.node.blob {
                list.attachments.append(
                    NoteList.Attachment {
                        ($0.path, $0.size, $0.isHere) = (entry.path, blob.size, entry.isHere)
                    })
            } else if entry.isNote {
                let share = ledger.borrowing(of: entry)
                list.notes.append(
                    NoteList.Note {
                        ($0.path, $0.id, $0.title) = (entry.path, entry.id, entry.title)
                        $0.modified = Timestamp(of: entry.node.modified)
                        ($0.owner, $0.isReadOnly) = (
                            share.map { ledger.name(of: $0.partner.id) }, share?.isReadOnly
                        )
                    })
            }
        }
        list.notes.sort { ($0.owner == nil ? 0 : 1, $0.path) < ($1.owner == nil ? 0 : 1, $1.path) }
        list.attachments.sort { $0.path < $1.path }
        return list
    }
}

extension LocateRequest: HistoryRequest {
    package func answer(from history: History) throws -> FetchState {
        let ledger = history.ledger
        guard let entry = try ledger.entry(withFileAt: path) ?? ledger.claimants(of: path).first, entry.isLive
        else {
            throw Failure("There is no file \(path) in the folder. Check the link to it.")
        }
        return FetchState { ($0.path, $0.isHere) = (entry.path, entry.isHere) }
    }
}

extension TitleRequest: HistoryRequest {
    package func answer(from history: History) throws -> NoteTitle {
        let entry = try history.finder.liveNote(note)
        if let title {
            try Title.check(title)
            if title != entry.node.title || !entry.node.titles.losers.isEmpty {
                try history.ledger.retitle(entry, to: title)
            }
        }
        return NoteTitle { ($0.path, $0.title) = (entry.path, entry.title) }
    }
}

extension PurgeRequest: HistoryRequest {
    package func answer(from history: History) throws -> Purge {
        let (ledger, entry) = (history.ledger, try history.finder.file(note))
        guard !entry.isBorrowed else {
            throw Failure(
                "\(entry.path) was shared with you, so only its owner can purge it. You can delete your copy."
            )
        }
        let changes = try ledger.document(of: entry).changes(since: .empty).filter { !$0.isRepair }
        let count = try ledger.document(of: entry).steps.count { !$0.change.isRepair }
        let reply = Purge { ($0.path, $0.versions) = (entry.path, max(1, count)) }
        guard !isDryRun else { return reply }
        // Each version of a file that is carried whole is a node of its own.
        let earlier = try ledger.entries(wanting: entry.wanted ?? entry.path).filter {
            $0 !== entry && $0.isAttachment && !$0.isLive
        }
        try ledger.record(.purge(seen: Version(changes.map(\.id)), ledger.context.signature), about: entry)
        for version in earlier {
            try ledger.record(.purge(seen: .empty, ledger.context.signature), about: version)
        }
        return reply
    }
}

extension FilesRequest: HistoryRequest {
    package func answer(from history: History) throws -> FilesState {
        // Even the choice that is in force is recorded, so that it outlasts the joining of an older folder.
        if let choice, choice != history.ledger.roster.fileChoices.winner?.value {
            try history.ledger.choose(choice)
        }
        return FilesState { $0.choice = history.ledger.breadth.files }
    }
}

extension Title {
    package static func check(_ title: Bytes) throws {
        guard title.count <= Limits.titleBytes else {
            throw Failure("A title can have at most \(Limits.titleBytes) bytes. Give a shorter one.")
        }
    }
}
