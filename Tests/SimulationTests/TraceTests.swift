import Basics
import Foundation
import Testing

/// A net for changes that must not alter behaviour: record the traces before and after, and compare the files.
@Suite struct TraceTests {
    static let directory: String? = ProcessInfo.processInfo.environment["NOTEFOLDER_TRACES"]

    @Test(.enabled(if: directory != nil), arguments: SimulationTests.chosenSeeds ?? 0...299, [false, true])
    func recordTrace(seed: Int, isOrdinary: Bool) throws {
        let simulation = Simulation(seed: seed, isOrdinary: isOrdinary)
        try simulation.run()
        let endings = simulation.cluster.computers.map {
            "\($0.name): \($0.stepCount) steps, conduct \($0.conduct), "
                + "store \(ID(hashing: $0.backup().image ?? []))"
        }
        let path = "\(try #require(Self.directory))/\(seed)\(isOrdinary ? "-ordinary" : "").txt"
        try (simulation.cluster.trace + endings).joined(separator: "\n")
            .write(toFile: path, atomically: false, encoding: .utf8)
    }
}
