import Basics
import PeerLink
import Testing

extension Advert {
    static func sample(name: String = "attic", token: Int = 1) -> Advert {
        var random = SeededRandom(seed: token)
        var advert = Advert(name: Bytes(name), key: Bytes(repeating: 5, count: 32), token: random.bytes(6))
        advert.port = 7
        return advert
    }
}

@Suite struct DiscoveryTests {
    private let listing: DNSQuestion = DNSQuestion(Advert.service, .pointer)
    private let ips: [Bytes] = [
        [192, 0, 2, 1], [0x20, 1, 0x0D, 0xB8] + Bytes(repeating: 0, count: 11) + [1],
    ]

    /// What a fresh responder sends for `question`, as it comes off the wire.
    private func ask(_ question: DNSQuestion, of advert: Advert, knowing known: [DNSRecord] = []) throws
        -> [DNSMessage]
    {
        var (responder, random) = (Responder(ips: ips), SeededRandom(seed: 1))
        responder.hear(
            DNSMessage(isResponse: false, questions: [question], answers: known), advert: advert, at: 0,
            using: &random)
        return try responder.takeDue(advert: advert, at: 120).map { try DNSMessage(decoding: $0.encoded()) }
    }

    private func cache(of responses: [DNSMessage]) -> RecordCache {
        var cache = RecordCache()
        for response in responses { _ = cache.hear(response, interface: 1, at: 0) }
        return cache
    }

    @Test(arguments: ["attic", "a.b c", String(repeating: "é", count: 31)])
    func oneQuestionListsAMachineWithItsNameIdAndAddresses(name: String) throws {
        let advert = Advert.sample(name: name)
        let cache = cache(of: try ask(listing, of: advert))
        let machine = try #require(cache.machine(advert.instance, at: 0))
        #expect(cache.instances(at: 0) == [advert.instance] && cache.gaps(at: 0).isEmpty)
        #expect(machine.name == Bytes(name) && machine.id == ID(hashing: advert.key))
        #expect(
            cache.addresses(of: advert.instance, at: 0).map(\.description) == [
                "192.0.2.1:7", "[2001:db8::1]:7",
            ])
    }

    @Test func aHiddenMachineAnswersOnlyToItsKeyAndItsOffers() throws {
        var advert = Advert.sample()
        (advert.isVisible, advert.offers) = (false, [1234])
        let salt = Advert.freshSalt()
        for name in [
            Advert.service, Advert.allServices, advert.instance, Advert.name(ofOffer: 1235),
            Advert.name(ofKey: [6], salt: salt),
        ] {
            #expect(try ask(DNSQuestion(name, .any), of: advert).isEmpty)
        }
        for name in [Advert.name(ofOffer: 1234), Advert.name(ofKey: advert.key, salt: salt)] {
            let responses = try ask(DNSQuestion(name, .service), of: advert)
            #expect(cache(of: responses).addresses(of: name, at: 0).count == 2)
            let wire = responses.flatMap { $0.encoded() }.printable
            #expect(!wire.contains("attic") && !wire.contains(ID(hashing: advert.key).description))
        }
    }

    @Test func aKnownAnswerIsNotRepeatedUntilHalfItsLifeIsOver() throws {
        let advert = Advert.sample()
        var known = advert.listing[0]
        known.lifeSeconds = 2250
        #expect(try ask(listing, of: advert, knowing: [known]).isEmpty)
        known.lifeSeconds = 2249
        #expect(try ask(listing, of: advert, knowing: [known]).count == 1)
    }

    @Test func aFloodOfQuestionsGetsOneAnswerASecondAndNoneIsForgotten() {
        var (responder, random) = (Responder(ips: ips), SeededRandom(seed: 1))
        var times: [Int64] = []
        for now in stride(from: Int64(0), to: 5000, by: 10) {
            if now < 2500 {
                responder.hear(
                    DNSMessage(isResponse: false, questions: [listing]), advert: .sample(), at: now,
                    using: &random)
            }
            times += responder.takeDue(advert: .sample(), at: now).map { _ in now }
        }
        #expect(
            times.map { $0 - times[0] } == [0, 1000, 2000, 3000] && Responder.spreadMillis.contains(times[0]))
        #expect(responder.nextDeadline == nil)
    }

    @Test func itAnnouncesTwiceAndThenKeepsQuiet() {
        var responder = Responder(ips: ips)
        responder.announce(at: 0)
        #expect(
            [0, 999, 1000, 9000].map { responder.takeDue(advert: .sample(), at: $0).count } == [1, 0, 1, 0])
    }

    @Test func aMissingKindOfAddressIsDenied() {
        let advert = Advert.sample()
        #expect(
            advert.answers(to: DNSQuestion(advert.host, .ipv6), ips: [ips[0]]).map(\.content) == [
                .existingTypes([.ipv4])
            ])
    }

    @Test func aPlainResolverGetsItsIdAndQuestionBack() throws {
        var query = DNSMessage(isResponse: false, questions: [listing])
        query.id = 77
        let reply = try #require(Responder(ips: ips).reply(toOneShot: query, advert: .sample()))
        #expect(reply.id == 77 && reply.questions == [listing])
        #expect((reply.answers + reply.additionals).allSatisfy { $0.lifeSeconds == 10 && !$0.isUnique })
    }

    @Test func aListingEndsWithAGoodbyeItsLifetimeOrSilenceAfterABrowse() throws {
        let advert = Advert.sample()
        let responses = try ask(listing, of: advert)
        let withdrawn = try cache(of: responses + [#require(Responder(ips: ips).goodbye(advert))])
        #expect([999, 1000].map { withdrawn.instances(at: $0).count } == [1, 0])
        var cache = cache(of: responses)
        #expect([119_999, 120_000].map { cache.machine(advert.instance, at: $0) != nil } == [true, false])
        #expect([4_499_999, 4_500_000].map { cache.instances(at: $0).count } == [1, 0])
        cache.doubtListings(heardBefore: 0, until: 500)
        cache.doubtListings(heardBefore: 1, until: 1200)
        #expect([1199, 1200].map { cache.instances(at: $0).count } == [1, 0])
    }

    @Test func aNewAddressReplacesTheOldOne() throws {
        let advert = Advert.sample()
        var (cache, moved) = (cache(of: try ask(listing, of: advert)), Responder(ips: [[192, 0, 2, 77]]))
        moved.announce(at: 5000)
        for message in moved.takeDue(advert: advert, at: 5000) {
            _ = cache.hear(message, interface: 1, at: 5000)
        }
        #expect(
            cache.addresses(of: advert.instance, at: 5999).map(\.host) == [
                "192.0.2.77", "192.0.2.1", "2001:db8::1",
            ])
        #expect(cache.addresses(of: advert.instance, at: 6000).map(\.host) == ["192.0.2.77", "2001:db8::1"])
    }

    @Test func whatAResponderLeavesOutIsAskedFor() {
        let advert = Advert.sample()
        let gaps = [1, 3].map {
            cache(of: [DNSMessage(isResponse: true, answers: Array(advert.listing.prefix($0)))]).gaps(at: 0)
        }
        #expect(gaps.map { $0.map(\.type) } == [[.service, .text], [.ipv4, .ipv6]])
    }

    @Test func theCacheIsBoundedAndIgnoresOtherServices() {
        var cache = RecordCache()
        let printer = DNSRecord(
            Advert.domain.child(Bytes("printer")), .address(ips[0]), lifeSeconds: 9, isUnique: true)
        let isKept = cache.hear(DNSMessage(isResponse: true, answers: [printer]), interface: 1, at: 0)
        #expect(!isKept)
        for round in 0..<30 {
            let records = (0..<100).map {
                DNSRecord(
                    Advert.name(ofOffer: round * 100 + $0), .service(host: Advert.domain, port: 1),
                    lifeSeconds: 99, isUnique: false)
            }
            _ = cache.hear(DNSMessage(isResponse: true, answers: records), interface: 1, at: Int64(round))
            #expect((100...RecordCache.recordLimit).contains(cache.count))
        }
    }

    @Test func aStandingQuestionIsAskedEverLessOften() {
        var schedule = QuerySchedule()
        schedule.ask([listing], at: 0)
        var times: [Int64] = []
        while times.count < 15, let now = schedule.nextDeadline {
            times += schedule.takeDue(at: now).map { _ in now / 1000 }
            schedule.ask([listing], at: now)
        }
        #expect(times == [0, 1, 3, 7, 15, 31, 63, 127, 255, 511, 1023, 2047, 4095, 7695, 11295])
        schedule.ask([], at: 0)
        #expect(schedule.nextDeadline == nil)
    }
}
