/// A JSON value whose strings are bytes and whose keys keep their order.
///
/// Foundation's coders hold strings as `String`, which cannot carry a name that is not UTF-8, and linking
/// them doubles the daemon's memory. Here a byte that is not UTF-8 is written as the lone surrogate
/// `\udcNN`, and read back as that byte.
package enum JSON: Equatable, Sendable {
    case null
    case bool(Bool)
    case integer(Int)
    case fraction(Double)
    case string(Bytes)
    case array([JSON])
    case object([Member])

    package struct Member: Equatable, Sendable {
        package var key: Bytes
        package var value: JSON

        package init(key: Bytes, value: JSON) {
            (self.key, self.value) = (key, value)
        }
    }

    package init(_ value: Bool) { self = .bool(value) }
    package init(_ value: Int) { self = .integer(value) }
    package init(_ value: String) { self = .string(Bytes(value)) }
    package init(_ value: Path) { self = .string(value.bytes) }
    package init(_ value: ID) { self.init(value.description) }

    /// An RFC 3339 time.
    package static func time(_ wallMillis: Int64) -> JSON {
        JSON(CalendarTime(wallMillis: wallMillis).rfc3339)
    }

    package var bool: Bool? { if case .bool(let value) = self { value } else { nil } }
    package var integer: Int? { if case .integer(let value) = self { value } else { nil } }
    package var bytes: Bytes? { if case .string(let value) = self { value } else { nil } }
    package var array: [JSON]? { if case .array(let value) = self { value } else { nil } }
    package var members: [Member]? { if case .object(let value) = self { value } else { nil } }

    /// A string as `String`, for words of our own. Names and content use `bytes`.
    package var text: String? { bytes.map { String(decoding: $0, as: UTF8.self) } }

    /// An object's member, or `null`. Setting a member of anything but an object makes it one.
    package subscript(key: String) -> JSON {
        get {
            members?.last { $0.key.count == key.utf8.count && $0.key.elementsEqual(key.utf8) }?.value ?? .null
        }
        set {
            var members = members ?? []
            if let index = members.lastIndex(where: { $0.key.elementsEqual(key.utf8) }) {
                members[index].value = newValue
            } else {
                members.append(Member(key: Bytes(key), value: newValue))
            }
            self = .object(members)
        }
    }
}

extension JSON: ExpressibleByBooleanLiteral, ExpressibleByIntegerLiteral, ExpressibleByStringInterpolation,
    ExpressibleByArrayLiteral, ExpressibleByDictionaryLiteral
{
    package init(booleanLiteral value: Bool) { self = .bool(value) }
    package init(integerLiteral value: Int) { self = .integer(value) }
    package init(stringLiteral value: String) { self = .string(Bytes(value)) }
    package init(arrayLiteral elements: JSON...) { self = .array(elements) }

    package init(dictionaryLiteral elements: (String, JSON)...) {
        self = .object(elements.map { Member(key: Bytes($0), value: $1) })
    }
}
