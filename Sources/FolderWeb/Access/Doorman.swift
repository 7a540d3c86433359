import Basics
import FolderAPI
import PeerLink

/// Who may come in: the links that have not been used, and the browsers that have used one. Only hashes are kept.
package struct Doorman: JSONObject {
    package struct Device: JSONObject {
        package var name: Bytes = []
        package var signedIn: Timestamp = .zero
        package var lastSeen: Timestamp = .zero
        var tokenHash: ID = .zero

        package init() {}

        package static let fields: [Field<Self>] = [
            Field("name", \.name), Field("signedIn", \.signedIn), Field("lastSeen", \.lastSeen),
            Field("token", \.tokenHash, .required),
        ]
    }

    struct Link: JSONObject {
        var secretHash: ID = .zero
        var made: Timestamp = .zero

        static let fields: [Field<Self>] = [Field("secret", \.secretHash, .required), Field("made", \.made)]

        /// One from the future has lapsed too, or a clock that was put back would keep it for good.
        func isGood(at wallMillis: Int64) -> Bool {
            (made.wallMillis..<made.wallMillis + Doorman.linkMillis).contains(wallMillis)
        }
    }

    static let linkMillis: Int64 = 600_000
    static let mostLinks: Int = 16
    static let mostDevices: Int = 100
    private static let nameBytes: Int = 32

    package private(set) var devices: [Device] = []
    private var links: [Link] = []

    package init() {}

    package static let fields: [Field<Self>] = [Field("devices", \.devices), Field("links", \.links)]

    /// Returns the link's secret.
    package mutating func makeLink(at wallMillis: Int64) -> String {
        let secret = Bytes.secretRandom(count: 16).hex
        let link = Link {
            ($0.secretHash, $0.made) = (ID(hashing: Bytes(secret)), Timestamp(wallMillis: wallMillis))
        }
        links = (links.filter { $0.isGood(at: wallMillis) } + [link]).suffix(Doorman.mostLinks)
        return secret
    }

    package mutating func forgetLinks() {
        links = []
    }

    /// Uses a link up. The device's name is the browser's suggestion, made safe to type and unique.
    mutating func signIn(secret: Bytes, suggestion: Bytes, at wallMillis: Int64) throws(Refusal) -> (
        token: String, name: Bytes
    ) {
        let hash = ID(hashing: secret)
        guard let found = links.firstIndex(where: { $0.secretHash == hash && $0.isGood(at: wallMillis) })
        else {
            throw Refusal(
                .forbidden,
                "This link has been used, or is over ten minutes old. Run `notefolder web` for another.")
        }
        guard devices.count < Doorman.mostDevices else {
            throw Refusal(
                .forbidden,
                "\(devices.count) browsers are signed in already. Remove one with `notefolder web revoke`.")
        }
        links.remove(at: found)
        let words = suggestion.prefix(Doorman.nameBytes).split { !$0.isLetterOrDigit }
        let stem = words.isEmpty ? Bytes("browser") : Bytes(words.joined(separator: Bytes("-")))
        var (name, number) = (stem, 1)
        while index(of: name) != nil {
            number += 1
            name = stem + Bytes("-\(number)")
        }
        let (token, time) = (Bytes.secretRandom(count: 32).hex, Timestamp(wallMillis: wallMillis))
        devices.append(
            Device {
                ($0.name, $0.tokenHash, $0.signedIn, $0.lastSeen) = (
                    name, ID(hashing: Bytes(token)), time, time
                )
            })
        return (token, name)
    }

    func device(withToken token: Bytes) -> Device? {
        let hash = ID(hashing: token)
        return devices.first { $0.tokenHash == hash }
    }

    func admits(_ device: Device) -> Bool {
        devices.contains { $0.tokenHash == device.tokenHash }
    }

    mutating func noteVisit(of device: Device, at wallMillis: Int64) {
        index(of: device.name).map { devices[$0].lastSeen = Timestamp(wallMillis: wallMillis) }
    }

    @discardableResult
    package mutating func revoke(_ name: Bytes) throws -> Device {
        guard let found = index(of: name) else {
            let hint = Spelling.hint(for: name.printable, among: devices.map(\.name.printable))
            throw Failure(
                "No browser is called \(name.printable).\(hint) `notefolder web devices` lists them.")
        }
        return devices.remove(at: found)
    }

    private func index(of name: Bytes) -> Int? {
        devices.firstIndex { $0.name.asciiLowercased == name.asciiLowercased }
    }
}
