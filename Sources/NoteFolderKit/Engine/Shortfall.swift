import Basics
import NoteStore

/// What keeps this machine's files from being in step with its history, in sentences for a person.
struct Shortfall {
    private static let mostNamed: Int = 20

    /// Causes that hold up the exchange itself, such as a full disk.
    let stoppages: [String]
    /// Files and directories that cannot be seen or written.
    let failures: [String]
    /// Files that are not written yet, for a reason that should soon pass.
    let delays: [String]

    init(reporter: Reporter, writes: WriteFailures?) throws {
        stoppages = reporter.problems { [.space, .store, .transfer].contains($0) }.map(\.message)
        failures = reporter.problems { [.reading, .writing, .listing, .mount].contains($0) }.map(\.message)
        delays = try (writes?.delayedEntries() ?? []).map {
            "\($0.path) is still on its way, or a program is writing it. Close it there, and try again."
        }
    }

    /// Nil if all is in step.
    var failure: Failure? {
        let all = stoppages + failures + delays
        guard !all.isEmpty else { return nil }
        let rest = all.count - Shortfall.mostNamed
        let ending = rest > 0 ? " `notefolder status` has \(grouped(rest)) more." : ""
        return Failure(
            "Not every file is in step. " + all.prefix(Shortfall.mostNamed).joined(separator: " ") + ending)
    }
}
