import Basics
import FolderAPI
import FolderEngine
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

    fileprivate init(waitingFor ticket: Ticket, screening: Screening?) {
        (stage, self.screening) = (.waiting(ticket), screening)
    }

    /// - Parameters:
    ///   - note: Nil offers the whole folder.
    ///   - invitee: The nearby machine to send the offer to. Nil leaves it to whoever has the code.
    fileprivate init(
        offering note: Path?, readOnly: Bool, to invitee: Bytes?, in folder: RunningFolder, at now: Now
    ) throws {
        let terms = try folder.engine.terms(sharing: note, readOnly: readOnly)
        if let invitee {
            try folder.requireDiscovery()
            folder.network.browse()
            stage = .searching(name: invitee, terms: terms)
            deadline = now.uptimeMillis + Network.browseMillis
        } else {
            let (ticket, code) = folder.network.offer(terms: terms)
            stage = .offering(ticket, code)
        }
    }

    mutating func advance(in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void) throws -> (
        any JSONValue
    )? {
        let isOverdue = now.uptimeMillis >= deadline ?? .max
        switch stage {
        case .searching(let name, let terms):
            guard isOverdue else { return nil }
            let machine = try PairingJob.machine(named: name, among: folder.network.nearby)
            let (ticket, code) = folder.network.invite(machine, terms: terms)
            (stage, deadline) = (.offering(ticket, code), nil)
        case .offering(let ticket, let code):
            interim(
                Offer {
                    ($0.code, $0.usesDiscovery) = (code.description, folder.usesDiscovery)
                    $0.addresses = folder.network.localAddresses.map(\.description)
                    $0.relay = folder.groupRelay?.text
                })
            stage = .waiting(ticket)
        case .waiting(let ticket):
            screen(ticket, in: folder, at: now, interim: interim)
            guard let machine = try folder.takePairing(ticket)?.get() else { return nil }
            (stage, deadline) = (.linking(machine), now.uptimeMillis + PairingJob.linkMillis)
        case .linking(let machine):
            guard folder.isConnected(machine.id) || isOverdue else { return nil }
            if folder.plan.isWatch { return PairingJob.result(machine, in: folder) }
            guard folder.hasSettled || isOverdue else { return nil }
            folder.engine.requestLevel()
            folder.requestTurn()
            (stage, deadline) = (.exchanging(machine), now.uptimeMillis + PairingJob.exchangeMillis)
        case .exchanging(let machine):
            let isLevel = folder.engine.isLevel(with: machine.id) && folder.engine.isSettled
            return isLevel || isOverdue || !folder.isConnected(machine.id)
                ? PairingJob.result(machine, in: folder) : nil
        }
        return try advance(in: folder, at: now, interim: interim)
    }

    mutating func take(_ answer: AnswerRequest, in folder: RunningFolder) {
        guard case .waiting(let ticket) = stage, let question, answer.question == question else {
            return
        }
        self.question = nil
        folder.network.decide(ticket, Screening.decision(answering: answer.isAgreed))
    }

    private mutating func screen(
        _ ticket: Ticket, in folder: RunningFolder, at now: Now, interim: (any JSONValue) -> Void
    ) {
        guard let proposal = folder.network.proposal(for: ticket), let screening = screening.take() else {
            return
        }
        if let decision = screening.decision(on: proposal, in: folder, at: now) {
            return folder.network.decide(ticket, decision)
        }
        var random = SystemRandomNumberGenerator()
        let id = ID(using: &random)
        question = id
        interim(Question { ($0.id, $0.name) = (id, proposal.machine.name) })
    }

    func cancel(in folder: RunningFolder) {
        switch stage {
        case .offering(let ticket, _), .waiting(let ticket):
            folder.network.cancel(ticket)
            _ = folder.takePairing(ticket)
        case .searching, .linking, .exchanging: break
        }
    }

    private static func result(_ machine: Machine, in folder: RunningFolder) -> Pairing {
        let role = folder.engine.peers.first { $0.machine.id == machine.id }?.role ?? .removed
        return Pairing {
            ($0.name, $0.id, $0.role, $0.isWatching) = (machine.name, machine.id, role, folder.plan.isWatch)
        }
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

extension PairRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        try folder.requireName(machineName)
        return try PairingJob(offering: nil, readOnly: false, to: nil, in: folder, at: now)
    }
}

extension ShareRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        try PairingJob(offering: note, readOnly: isReadOnly, to: nil, in: folder, at: now)
    }
}

extension InviteRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        try PairingJob(offering: note, readOnly: isReadOnly, to: name, in: folder, at: now)
    }
}

extension JoinRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        try folder.requireName(machineName)
        let screening = Screening(isGuestOnly: isGuestOnly, canAsk: canAsk)
        let (code, asks) = (try PairingCode(parsing: code), screening != nil)
        let ticket =
            if let relay {
                try folder.network.join(code, through: RelayAddress(typed: relay), needsDecision: asks)
            } else {
                try folder.network.join(code, at: address.map(Address.init(typed:)), needsDecision: asks)
            }
        return PairingJob(waitingFor: ticket, screening: screening)
    }
}

extension AcceptRequest: JobRequest {
    func start(in folder: RunningFolder, at now: Now) throws -> any Job {
        _ = try folder.firstInvitation()
        let screening = Screening(isGuestOnly: isGuestOnly, canAsk: canAsk)
        let ticket = try folder.network.accept(PairingCode(parsing: code), needsDecision: screening != nil)
        return PairingJob(waitingFor: ticket, screening: screening)
    }
}

extension RunningFolder {
    fileprivate func requireName(_ name: Bytes?) throws {
        guard let name, name != configuration.settings.machineName else { return }
        throw Failure(
            "This folder is running under another name. Leave --name out, or set `name` in \(home.configPath)."
        )
    }
}
