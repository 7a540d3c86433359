import Basics
import PeerLink
import Testing

@Suite struct CodeAndAddressTests {
    @Test func threeWordsCarryTwentyFourBitsAndNoSlipMakesAnotherWord() {
        let words = PairingCode.words
        #expect(words.count == 256)
        for (index, word) in words.enumerated() {
            #expect(words[..<index].filter { PairingCode.isSlip($0, for: word) } == [], "\(word.printable)")
        }
    }

    @Test(arguments: [
        "417-amber-otter-lamp", "417 AMBER Otter lamp", "  417--amber - otter\tlamp\n",
        "417–amber–otter–lamp",
    ])
    func aCodeMayBeTypedInManyWays(text: String) throws {
        #expect(try PairingCode(parsing: text).description == "417-amber-otter-lamp")
    }

    @Test(arguments: [
        ("417-amber-oter-lamp", "Did you mean \"otter\""), ("417-amebr-otter-lamp", "Did you mean \"amber\""),
        ("417-amber-qqqqq-lamp", "mistyped"), ("417-amber-otter", "three words"),
        ("amber-otter-lamp-417", "three words"),
        ("", "three words"), ("99999999999999999999-amber-otter-lamp", "three words"),
    ])
    func aMistypedCodeSaysWhatIsWrong(text: String, hint: String) {
        let failure = #expect(throws: Failure.self) { try PairingCode(parsing: text) }
        #expect(failure?.description.contains(hint) == true)
    }

    @Test(arguments: [
        "192.0.2.1:7", "[2001:db8::1]:65535", "[fe80::1%lo]:7", "home-server.example:7", "127.0.0.1:0",
    ])
    func addressesReadBackAsWritten(text: String) {
        #expect(Address(parsing: text)?.description == text)
    }

    @Test(arguments: ["attic", "::1", "[::1]", "192.0.2.1"]) func aHostAloneGetsTheDefaultPort(text: String) {
        #expect(Address(parsing: text)?.port == Network.defaultPort)
    }

    @Test(arguments: [
        "", ":7", "a:", "a:65536", "a:-1", "a:+1", "a b:7", "[::1", "[a]:7", "[::1]7", "1.2.3:7", "\u{1B}a:7",
        "::1%\u{1B}", "a:b:c",
    ])
    func badAddressesAreRefused(text: String) {
        #expect(Address(parsing: text) == nil)
    }
}
