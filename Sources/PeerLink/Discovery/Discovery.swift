import Basics
import Posix

/// Announces this machine and looks for others, on every interface. With nothing to look for it
/// sends nothing and sets no timer.
final class Discovery {
    /// What is being looked for.
    enum Target: Hashable {
        case offer(Int)
        case key(Bytes)
    }

    enum Sighting {
        case target(Target, [Address])
        /// A listed machine has spoken.
        case machine(NearbyMachine)
    }

    /// Long enough for an answer that has to wait out `Responder.repeatMillis`.
    static let browseMillis: Int64 = 1200

    private let poller: Poller
    private var advert: Advert
    private var ports: [MulticastPort] = []
    private var cache: RecordCache = RecordCache()
    private var schedule: QuerySchedule = QuerySchedule()
    private var salt: Bytes = Advert.freshSalt()
    private var targets: Set<Target> = []
    private var names: [DNSName: Target] = [:]
    private var browseEndMillis: Int64?
    private var isScheduleStale: Bool = false

    init(name: Bytes, key: Bytes, isVisible: Bool, poller: Poller) {
        self.poller = poller
        advert = Advert(name: name, key: key, token: .secretRandom(count: 6))
        advert.isVisible = isVisible
    }

    var nextDeadline: Int64? {
        guard !isScheduleStale else { return 0 }
        return ports.reduce(earlier(schedule.nextDeadline, browseEndMillis)) {
            earlier($0, $1.responder.nextDeadline)
        }
    }

    func nearby(at now: Int64) -> [NearbyMachine] {
        cache.instances(at: now).compactMap { cache.machine($0, at: now) }
    }

    /// Follows the interfaces, and announces and asks afresh on those that are new or have changed.
    func use(_ interfaces: [NetworkInterface], listener: Listener?, afresh: Bool, at now: Int64) {
        advert.port = listener?.isAccepting == true ? listener?.address.port ?? 0 : 0
        // An interface that has only gained addresses is on the same network, and what it heard still holds.
        ports.removeAll { afresh || !interfaces.contains(where: $0.isOnSameNetwork) }
        cache.keepOnly(interfaces: Set(ports.map(\.interface.index)))
        for interface in interfaces {
            let ips = listener?.addresses(on: interface).map(\.ip) ?? []
            for isIPv6 in [false, true] {
                if let port = ports.first(where: {
                    $0.interface.index == interface.index && $0.isIPv6 == isIPv6
                }) {
                    if port.interface != interface { port.start(on: interface, listeningIPs: ips, at: now) }
                } else if let port = MulticastPort(interface: interface, isIPv6: isIPv6, poller: poller) {
                    port.start(on: interface, listeningIPs: ips, at: now)
                    ports.append(port)
                }
            }
        }
        // New names, so that the questions cannot be followed from one network to the next.
        (salt, schedule, isScheduleStale) = (Advert.freshSalt(), QuerySchedule(), true)
    }

    func setVisible(_ isVisible: Bool, at now: Int64) {
        guard isVisible != advert.isVisible else { return }
        for port in ports {
            if let goodbye = port.responder.goodbye(advert) { port.send(goodbye) }
            port.responder = Responder(ips: port.responder.ips)
            port.responder.announce(at: now)
        }
        advert.isVisible = isVisible
    }

    /// Asks who is there. Machines that do not answer within `browseMillis` leave the list.
    func browse(at now: Int64) {
        // One that has only just spoken may not answer again for a second, and plainly is there.
        cache.doubtListings(heardBefore: now - Responder.repeatMillis, until: now + Discovery.browseMillis)
        schedule.restart(Advert.listingQuestion, at: now)
        (browseEndMillis, isScheduleStale) = (now + Discovery.browseMillis, true)
    }

    /// Answers and listens. Returns what the responses showed.
    func listen(offering offers: [Int], at now: Int64) -> [Sighting] {
        advert.offers = offers
        var heard: Set<DNSName> = []
        for port in ports {
            for (message, source) in port.receive() {
                if message.isResponse {
                    guard source.port == MulticastPort.number, !isOwn(message),
                        cache.hear(message, interface: port.interface.index, at: now)
                    else { continue }
                    heard.formUnion(
                        (message.answers + message.additionals).filter {
                            $0.type == .service && $0.lifeSeconds > 0
                        }.map(\.name))
                    if browseEndMillis != nil { isScheduleStale = true }
                } else {
                    port.hear(message, from: source, advert: advert, at: now)
                }
            }
            port.sendDueAnswers(advert: advert, at: now)
        }
        return heard.compactMap { name in
            names[name].map { .target($0, cache.addresses(of: name, at: now)) }
                ?? cache.machine(name, at: now).map { .machine($0) }
        }
    }

    /// Asks for `wanted`, each when its time has come.
    func seek(_ wanted: Set<Target>, at now: Int64) {
        if let end = browseEndMillis, now >= end { (browseEndMillis, isScheduleStale) = (nil, true) }
        if isScheduleStale || wanted != targets {
            (targets, isScheduleStale) = (wanted, false)
            names = Dictionary(wanted.map { (name(of: $0), $0) }) { first, _ in first }
            let browsing =
                browseEndMillis == nil ? [] : [Advert.listingQuestion] + cache.gaps(at: now)
            // A person waits for an offer or a listing. Peers are sought when a network changes, by all at once.
            var (offers, peers): ([DNSQuestion], [DNSQuestion]) = ([], [])
            for (name, target) in names {
                let question = DNSQuestion(name, .service)
                if case .key = target { peers.append(question) } else { offers.append(question) }
            }
            schedule.ask(
                offers + browsing, delayed: peers, by: .random(in: QuerySchedule.spreadMillis), at: now)
        }
        let due = schedule.takeDue(at: now)
        for port in ports where !due.isEmpty {
            // A target is sought only while no connection to it works, so what is cached of it is in doubt, and
            // is not given as known.
            let known = cache.knownListings(interface: port.interface.index, at: now)
            for query in DNSMessage.queries(due, knownListings: known) { port.send(query) }
        }
    }

    private func isOwn(_ response: DNSMessage) -> Bool {
        (response.answers + response.additionals).contains { $0.name == advert.host }
    }

    private func name(of target: Target) -> DNSName {
        switch target {
        case .offer(let number): Advert.name(ofOffer: number)
        case .key(let key): Advert.name(ofKey: key, salt: salt)
        }
    }
}
