import Basics

/// What a relay decides, without I/O: who is let in, who is where, and which two connections belong together.
///
/// A line is named by a number that is never used again. Its machine is the one whose key the TLS handshake
/// proved, so nobody can wait under another's name.
package struct RelayDesk {
    package enum Effect: Equatable {
        case send(RelayMessage, to: Int)
        /// Ends a line, which the desk has forgotten already.
        case refuse(Int, Refusal)
    }

    private struct Line {
        let machine: ID
        var offers: [Int] = []
        /// How many of the calls that wait are from or to it.
        var calls: Int = 0
    }

    /// One of the two tokens of a call that waits.
    private struct Half {
        let line: Int
        let partner: ID
        let expiryMillis: Int64
        var hasArrived: Bool = false
    }

    private let secret: ID
    private let limits: RelayLimits
    private var lines: [Int: Line] = [:]
    /// The lines of each machine and each offer, oldest first.
    private var directory: [Callee: [Int]] = [:]
    private var halves: [ID: Half] = [:]
    private var linkCount: Int = 0

    package init(secret: ID, limits: RelayLimits) {
        (self.secret, self.limits) = (secret, limits)
    }

    package var isEmpty: Bool { lines.isEmpty && directory.isEmpty && halves.isEmpty && linkCount == 0 }

    package func hasAdmitted(_ line: Int) -> Bool { lines[line] != nil }

    /// - Throws: If the message is out of turn. The line must then be closed.
    package mutating func receive(
        _ message: RelayMessage, on line: Int, from machine: ID, at now: Int64,
        using random: inout some RandomNumberGenerator
    ) throws -> [Effect] {
        switch (message, hasAdmitted(line)) {
        case (.hello(let shown), false): return admit(line, of: machine, showing: shown)
        case (.offers(let numbers), true):
            setOffers(numbers.withoutRepeats, of: line)
            return []
        case (.call(let callee), true): return call(callee, from: line, at: now, using: &random)
        default: throw MalformedData.outOfTurn
        }
    }

    package mutating func lineEnded(_ line: Int) {
        setOffers([], of: line)
        if let machine = lines.removeValue(forKey: line)?.machine { unlist(line, as: .machine(machine)) }
    }

    package enum Arrival: Equatable {
        case unknown
        /// It is to wait for the other half.
        case first
        /// It forms a link with the connection that showed this token, until `linkEnded`.
        case second(joining: ID)
    }

    /// A connection has shown `token`, which is good once.
    package mutating func arrive(with token: ID, at now: Int64) -> Arrival {
        guard let half = halves[token], !half.hasArrived, now < half.expiryMillis else { return .unknown }
        guard halves[half.partner]?.hasArrived == true else {
            halves[token]?.hasArrived = true
            return .first
        }
        forget(token)
        forget(half.partner)
        linkCount += 1
        return .second(joining: half.partner)
    }

    package mutating func linkEnded() {
        linkCount -= 1
    }

    /// Drops the calls that have waited too long, and returns their tokens.
    /// - Complexity: O(n) in the calls that wait.
    package mutating func expire(at now: Int64) -> [ID] {
        let tokens = halves.filter { now >= $0.value.expiryMillis }.map(\.key)
        for token in tokens { forget(token) }
        return tokens
    }

    private mutating func admit(_ line: Int, of machine: ID, showing shown: ID) -> [Effect] {
        // The comparison takes the same time however much is right.
        guard (shown.high ^ secret.high) | (shown.low ^ secret.low) == 0 else {
            return [.refuse(line, .wrongSecret)]
        }
        let surplus = directory[.machine(machine), default: []].dropLast(limits.linesPerMachine - 1)
        for old in surplus { lineEnded(old) }
        guard lines.count < limits.lines else { return [.refuse(line, .relayFull)] }
        lines[line] = Line(machine: machine)
        directory[.machine(machine), default: []].append(line)
        return surplus.map { .refuse($0, .duplicate) } + [.send(.welcome, to: line)]
    }

    private mutating func setOffers(_ numbers: [Int], of line: Int) {
        let old = lines[line]?.offers ?? []
        for number in old where !numbers.contains(number) { unlist(line, as: .offer(number)) }
        for number in numbers where !old.contains(number) {
            directory[.offer(number), default: []].append(line)
        }
        lines[line]?.offers = numbers
    }

    private mutating func call(
        _ callee: Callee, from line: Int, at now: Int64, using random: inout some RandomNumberGenerator
    ) -> [Effect] {
        guard let called = self.line(of: callee), called != line else { return [.send(.absent, to: line)] }
        guard linkCount + halves.count / 2 < limits.links,
            [line, called].allSatisfy({ lines[$0]?.calls ?? 0 < limits.callsPerLine })
        else { return [.send(.busy, to: line)] }
        let (near, far) = (ID(using: &random), ID(using: &random))
        for (token, partner, owner) in [(near, far, line), (far, near, called)] {
            halves[token] = Half(line: owner, partner: partner, expiryMillis: now + limits.callMillis)
            lines[owner]?.calls += 1
        }
        return [.send(.ring(token: far), to: called), .send(.accepted(token: near), to: line)]
    }

    /// A machine's newest line is the likeliest to be alive. An offer's number stays with the machine that
    /// named it first, so that nobody who sees a code can take its calls.
    private func line(of callee: Callee) -> Int? {
        guard let listed = directory[callee], let first = listed.first else { return nil }
        return listed.last { lines[$0]?.machine == lines[first]?.machine }
    }

    private mutating func unlist(_ line: Int, as callee: Callee) {
        directory[callee]?.removeAll { $0 == line }
        if directory[callee]?.isEmpty == true { directory[callee] = nil }
    }

    private mutating func forget(_ token: ID) {
        if let half = halves.removeValue(forKey: token) { lines[half.line]?.calls -= 1 }
    }
}
