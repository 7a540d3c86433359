import Foundation
import Testing

@Suite struct SimulationTests {
    /// `NOTEFOLDER_SEEDS=FIRST-LAST` replaces the usual seeds.
    static let chosenSeeds: ClosedRange<Int>? = {
        let bounds = (ProcessInfo.processInfo.environment["NOTEFOLDER_SEEDS"] ?? "").split(separator: "-")
            .compactMap { Int($0) }
        return bounds.min().map { $0...bounds.max()! }
    }()

    static let seedsThatOnceFailed: [Int] = [
        121, 272, 295, 357, 439, 451, 453, 460, 573, 581, 688, 1546, 1988, 2015, 2083, 2400, 2752, 2940, 2943,
        3154, 3289, 3459, 4290, 5003, 5094, 5168, 5509, 5647, 6376, 7852, 8100, 8349, 10213, 11197,
    ]

    @Test(arguments: chosenSeeds.map(Array.init) ?? Array(0..<200) + seedsThatOnceFailed)
    func promisesHold(seed: Int) {
        check(Simulation(seed: seed), seed: seed)
    }

    @Test(arguments: chosenSeeds ?? 0...49) func anOrdinaryDayListsNothing(seed: Int) {
        check(Simulation(seed: seed, isOrdinary: true), seed: seed)
    }

    private func check(_ simulation: Simulation, seed: Int) {
        do {
            try simulation.run()
        } catch {
            let trace = Self.chosenSeeds?.count == 1 ? simulation.cluster.trace.joined(separator: "\n") : ""
            Issue.record(
                "Seed \(seed): \(error). Run it alone with NOTEFOLDER_SEEDS=\(seed) for a trace.\n\(trace)")
        }
    }

    @Test(arguments: 0..<5) func aSeedReplaysExactly(seed: Int) throws {
        let runs = [Simulation(seed: seed), Simulation(seed: seed)]
        for simulation in runs { try simulation.run() }
        #expect(runs[0].cluster.trace == runs[1].cluster.trace)
        #expect(runs[0].cluster.bytesSent == runs[1].cluster.bytesSent)
    }
}
