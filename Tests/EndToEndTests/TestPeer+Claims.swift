import Basics
import SyncCore
import Testing

/// What a guest says about a share that any member may carry.
extension TestPeer {
    /// Sends a message, and returns the first of what comes after it that `pick` takes.
    private func exchange<Value>(_ message: Message, picking pick: (Message) -> Value?) throws -> Value {
        let before = messages.count
        try send(message)
        try run(until: "an answer") { messages[before...].contains { pick($0) != nil } }
        return try #require(messages[before...].compactMap(pick).first)
    }

    /// Opens the share on this link, and gets all its files.
    func claimAll() throws -> [Path: (file: ID, state: FileState)] {
        _ = try exchange(.format(.current)) {
            if case .carried(_, .welcome(let welcome)) = $0 { welcome } else { nil }
        }
        let marks = try exchange(.carried(share: share, .survey(Survey(of: [:])))) {
            if case .carried(_, .notices(let notices)) = $0 { notices.marks } else { nil }
        }
        var states: [Path: (file: ID, state: FileState)] = [:]
        for answer in try claim(marks.keys.map { Claim(file: $0) }) {
            if case .state(let state) = answer.outcome { states[state.path] = (answer.file, state) }
        }
        return states
    }

    func claim(_ claims: [Claim]) throws -> [Answer] {
        try exchange(.carried(share: share, .claims(Claims(claims)))) {
            if case .carried(_, .answers(let answers)) = $0 { answers } else { nil }
        }
    }

    func fetch(_ blob: ID) throws -> Bytes? {
        try exchange(.fetch(blob: blob, piece: 0)) { message -> [Bytes?]? in
            if case .piece(blob, 0, let bytes) = message { [bytes] } else { nil }
        }[0]
    }
}
