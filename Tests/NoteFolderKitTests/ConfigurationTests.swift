import Basics
import Foundation
import Posix
import SyncCore
import Testing

@testable import NoteFolderKit

/// A file of this repository.
func projectFile(_ name: String) -> Path {
    Path(Bytes(#filePath)).parent.parent.parent.appending(Bytes(name))
}

@Suite struct ConfigurationTests {
    let home: TemporaryHome

    init() throws {
        home = try TemporaryHome()
    }

    @Test func theExampleHasAKeyForEverySetting() throws {
        let path = projectFile("Config/config.example.json")
        let keys = try JSON(parsing: #require(try Files.read(path))).members?.map(\.key.printable)
        #expect(keys == Mirror(reflecting: Settings()).children.compactMap(\.label))
        #expect(try Configuration(at: path).warnings == [])
    }

    @Test func everySettingSurvivesWriting() throws {
        var settings = try Configuration(at: projectFile("Config/config.example.json")).settings
        (settings.discovery, settings.visible, settings.notifications) = (false, false, false)
        try Configuration.update(at: home["c"]) { $0 = settings }
        #expect(try Configuration(at: home["c"]).settings == settings)
    }

    @Test func valuesAreTidiedAndNullIsTheDefault() throws {
        let text =
            #"{"excluded": ["./a//b/"], "attachmentExtensions": [".PNG"], "visible": null, "port": null}"#
        try home.write(text, to: "c")
        var expected = Settings()
        (expected.excluded, expected.attachmentExtensions) = (["a/b"], [Bytes("png")])
        #expect(try Configuration(at: home["c"]).settings == expected)
    }

    @Test func spellingsThatMeanOneThingAreAccepted() throws {
        let text =
            "\u{FEFF}" + #"{"name": " old desk ", "port": 80.0, "attachmentBudgetBytes": 2e9}"# + "\r\n"
        let settings = try Configuration(parsing: Bytes(text)).settings
        #expect(settings.name == Bytes("old desk") && settings.port == 80)
        #expect(settings.attachmentBudgetBytes == 2_000_000_000)
        #expect(throws: MalformedData.self) { try Configuration(parsing: Bytes(#"{"port": 80.5}"#)) }
    }

    @Test func unknownKeysAreKeptAndAnsweredWithASuggestion() throws {
        try home.write(#"{"exclude": ["a"], "later": {"x": 1}}"#, to: "c")
        let warnings = try Configuration.update(at: home["c"]) { $0.port = 7 }.warnings
        #expect(warnings.count == 2 && warnings[0].contains("`excluded`?"))
        #expect(
            try JSON(parsing: Files.read(home["c"]) ?? []) == [
                "exclude": ["a"], "later": ["x": 1], "port": 7,
            ])
    }

    @Test(arguments: [
        ("", "line 1"), ("{\n\"port\": 1,\n}", "line 3"), ("[]", "an object"),
        (#"{"port": 65536}"#, "`port`"),
        (#"{"port": "80"}"#, "`port`"), (#"{"name": ""}"#, "`name`"), (#"{"name": "a\u001b"}"#, "`name`"),
        (#"{"hook": "make"}"#, "`hook`"), (#"{"hook": [1]}"#, "`hook`"), (#"{"visible": "no"}"#, "`visible`"),
        (#"{"excluded": ["../x"]}"#, "`excluded`"), (#"{"excluded": ["."]}"#, "`excluded`"),
        (#"{"attachmentExtensions": ["*.png"]}"#, "`attachmentExtensions`"),
        (#"{"attachmentBudgetBytes": -1}"#, "`attachmentBudgetBytes`"),
    ])
    func aBrokenFileIsExplainedAndLeftAlone(text: String, explanation: String) throws {
        try home.write(text, to: "c")
        #expect(refusal { try Configuration.update(at: home["c"]) { $0.port = 7 } }.contains(explanation))
        #expect(try Files.read(home["c"]) == Bytes(text))
    }

    @Test func aLinkedFileStaysLinked() throws {
        try home.write("{}", to: "dotfiles/c")
        symlink("dotfiles/c", home["c"].description)
        try Configuration.update(at: home["c"]) { $0.port = 7 }
        #expect(try Configuration(at: home["dotfiles/c"]).settings.port == 7)
    }
}
