import Basics
import FolderAPI
import SyncCore

/// What a run with files of several kinds ends with, once the group is at rest.
struct VaultChecks {
    let cluster: Cluster
    let members: [Computer]
    let oracle: Oracle

    func run() throws {
        try checkModes()
        try checkFolderWideUndo()
        try checkModes()
    }

    private func checkModes() throws {
        for path in members[0].files.tree.keys.sorted() {
            let modes = members.map { $0.files.names[path]?.status.mode ?? 0 }
            guard Set(modes.map { FileModes(mode: $0).rawValue }).count == 1 else {
                throw Violation("\(path) has the modes \(modes.map { String($0, radix: 8) })")
            }
        }
    }

    /// One machine edits, renames and deletes at random while another adds a line to every note. Undoing the first
    /// leaves exactly the second's work, also across a crash and when it is run again. Undoing that undo redoes it all.
    private func checkFolderWideUndo() throws {
        let (undoer, vandal) = (members[0], members[1])
        for computer in cluster.computers { computer.clockErrorMillis = 0 }
        // Past every time that a wrong clock has given.
        try cluster.run(millis: 200_000_000)
        let start = undoer.now(cluster.uptime).wallMillis
        cluster.pass(millis: 2000)
        var expected = undoer.files.tree
        for path in expected.keys.sorted() where Oracle.isText(path.name) {
            let words = Oracle.words(in: undoer.read(path))
            expected[path] = Oracle.text(of: words + [oracle.newWord("good")])
            try undoer.filter(path, to: expected[path] ?? [])
        }
        try cluster.run()
        // Of files that want one name, the losers have a suffix made from an id, and an attachment comes back with a new id.
        let contested = Set(expected.keys.filter { $0.name.contains(0x28) }.map(\.parent))
        for path in expected.keys.sorted() where !contested.contains(path.parent) {
            try spoil(path, on: vandal)
        }
        // Work that builds on the spoiled text must stay too.
        for (path, bytes) in undoer.files.tree.sorted(by: { $0.key < $1.key })
        where expected[path] != nil && Oracle.isText(path.name) {
            let line = oracle.newWord("later") + [0x0A]
            try undoer.filter(path, to: bytes + line)
            expected[path]? += line
        }
        try cluster.run()
        let spoiled = undoer.files.tree
        cluster.pass(millis: 2000)
        let undone = undoer.now(cluster.uptime).wallMillis - 1

        undoer.mishap = (
            Bool.random(using: &cluster.dice) ? .crash : .powerCut,
            Int.random(in: 0..<30, using: &cluster.dice)
        )
        _ = try undoer.surviving { try rewind(after: start, by: vandal, on: undoer) }
        cluster.stopIfCrashed(undoer)
        try cluster.run()
        undoer.mishap = nil
        try cluster.start(undoer)
        try cluster.run()
        try require([spoiled, expected], "an undo that a crash may have cut short")
        for round in ["an undo", "a second undo"] {
            try rewind(after: start, by: vandal, on: undoer)
            try cluster.run()
            try require([expected], round)
        }
        try rewind(after: undone, by: undoer, on: vandal)
        try cluster.run()
        try require([spoiled], "undoing the undo")
    }

    private func spoil(_ path: Path, on computer: Computer) throws {
        let words = Oracle.words(in: computer.files.tree[path] ?? [])
        switch Int.random(in: 0..<5, using: &cluster.dice) {
        case 0: try computer.files.remove(path)
        case 1:
            try computer.files.move(
                path, to: path.parent.appending(oracle.newWord("moved") + path.name), replacing: false)
        case 2 where words.count > 2: try computer.filter(path, to: Oracle.text(of: Array(words.dropFirst())))
        case 3: try computer.filter(path, to: Oracle.text(of: [oracle.newWord("bad")] + words))
        default:
            try computer.files.put(
                Oracle.text(of: [oracle.newWord("bad")]), at: Path(oracle.newWord("new") + Bytes(".org")))
        }
        cluster.log("\(computer.name) spoils \(path)")
        try cluster.run()
        // Many deletions in a minute would be held.
        try cluster.run(millis: 61_000)
    }

    private func rewind(after millis: Int64, by author: Computer, on computer: Computer) throws {
        cluster.log("\(computer.name) takes back the work of \(author.name)")
        let request = RewindRequest { ($0.afterMillis, $0.author) = (millis, author.machine.name) }
        _ = try computer.perform(request.message, at: cluster.uptime)
    }

    private func require(_ trees: [[Path: Bytes]], _ step: String) throws {
        try oracle.checkAgreement(of: members)
        guard trees.contains(members[0].files.tree) else {
            throw Violation(
                "\(step) left \(oracle.describe(members[0].files.tree)), not \(trees.map(oracle.describe))")
        }
    }
}
