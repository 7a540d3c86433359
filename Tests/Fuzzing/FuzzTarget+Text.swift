import Basics
import NoteFolderKit
import NoteStore
import PeerLink
import SyncCore

extension FuzzTarget {
    /// The content of `.notefolderignore`, then a zero byte and a path.
    static let ignore: FuzzTarget = FuzzTarget("ignore", seeds: ignoreSeeds) { input in
        let patterns = Bytes(input.prefix { $0 != 0 })
        let path = Path(Bytes(input.dropFirst(patterns.count + 1).prefix(Limits.pathBytes)))
        var scope = Scope(settings: Settings())
        scope.rules = IgnoreRules(parsing: patterns)
        _ = scope.exclusion(of: path)
        if scope.rules.ignores(path, isDirectory: true) {
            try require(
                scope.rules.ignores(path.appending(Bytes("n.txt")), isDirectory: false),
                "all beneath an ignored directory is ignored")
        }
        return scope.rules.ignores(path, isDirectory: false)
    }

    /// What people type and edit: codes, addresses, names, JSON, settings, sidecars and editors' hints.
    static let codes: FuzzTarget = FuzzTarget("codes", seeds: typedSeeds) { input in
        let text = String(decoding: input, as: UTF8.self)
        let code = try accepted { try PairingCode(parsing: text) }
        if let code { try require(try PairingCode(parsing: code.description) == code, "a code round-trips") }

        let address = Address(parsing: text)
        if let address {
            try require(Address(parsing: address.description) == address, "an address round-trips")
            try requirePrintable(address)
        }

        let name = Names.made(from: input)
        try require(Names.mayTravel(name), "a made name is valid")
        if Names.mayTravel(input) {
            try require(
                Names.mayTravel(Names.suffixed(Path(input), for: .zero).bytes), "a suffixed name is valid")
            try require(
                Sidecar.path(for: Path(input)).name.count <= Limits.nameBytes, "a sidecar's name fits")
        }
        try require(JSON(parsing: JSON.string(input).encoded()).bytes == input, "JSON carries any bytes")

        let json = try accepted { try JSON(parsing: input) }
        if let json {
            _ = try JSON(parsing: json.encoded(indented: true))
            try requirePrintable(String(decoding: json.encoded(), as: UTF8.self))
            try accepted { try Configuration(parsing: input) }?.warnings.forEach(requirePrintable)
            if let created = try accepted({ try Sidecar(parsing: input) })?.createdMillis {
                _ = JSON.time(created)
            }
        }
        return code != nil || address != nil || json != nil || SideFiles.hint(from: input) != nil
    }
}

@Sendable private func ignoreSeeds() -> [Bytes] {
    [
        "*.md\n!keep.md\0a/b.md", "/drafts/\r\n# note\n\0drafts/x.txt", "a/**/b?.t[w-y]t\0a/x/y/b1.txt",
        "**/[[:alpha:]][!a-c]*\\ \0x/az ", "\u{FEFF}\\#x*\\*\nold/**\0old/n.txt",
        "*a*a*a*a*a*b\n**/a/**/a/**/a/**\0a/a/a/aaaaaaaaaaaaaaaaaaaaaaaa",
    ].map { Bytes($0) }
}

@Sendable private func typedSeeds() -> [Bytes] {
    let (id, digest) = (ID(high: 1, low: 2), String(repeating: "ab", count: 32))
    let sidecar = """
        {"format": 1, "id": "\(id)", "title": "Caf\\u00e9 \\ud83d\\ude00 \\udcff", "version": "\(id)+\(id)",
         "created": "2026-02-28T23:59:59Z", "members": ["a", "b"], "sha256": "\(digest)"}
        """
    let configuration = """
        {"name": "attic", "port": 22417, "discovery": true, "visible": false, "hook": ["make", "-s"],
         "attachmentExtensions": [".PNG"], "excluded": ["./work/old"], "attachmentBudgetBytes": 1000,
         "notifications": null, "colour": -1.5e3}
        """
    let texts = [
        "1234-owl-fox-jam", "1234 OWL, Fox jam", "attic.example:22417", "[2001:db8::1]:7", "fe80::1%lo",
        "192.0.2.1", "17.42 \(digest)\n", sidecar, configuration,
    ]
    return texts.map { Bytes($0) } + [[0xFF, 0xFE] + "[\"a\"]".utf8.flatMap { [$0, 0] }]
}
