/// One row of the command table, from which parsing, help, the man page and completions all come.
struct Command: Sendable {
    enum Name: String, CaseIterable, Sendable {
        case watch, pair, status, sync, pause, resume, files
        case nearby, visible, invite, accept, decline, peers, unpair, relay
        case list, new, title, review, conflicts, trash, purge, deletions
        case log, show, diff, blame, restore, undo, search, export
        case share, members, unshare, storage, fetch
        case mailbox
        case web, doctor, service, client, editor, completions, manual, help
    }

    /// Whether the command takes `operands` all together or not at all, as `peers address NAME HOST:PORT`.
    var operandsGoTogether: Bool = false
    let name: Name
    let operands: [Operand]
    let options: [Option]
    /// One line, in the imperative and without a full stop.
    let summary: String
    let details: String
    /// What follows `notefolder`.
    let example: String

    init(
        _ name: Name, _ operands: [Operand] = [], options: [Option] = [], summary: String, details: String,
        example: String
    ) {
        (self.name, self.operands, self.options) = (name, operands, options)
        (self.summary, self.details, self.example) = (summary, details, example)
    }

    var allOptions: [Option] { options + Option.common }

    /// Such as `title NOTE [TITLE]`.
    var signature: String {
        if operandsGoTogether { return "\(name) [\(operands.map(\.label).joined(separator: " "))]" }
        let words = operands.map {
            $0.repeats ? "\($0.label)..." : $0.isRequired ? $0.label : "[\($0.label)]"
        }
        return ([name.rawValue] + words).joined(separator: " ")
    }

    /// The whole command line, with the command's own options.
    var usage: String {
        (["notefolder", signature] + options.map { "[\($0.label)]" }).joined(separator: " ")
    }

    func takingOperandsTogether() -> Command {
        var command = self
        command.operandsGoTogether = true
        return command
    }
}

/// What a word on the command line stands for, which decides how it is checked and completed.
enum ValueKind: Equatable, Sendable {
    case text, code, directory, address, machineName, count, seconds, version, time, command
    case note, noteOrDeleted, noteOrSubfolder, attachment
    case peer, nearbyMachine, browser, relayAddress
    case reviewItem, mailbox
    case choice([String])
}

struct Operand: Sendable {
    let label: String
    let kind: ValueKind

    var isRequired: Bool = true
    /// Whether any number of words may stand for it. Only a command's last operand does that.
    var repeats: Bool = false

    init(_ label: String, _ kind: ValueKind = .text) {
        (self.label, self.kind) = (label, kind)
    }

    static let note: Operand = Operand("NOTE", .note)
    static let shared: Operand = Operand("PATH", .noteOrSubfolder)

    static func choice(_ words: String...) -> Operand {
        Operand(words.joined(separator: "|"), .choice(words))
    }

    var repeating: Operand {
        var operand = self
        operand.repeats = true
        return operand
    }

    var optional: Operand {
        var operand = self
        operand.isRequired = false
        return operand
    }
}

struct Option: Sendable {
    /// With its dashes.
    let name: String
    let short: String?
    /// Nil for a plain switch.
    let value: Operand?
    let summary: String

    init(_ name: String, short: String? = nil, _ value: Operand? = nil, _ summary: String) {
        (self.name, self.short, self.value, self.summary) = (name, short, value, summary)
    }

    /// Such as `--at V`.
    var label: String { value.map { "\(name) \($0.label)" } ?? name }

    /// The label with its short form, for a list of options.
    var heading: String { short.map { "\($0), \(label)" } ?? label }
}
