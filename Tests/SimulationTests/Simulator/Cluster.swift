import Basics
import FolderAPI
import FolderEngine
import FolderSync
import SyncCore
import TextMerge

/// Computers, the links between them and the one true clock. Nothing happens unless it is asked for, and
/// every choice comes from the seed.
final class Cluster {
    private struct Packet {
        let from: Int
        let to: Int
        let lane: Lane
        let bytes: Bytes
    }

    var dice: SeededRandom
    private(set) var computers: [Computer] = []
    private(set) var uptime: Int64 = 0
    /// Machines link only within one side.
    var sides: [Int: Int] = [:]
    /// Called just before a machine loses power, so that people can finish their saves.
    var beforePowerCut: (Computer) -> Void = { _ in }
    /// Called with each message that is sent, and the machine that it is for.
    var onSend: (Computer, Bytes) -> Void = { _, _ in }
    let mailbox = SimulatedMailbox()
    /// Whether machines that use the mailbox never link to each other.
    var neverMeet = false
    /// Whether `run` has every machine sync with the mailbox until that changes no more.
    var syncsByItself = false
    /// Whether receipts go at once. Their timing shifts every later choice, so a seed that was kept for its fault
    /// meets that fault only as it first ran.
    var hurriesReceipts = false
    var trace: [String] = []
    private(set) var bytesSent = 0
    private var links: Set<[Int]> = []
    private var packets: [Packet] = []

    init(seed: Int) {
        dice = SeededRandom(seed: seed)
    }

    func log(_ line: String) {
        trace.append("\(uptime) \(line)")
    }

    @discardableResult
    func add(_ computer: Computer, files: [Path: String] = [:]) throws -> Computer {
        computers.append(computer)
        setClock(of: computer)
        for (path, text) in files.sorted(by: { $0.key < $1.key }) {
            try computer.files.makeDirectories(path.parent)
            try computer.files.put(Bytes(text), at: path)
        }
        computer.files.syncAll()
        try start(computer)
        return computer
    }

    func start(_ computer: Computer) throws {
        guard computer.engine == nil else { return }
        setClock(of: computer)
        log("\(computer.name) starts")
        if hurriesReceipts { computer.receiptPauseMillis = 0 }
        try computer.start(at: uptime, seed: dice.next())
        stopIfCrashed(computer)
    }

    func stop(_ computer: Computer, cuttingPower: Bool = false) {
        log("\(computer.name) \(cuttingPower ? "loses power" : "is killed")")
        if cuttingPower { beforePowerCut(computer) }
        for link in links.sorted(by: { $0.lexicographicallyPrecedes($1) })
        where link.contains(index(of: computer)) { unlink(link) }
        computer.stop(cuttingPower: cuttingPower, using: &dice)
    }

    func stopIfCrashed(_ computer: Computer) {
        if let mishap = computer.stoppedBy { stop(computer, cuttingPower: mishap == .powerCut) }
    }

    /// The joining side stores its trust first, as on a real link. Returns whether both did.
    @discardableResult
    func pair(_ host: Computer, _ joiner: Computer, sharing note: Path? = nil, readOnly: Bool = false) throws
        -> Bool
    {
        log("\(host.name) pairs with \(joiner.name) \(note?.description ?? "")")
        defer { [host, joiner].forEach(stopIfCrashed) }
        guard
            let terms = try host.surviving({
                try host.engine!.terms(sharing: note, readOnly: readOnly)
            })
        else { return false }
        return try [(joiner, host), (host, joiner)].allSatisfy { one, other in
            try one.surviving {
                try one.engine!.admit(other.machine, terms: terms, offered: one === host, at: one.now(uptime))
            } != nil
        }
    }

    func breakSomeLink() {
        if let link = links.sorted(by: { $0.lexicographicallyPrecedes($1) }).randomElement(using: &dice) {
            unlink(link)
        }
    }

    /// Links the machines that trust and can reach each other, and parts those that no longer can.
    func relink() {
        for one in computers.indices {
            for other in computers.indices where one < other {
                let isPossible =
                    trusts(one, other) && trusts(other, one)
                    && sides[one, default: 0] == sides[other, default: 0]
                    && !(neverMeet && computers[one].mailboxes != nil && computers[other].mailboxes != nil)
                if !isPossible {
                    unlink([one, other])
                } else if links.insert([one, other]).inserted {
                    computers[one].engine?.connected(computers[other].machine.id)
                    computers[other].engine?.connected(computers[one].machine.id)
                }
            }
        }
    }

    /// Delivers some packet that is first in its lane. Returns false if there is none.
    @discardableResult
    func deliverOne() -> Bool {
        if mailbox.hasCalls, packets.isEmpty || Bool.random(using: &dice) {
            mailbox.step(at: uptime, using: &dice)
            return true
        }
        guard let chosen = packets.randomElement(using: &dice),
            let index = packets.firstIndex(where: {
                ($0.from, $0.to, $0.lane) == (chosen.from, chosen.to, chosen.lane)
            })
        else { return false }
        let packet = packets.remove(at: index)
        computers[packet.to].engine?.receive(packet.bytes, from: computers[packet.from].machine.id)
        return true
    }

    /// Gives the machine a turn if it has something to do.
    @discardableResult
    func turn(_ computer: Computer, evenIfIdle: Bool = false) throws -> Bool {
        // Events are lost while the daemon is stopped for too long to read them.
        guard !computer.files.losesEvents, evenIfIdle || computer.engine?.nextDeadline ?? .max <= uptime
        else {
            return false
        }
        let own = index(of: computer)
        for effect in try computer.turn(at: uptime) {
            switch effect {
            case .send(let bytes, let lane, let peer):
                guard let other = computers.firstIndex(where: { $0.machine.id == peer }),
                    links.contains([own, other].sorted())
                else { continue }
                if computers[other].format == .first { try Cluster.checkThatFormat1Reads(bytes) }
                onSend(computers[other], bytes)
                packets.append(Packet(from: own, to: other, lane: lane, bytes: bytes))
                bytesSent += bytes.count
            case .disconnect(let peer):
                if let other = computers.firstIndex(where: { $0.machine.id == peer }) {
                    unlink([own, other].sorted())
                }
            case .store(let call):
                log("    \(computer.name) \(SimulatedMailbox.describe(call.operation))")
                mailbox.submit(call, from: computer.engine)
            case .report(let event): log("  \(computer.name): \(event.message)")
            case .peersChanged, .wentIdle: break
            }
        }
        stopIfCrashed(computer)
        return true
    }

    func pass(millis: Int64) {
        uptime += millis
    }

    /// Tells a machine's mailboxes something, unless it is down or cannot keep history.
    func tell(_ computer: Computer, _ action: (Mailboxes) throws -> Void) {
        _ = try? computer.surviving { try computer.engine?.withMailboxes(action) }
        stopIfCrashed(computer)
    }

    /// Lets everything that is due happen, for this long. With no limit, runs until nothing is left to do.
    func run(millis: Int64? = nil) throws {
        guard syncsByItself, millis == nil else { return try runWhatIsDue(millis: millis) }
        try exchangeMail()
        try runWhatIsDue(millis: nil)
        // Some changes are made only after a long wait, such as those for a guest.
        var unsent = 0
        for computer in computers { tell(computer) { unsent += try $0.list().mailboxes.first?.unsent ?? 0 } }
        guard unsent > 0 else { return }
        try exchangeMail()
        try runWhatIsDue(millis: nil)
    }

    /// Has every machine sync with the mailbox, until that changes no more.
    func exchangeMail() throws {
        var quietRounds = 0
        for _ in 0..<40 where quietRounds < 2 {
            let before = mailbox.changeCount
            for computer in computers { tell(computer) { $0.hurry() } }
            try runWhatIsDue(millis: 3000)
            var isBusy = false
            for computer in computers { tell(computer) { isBusy = isBusy || $0.isBusy } }
            quietRounds = mailbox.changeCount == before && !isBusy ? quietRounds + 1 : 0
        }
        guard quietRounds == 2 else { throw Violation("syncing with the mailbox never ends") }
    }

    private func runWhatIsDue(millis: Int64?) throws {
        let end = uptime + (millis ?? 600_000)
        for _ in 0..<20_000 {
            relink()
            var isBusy = false
            while deliverOne() { isBusy = true }
            for computer in computers where try turn(computer) { isBusy = true }
            uptime += 1
            if !isBusy {
                guard
                    let next = computers.filter({ !$0.files.losesEvents }).compactMap({
                        $0.engine?.nextDeadline
                    }).min()
                else {
                    uptime = millis == nil ? uptime : max(uptime, end)
                    return
                }
                uptime = max(uptime, min(next, end))
            }
            guard uptime < end else {
                guard millis != nil else { break }
                return
            }
        }
        let busy = computers.filter { $0.engine?.nextDeadline != nil }.map(\.name)
        throw Violation("work or traffic never stops on \(busy)")
    }

    /// A simulated older machine understands everything, so what the real one would refuse is looked for here.
    private static func checkThatFormat1Reads(_ bytes: Bytes) throws {
        var (records, changes) = ([Record](), [Change]())
        switch try Message(decoding: bytes, with: Compressor()) {
        case .batch(let batch): records = try batch.records.map(Record.init(decoding:))
        case .push(let record): records = [try Record(decoding: record)]
        case .shareChanges(_, let sent): changes = sent
        case .carried: throw Violation("a machine of format 1 was sent something newer")
        case .presence, .keystrokes: throw Violation("a machine of format 1 was sent live typing")
        default: break
        }
        for case .node(_, let event) in records { changes += event.changes }
        guard changes.allSatisfy({ $0.rules == .format1 }),
            !records.contains(where: { if case .review = $0 { true } else { false } })
        else { throw Violation("a machine of format 1 was sent something newer") }
    }

    private func trusts(_ one: Int, _ other: Int) -> Bool {
        computers[one].engine?.peers.contains {
            $0.machine.id == computers[other].machine.id && $0.role != .removed
        } ?? false
    }

    private func unlink(_ link: [Int]) {
        guard links.remove(link) != nil else { return }
        packets.removeAll { [$0.from, $0.to].sorted() == link }
        computers[link[0]].engine?.disconnected(computers[link[1]].machine.id)
        computers[link[1]].engine?.disconnected(computers[link[0]].machine.id)
    }

    private func setClock(of computer: Computer) {
        computer.files.wallMillis = { [unowned self, unowned computer] in computer.now(uptime).wallMillis }
    }

    private func index(of computer: Computer) -> Int {
        computers.firstIndex { $0 === computer }!
    }
}
