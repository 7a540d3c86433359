import Basics
import Glibc

@main
enum MergeBench {
    static let traceNames: [String] = ["seph-blog1", "json-crdt-patch", "friendsforever", "clownschool"]

    static func main() {
        do {
            guard CommandLine.arguments.count == 2 else {
                throw Failure(
                    "Usage: merge-bench DATA_DIR, a directory of editing traces such as seph-blog1.json.gz.")
            }
            var sample: Bytes = []
            for name in traceNames {
                let trace = try Trace(named: name, in: CommandLine.arguments[1])
                try Workloads.replay(trace, named: name)
                sample = trace.finalText
            }
            try Workloads.oneWord(in: sample)
            try Workloads.newNote(from: sample)
            try Workloads.longHistory()
            try Workloads.twoBranches()
            try Workloads.crissCross(machines: 2, rounds: 2000)
            try Workloads.crissCross(machines: 20, rounds: 50)
        } catch {
            let message = Bytes("\(error)\n")
            _ = write(STDERR_FILENO, message, message.count)
            exit(1)
        }
    }
}
