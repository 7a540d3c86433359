import Basics
import PeerLink
import Testing

/// The values are the ristretto255 test vectors of draft-irtf-cfrg-cpace-21 (IRTF CFRG).
@Suite struct CPaceTests {
    private func bytes(_ hex: String) throws -> Bytes { try #require(Bytes(hex: hex.utf8)) }

    @Test func matchesThePublishedVector() throws {
        let secret = Bytes("Password")
        let channel = try bytes("0B415F696E69746961746F720B425F726573706F6E646572")
        let session = try bytes("7E4B4791D6A8EF019B936C79FB7F2C57")
        #expect(
            try CPace.generator(secret: secret, channel: channel, session: session)
                == bytes("222B6B195FE84B1652BADB6F6A3AE3D24341E7306967F0B8115B40D5698C7E56"))
        let a = try CPace(
            secret: secret, channel: channel, session: session,
            scalar: bytes("DA3D23700A9E5699258AEF94DC060DFDA5EBB61F02A5EA77FAD53F4FF0976D08"))
        let b = try CPace(
            secret: secret, channel: channel, session: session,
            scalar: bytes("D2316B454718C35362D83D69DF6320F38578ED5984651435E2949762D900B80D"))
        #expect(try a.share == bytes("D6BAC480F2C386C394EFC7C47ADB9925DCD2630B64F240C50F8D0EEC482B9157"))
        #expect(try b.share == bytes("3EA7E0B19560D7C0B0F5734F63B955286DFA8232B5EBE63324E2D9E7433F7258"))
        let key = try bytes(
            "B69EFFBF61B51D56401C0F65601ABE428DE8206FEAAF0E32198896DCAE7B35CD"
                + "2B38950A39DFD5D4A79164614C2984F7DAA460B588C1E80C3FA2068AF7900447")
        for (side, other, isInitiator) in [(a, b, true), (b, a, false)] {
            let agreement = try side.agree(
                with: other.share, asInitiator: isInitiator, initiatorData: Bytes("ADa"),
                responderData: Bytes("ADb"))
            #expect(agreement.key == key)
        }
    }

    @Test func takesTheValidPointAndRejectsTheInvalidOnes() throws {
        let scalar = try bytes("7CD0E075FA7955BA52C02759A6C90DBBFC10E6D40AEA8D283E407D88CF538A05")
        let valid = try bytes("2C3C6B8C4F3800E7AEF6864025B4ED79BD599117E427C41BD47D93D654B4A51C")
        #expect(
            try CPace.multiply(valid, by: scalar)
                == bytes("7C13645FE790A468F62C39BEB7388E541D8405D1ADE69D1778C5FE3E7F6B600E"))
        for invalid in [[0x2B] + valid.dropFirst(), Bytes(repeating: 0, count: 32), []] {
            #expect(throws: MalformedData.self) { try CPace.multiply(invalid, by: scalar) }
        }
    }

    @Test(arguments: 0..<4) func theRightCodeFailsAcrossAnotherSessionOrKey(changed: Int) throws {
        let code = try PairingCode(parsing: "1-owl-fox-jam")
        let own = Introduction(name: [], port: 0)
        let honest = PairingExchange.Binding(session: [0], joinerKey: [0], offererKey: [0])
        let seen = PairingExchange.Binding(
            session: [changed == 1 ? 1 : 0], joinerKey: [changed == 2 ? 1 : 0],
            offererKey: [changed == 3 ? 1 : 0])
        var joiner = try PairingExchange(joining: code, as: own, binding: honest)
        guard case .join(_, let share) = joiner.opening else { throw Failure("no join") }
        let offerer = try PairingExchange(offering: code, terms: [], to: share, as: own, binding: seen)
        #expect(try joiner.receive(offerer.opening).first == (changed == 0 ? .proved : .wrongCode))
    }

    @Test func noStepCanBeSkipped() throws {
        let own = Introduction(name: [], port: 0)
        let binding = PairingExchange.Binding(session: [], joinerKey: [], offererKey: [])
        let code = try PairingCode(parsing: "1-owl-fox-jam")
        let share = try CPace(secret: [], channel: [], session: []).share
        let sides = try [
            PairingExchange(joining: code, as: own, binding: binding),
            PairingExchange(offering: code, terms: [], to: share, as: own, binding: binding),
        ]
        for side in sides {
            for message in [LinkMessage.stored, .welcome(own, terms: []), .notStored([])] {
                var exchange = side
                #expect(throws: MalformedData.self) { try exchange.receive(message) }
            }
        }
    }
}
