import Basics

/// What this machine answers for in multicast DNS. Nothing in it comes from the notes.
///
/// Beside its listing it has names that only an asker who knows something can form: one for each open
/// offer, and those derived from its public key. A hidden machine answers to these alone.
package struct Advert: Equatable {
    package static let domain: DNSName = DNSName([Bytes("local")])
    package static let service: DNSName = domain.child(Bytes("_tcp")).child(Bytes("_notefolder"))
    package static let allServices: DNSName = DNSName(
        ["_services", "_dns-sd", "_udp", "local"].map { Bytes($0) })
    /// Asks which machines are there.
    package static let listingQuestion: DNSQuestion = DNSQuestion(service, .pointer)
    /// For records that name a host or give its address, and for all others (RFC 6762, section 10).
    package static let hostLifeSeconds: UInt32 = 120
    package static let otherLifeSeconds: UInt32 = 4500
    private static let saltBytes: Int = 8
    /// With a long name this still fits one packet.
    private static let addressLimit: Int = 12

    package let name: Bytes
    package let key: Bytes
    package let instance: DNSName
    package let host: DNSName
    /// 0 while this machine takes no connections, and so answers nothing.
    package var port: UInt16 = 0
    package var isVisible: Bool = true
    package var offers: [Int] = []

    /// `token` is six bytes that are random for each run. It makes the names unique without probing.
    package init(name: Bytes, key: Bytes, token: Bytes) {
        self.name = name
        self.key = key
        let suffix = Bytes(" " + token.hex)
        var shown = name.printable.unicodeScalars[...]
        while String(shown).utf8.count + suffix.count > DNSName.labelBytes { shown.removeLast() }
        instance = Advert.service.child(Bytes(String(shown)) + suffix)
        host = Advert.domain.child(Bytes("notefolder-" + token.hex))
    }

    package static func name(ofOffer number: Int) -> DNSName { service.child(Bytes("offer-\(number)")) }

    /// A name for the holder of `key` that means nothing to those who lack the key.
    package static func name(ofKey key: Bytes, salt: Bytes) -> DNSName {
        service.child(
            Bytes((salt + ID(hashing: Bytes("notefolder finder") + salt + key).bytes.prefix(saltBytes)).hex))
    }

    package static func freshSalt() -> Bytes { .secretRandom(count: saltBytes) }

    /// The records that show this machine to everyone, without those of its host.
    package var listing: [DNSRecord] {
        guard isVisible, port != 0 else { return [] }
        let text = [Bytes("txtvers=1"), Bytes("name=") + name, Bytes("id=\(ID(hashing: key))")]
        return [
            record(Advert.service, .pointer(instance), isUnique: false),
            record(instance, .service(host: host, port: port)), record(instance, .text(text)),
        ]
    }

    /// The answers to `question` on an interface that has the addresses `ips`.
    package func answers(to question: DNSQuestion, ips: [Bytes]) -> [DNSRecord] {
        guard port != 0, !ips.isEmpty else { return [] }
        let all = records(named: question.name, ips: ips)
        let matching = all.filter { question.type == .any || $0.type == question.type }
        guard matching.isEmpty, all.first?.isUnique == true else { return matching }
        return [record(question.name, .existingTypes(all.map(\.type).withoutRepeats))]
    }

    /// What an asker needs next to make use of `answers` (RFC 6763, section 12).
    package func additionals(for answers: [DNSRecord], ips: [Bytes]) -> [DNSRecord] {
        var extra = answers.contains { $0.content == .pointer(instance) } ? listing : []
        if (answers + extra).contains(where: { [.service, .ipv4, .ipv6].contains($0.type) }) {
            extra += records(named: host, ips: ips)
        }
        return extra.filter { !answers.contains($0) }
    }

    private func records(named name: DNSName, ips: [Bytes]) -> [DNSRecord] {
        if name == host { return ips.prefix(Advert.addressLimit).map { record(host, .address($0)) } }
        if name == Advert.allServices {
            return isVisible ? [record(name, .pointer(Advert.service), isUnique: false)] : []
        }
        if name == Advert.service || name == instance { return listing.filter { $0.name == name } }
        guard name.parent == Advert.service, let label = name.labels.first else { return [] }
        let salt = Bytes(hex: label.prefix(2 * Advert.saltBytes))
        let isOurs =
            offers.contains { Advert.name(ofOffer: $0) == name }
            || salt.map { Advert.name(ofKey: key, salt: $0) } == name
        // Shared, since two machines may have drawn one number or be copies with one key.
        return isOurs ? [record(name, .service(host: host, port: port), isUnique: false)] : []
    }

    private func record(_ name: DNSName, _ content: DNSRecord.Content, isUnique: Bool = true) -> DNSRecord {
        let lifeSeconds: UInt32 =
            switch content {
            case .pointer, .text: Advert.otherLifeSeconds
            case .address, .service, .existingTypes: Advert.hostLifeSeconds
            }
        return DNSRecord(name, content, lifeSeconds: lifeSeconds, isUnique: isUnique)
    }
}
