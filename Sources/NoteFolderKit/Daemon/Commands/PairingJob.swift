import Basics
import PeerLink
import SyncCore

/// `pair`, `share`, `invite` and `accept`, on either side.
struct PairingJob: Job {
    /// How long to wait for the first link, so that what the person runs next finds it.
    private static let linkMillis: Int64 = 2000
    /// Without `watch`, nothing travels after the command, so it stays up to this long for a first exchange.
    private static let exchangeMillis: Int64 = 20_000

    private enum Stage {
        case searching(name: Bytes, terms: Bytes)
        case offering(Ticket, PairingCode)
        case waiting(Ticket)
        case linking(Machine)
        case exchanging(Machine)
    }

    private var stage: Stage
    /// Nil once the offer has been screened, or if it need not be.
    private var screening: Screening?
    /// Names the question that is with the person.
    private var question: ID?
    private(set) var deadline: Int64?

    init(_ request: JSON, in session: Session, at now: Now) throws {
        let network = session.network
        if request["command"] == "accept" { _ = try session.firstInvitation() }
        if let name = request["machineName"].bytes, name != session.configuration.settings.machineName {
            throw Failure(
                "This folder is running under another name. Leave --name out, or set `name` in \(session.home.configPath)."
            )
        }
        if request["command"] == "accept" || request["code"] != .null {
            let code = try PairingCode(parsing: request["code"].text ?? "")
            let address = try request["address"].text.map(Address.init(typed:))
            let screening = Screening(of: request)
            self.screening = screening
            stage = .waiting(
                request["command"] == "accept"
                    ? network.accept(code, needsDecision: screening != nil)
                    : network.join(code, at: address, needsDecision: screening != nil))
            return
        }
        let note = request["note"] == .null ? nil : request["note"]
        guard note != nil || request["command"] != "share" else { throw Failure("Name the note to share.") }
        let terms = try session.engine.terms(sharing: note, readOnly: request["readOnly"] == true)
        if request["command"] == "invite" {
            try session.requireDiscovery()
            network.browse()
            stage = .searching(name: request["name"].bytes ?? [], terms: terms)
            deadline = now.uptimeMillis + Network.browseMillis
        } else {
            let (ticket, code) = network.offer(terms: terms)
            stage = .offering(ticket, code)
        }
    }

    mutating func advance(in session: Session, at now: Now, interim: (JSON) -> Void) throws -> JSON? {
        let isOverdue = now.uptimeMillis >= deadline ?? .max
        switch stage {
        case .searching(let name, let terms):
            guard isOverdue else { return nil }
            let machine = try PairingJob.machine(named: name, among: session.network.nearby)
            let (ticket, code) = session.network.invite(machine, terms: terms)
            (stage, deadline) = (.offering(ticket, code), nil)
        case .offering(let ticket, let code):
            interim([
                "code": JSON(code.description), "discovery": JSON(session.usesDiscovery),
                "addresses": .array(session.network.localAddresses.map { JSON($0.description) }),
            ])
            stage = .waiting(ticket)
        case .waiting(let ticket):
            screen(ticket, in: session, at: now, interim: interim)
            guard let machine = try session.pairings.removeValue(forKey: ticket)?.get() else { return nil }
            (stage, deadline) = (.linking(machine), now.uptimeMillis + PairingJob.linkMillis)
        case .linking(let machine):
            guard session.isConnected(machine.id) || isOverdue else { return nil }
            if session.plan.isWatch { return PairingJob.result(machine, in: session) }
            guard session.hasSettled || isOverdue else { return nil }
            session.engine.requestLevel()
            session.needsTurn = true
            (stage, deadline) = (.exchanging(machine), now.uptimeMillis + PairingJob.exchangeMillis)
        case .exchanging(let machine):
            let isLevel = session.engine.isLevel(with: machine.id) && session.engine.isSettled
            return isLevel || isOverdue || !session.isConnected(machine.id)
                ? PairingJob.result(machine, in: session) : nil
        }
        return try advance(in: session, at: now, interim: interim)
    }

    mutating func take(answer: JSON, in session: Session) {
        guard case .waiting(let ticket) = stage, let question, answer["question"] == JSON(question) else {
            return
        }
        self.question = nil
        session.network.decide(ticket, Screening.decision(answering: answer["agreed"] == true))
    }

    private mutating func screen(_ ticket: Ticket, in session: Session, at now: Now, interim: (JSON) -> Void)
    {
        guard let proposal = session.network.proposal(for: ticket), let screening = screening.take() else {
            return
        }
        if let decision = screening.decision(on: proposal, in: session, at: now) {
            return session.network.decide(ticket, decision)
        }
        var random = SystemRandomNumberGenerator()
        let id = ID(using: &random)
        question = id
        interim(["question": JSON(id), "name": .string(proposal.machine.name)])
    }

    func cancel(in session: Session) {
        switch stage {
        case .offering(let ticket, _), .waiting(let ticket):
            session.network.cancel(ticket)
            session.pairings[ticket] = nil
        case .searching, .linking, .exchanging: break
        }
    }

    private static func result(_ machine: Machine, in session: Session) -> JSON {
        let role = session.engine.peers.first { $0.machine.id == machine.id }?.role ?? .removed
        return [
            "name": .string(machine.name), "id": JSON(machine.id), "role": JSON(role.rawValue),
            "watching": JSON(session.plan.isWatch),
        ]
    }

    /// Machines with one name are told apart by the address that `nearby` shows.
    static func machine(named name: Bytes, among nearby: [NearbyMachine]) throws -> NearbyMachine {
        var found = nearby.filter { $0.name == name || Bytes($0.address.description) == name }
        if found.isEmpty {
            found = nearby.filter {
                $0.name.asciiLowercased == name.asciiLowercased || Bytes($0.address.host) == name
            }
        }
        if found.count == 1 { return found[0] }
        guard found.isEmpty else {
            let addresses = found.map(\.address.description).joined(separator: ", ")
            throw Failure(
                "Several machines answer to \(name.printable). Invite one by its address: \(addresses).")
        }
        let hint = Spelling.hint(for: name.printable, among: nearby.map(\.name.printable))
        throw Failure(
            "No machine named \(name.printable) is nearby.\(hint) It must run `notefolder watch` and be visible; "
                + "see `notefolder nearby`.")
    }
}
