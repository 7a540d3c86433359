import Basics

/// The codes that this machine has given out. Each is good for one guess and a limited time.
package struct OfferBook {
    package struct Offer: Equatable {
        package let ticket: Ticket
        package let code: PairingCode
        package let terms: Bytes
        package let expiryMillis: Int64
    }

    package static let lifeMillis: Int64 = 600_000
    /// How many ended offers are remembered, to tell a latecomer what became of theirs.
    private static let memory: Int = 16

    package private(set) var open: [Offer] = []
    private var ended: [(number: Int, refusal: Refusal)] = []

    package init() {}

    package var nextDeadline: Int64? { open.lazy.map(\.expiryMillis).min() }

    package mutating func add(
        _ ticket: Ticket, terms: Bytes, expiryMillis: Int64, using random: inout some RandomNumberGenerator
    ) -> PairingCode {
        let taken = Set(open.map(\.code.number) + ended.map(\.number))
        var number = Int.random(in: PairingCode.offerNumbers, using: &random)
        while taken.contains(number) { number += 1 }
        let code = PairingCode(number: number, using: &random)
        open.append(Offer(ticket: ticket, code: code, terms: terms, expiryMillis: expiryMillis))
        return code
    }

    /// Hands out an offer for its one guess.
    package mutating func spend(number: Int, at now: Int64) -> Offer? {
        end(.offerUsed) { $0.code.number == number && now < $0.expiryMillis }.first
    }

    /// Why `spend` gave nothing.
    package func refusal(for number: Int) -> Refusal {
        open.contains { $0.code.number == number }
            ? .offerExpired : ended.last { $0.number == number }?.refusal ?? .noOffer
    }

    package mutating func expire(at now: Int64) -> [Offer] {
        end(.offerExpired) { now >= $0.expiryMillis }
    }

    package mutating func withdraw(_ ticket: Ticket) {
        _ = end(.cancelled) { $0.ticket == ticket }
    }

    private mutating func end(_ refusal: Refusal, where isEnded: (Offer) -> Bool) -> [Offer] {
        guard open.contains(where: isEnded) else { return [] }
        let offers = open.filter(isEnded)
        open.removeAll(where: isEnded)
        ended = (ended + offers.map { ($0.code.number, refusal) }).suffix(OfferBook.memory)
        return offers
    }
}
