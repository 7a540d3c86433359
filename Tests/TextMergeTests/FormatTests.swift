import Basics
import Testing

@testable import TextMerge

/// Format version 1. If one of these fails, machines with different builds would disagree: change the code back.
struct FormatTests {
    private static let changes: [(id: String, hex: String)] = [
        (
            "f3fd01b3652b645c87f2a17274bb23a9",
            "01001901000015506c616e0a4d656574206f6e204d6f6e6461792e0a046465736bd00f00"
        ),
        (
            "303dfcd08746f185aa279f9dc6ef8949",
            "0201f3fd01b3652b645c87f2a17274bb23a919011a0606467269646179046465736ba01f056d6f766564"
        ),
        (
            "66ade6c4283ac96fda72f6533a8abbd8",
            "0201f3fd01b3652b645c87f2a17274bb23a919011a060653756e646179036c6170f02e00"
        ),
        (
            "c9d1b5590304371f0f0f6d7276577ff6",
            """
            0302303dfcd08746f185aa279f9dc6ef894966ade6c4283ac96fda72f6533a8abbd819010a16204d65657420\
            6f6e204672696461792e0a4d656574206f6e2053756e6461792e0a01029b69727cb3ddc81a5e32e066cf0c09\
            5902303dfcd08746f185aa279f9dc6ef894966ade6c4283ac96fda72f6533a8abbd800f02e00
            """
        ),
        (
            "b17555a419b6e4108433b54d98fb435c",
            "0201c9d1b5590304371f0f0f6d7276577ff609014a0006436166c3a90a036c6170c03e00"
        ),
        (
            "7d39b1e4225564f8c01c37ab22b9bc9a",
            """
            0101f3fd01b3652b645c87f2a17274bb23a91901000016506c616e730a4d656574206f6e204d6f6e6461792e\
            0a036f6c64904e00
            """
        ),

    ]

    private static let saved: String = """
        544d524701027d39b1e4225564f8c01c37ab22b9bc9ab17555a419b6e4108433b54d98fb435c900128b52ffd\
        2087390400060119000000046465736bd00f000219010100d00f056d6f7665640219010201036c6170d00f00\
        031902010201029b69727cb3ddc81a5e32e066cf0c095902303dfcd08746f185aa279f9dc6ef894966ade6c4\
        283ac96fda72f6533a8abbd8020000000209010101d00f0001190001f3fd01b3652b645c87f2a17274bb23a9\
        03036f6c64d00f002128b52ffd2018c1000001000015011a0606011a0606010a1620014a0006010000164f28\
        b52ffd205d3502003403506c616e0a4d656574206f6e204d6f6e6461792e0a46726964617953752e2e0a4361\
        66c3a90a506c616e734d6f6e6461792e0a06003fcb0735e2a9723747fc245004d309
        """

    @Test func changesHaveTheirBytesAndIDs() throws {
        let made = try sampleDocument().changes(since: .empty)
        #expect(made.map { $0.encoded().hex } == Self.changes.map(\.hex))
        #expect(
            try Self.changes.map { try Change(decoding: Bytes(hex: $0.hex.utf8) ?? []).id.description }
                == Self.changes.map(\.id))
        #expect(made.map(\.id.description) == Self.changes.map(\.id))
    }

    @Test func aSavedDocumentOpens() throws {
        let document = try Document(loading: #require(Bytes(hex: Self.saved.utf8)))
        #expect(document.changes(since: .empty).map(\.id.description) == Self.changes.map(\.id))
        #expect(document.content == Bytes("Plans\r\nMeet on Friday.\r\nMeet on Sunday.\r\nCafé"))
        #expect(document.conflicts == [Conflict(lines: 1..<3, authors: [Bytes("desk"), Bytes("lap")])])
    }

    /// The last id of each history is a hash over all its diffs, tidied merges and repairs.
    @Test func mergesGiveTheSameResults() throws {
        var ids = Bytes()
        for seed in 0..<40 {
            var random = SeededRandom(seed: seed)
            let start = Prose(&random)
            let sides = (0..<3).map { side in
                var prose = start
                prose.tag = "s\(side)"
                for _ in 0..<4 { prose.edit(&random) }
                return Bytes(prose.text)
            }
            var document = try merged(Bytes(start.text), sides)
            ids += try document.save(document.text).heads[0].raw.bytes
        }
        #expect(ID(hashing: ids).description == "bf9a9da3af6704f9de42a65db057417c")
    }
}
