import Basics

/// Decides what to multicast on one interface and IP version, and when (RFC 6762, sections 6 to 8).
package struct Responder {
    /// No record is multicast twice within this time. An answer that comes too soon waits.
    package static let repeatMillis: Int64 = 1000
    /// Many machines answer for a shared pointer, so each waits a random while.
    package static let spreadMillis: ClosedRange<Int64> = 20...120
    package static let pendingLimit: Int = 32
    private static let oneShotLifeSeconds: UInt32 = 10

    /// The interface's addresses at which this machine listens.
    package let ips: [Bytes]

    private var pending: [DNSQuestion: Int64] = [:]
    private var announcements: [Int64] = []
    private var recent: [(record: DNSRecord, millis: Int64)] = []

    package init(ips: [Bytes]) {
        self.ips = ips
    }

    package var nextDeadline: Int64? { earlier(pending.values.min(), announcements.first) }

    package mutating func announce(at now: Int64) {
        announcements = [now, now + Responder.repeatMillis]
    }

    package mutating func hear(
        _ query: DNSMessage, advert: Advert, at now: Int64, using random: inout some RandomNumberGenerator
    ) {
        for question in query.questions
        where pending[question] == nil && pending.count < Responder.pendingLimit {
            let isNews = advert.answers(to: question, ips: ips).contains { answer in
                !query.answers.contains { $0.matches(answer) && $0.lifeSeconds >= answer.lifeSeconds / 2 }
            }
            guard isNews else { continue }
            let isShared = question.name == Advert.service || question.name == Advert.allServices
            pending[question] = now + (isShared ? .random(in: Responder.spreadMillis, using: &random) : 0)
        }
    }

    /// The direct reply to a plain DNS resolver, which asks from a port of its own.
    package func reply(toOneShot query: DNSMessage, advert: Advert) -> DNSMessage? {
        guard query.questions.count == 1,
            var reply = response(advert.answers(to: query.questions[0], ips: ips), advert)
        else { return nil }
        func plain(_ record: DNSRecord) -> DNSRecord {
            DNSRecord(record.name, record.content, lifeSeconds: Responder.oneShotLifeSeconds, isUnique: false)
        }
        (reply.id, reply.questions) = (query.id, query.questions)
        (reply.answers, reply.additionals) = (reply.answers.map(plain), reply.additionals.map(plain))
        return reply
    }

    /// Withdraws the listing. Nil if there was none.
    package func goodbye(_ advert: Advert) -> DNSMessage? {
        let records = advert.listing.map {
            DNSRecord($0.name, $0.content, lifeSeconds: 0, isUnique: $0.isUnique)
        }
        return records.isEmpty || ips.isEmpty ? nil : DNSMessage(isResponse: true, answers: records)
    }

    package mutating func takeDue(advert: Advert, at now: Int64) -> [DNSMessage] {
        guard let due = nextDeadline, now >= due else { return [] }
        recent.removeAll { now - $0.millis >= Responder.repeatMillis }
        var messages: [DNSMessage] = []
        if let first = announcements.first, now >= first {
            announcements.removeFirst()
            let listing = ips.isEmpty ? [] : advert.listing
            if !listing.isEmpty, freeMillis(for: listing) == nil {
                let records = listing + advert.additionals(for: listing, ips: ips)
                messages.append(DNSMessage(isResponse: true, answers: records))
                recent += records.map { ($0, now) }
                pending[DNSQuestion(Advert.service, .pointer)] = nil
            }
        }
        for (question, due) in pending where now >= due {
            let answers = advert.answers(to: question, ips: ips)
            pending[question] = freeMillis(for: answers)
            guard pending[question] == nil, recent.count < 2 * Responder.pendingLimit,
                let message = response(answers, advert)
            else { continue }
            messages.append(message)
            recent += answers.map { ($0, now) }
        }
        return messages
    }

    /// When all of `records` may be sent again, or nil if they may now.
    private func freeMillis(for records: [DNSRecord]) -> Int64? {
        recent.last { records.contains($0.record) }.map { $0.millis + Responder.repeatMillis }
    }

    private func response(_ answers: [DNSRecord], _ advert: Advert) -> DNSMessage? {
        answers.isEmpty
            ? nil
            : DNSMessage(
                isResponse: true, answers: answers, additionals: advert.additionals(for: answers, ips: ips))
    }
}
