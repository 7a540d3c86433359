import Basics
import Foundation
import Fuzzing
import Testing

/// The quick, seeded form of `Config/fuzz`.
struct FuzzTests {
    /// The targets that run a whole folder for each input get fewer.
    private static let rounds: [String: Int] = ["peer": 60, "history": 60, "changes": 600, "mailbox": 900]

    @Test(arguments: FuzzTarget.all) func damagedInputIsRefusedOrWorks(target: FuzzTarget) throws {
        let seeds = try target.seeds()
        for (index, seed) in seeds.enumerated() { #expect(try target.run(seed), "seed \(index) is valid") }
        var random = SeededRandom(seed: 1)
        var verdicts: Set<Bool> = []
        for round in 0..<FuzzTests.rounds[target.description, default: 2000] {
            let input = damaged(seeds[round % seeds.count], donors: seeds, using: &random)
            #expect(throws: Never.self, "\(input.hex)") { verdicts.insert(try target.run(input)) }
        }
        #expect(verdicts == [true, false], "the damage is neither always harmless nor always fatal")
    }

    /// Each file in `Failures/` is named for its target and its cause.
    @Test func inputsThatOnceFailedPass() throws {
        let directory = URL(filePath: #filePath).deletingLastPathComponent().appending(path: "Failures")
        let names = try FileManager.default.contentsOfDirectory(atPath: directory.path)
        #expect(!names.isEmpty)
        for name in names {
            let target = try #require(FuzzTarget.all.first { name.hasPrefix("\($0)-") })
            let input = Bytes(try Data(contentsOf: directory.appending(path: name)))
            #expect(throws: Never.self, "\(name)") { try target.run(input) }
        }
    }

    private func damaged(_ seed: Bytes, donors: [Bytes], using random: inout SeededRandom) -> Bytes {
        var bytes = seed
        for _ in 0..<Int.random(in: 1...3, using: &random) where !bytes.isEmpty {
            let index = Int.random(in: bytes.indices, using: &random)
            let end = min(bytes.count, index + .random(in: 1...9, using: &random))
            switch Int.random(in: 0..<8, using: &random) {
            case 0, 1, 2: bytes[index] ^= 1 << UInt8.random(in: 0..<8, using: &random)
            case 3: bytes[index] = .random(in: .min ... .max, using: &random)
            case 4: bytes.replaceSubrange(index..<end, with: repeatElement(0xFF, count: end - index))
            case 5: bytes.removeSubrange(index..<end)
            case 6: bytes.insert(contentsOf: bytes[index..<end], at: index)
            default: bytes += donors.randomElement(using: &random) ?? []
            }
        }
        return bytes
    }
}
