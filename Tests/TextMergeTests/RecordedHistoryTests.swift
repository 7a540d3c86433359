import Basics
import Foundation
import Testing

@testable import TextMerge
@testable import merge_bench

private let dataDirectory: String? = ProcessInfo.processInfo.environment["NOTEFOLDER_DATA"]

@Suite(.enabled(if: dataDirectory != nil, "Set NOTEFOLDER_DATA to the directory of editing traces."))
struct RecordedHistoryTests {
    @Test(arguments: MergeBench.traceNames) func editingTraceGivesItsText(name: String) throws {
        let trace = try Trace(named: name, in: #require(dataDirectory))
        #expect(trace.document.content == trace.finalText)
        #expect(try Document(loading: trace.document.saved()).content == trace.finalText)
    }

    /// These histories branch at single scalars and break ties by agent and sequence number, so each scalar becomes a
    /// change with that pair as its id.
    @Test func conformanceHistoriesGiveTheirTexts() throws {
        let histories = try gunzip(#require(dataDirectory) + "/conformance.jsonl.gz").split(separator: 0x0A)
        #expect(histories.count == 1000)
        for (number, line) in histories.enumerated() {
            let history = try JSON(parsing: Bytes(line))
            var (document, ids) = (Document(), [ChangeID]())
            for step in try #require(history["txns"].array) {
                let agent = UInt64(try #require(step["agent"].bytes?.first))
                var sequence = UInt64(try #require(step["seqStart"].integer))
                var parents = try #require(step["parents"].array).compactMap(\.integer).map { ids[$0] }
                for patch in try #require(step["ops"].array).flatMap(singleEdits) {
                    var change = Change(parents: Version(parents), patch: patch, author: [])
                    change.id = ChangeID(ID(high: agent, low: sequence))
                    try document.apply(change)
                    ids.append(change.id)
                    (parents, sequence) = ([change.id], sequence + 1)
                }
            }
            #expect(document.rawText == history["endContent"].bytes, "history \(number)")
        }
    }

    private func singleEdits(_ edit: JSON) throws -> [Patch] {
        let parts = try #require(edit.array)
        let (position, deleted) = (try #require(parts[0].integer), try #require(parts[1].integer))
        return Array(
            repeating: Patch(edits: [Edit(position: position, deleted: 1, inserted: 0)]), count: deleted)
            + (try #require(parts[2].bytes)).enumerated().map {
                Patch(edits: [Edit(position: position + $0, deleted: 0, inserted: 1)], inserted: [$1])
            }
    }
}
