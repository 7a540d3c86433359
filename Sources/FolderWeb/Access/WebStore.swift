import Basics
import FolderAPI
import Glibc
import Posix

/// The web app's files, in a directory that only this user can read. The `web` command and the server both use them, and
/// read them afresh each time, so a revocation holds at once.
package struct WebStore: Sendable {
    private static let lockMillis: Int = 5000
    /// Below those that the kernel gives to outgoing connections, and above those on which peers meet.
    private static let usualPorts: Range<Int> = 23_000..<32_000

    let directory: Path

    package init(directory: Path) {
        self.directory = directory
    }

    package func doorman() throws -> Doorman {
        try read("devices.json") ?? Doorman()
    }

    package func settings() throws -> WebSettings? {
        guard let settings: WebSettings = try read("settings.json") else { return nil }
        guard WebSettings.ports.contains(settings.port) else { throw damage(in: "settings.json") }
        return settings
    }

    package func changeDoorman<Result>(_ change: (inout Doorman) throws -> Result) throws -> Result {
        try locked {
            var doorman = try doorman()
            let result = try change(&doorman)
            try write(doorman.json.encoded(indented: true), to: "devices.json")
            return result
        }
    }

    /// The first time, this chooses the ports and the name.
    package func changeSettings(_ change: (inout WebSettings) throws -> Void) throws -> WebSettings {
        try locked {
            var random = SystemRandomNumberGenerator()
            var settings =
                try settings()
                ?? WebSettings { ($0.port, $0.nameToken) = (WebStore.freePort(), ID(using: &random)) }
            try change(&settings)
            try write(settings.json.encoded(indented: true), to: "settings.json")
            return settings
        }
    }

    func path(_ name: String) -> Path {
        directory.appending(Bytes(name))
    }

    func write(_ bytes: Bytes, to name: String) throws {
        try Files.write(bytes, to: path(name), mode: 0o600)
    }

    private func read<Value: JSONObject>(_ name: String) throws -> Value? {
        guard let bytes = try Files.read(path(name)) else { return nil }
        guard let value = try? Value(reading: JSON(parsing: bytes), strictly: true) else {
            throw damage(in: name)
        }
        return value
    }

    private func damage(in name: String) -> Failure {
        Failure("\(path(name)) is damaged. Delete it, and run `notefolder web` to sign browsers in again.")
    }

    private func locked<Result>(_ body: () throws -> Result) throws -> Result {
        try Files.makeDirectories(directory, mode: 0o700)
        let lock = try Directory.current.open(path("lock"), flags: O_RDWR | O_CREAT, mode: 0o600)
        for _ in 0..<WebStore.lockMillis {
            if try lock.tryLock(byte: 0) { return try withExtendedLifetime(lock, body) }
            ThisProcess.sleep(millis: 1)
        }
        throw Failure("Another `notefolder web` is holding \(path("lock")). End it, and try again.")
    }

    private static func freePort() -> Int {
        func isFree(_ port: Int) -> Bool {
            (try? Socket.bound(to: SocketAddress(ip: [127, 0, 0, 1], port: UInt16(port)))) != nil
        }
        let tries = (0..<100).map { _ in Int.random(in: usualPorts) }
        return tries.first { isFree($0) && isFree($0 + 1) } ?? tries[0]
    }
}
