import Basics

/// What a running folder sends back for a request. On the control socket, each is one JSON object.
enum Reply {
    /// The command may have effects from here on, so it must not be sent again.
    case started
    case interim(JSON)
    case result(JSON)
    case failure(String)

    var isFinal: Bool {
        switch self {
        case .started, .interim: false
        case .result, .failure: true
        }
    }

    var encoded: Bytes {
        let json: JSON =
            switch self {
            case .started: ["started": true]
            case .interim(let value): ["interim": value]
            case .result(let value): ["result": value]
            case .failure(let message): ["failure": JSON(message)]
            }
        return json.encoded()
    }

    init(decoding bytes: Bytes) throws {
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
