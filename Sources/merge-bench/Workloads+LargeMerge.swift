import Basics
import TextMerge

extension Workloads {
    /// A note of 14 MB, in which each of two authors changes another word of every line.
    static func largeMerge(under rules: MergeRules) throws {
        func note(changing columns: Int...) -> Bytes {
            var (random, text) = (SeededRandom(seed: 1), Bytes())
            text.reserveCapacity(15_000_000)
            for line in 0..<206_000 {
                for column in 0..<10 {
                    let number = random.next() % 5000
                    text += (columns.contains(column) ? "n\(column)x\(line % 1000)" : "wo\(number)").utf8
                    text.append(column == 9 ? 0x0A : 0x20)
                }
            }
            return text
        }
        var document = Document()
        try document.change(to: note(), author: [0], timeMillis: 0)
        let root = document.version
        var saving = 0.0
        for column in [2, 7] {
            let text = note(changing: column)
            saving += try millis {
                try document.change(to: text, on: root, author: [UInt8(column)], timeMillis: 0, rules: rules)
            }
        }
        var content: Bytes = []
        let merging = millis { content = document.content }
        try check(content == note(changing: 2, 7), "14 MB")
        content += Bytes("The end.\n")
        let next = try millis { try document.change(to: content, author: [0], timeMillis: 0, rules: rules) }
        print(
            "format \(rules.rawValue): 14 MB edited throughout, two saves in \(Int(saving)) ms, the merge in \(Int(merging)) ms, "
                + "the next save in \(Int(next)) ms, peak \(peakMebibytes()) MiB")
    }
}
