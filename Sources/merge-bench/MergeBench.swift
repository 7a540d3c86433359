import Basics
import Glibc
import TextMerge

@main
enum MergeBench {
    static let traceNames: [String] = ["seph-blog1", "json-crdt-patch", "friendsforever", "clownschool"]

    static func main() {
        do {
            guard CommandLine.arguments.count == 2 else {
                throw Failure(
                    "Usage: merge-bench DATA_DIR, a directory of editing traces such as seph-blog1.json.gz.")
            }
            // First, because the peak of memory can only go up.
            for rules in MergeRules.allCases.reversed() { try Workloads.largeMerge(under: rules) }
            var sample: Bytes = []
            for name in traceNames {
                let trace = try Trace(named: name, in: CommandLine.arguments[1])
                try Workloads.replay(trace, named: name)
                sample = trace.finalText
            }
            try Workloads.oneWord(in: sample)
            try Workloads.newNote(from: sample)
            try Workloads.longHistory()
            for rules in MergeRules.allCases {
                try Workloads.twoBranches(under: rules)
                try Workloads.crissCross(machines: 2, rounds: 2000, under: rules)
                try Workloads.crissCross(machines: 20, rounds: 50, under: rules)
            }
        } catch {
            let message = Bytes("\(error)\n")
            _ = write(STDERR_FILENO, message, message.count)
            exit(1)
        }
    }
}
