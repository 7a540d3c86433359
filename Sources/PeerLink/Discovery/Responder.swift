import Basics
import Posix

/// Decides what to answer on one interface and IP version, to whom and when (RFC 6762, sections 5.4 to 8).
package struct Responder {
    /// No record is multicast twice within this time. An answer that comes too soon waits.
    package static let repeatMillis: Int64 = 1000
    /// Many machines answer for a shared pointer, so each waits a random while.
    package static let spreadMillis: ClosedRange<Int64> = 20...120
    /// The wait for the rest of an asker's known answers.
    package static let continuationMillis: ClosedRange<Int64> = 400...500
    package static let pendingLimit: Int = 32
    private static let memoryLimit: Int = 256
    private static let oneShotLifeSeconds: UInt32 = 10

    private struct Request: Hashable {
        let question: DNSQuestion
        /// Nil where it does not matter who asked, so that all those askers share one answer.
        let asker: SocketAddress?
        let isUnicast: Bool
    }

    private struct Debt {
        var records: Set<DNSRecord>
        var dueMillis: Int64
    }

    /// The interface's addresses at which this machine listens.
    package let ips: [Bytes]

    private var pending: [Request: Debt] = [:]
    private var announcements: [Int64] = []
    /// When each record was last multicast.
    private var sentMillis: [DNSRecord: Int64] = [:]

    package init(ips: [Bytes]) {
        self.ips = ips
    }

    package var nextDeadline: Int64? {
        earlier(pending.values.lazy.map(\.dueMillis).min(), announcements.first)
    }

    package mutating func announce(at now: Int64) {
        announcements = [now, now + Responder.repeatMillis]
    }

    /// - Parameter asker: Nil if it cannot be answered directly.
    package mutating func hear(
        _ query: DNSMessage, from asker: SocketAddress? = nil, advert: Advert, at now: Int64,
        using random: inout some RandomNumberGenerator
    ) {
        if let asker, query.questions.isEmpty {
            for (request, debt) in pending where request.asker == asker {
                let records = Responder.news(in: Array(debt.records), to: query)
                let waitMillis =
                    query.isContinued ? Int64.random(in: Responder.continuationMillis, using: &random) : 0
                pending[request] =
                    records.isEmpty
                    ? nil : Debt(records: records, dueMillis: max(debt.dueMillis, now + waitMillis))
            }
        }
        for question in query.questions {
            let records = Responder.news(in: advert.answers(to: question, ips: ips), to: query)
            // What has not been multicast for a quarter of its life goes to everyone, to keep their caches fresh.
            let isUnicast =
                asker != nil && query.unicastQuestions.contains(question)
                && records.allSatisfy { isFresh($0, at: now) }
            let request = Request(
                question: question, asker: isUnicast || query.isContinued ? asker : nil, isUnicast: isUnicast)
            guard !records.isEmpty, pending[request] != nil || pending.count < Responder.pendingLimit else {
                continue
            }
            let isShared = question.name == Advert.service || question.name == Advert.allServices
            let wait =
                query.isContinued ? Responder.continuationMillis : isShared ? Responder.spreadMillis : 0...0
            pending[request, default: Debt(records: [], dueMillis: now + .random(in: wait, using: &random))]
                .records.formUnion(records)
        }
    }

    /// The answers that `query` does not know with at least half their life left. Unique records of one type go
    /// together or not at all, since a part of the set would flush the rest from caches.
    private static func news(in answers: [DNSRecord], to query: DNSMessage) -> Set<DNSRecord> {
        let unknown = answers.filter { answer in
            !query.answers.contains { $0.matches(answer) && $0.lifeSeconds >= answer.lifeSeconds / 2 }
        }
        let sets = unknown.filter(\.isUnique).map(\.type)
        return Set(unknown + answers.filter { $0.isUnique && sets.contains($0.type) })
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

    /// What to multicast now.
    package mutating func takeDue(advert: Advert, at now: Int64) -> [DNSMessage] {
        guard let due = nextDeadline, now >= due else { return [] }
        var messages: [DNSMessage] = []
        if let first = announcements.first, now >= first {
            announcements.removeFirst()
            let listing = ips.isEmpty ? [] : advert.listing
            if !listing.isEmpty, freeMillis(for: listing) <= now {
                let records = listing + advert.additionals(for: listing, ips: ips)
                messages.append(DNSMessage(isResponse: true, answers: records))
                noteMulticast(of: records, at: now)
            }
        }
        for request in pending.keys where !request.isUnicast {
            guard let debt = pending[request], now >= debt.dueMillis else { continue }
            let answers = advert.answers(to: request.question, ips: ips).filter(debt.records.contains)
            let free = freeMillis(for: answers)
            guard free <= now else {
                pending[request]?.dueMillis = free
                continue
            }
            pending[request] = nil
            guard
                sentMillis.values.count(where: { now - $0 < Responder.repeatMillis }) < 2
                    * Responder.pendingLimit,
                let message = response(answers, advert)
            else { continue }
            messages.append(message)
            noteMulticast(of: answers, at: now)
        }
        return messages
    }

    /// What to send now to askers who wanted a direct answer.
    package mutating func takeDueUnicast(advert: Advert, at now: Int64) -> [(
        message: DNSMessage, asker: SocketAddress
    )] {
        var replies: [(message: DNSMessage, asker: SocketAddress)] = []
        for (request, debt) in pending where request.isUnicast && now >= debt.dueMillis {
            pending[request] = nil
            let answers = advert.answers(to: request.question, ips: ips).filter(debt.records.contains)
            if let asker = request.asker, let message = response(answers, advert) {
                replies.append((message, asker))
            }
        }
        return replies
    }

    /// Everyone has heard `records` now, so nobody is owed them any more.
    private mutating func noteMulticast(of records: [DNSRecord], at now: Int64) {
        if sentMillis.count >= Responder.memoryLimit {
            sentMillis = sentMillis.filter { now - $0.value < Responder.repeatMillis }
        }
        for record in records { sentMillis[record] = now }
        pending = pending.compactMapValues { debt in
            let rest = debt.records.subtracting(records)
            return rest.isEmpty ? nil : Debt(records: rest, dueMillis: debt.dueMillis)
        }
    }

    /// Whether `record` was multicast within a quarter of its life.
    private func isFresh(_ record: DNSRecord, at now: Int64) -> Bool {
        sentMillis[record].map { now - $0 < Int64(record.lifeSeconds) * 1000 / 4 } ?? false
    }

    /// From when all of `records` may be multicast again.
    private func freeMillis(for records: [DNSRecord]) -> Int64 {
        records.compactMap { sentMillis[$0] }.max().map { $0 + Responder.repeatMillis } ?? .min
    }

    private func response(_ answers: [DNSRecord], _ advert: Advert) -> DNSMessage? {
        answers.isEmpty
            ? nil
            : DNSMessage(
                isResponse: true, answers: answers, additionals: advert.additionals(for: answers, ips: ips))
    }
}
