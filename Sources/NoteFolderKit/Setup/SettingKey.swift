import Basics
import SyncCore

/// How one field of `Settings` is spelled in `config.json`.
struct SettingKey: Sendable {
    let name: String
    /// Completes "must be ...".
    let expected: String
    /// False if the value is not as expected. `null` always stands for the default.
    let read: @Sendable (JSON, inout Settings) -> Bool
    let write: @Sendable (Settings) -> JSON

    static let all: [SettingKey] = [
        optional("name", \.name, MachineName.rule, spell: JSON.string) {
            $0.bytes.flatMap { try? MachineName.checked($0) }
        },
        optional(
            "port", \.port, "a number from 1 to 65535", spell: { JSON(Int($0)) },
            parse: { $0.wholeNumber.flatMap { $0 > 0 ? UInt16(exactly: $0) : nil } }),
        flag("discovery", \.discovery),
        flag("visible", \.visible),
        flag("notifications", \.notifications),
        list("hook", \.hook, #"a program and its arguments, such as ["make", "-s"]"#, spell: \.self) {
            $0.contains(0) ? nil : $0
        },
        list("attachmentExtensions", \.attachmentExtensions, #"endings, such as ["png"]"#, spell: \.self) {
            let ending = $0.drop { $0 == UInt8(ascii: ".") }.asciiLowercased
            return ending.isEmpty || ending.contains { "./*".utf8.contains($0) } ? nil : ending
        },
        list("excluded", \.excluded, #"paths within the folder, such as ["work/old"]"#, spell: \.bytes) {
            let names = Path($0).components.filter { $0 != Bytes(".") }
            guard !Path($0).isAbsolute, !names.isEmpty, !names.contains(Bytes("..")) else { return nil }
            return Path(Bytes(names.joined(separator: [Path.separator])))
        },
        optional(
            "attachmentBudgetBytes", \.attachmentBudgetBytes, "a whole number of bytes", spell: JSON.integer
        ) { $0.wholeNumber.flatMap { $0 >= 0 ? $0 : nil } },
        optional("guestLimitBytes", \.guestLimitBytes, "a whole number of bytes", spell: JSON.integer) {
            $0.wholeNumber.flatMap { $0 >= 0 ? $0 : nil }
        },
    ]

    private init<Value>(
        _ name: String, _ field: WritableKeyPath<Settings, Value> & Sendable, _ expected: String,
        spell: @escaping @Sendable (Value) -> JSON, parse: @escaping @Sendable (JSON) -> Value?
    ) {
        self.name = name
        self.expected = expected
        write = { spell($0[keyPath: field]) }
        read = { json, settings in
            guard let value = json == .null ? .some(Settings()[keyPath: field]) : parse(json) else {
                return false
            }
            settings[keyPath: field] = value
            return true
        }
    }

    private static func flag(_ name: String, _ field: WritableKeyPath<Settings, Bool> & Sendable)
        -> SettingKey
    {
        SettingKey(name, field, "true or false", spell: { JSON($0) }, parse: { $0.bool })
    }

    private static func optional<Value>(
        _ name: String, _ field: WritableKeyPath<Settings, Value?> & Sendable, _ expected: String,
        spell: @escaping @Sendable (Value) -> JSON, parse: @escaping @Sendable (JSON) -> Value?
    ) -> SettingKey {
        SettingKey(
            name, field, "\(expected), or null", spell: { $0.map(spell) ?? .null },
            parse: { parse($0).map(Optional.some) })
    }

    private static func list<Item>(
        _ name: String, _ field: WritableKeyPath<Settings, [Item]> & Sendable, _ items: String,
        spell: @escaping @Sendable (Item) -> Bytes, parse: @escaping @Sendable (Bytes) -> Item?
    ) -> SettingKey {
        SettingKey(
            name, field, "a list of \(items)", spell: { .array($0.map { .string(spell($0)) }) },
            parse: { json in
                let parsed = json.array?.compactMap { $0.bytes.flatMap(parse) }
                return parsed?.count == json.array?.count ? parsed : nil
            })
    }
}

extension JSON {
    /// Also one that is spelled `2e9` or `80.0`.
    fileprivate var wholeNumber: Int? {
        if case .fraction(let value) = self { Int(exactly: value) } else { integer }
    }
}
