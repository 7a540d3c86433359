import Basics
import FolderHistory
import FolderIO
import SyncCore

/// Counts the files that are not synced, for `status`, and tells of those that a person would expect to be.
final class UnsyncedFiles {
    /// By directory. Nil means that it must be counted again.
    private var counts: [Path: Int?] = [:]
    private let context: DiskContext
    private let rules: Rules

    init(context: DiskContext, rules: Rules) {
        (self.context, self.rules) = (context, rules)
    }

    var all: [(path: Path, exclusion: Scope.Exclusion)] { counts.keys.flatMap(unsyncedFiles) }

    func hasCount(of directory: Path) -> Bool {
        counts[directory] != nil
    }

    /// - Parameter count: Nil to have the directory counted again.
    func set(_ count: Int?, in directory: Path) {
        counts[directory] = .some(count)
    }

    func forget(beneath top: Path) {
        counts = counts.filter { !top.contains($0.key) }
    }

    func total() -> Int {
        for (directory, count) in counts where count == nil {
            let count = unsyncedFiles(in: directory).count
            counts[directory] = count > 0 ? .some(count) : .none
        }
        return counts.values.reduce(0) { $0 + ($1 ?? 0) }
    }

    func reportSkipped(_ path: Path, _ exclusion: Scope.Exclusion) {
        context.reporter.raise(.skipping, at: path, "\(path) is not synced: \(exclusion.reason).")
    }

    /// The unsynced files in one directory. A directory that is passed over counts as one.
    private func unsyncedFiles(in directory: Path) -> [(path: Path, exclusion: Scope.Exclusion)] {
        ((try? context.disk.list(directory, watching: false)) ?? []).compactMap { item in
            let path = directory.appending(item.name)
            return rules.exclusion(of: path, item.status).flatMap { $0 == .hidden ? nil : (path, $0) }
        }
    }
}
