import Basics
import FolderAPI
import SyncCore
import TextMerge

extension ReviewRequest: HistoryRequest {
    package func answer(from history: History) throws -> ReviewList {
        try ReviewList { $0.items = try history.openItems().map { $0.shown(naming: history.ledger.name) } }
    }
}

extension ConflictsRequest: HistoryRequest {
    package func answer(from history: History) throws -> ConflictList {
        let conflicts = try Conflicts(ledger: history.ledger).items().map { item in
            ConflictList.Conflict {
                ($0.id, $0.path, $0.kind) = (Bytes(item.id.reviewName), item.path, item.kind)
                $0.authors = item.authors.map(history.ledger.name)
                if case .lines(_, let conflict) = item.source {
                    let first = conflict.lines.lowerBound + 1
                    ($0.firstLine, $0.lastLine, $0.text) = (
                        first, max(conflict.lines.upperBound, first), conflict.text
                    )
                } else {
                    $0.other = item.texts.last?.text ?? []
                }
            }
        }
        return ConflictList { $0.conflicts = conflicts }
    }
}
