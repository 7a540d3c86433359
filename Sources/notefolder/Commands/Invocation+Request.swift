import Basics

extension Invocation {
    /// What to ask of the folder. `resolve` turns a typed path into one within the folder.
    func request(resolving resolve: (Bytes) throws -> Path, clock: LocalClock) throws -> JSON {
        guard let command else { return .null }
        var request: JSON = ["command": JSON(command.name.rawValue)]
        for (word, operand) in zip(operands, roles) {
            let isPath = [.note, .noteOrDeleted, .attachment].contains(operand.kind)
            request[operand.key] = isPath ? JSON(try resolve(word)) : .string(word)
        }
        if let id = request["id"].bytes { request["id"] = .string(id.asciiLowercased) }
        if command.name == .visible { request["on"] = JSON(request["action"] == "on") }
        for (option, key) in [
            (Option.at, "at"), (.address, "address"), (.listen, "listen"), (.name, "machineName"),
        ] {
            if let word = self[option] { request[key] = .string(word) }
        }
        for (option, key) in [
            (Option.why, "why"), (.readOnly, "readOnly"), (.trim, "trim"), (.guest, "guest"),
        ] where has(option) {
            request[key] = true
        }
        if has(.noDiscovery) { request["discovery"] = false }
        if let moment = self[.at].flatMap({ clock.moment($0.printable) }) {
            request["atMillis"] = JSON(Int(moment))
        }
        if let limit = self[.limit].flatMap({ Int($0.printable) }) { request["limit"] = JSON(limit) }
        if let keep = self[.keep].flatMap({ Int($0.printable) }) { request["keep"] = JSON(keep) }
        if let seconds = self[.timeout].flatMap({ Double($0.printable) }) {
            request["timeoutSeconds"] = JSON(Int(seconds.rounded(.up)))
        }
        return request
    }
}
