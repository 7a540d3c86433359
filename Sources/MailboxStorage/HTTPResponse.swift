import Basics
import MailboxCore

package struct HTTPResponse {
    /// A server may ask for more, and is then tried again after this long.
    private static let longestRetryMillis: Int64 = 3_600_000

    package var status: Int = 0
    package var body: Bytes = []
    /// If so, the body was dropped.
    var isTooLarge: Bool = false
    /// By name in lower case.
    private var headers: [Bytes: Bytes] = [:]

    package init() {}

    package mutating func add(header line: Bytes) {
        let name = line.prefix { $0 != 0x3A }
        let value = line.dropFirst(name.count + 1).drop { $0 <= 0x20 }.prefix { $0 != 0x0D && $0 != 0x0A }
        headers[name.asciiLowercased] = (headers[name.asciiLowercased].map { $0 + Bytes(", ") } ?? []) + value
    }

    subscript(header: String) -> Bytes? { headers[Bytes(header)] }

    var isSuccess: Bool { (200...299).contains(status) }

    /// A server may give one ETag as weak and later as strong, and with or without its quotes.
    static func stamp(ofETag tag: Bytes?) -> UInt64? {
        guard let tag, !tag.isEmpty else { return nil }
        return ID(hashing: (tag.starts(with: "W/".utf8) ? tag.dropFirst(2) : tag[...]).filter { $0 != 0x22 })
            .high
    }

    /// What the status means on any server.
    package var fault: StorageFault {
        switch status {
        case 301...308:
            let target = self["location"].map { " to \($0.prefix(200).printable)" } ?? ""
            return StorageFault("It has moved\(target). Remove this mailbox, and add its new address.")
        case 401:
            return StorageFault(
                "The user or password is wrong. Run `notefolder mailbox add` for it again, with the right ones."
            )
        case 403: return StorageFault("Access is denied. Let this user read, write and delete there.")
        case 407: return StorageFault("The proxy wants a password. Put one in https_proxy or http_proxy.")
        case 413:
            return StorageFault(
                "The server refuses a file as too large. Raise its limit on uploads, or free some space.")
        case 507: return .overQuota
        case 408, 423, 429, 500, 502, 503, 504:
            return StorageFault(
                "The server is busy or failing (HTTP \(status)). It is tried again by itself.", mayPass: true,
                retryAfterMillis: retryAfterMillis)
        default:
            return StorageFault(
                "The server answered HTTP \(status). Check the address, and the server's log.")
        }
    }

    /// `Retry-After` is a number of seconds or a date. A date is held against the server's clock, not ours.
    var retryAfterMillis: Int64 {
        guard let value = self["retry-after"] else { return 0 }
        let millis =
            Int32(value.printable).map { Int64($0) * 1000 }
            ?? HTTPResponse.moment(value).flatMap { end in dateMillis.map { end - $0 } } ?? 0
        return min(max(millis, 0), HTTPResponse.longestRetryMillis)
    }

    /// The server's time.
    var dateMillis: Int64? { self["date"].flatMap(HTTPResponse.moment) }

    /// Reads such as `Sun, 06 Nov 1994 08:49:37 GMT`.
    private static func moment(_ text: Bytes) -> Int64? {
        let words = text.split { $0 == 0x20 || $0 == 0x3A }.map(\.printable)
        let months = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
        let numbers = words.compactMap { UInt16($0).map(Int.init) }
        guard words.count == 8, numbers.count == 5, let month = months.firstIndex(of: words[2]) else {
            return nil
        }
        return CalendarTime(
            year: numbers[1], month: month + 1, day: numbers[0],
            secondOfDay: numbers[2] * 3600 + numbers[3] * 60 + numbers[4]
        ).wallMillis
    }
}

extension StorageFault {
    static let overQuota: StorageFault = StorageFault("It is full, or over its quota. Free some space there.")
}
