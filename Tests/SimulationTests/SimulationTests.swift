import Foundation
import Testing

@Suite struct SimulationTests {
    /// `NOTEFOLDER_SEEDS=FIRST-LAST` replaces the usual seeds.
    static let chosenSeeds: ClosedRange<Int>? = {
        let bounds = (ProcessInfo.processInfo.environment["NOTEFOLDER_SEEDS"] ?? "").split(separator: "-")
            .compactMap { Int($0) }
        return bounds.min().map { $0...bounds.max()! }
    }()

    static let seedsWithHurriedReceipts: Range<Int> = 50..<145_000

    static let seedsThatOnceFailed: [Int] = [
        241, 280, 337, 344, 400, 488, 508, 518, 568, 608, 609, 719, 767, 809, 824, 846, 863, 878, 888, 911,
        951, 955, 964, 996, 1010, 1051, 1095, 1109, 1147, 1280, 1306, 1358, 1365, 1369, 1396, 1433, 1471,
        1538, 1601, 1620, 1842, 1875, 1918, 2087, 2166, 2263, 2276, 2677, 2692, 2834, 2920, 3105, 3271, 3274,
        3558, 3715, 3738, 3861, 3974, 4305, 4480, 4550, 4590, 4655, 4933, 5164, 5207, 5297, 5602, 5788, 5961,
        6002, 6073, 6449, 7212, 7548, 7579, 8292, 8540, 9920, 10252, 10602, 10769, 11167, 12060, 12192, 12291,
        12573, 13855, 14246, 14375, 15008, 15557, 15650, 15929, 16005, 16082, 18011, 18123, 18331, 18373,
        19821, 20148, 21121, 21352, 30946, 32242, 32680, 33058, 33320, 33329, 33824, 36212, 36355, 37476,
        37735, 38360, 38371, 38562, 39063, 39436, 39587, 39632, 40093, 41433, 44806, 46463, 46556, 46724,
        47356, 50940, 51492, 52240, 52431, 52437, 52825, 53465, 53668, 53779, 53923, 54228, 56254, 58402,
        62369, 63404, 63517, 63710, 67314, 70334, 70449, 72968, 74918, 76395, 77731, 77812, 79975, 83048,
        85175, 89168, 90711, 91165, 93900, 94725, 95079, 96908, 98938, 99379, 101661, 103010, 108961, 111202,
        115495, 119145, 124458, 124580, 126934, 129134, 131651, 136623, 147287, 305192, 305493, 307345,
        307901, 400564, 401215, 402696, 410413, 412372, 502929, 507548, 758447, 1_025_332, 1_241_115,
        1_241_551, 1_246_433, 1_252_134, 1_442_754, 1_644_002, 1_644_047, 1_645_691, 1_849_567, 2_126_265,
        2_128_422, 2_129_379, 2_131_646, 2_134_935, 2_135_115, 2_306_186, 2_400_186, 2_600_354, 2_600_497,
        2_600_569, 2_600_902, 2_601_475, 2_610_678, 2_615_049, 2_700_048, 2_700_650, 2_905_127, 2_906_171,
        2_941_469, 2_955_007, 2_965_769, 2_966_174, 3_125_185, 3_201_279, 3_306_168, 3_415_682, 3_416_069,
        3_606_148, 3_615_096, 3_700_497, 4_010_257,
        4_130_519, 4_315_184, 4_341_347, 4_801_070, 5_207_001, 5_715_155, 5_943_047, 6_133_104, 6_410_094,
        6_530_035,
    ]

    static let ordinarySeedsThatOnceFailed: [Int] = [
        56, 65, 67, 165, 188, 243, 304, 316, 639, 796, 834, 19319, 22072, 100305, 100737, 150981, 401399,
        732088, 734298, 734810, 3_703_240, 3_713_395, 6_304_470,
    ]

    @Test(arguments: chosenSeeds.map(Array.init) ?? Array(0..<200) + seedsThatOnceFailed)
    func promisesHold(seed: Int) {
        check(Simulation(seed: seed), seed: seed)
    }

    @Test(arguments: chosenSeeds.map(Array.init) ?? Array(0..<50) + ordinarySeedsThatOnceFailed)
    func anOrdinaryDayListsNothing(seed: Int) {
        check(Simulation(seed: seed, isOrdinary: true), seed: seed)
    }

    @Test(
        arguments: chosenSeeds.map(Array.init) ?? Array(0..<60) + [
            100149, 100770, 102360, 102690, 140156, 140241, 140673, 200132, 200253, 712721, 1_282_186,
            2_324_325, 2_449_543, 2_604_431, 2_604_543, 2_954_533, 3_209_362, 3_304_449, 3_512_341, 4_504_259,
            4_514_295, 5_106_577, 5_806_574,
        ])
    func aVaultKeepsThePromisesAndCanBeUndone(seed: Int) {
        check(Simulation(seed: seed, isVault: true), seed: seed)
    }

    /// These show their faults with `Simulation.collectsAtOnce`.
    static let postalSeedsThatCollectAtOnce: [Int] = [
        73, 101, 219, 200091, 721246, 1_100_229, 1_100_286, 1_520_068, 2_434_981, 2_644_931, 2_654_947,
        3_119_927, 3_934_963, 4_119_911,
    ]

    static let postalSeedsThatOnceFailed: [Int] = [
        4_344_936, 4_800_764, 4_900_210, 5_000_679, 5_224_599, 5_237_601, 5_401_285, 5_403_372, 5_403_804,
        5_420_875, 5_422_405, 5_424_252, 5_426_509,
    ]

    @Test(
        arguments: chosenSeeds.map(Array.init) ?? Array(0..<10) + postalSeedsThatOnceFailed
            + postalSeedsThatCollectAtOnce)
    func aFaultyMailboxKeepsThePromises(seed: Int) {
        let simulation = Simulation(seed: seed, isPostal: true)
        simulation.collectsAtOnce = Self.postalSeedsThatCollectAtOnce.contains(seed)
        check(simulation, seed: seed)
    }

    private func check(_ simulation: Simulation, seed: Int) {
        simulation.cluster.hurriesReceipts = Self.seedsWithHurriedReceipts.contains(seed)
        Self.check(seed: seed, in: simulation.cluster) { try simulation.run() }
    }

    static func check(seed: Int, in cluster: Cluster, _ run: () throws -> Void) {
        do {
            try run()
        } catch {
            let trace = Self.chosenSeeds?.count == 1 ? cluster.trace.joined(separator: "\n") : ""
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
