import Basics
import SyncCore
import TextMerge

/// A value that has one spelling in JSON. `Codable` would not do, since names and text are bytes.
package protocol JSONValue: Equatable, Sendable {
    var json: JSON { get }
    /// Nil if the JSON is of another kind.
    init?(json: JSON)

    /// How an array of such values is spelled. Only bytes differ from the rest: they make a string.
    static func json(of list: [Self]) -> JSON
    static func list(from json: JSON) -> [Self]?
}

extension JSONValue {
    package static func json(of list: [Self]) -> JSON { .array(list.map(\.json)) }

    package static func list(from json: JSON) -> [Self]? {
        guard let items = json.array, case let list = items.compactMap(Self.init(json:)),
            list.count == items.count
        else { return nil }
        return list
    }
}

extension JSONValue where Self: RawRepresentable<String> {
    package var json: JSON { JSON(rawValue) }

    package init?(json: JSON) {
        guard let text = json.text else { return nil }
        self.init(rawValue: text)
    }
}

extension Array: JSONValue where Element: JSONValue {
    package var json: JSON { Element.json(of: self) }

    package init?(json: JSON) {
        guard let list = Element.list(from: json) else { return nil }
        self = list
    }
}

extension Optional: JSONValue where Wrapped: JSONValue {
    package var json: JSON { self?.json ?? .null }

    package init?(json: JSON) {
        guard let value = json == .null ? .some(nil) : Wrapped(json: json).map(Optional.some) else {
            return nil
        }
        self = value
    }
}

extension JSON: JSONValue {
    package var json: JSON { self }

    package init(json: JSON) {
        self = json
    }
}

extension UInt8: JSONValue {
    package var json: JSON { JSON(Int(self)) }

    package init?(json: JSON) {
        guard let number = json.integer else { return nil }
        self.init(exactly: number)
    }

    package static func json(of list: Bytes) -> JSON { .string(list) }
    package static func list(from json: JSON) -> Bytes? { json.bytes }
}

extension Bool: JSONValue {
    package var json: JSON { JSON(self) }

    package init?(json: JSON) {
        guard let value = json.bool else { return nil }
        self = value
    }
}

extension Int: JSONValue {
    package var json: JSON { JSON(self) }

    package init?(json: JSON) {
        guard let value = json.integer else { return nil }
        self = value
    }
}

extension Int64: JSONValue {
    package var json: JSON { JSON(Int(self)) }

    package init?(json: JSON) {
        guard let value = json.integer.map({ Int64($0) }) else { return nil }
        self = value
    }
}

extension String: JSONValue {
    package var json: JSON { JSON(self) }

    package init?(json: JSON) {
        guard let bytes = json.bytes else { return nil }
        self = String(validating: bytes, as: UTF8.self) ?? bytes.printable
    }
}

extension Path: JSONValue {
    package var json: JSON { JSON(self) }

    package init?(json: JSON) {
        guard let value = json.bytes.map({ Path($0) }) else { return nil }
        self = value
    }
}

extension ID: JSONValue {
    package var json: JSON { JSON(self) }

    package init?(json: JSON) {
        guard let value = json.bytes.flatMap({ ID(hex: $0) }) else { return nil }
        self = value
    }
}

extension Version: JSONValue {
    package var json: JSON { JSON(name) }

    package init?(json: JSON) {
        guard let parts = json.bytes?.split(separator: UInt8(ascii: "+")),
            case let heads = parts.compactMap({ ID(hex: $0) }), heads.count == parts.count
        else { return nil }
        self.init(heads.map { ChangeID($0) })
    }
}

extension Peer.Role: JSONValue {}

extension FileChoice: JSONValue {}
