import Basics

/// Where each machine may be found. An address is only a hint, since the key decides who answers.
package struct AddressBook: Equatable {
    private struct Entry: Equatable {
        /// Given by the person.
        var manual: Address?
        /// Where links have come from or gone to, the latest first.
        var used: [Address] = []
        /// What the machine or another member has said.
        var reported: [Address] = []
    }

    package static let machineLimit: Int = 1024
    private static let usedLimit: Int = 4
    private static let format: UInt8 = 1

    private var entries: [ID: Entry] = [:]

    package init() {}

    package init(decoding bytes: Bytes) throws {
        var reader = ByteReader(bytes)
        guard try reader.byte() == AddressBook.format else {
            throw MalformedData("the address book has an unknown format")
        }
        for _ in 0..<(try reader.count(atMost: reader.remaining)) {
            let id = try reader.id()
            entries[id] = try Entry(
                manual: reader.optional(Address.init(from:)),
                used: reader.list(atMost: AddressBook.usedLimit, Address.init(from:)),
                reported: reader.list(atMost: AddressReport.addressLimit, Address.init(from:)))
        }
        try reader.finish()
    }

    package func encoded() -> Bytes {
        var writer = ByteWriter()
        writer.byte(AddressBook.format)
        writer.list(entries.sorted { $0.key < $1.key }) { writer, pair in
            writer.id(pair.key)
            writer.optional(pair.value.manual) { $1.write(to: &$0) }
            writer.list(pair.value.used) { $1.write(to: &$0) }
            writer.list(pair.value.reported) { $1.write(to: &$0) }
        }
        return writer.bytes
    }

    /// The most promising first.
    package func addresses(of id: ID) -> [Address] {
        guard let entry = entries[id] else { return [] }
        return ((entry.manual.map { [$0] } ?? []) + entry.used + entry.reported).withoutRepeats
    }

    /// What to tell another member about `id`. Loopback addresses help only one on this computer.
    package func report(on id: ID, forSameHost: Bool) -> AddressReport {
        AddressReport(
            id: id, addresses: addresses(of: id).filter { !$0.isScoped && (forSameHost || !$0.isLoopback) })
    }

    package mutating func setManual(_ address: Address, of id: ID) {
        entries[id, default: Entry()].manual = address
    }

    package mutating func recordUse(of address: Address, by id: ID) {
        let used = ([address] + (entries[id]?.used ?? [])).withoutRepeats
        entries[id, default: Entry()].used = Array(used.prefix(AddressBook.usedLimit))
    }

    /// A machine's own report replaces what was said before; another's adds to it. Reports on
    /// unknown machines are kept, since word of a new member may come later than its address.
    package mutating func record(_ report: AddressReport, isFirstHand: Bool) {
        guard entries[report.id] != nil || entries.count < AddressBook.machineLimit else { return }
        let known = addresses(of: report.id)
        let reported =
            isFirstHand
            ? report.addresses
            : report.addresses.filter { !known.contains($0) } + (entries[report.id]?.reported ?? [])
        entries[report.id, default: Entry()].reported = Array(
            reported.withoutRepeats.prefix(AddressReport.addressLimit))
    }

    package mutating func forget(_ id: ID) {
        entries[id] = nil
    }
}
