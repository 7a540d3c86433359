import Basics

/// What a running folder sends back for a request. On the control socket, each is one JSON object.
///
/// Within one process a reply keeps its type. From the socket it is plain JSON, until
/// `JSONObject.init(received:)`.
package enum Response {
    /// The command may have effects from here on, so it must not be sent again.
    case started
    case interim(any JSONValue)
    case result(any JSONValue)
    case failure(String)

    package var isFinal: Bool {
        switch self {
        case .started, .interim: false
        case .result, .failure: true
        }
    }

    package var encoded: Bytes {
        let json: JSON =
            switch self {
            case .started: ["started": true]
            case .interim(let value): ["interim": value.json]
            case .result(let value): ["result": value.json]
            case .failure(let message): ["failure": JSON(message)]
            }
        return json.encoded()
    }

    package init(decoding bytes: Bytes) throws {
        let member = try JSON(parsing: bytes).members?.first
        switch (member?.key.printable, member?.value) {
        case ("started", _): self = .started
        case ("interim", let value?): self = .interim(value)
        case ("result", let value?): self = .result(value)
        case ("failure", let value?): self = .failure(value.text ?? "")
        default: throw Failure("The running `notefolder watch` is of another version. Restart it.")
        }
    }
}

extension JSONObject {
    package init(received value: any JSONValue) throws {
        self = try value as? Self ?? Self(reading: value.json)
    }
}
