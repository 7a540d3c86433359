import Basics

/// What may stand at the end of a half-typed command line, by the command table.
struct Completion {
    struct Candidate: Equatable {
        var word: Bytes
        var summary: String = ""
    }

    /// Whether the shell should offer directories itself.
    private(set) var wantsDirectories: Bool = false
    /// Not yet narrowed to what was typed, since each shell has its own way of matching.
    private(set) var candidates: [Candidate] = []

    /// - Parameters:
    ///   - words: The finished words after the program's name, without their quotes.
    ///   - lookUp: Gives the notes, versions or machines of the folder that the words name.
    init(after words: [Bytes], typing current: Bytes, lookUp: (ValueKind, Invocation) -> [Candidate]) {
        var (words, prefix) = (words, Bytes())
        if current.starts(with: "--".utf8), let equals = current.firstIndex(of: UInt8(ascii: "=")) {
            words.append(Bytes(current[..<equals]))
            prefix = Bytes(current[...equals])
        }
        guard let invocation = try? Invocation(beginning: words) else { return }
        /// A name with a control code in it is left out, as a shell would list it raw.
        func found(_ kind: ValueKind) -> [Candidate] {
            lookUp(kind, invocation).filter { Bytes($0.word.printable) == $0.word }
        }
        var kind = invocation.awaited?.value?.kind
        if kind == nil && (invocation.optionsHaveEnded || current.first != UInt8(ascii: "-")) {
            kind =
                invocation.command == nil
                ? .command : invocation.roles.dropFirst(invocation.operands.count).first?.kind
        }
        switch kind {
        case nil:
            guard prefix.isEmpty else { return }
            candidates = invocation.availableOptions.filter { !invocation.has($0) }
                .map { Candidate(word: Bytes($0.name), summary: $0.summary) }
        case .command:
            candidates = Command.all.map { Candidate(word: Bytes($0.name.rawValue), summary: $0.summary) }
        case .choice(let choices):
            candidates = choices.map { Candidate(word: Bytes($0)) }
            if invocation.command?.name == .review { candidates += found(.reviewItem) }
        case .directory: wantsDirectories = true
        case .mailbox where invocation.operand(0) != Bytes("remove"): wantsDirectories = true
        case .text, .code, .address, .relayAddress, .machineName, .count, .seconds: break
        case let kind?: candidates = found(kind)
        }
        for index in candidates.indices { candidates[index].word.insert(contentsOf: prefix, at: 0) }
    }

    /// The answer for a shell's script: `directories` or `words`, then a word and its summary on each line.
    func answer(spelling: (Candidate) -> Bytes?) -> Bytes {
        Bytes(wantsDirectories ? "directories\n" : "words\n")
            + candidates.compactMap(spelling).flatMap { $0 + [0x0A] }
    }
}

/// A command line as bash hands it to a completer: still quoted, and cut off at the cursor.
struct BashLine {
    /// Without their quotes. The last is the one being typed, and may be empty.
    private(set) var words: [Bytes] = [[]]
    /// The quotation mark that is open at the cursor.
    private(set) var openQuote: UInt8?

    init(_ line: Bytes) {
        let (single, double, backslash) = (UInt8(ascii: "'"), UInt8(ascii: "\""), UInt8(ascii: "\\"))
        var (isEscaped, isInWord) = (false, false)
        for byte in line {
            if isEscaped {
                if openQuote == double && !BashLine.specialInQuotes.contains(byte) { add(backslash) }
                add(byte)
                isEscaped = false
            } else if byte == openQuote {
                openQuote = nil
            } else if byte == backslash && openQuote != single {
                isEscaped = true
            } else if openQuote == nil && (byte == single || byte == double) {
                openQuote = byte
            } else if openQuote == nil && " \t\n".utf8.contains(byte) {
                if isInWord { words.append([]) }
                isInWord = false
                continue
            } else {
                add(byte)
            }
            isInWord = true
        }
    }

    /// What bash should put in place of `tail`, the end of `line` that it means to replace, to spell `word`.
    /// Nil if the line does not begin that word.
    static func replacement(of tail: Bytes, in line: Bytes, toSpell word: Bytes) -> Bytes? {
        let before = BashLine(Bytes(line.dropLast(tail.count)))
        guard word.starts(with: BashLine(line).words.last ?? []) else { return nil }
        return word.dropFirst(before.words.last?.count ?? 0).flatMap { byte -> Bytes in
            switch (before.openQuote, byte) {
            case (nil, _): byte.isPlainInShell ? [byte] : [0x5C, byte]
            case (0x27, 0x27): Bytes("'\\''")
            case (0x22, UInt8(ascii: "!")): Bytes("\"\\!\"")
            case (0x22, _) where specialInQuotes.contains(byte): [0x5C, byte]
            default: [byte]
            }
        }
    }

    private static let specialInQuotes = Bytes("\"\\$`")

    private mutating func add(_ byte: UInt8) {
        words[words.count - 1].append(byte)
    }
}
