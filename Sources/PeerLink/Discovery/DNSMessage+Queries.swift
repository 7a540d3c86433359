extension DNSMessage {
    /// This many questions, or known answers, fit one Ethernet packet even with the longest names.
    private static let entriesPerPacket: Int = 16

    /// The packets that ask `questions`. Where the listing is among them, it goes with `knownListings`, which
    /// run on over further packets if there are many (RFC 6762, sections 7.1 and 7.2).
    package static func queries(_ questions: [DNSQuestion], knownListings: [DNSRecord]) -> [DNSMessage] {
        func batches<Element>(of all: [Element]) -> [[Element]] {
            stride(from: 0, to: all.count, by: entriesPerPacket).map {
                Array(all[$0...].prefix(entriesPerPacket))
            }
        }
        let known = questions.contains(Advert.listingQuestion) ? batches(of: knownListings) : []
        let plain = questions.filter { known.isEmpty || $0 != Advert.listingQuestion }
        return batches(of: plain).map { DNSMessage(isResponse: false, questions: $0) }
            + known.enumerated().map { index, answers in
                var query = DNSMessage(
                    isResponse: false, questions: index == 0 ? [Advert.listingQuestion] : [], answers: answers
                )
                query.isContinued = index < known.count - 1
                return query
            }
    }
}
