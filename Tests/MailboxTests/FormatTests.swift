import Basics
import SyncCore
import Testing

@testable import MailboxCore

private func key(_ number: UInt8) -> SigningKey { SigningKey(seed: Bytes(repeating: number, count: 32)) }

private func machine(_ number: UInt8) -> Machine {
    Machine(key: key(number).publicKey, name: [0x60 + number])
}

struct FormatTests {
    @Test func aKeyringOpensForItsReadersAndTellsTheRemovedOnlyThat() throws {
        let keyring = Keyring(records: [[1], [2]], keys: [key(1).derived(for: "x")], vouched: [])
        let notice = Keyring.notice(ofRevoked: [.zero])
        let parcel = keyring.sealed(
            number: 3, by: key(1), to: [key(2).publicKey], removed: [(key(3).publicKey, notice)])
        guard case .keyring(keyring, key(1).publicKey) = try Keyring.open(parcel, as: key(2)),
            case .removed(notice) = try Keyring.open(parcel, as: key(3))
        else { throw Failure("The keyring opened to something else.") }
        #expect(throws: Parcel.Flaw.locked) { try Keyring.open(parcel, as: key(4)) }
        for number: UInt8 in 1...3 { #expect(parcel.bytes.firstRange(of: key(number).publicKey) == nil) }
    }

    @Test func aSegmentIsBoundToItsWriterItsNameAndItsKey() throws {
        let (secret, compressor) = (key(1).derived(for: "x"), Compressor())
        let parcel = Segment(span: Span(), records: [Bytes("words")]).sealed(
            number: 3, by: key(1), under: secret, with: compressor)
        try parcel.checkSignature(by: key(1).publicKey)
        #expect(try Segment(opening: parcel, keys: [secret], with: compressor).records == [Bytes("words")])
        #expect(throws: Parcel.Flaw.damaged) { try parcel.checkSignature(by: key(2).publicKey) }
        #expect(throws: Parcel.Flaw.locked) {
            try Segment(opening: parcel, keys: [key(1).derived(for: "y")], with: compressor)
        }
        #expect(throws: Parcel.Flaw.damaged) { try Parcel(name: parcel.name, bytes: parcel.bytes.dropLast()) }
        let renumbered = ObjectName(
            writer: parcel.name.writer, kind: .segment, number: 4, hash: parcel.name.hash)
        #expect(throws: Parcel.Flaw.damaged) {
            try Parcel(name: renumbered, bytes: parcel.bytes).checkSignature(by: key(1).publicKey)
        }
    }

    @Test func onlyExactNamesAreOurs() {
        let name = "5f0c1d9be2a74c03-s17-a41e07c3d95b48f2b0c6e813f7d2a990"
        #expect(ObjectName(parsing: Bytes(name))?.text == name)
        for other in [
            name + " (conflicted copy)", name + ".part", "._" + name, name.uppercased(),
            name.replacing("s17", with: "s017"), "",
        ] {
            #expect(ObjectName(parsing: Bytes(other)) == nil, "\(other)")
        }
    }

    @Test func aRecoveryKeyForgivesItsSpellingAndCatchesASlip() throws {
        let code = RecoveryCode(secret: ID(high: 0x0123_4567_89AB_CDEF, low: 1))
        let sloppy = " " + code.text.uppercased().replacing("-", with: " ").replacing("0", with: "O") + "\r\n"
        #expect(try RecoveryCode(parsing: Bytes(sloppy)).key.publicKey == code.key.publicKey)
        for wrong in [code.text.replacing("4567", with: "4576"), String(code.text.dropLast())] {
            #expect(throws: Failure.self) { try RecoveryCode(parsing: Bytes(wrong)) }
        }
    }

    @Test func aFormerMemberCannotPassForTheGroupInARecovery() {
        let (recovery, signature) = (key(9), Signature(author: machine(1).id, timeMillis: 1))
        var grant = RecoveryGrant(
            key: recovery.publicKey, maker: signature, formerRemovals: [],
            members: [machine(1).id, machine(2).id])
        grant.proof = recovery.signature(of: grant.statement)
        func granted(_ number: UInt8) -> Bytes { Record.roster(.grant(machine(number), signature)).encoded() }
        func revoked(_ number: UInt8) -> Bytes {
            Record.roster(.revoke(grants: [ID(hashing: granted(number))], signature)).encoded()
        }
        func ring(by number: UInt8, _ more: Bytes...) -> (keyring: Keyring, writerKey: Bytes) {
            let records = [granted(1), granted(2), Record.roster(.recovery(grant)).encoded()] + more
            return (Keyring(records: records, keys: [], vouched: []), key(number).publicKey)
        }
        let rings = [
            ring(by: 2, revoked(1)), ring(by: 2, granted(3)), ring(by: 3, granted(3)),
            ring(by: 1, revoked(2)),
        ]
        #expect(Circle.firstBelieved(among: rings, recoveryKey: recovery.publicKey) == [3])
        #expect(Circle.firstBelieved(among: rings, recoveryKey: key(8).publicKey) == [])
    }

    /// Up to three writers post, often without having seen each other's latest, and fold whenever they may.
    @Test(arguments: [1, 3]) func foldingKeepsSegmentsFewAndEveryRecordWithinReach(writers: Int) {
        var random = SeededRandom(seed: writers)
        var (segments, tally, number, written, most) = ([Holding](), Tally(), 0, 0, 0)
        func add(_ span: Span, _ positions: RangeSet<Int>) {
            number += 1
            let name = ObjectName(writer: Writer(bits: 1), kind: .segment, number: number, hash: .zero)
            var holding = Holding(name: name, size: 0, stamp: nil, check: .sound)
            (holding.span, holding.positions) = (span, positions)
            holding.recordBytes = 120 * holding.recordCount
            written += holding.recordCount
            segments.append(holding)
        }
        var saves = 0
        while saves < 1500 {
            let seen = tally
            for writer in (1...writers).shuffled(using: &random).prefix(
                .random(in: 1...writers, using: &random))
            {
                let span = Span(needs: seen, gives: seen.advanced(by: Writer(bits: UInt64(writer))))
                add(span, RangeSet(saves..<saves + 1))
                (tally, saves) = (tally.union(span.gives), saves + 1)
            }
            most = max(most, segments.count)
            guard let fold = Compaction.fold(among: segments) else { continue }
            add(fold.span, fold.positions)
            let gone = Compaction.superseded(among: segments)
            segments.removeAll { gone.contains($0.name) }
            #expect(Span(gives: tally).isBridged(by: segments.map(\.span)))
            #expect(RangeSet(segments.flatMap(\.positions.ranges)) == RangeSet(0..<saves))
        }
        #expect(most < 70 && written < 4 * saves)
    }
}
