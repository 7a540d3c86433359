import Basics
import MailboxCore

/// The mailbox's part in a simulation: its mishaps, and the promise that it alone can bring the folder back.
struct PostalService {
    let cluster: Cluster
    private let code = RecoveryCode(secret: ID(high: 1, low: 2))

    init(in cluster: Cluster) {
        self.cluster = cluster
        (cluster.syncsByItself, cluster.neverMeet) = (true, Int.random(in: 0..<3, using: &cluster.dice) > 0)
        cluster.log("machines \(cluster.neverMeet ? "never meet" : "also link")")
    }

    func begin(with members: [Computer]) {
        for member in members { cluster.tell(member) { $0.confirm(SimulatedMailbox.place) } }
        cluster.tell(members[0]) { try $0.grantRecovery(to: code) }
    }

    /// Some machines start to sync, and perhaps the storage fails.
    func act() {
        for computer in cluster.computers where Bool.random(using: &cluster.dice) {
            cluster.tell(computer) { $0.hurry() }
        }
        if Int.random(in: 0..<3, using: &cluster.dice) == 0 {
            cluster.log("the mailbox \(cluster.mailbox.suffer(using: &cluster.dice))")
        }
    }

    /// For once every machine is running. A person confirms a place that says that it is empty.
    func heal(_ members: [Computer]) throws {
        cluster.mailbox.heal()
        // An engine that could not keep history starts again within this time.
        try cluster.run(millis: 9000)
        try cluster.exchangeMail()
        let found = try problems(on: members)
        for problem in found { cluster.log(problem) }
        if found.contains(where: { $0.contains("is empty") }) {
            cluster.tell(members[0]) { $0.confirm(SimulatedMailbox.place) }
            try cluster.run()
        }
    }

    func check(_ members: [Computer]) throws {
        if let problem = try problems(on: members).first {
            throw Violation("a healed mailbox says: \(problem)")
        }
        // This reads everything back, and so finds what rotted after all had read it.
        cluster.tell(members[0]) { $0.confirm(SimulatedMailbox.place) }
        try cluster.run()
        let (tree, history) = (members[0].files.tree, try Oracle.history(on: members[0], at: cluster.uptime))
        for computer in cluster.computers { cluster.stop(computer) }
        let heir = try cluster.add(Computer(name: "heir", usesMailbox: true))
        cluster.tell(heir) { $0.recover(from: SimulatedMailbox.place, with: code) }
        try cluster.run()
        guard heir.files.tree == tree else {
            throw Violation(
                "\(Oracle().describe(tree)) was recovered as \(Oracle().describe(heir.files.tree))")
        }
        guard try Oracle.history(on: heir, at: cluster.uptime) == history else {
            throw Violation("the history was not recovered")
        }
    }

    private func problems(on members: [Computer]) throws -> [String] {
        try members.flatMap {
            try $0.engine?.withMailboxes { try $0.list().mailboxes.compactMap(\.problem) } ?? []
        }
    }
}
