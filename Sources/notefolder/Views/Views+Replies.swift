import Basics

extension Views {
    /// The folder's reply to a request, for people.
    func reply(_ reply: JSON, to request: JSON) -> [Line] {
        let (name, path) = (reply["name"].shown, reply["path"].shown)
        switch Command.Name(rawValue: request["command"].shown) {
        case .status: return status(reply)
        case .sync: return synced(reply)
        case .nearby: return nearby(reply)
        case .peers where request["address"] == .null: return peers(reply)
        case .list: return list(reply)
        case .log: return log(reply)
        case .blame: return blame(reply)
        case .conflicts: return conflicts(reply)
        case .trash: return trash(reply)
        case .members: return members(reply)
        case .storage: return storage(reply)
        case .new: return [Line(path)]
        case .title: return [Line(reply["title"])]
        case .restore, .undo: return ["\(path): \(reply["message"].shown)"]
        case .pause: return ["Paused. Saves are still recorded, and travel after `notefolder resume`."]
        case .resume: return ["Resumed."]
        case .visible where reply["visible"].isTrue:
            return ["Other machines on the network can see this one."]
        case .visible: return ["This machine is hidden from strangers. Paired machines still find it."]
        case .peers: return ["Will look for \(name) at \(reply["address"].shown)."]
        case .decline: return ["Declined the invitation from \(name)."]
        case .unpair: return ["Unpaired \(name). It keeps its files, and gets no more changes."]
        case .unshare: return ["\(name) no longer shares \(path), and keeps a plain copy."]
        case .fetch: return ["\(path) is here."]
        case .purge: return ["Erased \(path) and its history. Other machines erase theirs as they connect."]
        case .deletions:
            let notes = counted(reply["count"].number, "note")
            return request["action"] == "apply"
                ? ["Deleted \(notes). `notefolder trash` lists them."] : ["Brought back \(notes)."]
        case .pair, .share, .invite, .accept:
            guard request["note"] != .null else {
                return reply["role"] == "guest"
                    ? ["\(name) shares one note with you. `notefolder list` shows it."]
                    : ["Paired with \(name)."]
            }
            return [
                "Shared \(request["note"].shown) with \(name)\(request["readOnly"].isTrue ? ", read-only" : "")."
            ]
        case .watch, .review, .show, .diff, .doctor, .service, .editor, .completions, .manual, .help, nil:
            return []
        }
    }
}
