import Basics
import PeerLink
import Posix
import Testing

/// The rules by which RFC 6762 keeps traffic down: back-off, known answers, the unicast bit and lifetimes.
@Suite struct MulticastTrafficTests {
    private let advert: Advert = .sample()
    private let listing: DNSQuestion = Advert.listingQuestion
    private let asker: SocketAddress = SocketAddress(ip: [192, 0, 2, 9], port: 5353)
    private let bystander: SocketAddress = SocketAddress(ip: [192, 0, 2, 8], port: 5353)
    private var responder: Responder = Responder(ips: [[192, 0, 2, 1], [192, 0, 2, 2]])
    private var random: SeededRandom = SeededRandom(seed: 1)

    private mutating func hear(
        _ questions: [DNSQuestion], knowing known: [DNSRecord] = [], from source: SocketAddress?,
        unicast: Bool = false, continued: Bool = false, at now: Int64 = 0
    ) throws {
        var query = DNSMessage(isResponse: false, questions: questions, answers: known)
        (query.unicastQuestions, query.isContinued) = (unicast ? Set(questions) : [], continued)
        responder.hear(
            try DNSMessage(decoding: query.encoded()), from: source, advert: advert, at: now, using: &random)
    }

    private mutating func multicast(at now: Int64) -> [DNSType] {
        responder.takeDue(advert: advert, at: now).flatMap(\.answers).map(\.type)
    }

    @Test func theBitsAreWhereTheStandardPutsThem() throws {
        let packet: Bytes = [0, 0, 2, 0, 0, 1, 0, 0, 0, 0, 0, 0, 5] + Bytes("local") + [0, 0, 12, 0x80, 1]
        let query = try DNSMessage(decoding: packet)
        #expect(query.isContinued && query.unicastQuestions == [DNSQuestion(Advert.domain, .pointer)])
        #expect(query.encoded() == packet)
    }

    @Test func recordsOfTheHostLastTwoMinutesAndOthersSeventyFive() {
        let records =
            advert.listing + advert.answers(to: DNSQuestion(advert.host, .ipv4), ips: [[192, 0, 2, 1]])
        #expect(records.map(\.type) == [.pointer, .service, .text, .ipv4])
        #expect(records.map(\.lifeSeconds) == [4500, 120, 4500, 120])
    }

    @Test mutating func aUnicastQuestionIsAnsweredDirectlyWhileOthersCachesAreFresh() throws {
        var routes: [String] = []
        for (now, source) in [(0, asker), (29_999, asker), (30_000, asker), (32_000, nil)]
            as [(Int64, SocketAddress?)]
        {
            try hear([DNSQuestion(advert.instance, .service)], from: source, unicast: true, at: now)
            routes += multicast(at: now).map { _ in "group" }
            routes += responder.takeDueUnicast(advert: advert, at: now).map {
                $0.asker == asker ? "asker" : "other"
            }
        }
        #expect(routes == ["group", "asker", "group", "group"] && responder.nextDeadline == nil)
    }

    @Test mutating func onlyWhatIsNotKnownIsAnsweredAndASetStaysWhole() throws {
        try hear([DNSQuestion(advert.instance, .any)], knowing: [advert.listing[2]], from: asker)
        #expect(multicast(at: 0) == [.service])
        let question = DNSQuestion(advert.host, .ipv4)
        try hear([question], knowing: [advert.answers(to: question, ips: responder.ips)[0]], from: asker)
        #expect(multicast(at: 0) == [.ipv4, .ipv4])
    }

    @Test(arguments: [true, false]) mutating func laterKnownAnswersCountOnlyFromTheAsker(isAsker: Bool) throws
    {
        try hear([listing], from: asker, continued: true)
        #expect(Responder.continuationMillis.contains(try #require(responder.nextDeadline)))
        try hear([], knowing: [advert.listing[0]], from: isAsker ? asker : bystander, at: 100)
        #expect(multicast(at: 399) == [])
        #expect(multicast(at: 500) == (isAsker ? [] : [.pointer]))
    }

    @Test mutating func whatOneAskerKnowsIsStillSentForAnother() throws {
        try hear([listing], from: asker, continued: true)
        try hear([listing], from: bystander)
        try hear([], knowing: [advert.listing[0]], from: asker)
        #expect(multicast(at: 120) == [.pointer] && responder.nextDeadline == nil)
    }

    @Test func aListingIsKnownOnItsInterfaceForHalfItsLifeUnlessInDoubt() {
        var cache = RecordCache()
        _ = cache.hear(DNSMessage(isResponse: true, answers: advert.listing), interface: 1, at: 0)
        let lives = [0, 2_250_000, 2_250_001].map {
            cache.knownListings(interface: 1, at: $0).map(\.lifeSeconds)
        }
        #expect(lives == [[4500], [2250], []] && cache.knownListings(interface: 2, at: 0).isEmpty)
        cache.doubtListings(heardBefore: 1, until: 3200)
        #expect(cache.knownListings(interface: 1, at: 2000).isEmpty)
    }

    @Test func manyKnownAnswersRunOnOverPacketsThatFitTheLink() {
        let known = (0..<40).map {
            Advert.sample(name: String(repeating: "n", count: 63), token: $0).listing[0]
        }
        let other = DNSQuestion(Advert.name(ofOffer: 1), .service)
        let queries = DNSMessage.queries([listing, other], knownListings: known)
        #expect(queries.map(\.questions) == [[other], [listing], [], []])
        #expect(
            queries.map(\.isContinued) == [false, true, true, false] && queries.flatMap(\.answers) == known)
        #expect(queries.allSatisfy { $0.encoded().count <= 1452 && $0.unicastQuestions.isEmpty })
        #expect(DNSMessage.queries([other], knownListings: known).map(\.answers) == [[]])
    }

    @Test func aLateQuestionStillDoublesTheGapAndARestartWaitsASecond() {
        var schedule = QuerySchedule()
        schedule.ask([], delayed: [listing], by: 70, at: 0)
        var deadlines = [schedule.nextDeadline]
        for now: Int64 in [70, 1570] {
            _ = schedule.takeDue(at: now)
            deadlines.append(schedule.nextDeadline)
        }
        schedule.restart(listing, at: 1600)
        #expect(deadlines + [schedule.nextDeadline] == [70, 1070, 4570, 2570])
    }
}
