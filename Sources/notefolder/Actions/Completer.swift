import Basics
import FolderAPI
import FolderWeb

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

    static func candidates(inReview reply: ReviewList) -> [Completion.Candidate] {
        reply.items.map {
            Completion.Candidate(
                word: $0.id, summary: "\($0.path) (\($0.kind.rawValue))")
        }
    }

    private static func lookUp(_ kind: ValueKind, _ invocation: Invocation) -> [Completion.Candidate] {
        guard let place = try? Place(invocation[.folder]) else { return [] }
        func ask<Asked: Request>(_ request: Asked) -> Asked.Reply {
            (try? place.perform(request)) ?? Asked.Reply()
        }
        func paths(_ paths: [Path]) -> [Completion.Candidate] {
            Set(paths.map(place.paths.typed)).sorted()
                .map {
                    Completion.Candidate(
                        word: $0.bytes.first == UInt8(ascii: "-") ? Bytes("./") + $0.bytes : $0.bytes)
                }
        }
        /// A name that two machines have is of no use, so `other` stands in.
        func machines(_ entries: [(name: Bytes, other: String)]) -> [Completion.Candidate] {
            entries.map { machine in
                let isShared = entries.count { $0.name == machine.name } > 1
                return isShared
                    ? Completion.Candidate(word: Bytes(machine.other), summary: machine.name.printable)
                    : Completion.Candidate(word: machine.name)
            }
        }
        switch kind {
        case .note: return paths(ask(ListRequest()).notes.map(\.path))
        case .noteOrSubfolder:
            let notes = ask(ListRequest()).notes.map(\.path)
            return paths(notes + notes.flatMap(\.ancestors))
        case .noteOrDeleted:
            return paths(ask(ListRequest()).notes.map(\.path) + ask(TrashRequest()).notes.map(\.path))
        case .attachment:
            return paths(ask(ListRequest()).attachments.filter { !$0.isHere }.map(\.path))
        case .peer: return machines(ask(StatusRequest()).peers.map { ($0.name, $0.id.shortID) })
        case .nearbyMachine:
            // A key press should not be what puts this machine on the network.
            guard ask(StatusRequest()).isWatching else { return [] }
            return machines(ask(NearbyRequest()).machines.map { ($0.name, Bytes($0.address).printable) })
        case .browser:
            let devices = (try? WebStore(directory: place.home.webDirectory).doorman().devices) ?? []
            return devices.map { Completion.Candidate(word: $0.name) }
        case .mailbox: return ask(StatusRequest()).mailboxes.map { Completion.Candidate(word: $0.place) }
        case .reviewItem: return candidates(inReview: ask(ReviewRequest()))
        case .version:
            guard let note = invocation.operand(0).flatMap({ try? place.note($0) }) else { return [] }
            let clock = Console().views.clock
            return ask(LogRequest { ($0.note, $0.limit) = (note, 30) }).versions.map {
                Completion.Candidate(
                    word: Bytes($0.id.shortID), summary: "\(clock.shown($0.time)) \($0.author.printable)"
                )
            }
        default: return []
        }
    }
}
