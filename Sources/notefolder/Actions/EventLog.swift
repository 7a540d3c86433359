import Basics
import FolderAPI
import Posix

/// Prints a line for each event of `watch`. Syncing never waits long for the reader: lines that cannot be
/// written are counted and left out.
struct EventLog {
    private let console: Console
    private let asJSON: Bool
    /// The journal adds the time itself, and takes a priority from the start of each line.
    private let isJournal = EventLog.writesToJournal
    private var missed = 0
    private var lastProgressMillis: Int64?

    static var writesToJournal: Bool {
        ThisProcess.variable("JOURNAL_STREAM").map { $0.printable == Terminal.output.identity } ?? false
    }

    init(console: Console, asJSON: Bool) {
        (self.console, self.asJSON) = (console, asJSON)
    }

    mutating func add(_ event: Event) {
        if event.kind == .progress {
            if console.isInteractive && !asJSON { return console.progress(Line(event.message, .faint)) }
            let now = Now.current().uptimeMillis
            if let lastProgressMillis, now - lastProgressMillis < 5000 { return }
            lastProgressMillis = now
        }
        var bytes = line(event)
        if missed > 0 {
            bytes =
                line(Event(.notice, "\(counted(missed, "line")) went unprinted, as nothing read them."))
                + bytes
        }
        do {
            try console.write(bytes, timeoutMillis: missed > 0 ? 0 : 500)
            missed = 0
        } catch {
            missed += 1
        }
    }

    private func line(_ event: Event) -> Bytes {
        let (clock, kind) = (console.views.clock, event.kind)
        if asJSON { return event.logged(at: Timestamp(wallMillis: clock.nowMillis)).encoded() + [0x0A] }
        let needsAttention = [.problem, .conflict, .review, .overruled, .deletionsHeld].contains(kind)
        let lead: Line = isJournal ? (needsAttention ? "<4>" : "<6>") : Line(clock.timeOfDay, .faint) + " "
        let ink: Ink = kind == .problem ? .red : needsAttention ? .yellow : .plain
        return console.bytes(of: [lead + Line(event.message, ink)])
    }
}
