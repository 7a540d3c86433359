import Basics

/// Answers the completion scripts.
enum Completer {
    /// `words` are the shell's name and then, for bash, the line and the part of it to replace; for the
    /// others, the finished words and the current one.
    static func answer(_ words: [Bytes]) -> Bytes {
        guard words.count >= 2, let last = words.last else { return [] }
        if words[0] == Bytes("bash") {
            let typed = BashLine(words[1]).words
            return Completion(after: typed.dropFirst().dropLast(), typing: typed.last ?? [], lookUp: lookUp)
                .answer { BashLine.replacement(of: last, in: words[1], toSpell: $0.word) }
        }
        return Completion(after: words.dropFirst().dropLast(), typing: last, lookUp: lookUp).answer {
            candidate in
            let summary = Bytes(candidate.summary)
            guard words[0] == Bytes("zsh") else { return candidate.word + [0x09] + summary }
            let word = candidate.word.flatMap { byte -> Bytes in
                ":\\".utf8.contains(byte) ? [0x5C, byte] : [byte]
            }
            return word + (summary.isEmpty ? [] : Bytes(":") + summary)
        }
    }

    static func candidates(inReview reply: JSON) -> [Completion.Candidate] {
        reply["items"].items.map {
            Completion.Candidate(
                word: $0["id"].bytes ?? [], summary: "\($0["path"].shown) (\($0["kind"].shown))")
        }
    }

    private static func lookUp(_ kind: ValueKind, _ invocation: Invocation) -> [Completion.Candidate] {
        guard let place = try? Place(invocation[.folder]) else { return [] }
        func ask(_ request: JSON) -> JSON { (try? place.perform(request)) ?? .null }
        func paths(_ entries: [JSON]) -> [Completion.Candidate] {
            Set(entries.compactMap { $0["path"].bytes }.map { place.paths.typed(Path($0)) }).sorted()
                .map {
                    Completion.Candidate(
                        word: $0.bytes.first == UInt8(ascii: "-") ? Bytes("./") + $0.bytes : $0.bytes)
                }
        }
        /// A name that two machines have is of no use, so `other` stands in.
        func machines(_ entries: [JSON], other: (JSON) -> String) -> [Completion.Candidate] {
            entries.map { machine in
                let isShared = entries.count { $0["name"] == machine["name"] } > 1
                return isShared
                    ? Completion.Candidate(word: Bytes(other(machine)), summary: machine["name"].shown)
                    : Completion.Candidate(word: machine["name"].bytes ?? [])
            }
        }
        switch kind {
        case .note: return paths(ask(["command": "list"])["notes"].items)
        case .noteOrDeleted:
            return paths(ask(["command": "list"])["notes"].items + ask(["command": "trash"])["notes"].items)
        case .attachment:
            return paths(ask(["command": "list"])["attachments"].items.filter { !$0["held"].isTrue })
        case .peer: return machines(ask(["command": "status"])["peers"].items) { $0["id"].shortID }
        case .nearbyMachine:
            // A key press should not be what puts this machine on the network.
            guard ask(["command": "status"])["watching"].isTrue else { return [] }
            return machines(ask(["command": "nearby"])["machines"].items) { $0["address"].shown }
        case .reviewItem: return candidates(inReview: ask(["command": "review"]))
        case .version:
            guard let note = invocation.operand(0).flatMap({ try? place.note($0) }) else { return [] }
            let clock = Console().views.clock
            return ask(["command": "log", "note": JSON(note), "limit": 30])["versions"].items.map {
                Completion.Candidate(
                    word: Bytes($0["id"].shortID), summary: "\(clock.shown($0["time"])) \($0["author"].shown)"
                )
            }
        default: return []
        }
    }
}
