import Basics
import Posix
import SyncCore

/// What other machines have said about notefolder in multicast DNS. Records lapse without a timer.
package struct RecordCache {
    private struct Entry {
        let record: DNSRecord
        let interface: UInt32
        let heardMillis: Int64
        var expiryMillis: Int64
    }

    package static let recordLimit: Int = 2048
    private static let limitPerName: Int = 256
    private static let textBytes: Int = 1300
    /// How long a record outlasts its withdrawal or replacement, so that it can still be confirmed.
    private static let graceMillis: Int64 = 1000
    private static let longestLifeSeconds: UInt32 = 4500

    private var entries: [DNSName: [Entry]] = [:]

    package init() {}

    package var count: Int { entries.values.reduce(0) { $0 + $1.count } }

    /// Keeps the records of a response that concern the service. Returns whether there were any.
    package mutating func hear(_ response: DNSMessage, interface: UInt32, at now: Int64) -> Bool {
        let records = response.answers + response.additionals
        var wanted = records.filter { record in
            switch record.content {
            case .pointer(let target): record.name == Advert.service && target.parent == Advert.service
            case .service: record.name.parent == Advert.service
            case .text(let strings):
                record.name.parent == Advert.service
                    && strings.joined().count + strings.count <= RecordCache.textBytes
            default: false
            }
        }
        for record in wanted { store(record, interface: interface, at: now) }
        let addresses = records.filter { $0.type == .ipv4 || $0.type == .ipv6 }
        if !addresses.isEmpty {
            let hosts = Set(entries.values.joined().compactMap { $0.record.target?.host })
            for record in addresses where hosts.contains(record.name) {
                store(record, interface: interface, at: now)
                wanted.append(record)
            }
        }
        if !wanted.isEmpty { trim(at: now) }
        return !wanted.isEmpty
    }

    /// Makes each machine that was last heard before one time lapse at the other, unless it speaks again.
    package mutating func doubtListings(heardBefore start: Int64, until end: Int64) {
        entries[Advert.service] = entries[Advert.service]?.map { old in
            var entry = old
            if entry.heardMillis < start { entry.expiryMillis = min(entry.expiryMillis, end) }
            return entry
        }
    }

    package mutating func keepOnly(interfaces: Set<UInt32>) {
        keep { interfaces.contains($0.interface) }
    }

    /// Where the service of this name listens, the addresses that are most widely useful first.
    package func addresses(of name: DNSName, at now: Int64) -> [Address] {
        var found: [SocketAddress] = []
        for service in live(name, at: now) {
            guard let target = service.record.target, target.port != 0 else { continue }
            // An address that is being replaced lapses soonest, and so comes last.
            let ips = live(target.host, at: now).sorted { $0.expiryMillis > $1.expiryMillis }
            for entry in ips where entry.interface == service.interface {
                guard case .address(let ip) = entry.record.content else { continue }
                found.append(SocketAddress(ip: ip, port: target.port, interface: entry.interface))
            }
        }
        return found.withoutRepeats.byUsefulness.prefix(AddressReport.addressLimit).map(Address.init)
    }

    /// The machine listed under `instance`, if enough is known to reach it.
    package func machine(_ instance: DNSName, at now: Int64) -> NearbyMachine? {
        let addresses = addresses(of: instance, at: now)
        guard let first = addresses.first else { return nil }
        let name = value("name", of: instance, at: now) ?? instance.labels.first ?? []
        var machine = NearbyMachine(
            name: Bytes(name.prefix(Limits.machineNameBytes)), address: first,
            id: value("id", of: instance, at: now).flatMap { ID(hex: $0) })
        machine.otherAddresses = Array(addresses.dropFirst())
        return machine
    }

    package func instances(at now: Int64) -> [DNSName] {
        live(Advert.service, at: now).compactMap {
            if case .pointer(let name) = $0.record.content { name } else { nil }
        }.withoutRepeats
    }

    /// The listings that need not be sent again, with the life that they have left: those that have at least half
    /// of it (RFC 6762, section 7.1).
    package func knownListings(interface: UInt32, at now: Int64) -> [DNSRecord] {
        live(Advert.service, at: now).compactMap { entry in
            let leftSeconds = UInt32(clamping: (entry.expiryMillis - now) / 1000)
            guard entry.interface == interface, leftSeconds > 0, 2 * leftSeconds >= entry.record.lifeSeconds
            else { return nil }
            return DNSRecord(
                entry.record.name, entry.record.content, lifeSeconds: leftSeconds, isUnique: false)
        }
    }

    /// The questions that would complete the listings, for responders that volunteer nothing.
    package func gaps(at now: Int64) -> [DNSQuestion] {
        instances(at: now).flatMap { instance -> [DNSQuestion] in
            guard let host = live(instance, at: now).compactMap(\.record.target).first?.host else {
                return [DNSQuestion(instance, .service), DNSQuestion(instance, .text)]
            }
            return live(host, at: now).isEmpty ? [DNSQuestion(host, .ipv4), DNSQuestion(host, .ipv6)] : []
        }
    }

    private func live(_ name: DNSName, at now: Int64) -> [Entry] {
        entries[name]?.filter { now < $0.expiryMillis } ?? []
    }

    private func value(_ key: String, of instance: DNSName, at now: Int64) -> Bytes? {
        let prefix = Bytes(key + "=")
        for case .text(let strings) in live(instance, at: now).reversed().map(\.record.content) {
            if let pair = strings.first(where: { $0.asciiLowercased.starts(with: prefix) }) {
                return Bytes(pair[prefix.count...])
            }
        }
        return nil
    }

    private mutating func store(_ record: DNSRecord, interface: UInt32, at now: Int64) {
        var kept: [Entry] = []
        for var old in live(record.name, at: now) {
            if old.interface == interface {
                let isSame = old.record.content == record.content
                if isSame && record.lifeSeconds > 0 { continue }
                // A set of unique records may span packets, so only those heard over a second ago are replaced.
                let isReplaced =
                    record.isUnique && old.record.type == record.type && now - old.heardMillis > 1000
                if isSame || isReplaced {
                    old.expiryMillis = min(old.expiryMillis, now + RecordCache.graceMillis)
                }
            }
            kept.append(old)
        }
        if record.lifeSeconds > 0 {
            let lifeMillis = Int64(min(record.lifeSeconds, RecordCache.longestLifeSeconds)) * 1000
            kept.append(
                Entry(record: record, interface: interface, heardMillis: now, expiryMillis: now + lifeMillis))
        }
        entries[record.name] = kept.isEmpty ? nil : kept.suffix(RecordCache.limitPerName)
    }

    /// Over the limit, drops what has lapsed and the older half of the rest.
    private mutating func trim(at now: Int64) {
        guard count > RecordCache.recordLimit else { return }
        let median = entries.values.joined().map(\.heardMillis).sorted()[count / 2]
        keep { $0.heardMillis > median && now < $0.expiryMillis }
    }

    private mutating func keep(where isKept: (Entry) -> Bool) {
        entries = entries.mapValues { $0.filter(isKept) }.filter { !$0.value.isEmpty }
    }
}

extension DNSRecord {
    fileprivate var target: (host: DNSName, port: UInt16)? {
        if case .service(let host, let port) = content { (host, port) } else { nil }
    }
}

extension [SocketAddress] {
    /// IPv4, then IPv6, then link-local and loopback addresses, and otherwise in their order.
    var byUsefulness: [SocketAddress] {
        func rank(_ address: SocketAddress) -> Int {
            address.isLoopback ? 3 : address.scope != 0 ? 2 : address.isIPv6 ? 1 : 0
        }
        return sorted { rank($0) < rank($1) }
    }
}
