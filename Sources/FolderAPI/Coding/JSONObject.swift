import Basics

/// A struct that is spelled as a JSON object. Its `fields` are the only place that knows the keys.
///
/// The other side may be of another version, so reading passes over unknown keys, and a missing field keeps its
/// default unless it is required. In a reply, so does one of the wrong kind. A request with such a field is
/// refused, since the field may be one that limits what it does.
package protocol JSONObject: JSONValue {
    init()
    /// In the order in which they are written.
    static var fields: [Field<Self>] { get }
}

extension JSONObject {
    /// Starts from the defaults.
    package init(_ fill: (inout Self) throws -> Void) rethrows {
        self.init()
        try fill(&self)
    }

    package var json: JSON { .object(members) }

    package init?(json: JSON) {
        guard json.members != nil else { return nil }
        try? self.init(reading: json)
    }

    /// - Throws: A `Failure` that names the field at fault.
    package init(reading json: JSON, strictly: Bool = false) throws {
        self.init()
        let members = json.members ?? []
        for field in Self.fields {
            let value = members.last { $0.key == field.key }?.value ?? .null
            if !field.read(value, &self), field.isRequired || (strictly && value != .null) {
                throw Failure(
                    "The request has no valid `\(field.key.printable)`, so nothing was done. Send it again with one."
                )
            }
        }
    }

    var members: [JSON.Member] {
        Self.fields.compactMap { field in field.write(self).map { JSON.Member(key: field.key, value: $0) } }
    }
}

/// Ties a key to a property.
package struct Field<Object: JSONObject>: Sendable {
    package enum Presence: Sendable {
        case always
        /// Left out while it has its default.
        case ifSet
        /// No default may stand in for it, as an empty text would erase a note.
        case required
    }

    let key: Bytes
    let isRequired: Bool
    let write: @Sendable (Object) -> JSON?
    /// False if the JSON is of the wrong kind.
    let read: @Sendable (JSON, inout Object) -> Bool

    package init<Value: JSONValue>(
        _ name: String, _ property: WritableKeyPath<Object, Value> & Sendable, _ presence: Presence = .always
    ) {
        (key, isRequired) = (Bytes(name), presence == .required)
        let standard = Object()[keyPath: property]
        write = { object in
            let value = object[keyPath: property]
            return presence == .ifSet && value == standard ? nil : value.json
        }
        read = { json, object in
            guard let value = Value(json: json) else { return false }
            object[keyPath: property] = value
            return true
        }
    }
}

/// The reply, or interim reply, of a request that has nothing to say.
package struct Nothing: JSONObject {
    package init() {}

    package static let fields: [Field<Self>] = []
}
