import Basics
import NoteFolderKit
import PeerLink

/// A wrong command line. It ends the program with status 2.
struct UsageError: Error, Equatable, CustomStringConvertible {
    let description: String

    init(_ cause: String, in command: Command? = nil) {
        let help = command.map { "Usage: \($0.usage)\nExample: notefolder \($0.example)" }
        // A cause may quote a word that was put in the wrong place.
        description =
            RelayAddress.concealed(in: cause) + "\n" + (help ?? "Run `notefolder --help` for the commands.")
    }
}

/// A command line, sorted into a command, operands and options by the command table.
struct Invocation {
    private(set) var command: Command?
    private(set) var operands: [Bytes] = []
    private var values: [String: Bytes] = [:]
    /// The option whose value should come next.
    private(set) var awaited: Option?
    /// Whether `--` has been seen.
    private(set) var optionsHaveEnded: Bool = false

    /// Sorts words without asking that they make a whole command, for completion.
    init(beginning words: [Bytes]) throws(UsageError) {
        for word in words { try take(word) }
    }

    init(parsing words: [Bytes]) throws(UsageError) {
        try self.init(beginning: words)
        if has(.help) || has(.version) { return }
        if let awaited { throw UsageError("\(awaited.name) needs a value: \(awaited.label).", in: command) }
        guard let command else { throw UsageError("A command is needed.") }
        try checkOperands(of: command)
        try checkRewinding(of: command)
        for option in command.allOptions {
            if let word = self[option], let value = option.value {
                try check(word, as: value, for: option.name)
            }
        }
    }

    var availableOptions: [Option] { command?.allOptions ?? Option.common + [.version] }

    subscript(option: Option) -> Bytes? { values[option.name] }

    func has(_ option: Option) -> Bool { self[option] != nil }

    func operand(_ index: Int) -> Bytes? { index < operands.count ? operands[index] : nil }

    /// What each of `operands` stands for. In `review ID`, the action before the id is left out.
    var roles: [Operand] {
        guard let command else { return [] }
        let isBareID = command.name == .review && operands.count == 1 && Invocation.isID(operands[0])
        return isBareID ? Array(command.operands.dropFirst()) : command.operands
    }

    private static func isID(_ word: Bytes) -> Bool {
        !word.isEmpty && word.asciiLowercased.allSatisfy("0123456789abcdef".utf8.contains)
    }

    private mutating func take(_ word: Bytes) throws(UsageError) {
        if let option = awaited {
            values[option.name] = word
            awaited = nil
        } else if !optionsHaveEnded && word == Bytes("--") {
            optionsHaveEnded = true
        } else if !optionsHaveEnded && word.count > 1 && word[0] == UInt8(ascii: "-") {
            try take(option: word)
        } else if command == nil {
            guard let found = Command.named(word.printable) else { throw Invocation.unknownCommand(word) }
            command = found
        } else if command?.operands.last?.kind == .code && !operands.isEmpty {
            // A code that was read out may be typed with spaces.
            operands[operands.count - 1] += [0x20] + word
        } else {
            operands.append(word)
        }
    }

    private mutating func take(option word: Bytes) throws(UsageError) {
        let parts = word.split(separator: UInt8(ascii: "="), maxSplits: 1, omittingEmptySubsequences: false)
        let name = parts[0].printable
        guard let option = availableOptions.first(where: { $0.name == name || $0.short == name }) else {
            let cause =
                command.map { "`\($0.name)` has no option \(name)." }
                ?? "\(name) cannot come before a command."
            throw UsageError(
                cause + Spelling.hint(for: name, among: availableOptions.map(\.name)), in: command)
        }
        switch (option.value, parts.count) {
        case (nil, 1): values[option.name] = []
        case (nil, _): throw UsageError("\(option.name) takes no value.", in: command)
        case (_, 1): awaited = option
        default: values[option.name] = Bytes(parts[1])
        }
    }

    private func checkOperands(of command: Command) throws(UsageError) {
        if operands.count > command.operands.count, command.operands.last?.repeats != true {
            let advice = command.operands.isEmpty ? "" : " Put quotes around words that belong together."
            let extra = operands[command.operands.count].printable
            throw UsageError("`\(command.name)` did not expect \"\(extra)\".\(advice)", in: command)
        }
        for (word, operand) in zip(operands, roles) {
            try check(word, as: operand, for: "`\(command.name)`")
        }
        if let next = roles.dropFirst(operands.count).first,
            next.isRequired || ((command.operandsGoTogether || next.kind == .reviewItem) && !operands.isEmpty)
        {
            throw UsageError("`\(command.name)` needs \(next.label).", in: command)
        }
    }

    private func checkRewinding(of command: Command) throws(UsageError) {
        guard command.name == .undo else { return }
        if has(.since) {
            if has(.at) {
                throw UsageError("--at picks one change, and --since many. Give just one.", in: command)
            }
        } else if has(.by) {
            throw UsageError("--by goes with --since.", in: command)
        } else if operands.isEmpty {
            throw UsageError("`undo` needs a note, or --since T.", in: command)
        }
    }

    private func check(_ word: Bytes, as value: Operand, for taker: String) throws(UsageError) {
        let text = word.printable
        func refusal(_ wanted: String, hint: String = "") -> UsageError {
            UsageError("\(taker) takes \(wanted), not \"\(text)\".\(hint)", in: command)
        }
        switch value.kind {
        case .choice(let words) where !words.contains(text):
            throw refusal(words.joined(separator: " or "), hint: Spelling.hint(for: text, among: words))
        case .reviewItem where !Invocation.isID(word): throw refusal("an ID that `notefolder review` lists")
        case .count where (Int(text) ?? 0) < 1: throw refusal("a whole number above 0")
        case .seconds where !(0.001...1e9).contains(Double(text) ?? 0):
            throw refusal("a number of seconds above 0")
        case .address where Address(parsing: text) == nil:
            throw refusal("HOST:PORT, such as 192.0.2.7:22417 or [2001:db8::7]:22417")
        case .relayAddress where RelayAddress(parsing: word) == nil:
            throw UsageError(
                "\(taker) takes all of the address that `notefolder relay serve` gives.", in: command)
        case .time where LocalClock(nowMillis: 0, offsetSeconds: { _ in 0 }).start(of: text) == nil:
            throw refusal("a time such as 2h, 14:00, yesterday or 2026-12-01")
        case .machineName where !MachineName.isValid(word): throw refusal(MachineName.rule)
        case .command where Command.named(text) == nil: throw Invocation.unknownCommand(word)
        default: if word.isEmpty { throw UsageError("\(value.label) cannot be empty.", in: command) }
        }
    }

    /// Other tools' words for our commands.
    private static let synonyms: [String: String] = [
        "ls": "list", "init": "watch", "start": "watch", "serve": "watch", "run": "watch", "join": "pair",
        "history": "log", "cat": "show", "revert": "undo", "checkout": "restore", "push": "sync",
        "pull": "sync", "add": "new", "create": "new", "stop": "pause", "devices": "peers", "man": "manual",
        "version": "--version", "grep": "search", "find": "search",
    ]

    private static func unknownCommand(_ word: Bytes) -> UsageError {
        let text = word.printable
        let hint = Spelling.hint(
            for: synonyms[text] ?? text, among: Command.all.map(\.name.rawValue) + [Option.version.name])
        return UsageError("There is no command \"\(text)\".\(hint)")
    }
}
