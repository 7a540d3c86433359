import Basics
import FolderHistory

/// What keeps this machine's files from being in step with its history, in sentences for a person.
package struct Shortfall {
    private static let mostNamed: Int = 20

    /// Causes that hold up the exchange itself, such as a full disk.
    private let stoppages: [String]
    /// Files and directories that cannot be seen or written.
    let failures: [String]
    /// Files that are not written yet, for a reason that should soon pass.
    package let delays: [String]

    init(reporter: Reporter, delayed: [Path]) {
        stoppages = reporter.problems { [.space, .store, .transfer].contains($0) }.map(\.message)
        failures = reporter.problems { [.reading, .writing, .listing, .mount].contains($0) }.map(\.message)
        delays = delayed.map {
            "\($0) is still on its way, or a program is writing it. Close it there, and try again."
        }
    }

    /// As `failure`, but only while something holds up the exchange itself.
    package var stoppage: Failure? { stoppages.isEmpty ? nil : failure }

    /// Nil if all is in step.
    package var failure: Failure? {
        let all = stoppages + failures + delays
        guard !all.isEmpty else { return nil }
        let rest = all.count - Shortfall.mostNamed
        let ending = rest > 0 ? " `notefolder status` has \(grouped(rest)) more." : ""
        return Failure(
            "Not every file is in step. " + all.prefix(Shortfall.mostNamed).joined(separator: " ") + ending)
    }
}
