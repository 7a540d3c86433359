import Basics
import FolderAPI
import NoteStore
import SyncCore
import TextMerge

/// Finds the places where two versions of some lines, a name or a title stand. They follow from the history, so
/// every member finds the same ones under the same ids, with no record of their own.
struct Conflicts {
    let ledger: Ledger

    /// Those that nobody has settled, by path.
    func items() throws -> [OpenItem] {
        var found: [OpenItem] = []
        for marked in try ledger.entries(ledger.store.entries(marked: [.conflicted, .disputed])) {
            // Edits that crossed with a guest's were merged in the share's history.
            let note = try ledger.note(lentThrough: marked) ?? marked
            guard note.isLive, try note === marked || ledger.content(of: note) == ledger.content(of: marked)
            else {
                continue
            }
            if marked.history.isConflicted {
                found += try ledger.slot(of: marked).document.conflicts.map {
                    item(for: $0, in: note, merged: marked)
                }
            }
            found += items(for: marked.node.renames, at: note.path, kind: .name, shown: shown) {
                .name(note: note.id, $0, current: $1)
            }
            found += items(for: marked.node.titles, at: note.path, kind: .title, shown: \.bytes) { title, _ in
                .title(note: note.id, title)
            }
        }
        for (id, renames) in ledger.tree.renames where !renames.losers.isEmpty {
            guard let path = ledger.tree.path(of: id), try ledger.store.hasLiveEntry(beneath: path) else {
                continue
            }
            found += items(for: renames, at: path, kind: .name, shown: shown) {
                .directoryName(id, $0, current: $1)
            }
        }
        return found.filter { !ledger.reviews.isSettled($0.id) }.sorted { $0.path < $1.path }
    }

    private func shown(_ place: Place) -> Bytes {
        ledger.tree.path(of: place)?.bytes ?? place.name
    }

    private func item(for conflict: Conflict, in note: Entry, merged: Entry) -> OpenItem {
        func names(_ authors: [Bytes]) -> String {
            authors.compactMap(ID.init(bytes:)).map { ledger.name(of: $0).printable }.joined(separator: ", ")
        }
        var item = OpenItem.text(
            in: note, versions: conflict.versions.map { (names($0.authors), $0.text) },
            source: .lines(note: merged.id, conflict), authors: conflict.authors.compactMap(ID.init(bytes:)),
            timeMillis: note.node.modified?.timeMillis ?? 0)
        item.why = conflict.reason.sentence
        return item
    }

    private func items<Value>(
        for register: Register<Value>, at path: Path, kind: ReviewItem.Kind, shown: (Value) -> Bytes,
        source: (_ loser: Value, _ winner: Value) -> OpenItem.Source
    ) -> [OpenItem] {
        guard let winner = register.winner else { return [] }
        return register.losers.map { loser in
            var item = OpenItem(
                id: loser.record, path: path, kind: kind, source: source(loser.value, winner.value),
                authors: [winner, loser].map(\.stamp.signature.author),
                timeMillis: winner.stamp.signature.timeMillis)
            item.why = "It was given two \(kind.rawValue)s at the same time."
            item.accept = "It keeps the present \(kind.rawValue)."
            item.reverse = "It takes the other \(kind.rawValue)."
            item.texts = [("Present", shown(winner.value)), ("Other", shown(loser.value))]
            return item
        }
    }
}

extension Conflict.Reason {
    fileprivate var sentence: String {
        switch self {
        case .overlap: "The same lines were edited at the same time, so each version was kept."
        case .number: "One number was changed in two ways, so each version was kept."
        case .neighbouringWords: "Words that belong together were edited apart, so each version was kept."
        case .editInDeletedPassage: "A passage was deleted while it was being edited, so it was kept."
        case .movedTwice: "The same lines were moved to two places. They stand in one."
        case .jsonValue: "One key was given two values at the same time. One of them stands."
        case .frontMatterValue: "One key was given two values at the same time, so each was kept."
        }
    }
}
