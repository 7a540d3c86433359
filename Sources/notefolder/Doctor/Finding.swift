import Basics

/// What one of `doctor`'s checks found.
struct Finding: Equatable {
    enum Verdict: String {
        case ok, skipped, warning, failed
    }

    let verdict: Verdict
    let message: String
    /// How to mend it. Every warning and failure has one.
    let remedy: String?

    static func ok(_ message: String) -> Finding {
        Finding(verdict: .ok, message: message, remedy: nil)
    }

    static func skipped(_ message: String) -> Finding {
        Finding(verdict: .skipped, message: message, remedy: nil)
    }

    static func warning(_ message: String, mend remedy: String) -> Finding {
        Finding(verdict: .warning, message: message, remedy: remedy)
    }

    static func failed(_ message: String, mend remedy: String) -> Finding {
        Finding(verdict: .failed, message: message, remedy: remedy)
    }

    func json(check: String) -> JSON {
        [
            "check": JSON(check), "result": JSON(verdict.rawValue), "message": JSON(message),
            "fix": remedy.map { JSON($0) } ?? .null,
        ]
    }

    func lines(check: String) -> [Line] {
        let ink: Ink = [.ok: .green, .warning: .yellow, .failed: .red][verdict] ?? .faint
        let lead = Line(verdict.rawValue, ink) + .spaces(9 - verdict.rawValue.count)
        return [lead + Line(check + ": ", .bold) + Line(message)]
            + (remedy.map { [.spaces(9) + Line($0)] } ?? [])
    }
}
