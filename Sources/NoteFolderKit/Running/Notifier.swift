import Basics
import FolderAPI
import Posix

/// Raises desktop notifications through `notify-send`. Where that is missing or fails, nothing is shown:
/// `watch` and `status` say the same.
final class Notifier {
    /// Within this time of a notification, further events of its kind are gathered into one.
    static let quietMillis: Int64 = 10_000
    private static let childLimit = 4
    private static let headings: [Event.Kind: String] = [
        .conflict: "Both versions were kept", .deletionsHeld: "Deletions are held", .invitation: "Invitation",
        .review: "A guess needs your review",
    ]

    private struct Backlog {
        var latest: String = ""
        var count: Int = 0
        var quietUntilMillis: Int64 = 0
    }

    private let command: [Bytes]
    private var backlogs: [Event.Kind: Backlog] = [:]
    private var children: [Child] = []
    private(set) var nextDeadline: Int64?

    init(command: [Bytes] = [Bytes("notify-send")]) {
        self.command = command
    }

    func add(_ event: Event) {
        guard Notifier.headings[event.kind] != nil else { return }
        backlogs[event.kind, default: Backlog()].latest = event.message
        backlogs[event.kind]?.count += 1
        nextDeadline = 0
    }

    func turn(at now: Now) {
        guard let deadline = nextDeadline, deadline <= now.uptimeMillis else { return }
        children.removeAll { $0.poll() != nil }
        for (kind, backlog) in backlogs
        where backlog.count > 0 && backlog.quietUntilMillis <= now.uptimeMillis {
            show(Notifier.headings[kind] ?? "", Notifier.body(of: backlog, kind: kind))
            backlogs[kind] = Backlog(quietUntilMillis: now.uptimeMillis + Notifier.quietMillis)
        }
        let due = backlogs.values.filter { $0.count > 0 }.map(\.quietUntilMillis)
        nextDeadline = (due + (children.isEmpty ? [] : [now.uptimeMillis + 2000])).min()
    }

    /// Gives notifications that are under way a moment, so that a program which goes on has no zombies.
    func finish() {
        for _ in 0..<50 where !children.isEmpty {
            ThisProcess.sleep(millis: 10)
            children.removeAll { $0.poll() != nil }
        }
    }

    private static func body(of backlog: Backlog, kind: Event.Kind) -> String {
        let isForReview = kind == .review || kind == .conflict
        let command = isForReview ? "notefolder review" : "notefolder status"
        if backlog.count > 1 { return "\(backlog.latest) (and \(backlog.count - 1) more; see `\(command)`)" }
        let needsPointer = isForReview && backlog.latest.firstRange(of: command) == nil
        return needsPointer ? "\(backlog.latest) (see `\(command)`)" : backlog.latest
    }

    private func show(_ heading: String, _ body: String) {
        guard children.count < Notifier.childLimit else { return }
        let arguments = [
            Bytes("--app-name=notefolder"), Bytes("--"), Bytes(heading), Notifier.escaped(body),
        ]
        if let child = try? Child(command + arguments, output: .discarded) { children.append(child) }
    }

    /// A body is markup, and `notify-send` also expands backslashes in it.
    private static func escaped(_ text: String) -> Bytes {
        Bytes(text).printable.utf8.flatMap { byte in
            switch Unicode.Scalar(byte) {
            case "&": Bytes("&amp;")
            case "<": Bytes("&lt;")
            case ">": Bytes("&gt;")
            case "\\": Bytes("\\\\")
            default: [byte]
            }
        }
    }
}
