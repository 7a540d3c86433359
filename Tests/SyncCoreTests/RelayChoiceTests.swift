import Basics
import SyncCore
import Testing

struct RelayChoiceTests {
    private func choice(_ address: String, of owner: ID? = nil, clock: Int, replaces: [ID] = [])
        -> RosterEvent
    {
        let value = RelayChoice(owner: owner, address: Bytes(address))
        return .relay(Edition(value: value, stamp: stamp(clock), replaces: replaces))
    }

    private func plan(after events: [RosterEvent]) -> RelayPlan {
        var roster = Roster()
        for event in events { roster.apply(event, record: Record.roster(event).id) }
        return roster.relayPlan(of: id(1))
    }

    @Test func theRecordKeepsItsBytesAndIsHeldBackFromFormatOne() throws {
        let bytes = Record.roster(choice("r", clock: 3)).encoded()
        #expect(bytes.hex == "47000172\(id(1))0a0300")
        #expect(try Record(decoding: bytes).encoded() == bytes && Record(decoding: bytes).clock == 3)
        #expect(!Format.first.reads(record: bytes))
    }

    @Test func membersAgreeOnTheLatestChoiceInAnyOrder() {
        let (one, other) = (choice("one", clock: 1), choice("other", clock: 2))
        #expect([[one, other], [other, one]].allSatisfy { plan(after: $0).group == Bytes("other") })
        let off = choice("", clock: 3, replaces: [one, other].map { Record.roster($0).id })
        #expect(plan(after: [one, other, off]) == RelayPlan())
    }

    @Test func aRelayIsSharedWithAPartnerOnlyWhileTheShareStands() {
        let (owner, guest) = (machine("owner"), machine("guest"))
        let events: [RosterEvent] = [
            .borrow(Share(id: id(300), partner: owner, isReadOnly: false), "n.txt"),
            .share(Share(id: id(301), partner: guest, isReadOnly: false), note: id(9), signature()),
            choice("theirs", of: owner.id, clock: 1),
        ]
        #expect(plan(after: events) == RelayPlan(owners: [owner.id: Bytes("theirs")], guests: [guest.id]))
        #expect(plan(after: events + [300, 301].map { .unshare(id($0), signature()) }) == RelayPlan())
        #expect(events[2].isPrivate && !choice("ours", clock: 1).isPrivate)
    }
}
