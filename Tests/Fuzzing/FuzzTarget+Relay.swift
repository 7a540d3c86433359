import Basics
import PeerLink

extension FuzzTarget {
    /// What a relay hears on four lines, the tokens that legs show, and addresses as they are typed.
    /// A step's low two bits pick the line, and the others how many seconds pass before it.
    static let relay: FuzzTarget = FuzzTarget("relay", seeds: relaySeeds) { input in
        var limits = RelayLimits()
        (limits.links, limits.linesPerMachine, limits.callsPerLine) = (3, 1, 2)
        var (desk, random) = (RelayDesk(secret: secret, limits: limits), SeededRandom(seed: 1))
        var (now, linkCount, isAccepted): (Int64, Int, Bool) = (0, 0, false)
        var (lines, trusted, tokens): ([Int], Set<Int>, [ID]) = ([0, 1, 2, 3], [], [])
        func replace(_ line: Int) {
            desk.lineEnded(line)
            lines[line % 4] = line + 4
        }
        for (action, bytes) in Script(reading: input).steps {
            now += Int64(action >> 2) * 1000
            let line = lines[Int(action & 3)]
            if let address = try accepted({ try RelayAddress(typed: String(decoding: bytes, as: UTF8.self)) })
            {
                try require(RelayAddress(parsing: Bytes(address.text)) == address, "an address round-trips")
                try require(
                    RelayAddress.concealed(in: address.text) == "relay://...", "a secret is concealed")
                try requirePrintable(address.text)
                isAccepted = true
            } else if bytes.count == 1, tokens.indices.contains(Int(bytes[0])) {
                if case .second = desk.arrive(with: tokens[Int(bytes[0])], at: now) { linkCount += 1 }
            } else if case .relay(let message) = try accepted({ try LinkMessage(decoding: bytes) }) {
                isAccepted = true
                if message == .hello(secret: secret) { trusted.insert(line) }
                let effects = try accepted {
                    try desk.receive(message, on: line, from: machine(line % 4 % 3), at: now, using: &random)
                }
                if effects == nil { replace(line) }
                for effect in effects ?? [] {
                    switch effect {
                    case .refuse(let refused, _): replace(refused)
                    case .send(let sent, let receiver):
                        try require(trusted.contains(receiver), "only a line with the secret is served")
                        if case .ring(let token) = sent { tokens.append(token) }
                        if case .accepted(let token) = sent { tokens.append(token) }
                    }
                }
            }
            try require(
                linkCount <= min(limits.links, tokens.count / 2), "links are bounded, and need tokens")
        }
        for line in lines { desk.lineEnded(line) }
        for _ in 0..<linkCount { desk.linkEnded() }
        _ = desk.expire(at: now + limits.callMillis)
        try require(desk.isEmpty, "a relay keeps nothing")
        return isAccepted
    }
}

private let secret: ID = ID(high: 5, low: 6)

private func machine(_ number: Int) -> ID { ID(high: 0, low: UInt64(number)) }

@Sendable private func relaySeeds() -> [Bytes] {
    func step(_ action: UInt8, _ message: RelayMessage) -> Script.Step {
        (action, LinkMessage.relay(message).encoded())
    }
    let greetings = (0...2).map { step($0, .hello(secret: secret)) }
    let addresses = ["relay.example", "2001:db8::1", "192.0.2.1"].map {
        RelayAddress(place: Address(host: $0, port: 300), fingerprint: machine(1), secret: secret)
    }
    let scripts: [[Script.Step]] = [
        greetings + [step(0, .call(.machine(machine(1)))), (0, [0]), (0, [1]), (0, [1])],
        greetings + [
            step(1, .offers([1234, 7])), step(2, .offers([7])), step(0, .call(.offer(7))), (60, [0]),
        ],
        greetings + (0...3).map { _ in step(2, .call(.machine(machine(0)))) } + [
            step(3, .hello(secret: secret))
        ],
        [step(0, .hello(secret: .zero)), step(1, .call(.offer(7))), step(2, .ring(token: secret))],
        addresses.map { (0, Bytes($0.text)) },
    ]
    return scripts.map { Script($0).input }
}
