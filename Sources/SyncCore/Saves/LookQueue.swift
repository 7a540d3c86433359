import Basics

/// The paths that need a look, and when. An event is only a hint: it puts a path here.
package struct LookQueue: Sendable {
    /// Why a path is looked at.
    package struct Cause: Equatable, Sendable {
        /// Whether the file was written to, so that an unchanged size and time prove nothing.
        package var wasWritten: Bool = false
        /// Whether it was modified and has not been closed since.
        package var seemsOpen: Bool = false
        package let sinceMillis: Int64
        package var attempts: Int = 0
        var dueMillis: Int64

        /// A look that is due at once, with nothing known of the file.
        package init(at now: Int64) {
            (sinceMillis, dueMillis) = (now, now)
        }
    }

    /// How long a file must stay missing or empty, or grow while open, before that counts.
    package static let graceMillis: Int64 = 1000

    private var causes: [Path: Cause] = [:]
    package private(set) var nextDeadline: Int64?

    package init() {}

    package func contains(_ path: Path) -> Bool {
        causes[path] != nil
    }

    package mutating func note(_ kind: DiskEvent.Kind, at path: Path, now: Int64) {
        var cause = causes[path] ?? Cause(at: now)
        if !contains(path) { cause.dueMillis += LookQueue.graceMillis }
        switch kind {
        case .created, .modified:
            (cause.wasWritten, cause.seemsOpen) = (true, true)
        case .closedAfterWriting:
            (cause.wasWritten, cause.seemsOpen, cause.attempts, cause.dueMillis) = (true, false, 0, now)
        case .movedHere, .movedAway, .removed:
            (cause.seemsOpen, cause.attempts, cause.dueMillis) = (false, 0, now)
        case .attributesChanged:
            if !cause.seemsOpen { cause.dueMillis = now }
        case .read, .closedAfterReading, .writeCounted, .listed, .directoryChanged, .overflow: return
        }
        set(cause, for: path)
    }

    /// Asks for a look at once, unless one is planned already.
    package mutating func add(_ path: Path, now: Int64) {
        if !contains(path) { set(Cause(at: now), for: path) }
    }

    /// Puts back a path that was not ready, unless a newer event has done so.
    package mutating func postpone(_ path: Path, _ cause: Cause, until dueMillis: Int64) {
        var later = cause
        later.attempts += 1
        later.dueMillis = dueMillis
        if let newer = causes[path] {
            later.wasWritten = later.wasWritten || newer.wasWritten
            later.seemsOpen = newer.seemsOpen
            later.dueMillis = min(dueMillis, newer.dueMillis)
        }
        set(later, for: path)
    }

    /// After lost events, nothing says that a file is still open.
    package mutating func forgetWriters() {
        causes = causes.mapValues { cause in
            var closed = cause
            closed.seemsOpen = false
            return closed
        }
    }

    /// Removes the path, due or not.
    package mutating func take(_ path: Path) -> Cause? {
        causes.removeValue(forKey: path)
    }

    /// Removes and returns the paths that are due, in order.
    package mutating func takeDue(at now: Int64) -> [(path: Path, cause: Cause)] {
        guard let nextDeadline, nextDeadline <= now else { return [] }
        let due = causes.filter { $0.value.dueMillis <= now }
        causes = causes.filter { $0.value.dueMillis > now }
        self.nextDeadline = causes.values.lazy.map(\.dueMillis).min()
        return due.map { ($0.key, $0.value) }.sorted { $0.path < $1.path }
    }

    private mutating func set(_ cause: Cause, for path: Path) {
        causes[path] = cause
        nextDeadline = min(nextDeadline ?? .max, cause.dueMillis)
    }
}
