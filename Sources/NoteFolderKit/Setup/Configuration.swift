import Basics
import Posix
import SyncCore

/// The content of `config.json`.
package struct Configuration {
    package private(set) var settings: Settings = Settings()
    /// One for each key that means nothing to this version. Such keys stay in the file.
    package private(set) var warnings: [String] = []
    /// Nil if there is no file.
    private var document: JSON?

    var exists: Bool { document != nil }

    init(at path: Path) throws {
        do {
            if let bytes = try Files.read(path) { try load(bytes) }
        } catch let error as SystemError {
            throw Failure(
                "Cannot read \(path): \(error.reason). Make it a file that you can read, or delete it.")
        } catch {
            throw Failure("\(path) is broken: \(error). Mend it, or delete it to get the default settings.")
        }
    }

    package init(parsing bytes: Bytes) throws {
        try load(bytes)
    }

    /// Rewrites the keys that `change` changes, and leaves the others as they are. A missing file is written
    /// with every key, and a broken one is never written.
    @discardableResult
    static func update(at path: Path, _ change: (inout Settings) -> Void) throws -> Configuration {
        var configuration = try Configuration(at: path)
        let old = configuration.settings
        change(&configuration.settings)
        let new = configuration.settings
        var document = configuration.document ?? [:]
        for key in SettingKey.all where !configuration.exists || key.write(new) != key.write(old) {
            document[key.name] = key.write(new)
        }
        if document != configuration.document { try Files.write(document.encoded(indented: true), to: path) }
        configuration.document = document
        return configuration
    }

    private mutating func load(_ bytes: Bytes) throws {
        document = try JSON(parsing: bytes)
        guard let members = document?.members else { throw MalformedData("it must be an object, in { and }") }
        for member in members {
            let name = member.key.printable
            guard let key = SettingKey.all.first(where: { $0.name == name }) else {
                let names = SettingKey.all.map(\.name)
                let hint = Spelling.hint(for: name, among: names)
                let advice = hint.isEmpty ? " The settings are \(names.joined(separator: ", "))." : hint
                warnings.append("The unknown setting `\(name)` in config.json has no effect.\(advice)")
                continue
            }
            guard key.read(member.value, &settings) else {
                throw MalformedData("`\(name)` must be \(key.expected)")
            }
        }
    }
}
