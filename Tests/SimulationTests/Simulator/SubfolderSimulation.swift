import Basics
import FolderAPI
import FolderEngine
import SyncCore

/// One seeded run with nested shares: members and guests move files across the borders while they are apart, and go on
/// writing through partitions and crashes.
///
/// A path has a depth: 0 outside, 1 in the outer share and 2 in the inner. Every word and name is unique, and has the depth
/// of the file that it was written in, or of one that somebody who had it moved that file to. A guest may learn only what
/// is as deep as its share.
final class SubfolderSimulation {
    private struct Seat {
        let computer: Computer
        /// Zero for a member.
        let depth: Int
        var isReader = false
    }

    private static let directories: [Path] = [
        "", "home-private", "home", "home/lists", "home/kids", "home/kids/art",
    ]

    let cluster: Cluster
    /// Runs before the last check, so that a test can plant a leak.
    var beforeChecking: (Computer) throws -> Void = { _ in }
    private var seats: [Seat] = []
    private var depths: [Bytes: Int] = [:]
    /// The words that must stand at the end, and those that may stand twice: a guest keeps its edits to a file that has left.
    private var owed: Set<Bytes> = []
    private var mayDouble: Set<Bytes> = []
    /// By their first words: the files that were moved outwards, and in this round moved inwards, by whom.
    private var departed: Set<Bytes> = []
    private var entering: [Bytes: Computer] = [:]
    private var heard: [String: Bytes] = [:]

    private var members: [Computer] { seats.filter { $0.depth == 0 }.map(\.computer) }

    init(seed: Int) {
        cluster = Cluster(seed: seed)
    }

    func run(rounds: Int = 3) throws {
        try setUp()
        for _ in 0..<rounds {
            try arrangeApart()
            for _ in 0..<12 { try work() }
            try heal()
            try checkPrivacy()
            try checkAgreement()
        }
        try beforeChecking(members[0])
        try cluster.run()
        try checkPrivacy()
    }

    private func roll(_ sides: Int) -> Int {
        Int.random(in: 0..<sides, using: &cluster.dice)
    }

    private static func depth(of path: Path) -> Int {
        Path("home/kids").contains(path) ? 2 : Path("home").contains(path) ? 1 : 0
    }

    /// Where the seat keeps what the group has at `path`, or the reverse.
    private func translate(_ path: Path, for seat: Seat, toGroup: Bool = false) -> Path? {
        let pair: (Path, Path) = [("", ""), ("home", "Shared/m0/home"), ("home/kids", "Shared/m0/kids")][
            seat.depth]
        let (from, to) = toGroup ? (pair.1, pair.0) : pair
        return path.relative(to: from).map(to.appending)
    }

    private func newWord(at depth: Int) -> Bytes {
        let word = Bytes("w\(1000 + depths.count)x")
        depths[word] = depth
        return word
    }

    private func setUp() throws {
        for number in 0..<(2 + roll(2)) {
            let computer = try cluster.add(Computer(name: "m\(number)"))
            if let host = members.last { try cluster.pair(host, computer) }
            seats.append(Seat(computer: computer, depth: 0))
        }
        for directory in Self.directories { try create(in: directory, by: seats[0]) }
        try cluster.run()
        for (depth, isReader) in [(1, false), (2, false), (1, true)].prefix(2 + roll(2)) {
            let computer = try cluster.add(Computer(name: "g\(seats.count)"))
            try cluster.pair(
                members[0], computer, sharing: depth == 1 ? "home" : "home/kids", readOnly: isReader)
            seats.append(Seat(computer: computer, depth: depth, isReader: isReader))
        }
        cluster.onSend = { [unowned self] receiver, bytes in
            guard !members.contains(where: { $0 === receiver }) else { return }
            if case .carried(_, let message)? = try? Message(decoding: bytes, with: Compressor()) {
                heard[receiver.name, default: []] += message.encoded()
            } else {
                heard[receiver.name, default: []] += bytes
            }
        }
        try cluster.run()
    }

    // MARK: People

    private func someDirectory(for seat: Seat, where fits: (Int) -> Bool = { _ in true }) -> Path? {
        Self.directories.filter { Self.depth(of: $0) >= seat.depth && fits(Self.depth(of: $0)) }
            .randomElement(using: &cluster.dice)
    }

    private func put(_ words: [Bytes], at path: Path, on computer: Computer) throws {
        cluster.log("\(computer.name) writes \(path): \(words.map(\.printable))")
        try computer.files.makeDirectories(path.parent)
        computer.read(path)
        try computer.files.put(Oracle.text(of: words), at: path)
        computer.files.syncAll()
    }

    private func create(in directory: Path, by seat: Seat) throws {
        let depth = Self.depth(of: directory)
        let name = newWord(at: depth) + Bytes(roll(4) == 0 ? ".png" : ".txt")
        let words = (0..<2).map { _ in newWord(at: depth) }
        owed.formUnion(words)
        try put(words, at: translate(directory.appending(name), for: seat)!, on: seat.computer)
    }

    /// A file that is moved inwards is left to its mover for the round, since all that it holds then is given away.
    private func arrangeApart() throws {
        cluster.sides = Dictionary(uniqueKeysWithValues: cluster.computers.indices.map { ($0, $0) })
        try cluster.run()
        let writers = seats.filter { !$0.isReader }
        entering = [:]
        for (_, bytes) in members[0].files.tree.sorted(by: { $0.key < $1.key }) where roll(4) == 0 {
            entering[Oracle.words(in: bytes)[0]] = writers[roll(writers.count)].computer
        }
        for seat in writers {
            for (path, bytes) in seat.computer.files.tree.sorted(by: { $0.key < $1.key }) {
                var words = Oracle.words(in: bytes)
                let depth = Self.depth(of: translate(path, for: seat, toGroup: true)!)
                if entering[words[0]] === seat.computer,
                    let directory = someDirectory(for: seat, where: { $0 > depth })
                {
                    if Oracle.isText(path.name) {
                        try put(words + [newWord(at: depth)], at: path, on: seat.computer)
                        try cluster.run()
                        words.append(newWord(at: depth))
                        try put(words, at: path, on: seat.computer)
                        // A guest knows of no border inside its share, so it moves only what it has seen recorded.
                        if seat.depth > 0 || roll(2) == 0 {
                            try cluster.run()
                            words = Oracle.words(in: seat.computer.files.tree[path] ?? [])
                        }
                    }
                    for word in words { depths[word] = max(depths[word] ?? 0, Self.depth(of: directory)) }
                    try move(path, to: directory, by: seat)
                } else if entering[words[0]] == nil, roll(5) == 0,
                    let directory = someDirectory(for: seat, where: { $0 <= depth })
                {
                    if Self.depth(of: directory) < depth { departed.insert(words[0]) }
                    try move(path, to: directory, by: seat)
                }
            }
        }
        try cluster.run()
    }

    private func move(_ path: Path, to directory: Path, by seat: Seat) throws {
        let name = newWord(at: Self.depth(of: directory)) + [0x2E] + Names.fileExtension(of: path.name)
        let target = translate(directory.appending(name), for: seat)!
        cluster.log("\(seat.computer.name) moves \(path) to \(target)")
        try seat.computer.files.makeDirectories(target.parent)
        try seat.computer.files.move(path, to: target, replacing: false)
        seat.computer.files.syncAll()
    }

    private func work() throws {
        if roll(3) == 0 {
            cluster.sides = Dictionary(uniqueKeysWithValues: cluster.computers.indices.map { ($0, roll(2)) })
            cluster.log("sides: \(cluster.computers.indices.map { cluster.sides[$0] ?? 0 })")
        }
        if roll(6) == 0 {
            seats[roll(seats.count)].computer.mishap = (roll(2) == 0 ? .crash : .powerCut, roll(40))
        }
        for seat in seats where !seat.isReader && roll(2) == 0 {
            guard roll(8) > 0,
                let (path, bytes) = seat.computer.files.tree.sorted(by: { $0.key < $1.key }).randomElement(
                    using: &cluster.dice)
            else {
                try create(in: someDirectory(for: seat)!, by: seat)
                continue
            }
            let words = Oracle.words(in: bytes)
            guard entering[words[0]] ?? seat.computer === seat.computer else { continue }
            if roll(12) == 0 {
                cluster.log("\(seat.computer.name) deletes \(path)")
                owed.subtract(words)
                try seat.computer.files.remove(path)
                seat.computer.files.syncAll()
            } else if Oracle.isText(path.name), let inode = seat.computer.files.names[path] {
                let word = newWord(at: Self.depth(of: translate(path, for: seat, toGroup: true)!))
                cluster.log("\(seat.computer.name) appends \(word.printable) to \(path)")
                owed.insert(word)
                seat.computer.files.open(inode)
                seat.computer.files.set(bytes + word + [0x0A], in: inode)
                seat.computer.files.close(inode)
                seat.computer.files.syncAll()
            }
        }
        for _ in 0..<roll(30) {
            let computer = cluster.computers[roll(cluster.computers.count)]
            if roll(6) == 0 { try cluster.start(computer) }
            if roll(3) == 0 { cluster.relink() }
            if roll(20) == 0 { cluster.breakSomeLink() }
            for _ in 0..<roll(6) { cluster.deliverOne() }
            try cluster.turn(computer)
            cluster.pass(millis: Int64(roll(5)))
        }
        if roll(2) == 0 { try cluster.run(millis: [5, 50, 1500][roll(3)]) }
    }

    /// Ends every fault. A file that was moved to two places goes to the more private, and text that a guess has
    /// kept goes before its note is let through.
    private func heal() throws {
        cluster.log("healing")
        cluster.sides = [:]
        for computer in cluster.computers {
            computer.mishap = nil
            try cluster.start(computer)
        }
        try cluster.run()
        func depth(of item: JSON, _ index: Int) -> Int {
            Self.depth(of: Path(item["texts"].array?[index]["text"].bytes ?? []))
        }
        while let item = try Oracle.review(on: members[0], at: cluster.uptime).filter({ $0["kind"] == "name" }
        )
        .min(by: { depth(of: $0, 1) < depth(of: $1, 1) }) {
            let action: JSON = depth(of: item, 1) < depth(of: item, 0) ? "reverse" : "accept"
            _ = try members[0].perform(
                ["command": "review", "action": action, "id": item["id"]], at: cluster.uptime)
            try cluster.run()
        }
        for (label, action) in [("Kept", "reverse"), ("Held back", "accept")] as [(JSON, JSON)] {
            for item in try Oracle.review(on: members[0], at: cluster.uptime)
            where item["texts"].array?.first?["label"] == label {
                _ = try members[0].perform(
                    ["command": "review", "action": action, "id": item["id"]], at: cluster.uptime)
                try cluster.run()
            }
        }
    }

    // MARK: Checks

    /// Goes through all that each guest was sent, and every version that it has.
    private func checkPrivacy() throws {
        for seat in seats where seat.depth > 0 {
            let versions = try Oracle.history(on: seat.computer, at: cluster.uptime)
            let tree = seat.computer.files.tree.flatMap { $0.key.bytes + $0.value }
            let known = (heard.removeValue(forKey: seat.computer.name) ?? []) + versions.joined() + tree
            for start in known.indices.dropLast(5) where known[start] == 0x77 {
                if case let word = Bytes(known[start..<start + 6]), depths[word] ?? .max < seat.depth {
                    throw Violation(
                        "\(seat.computer.name) has learned \(word.printable), from outside its subfolder")
                }
            }
        }
    }

    private func checkAgreement() throws {
        let (oracle, tree) = (Oracle(), members[0].files.tree)
        try oracle.checkAgreement(of: members)
        if let event = cluster.computers.flatMap(\.events).first(where: { $0.message.hasPrefix("Refused") }) {
            throw Violation(event.message)
        }
        for seat in seats where seat.depth > 0 {
            let expected = Dictionary(
                uniqueKeysWithValues: tree.compactMap { path, bytes in
                    translate(path, for: seat).map { ($0, bytes) }
                })
            guard seat.computer.files.tree == expected else {
                throw Violation(
                    "\(seat.computer.name) has \(oracle.describe(seat.computer.files.tree)), not \(oracle.describe(expected))"
                )
            }
        }
        let files = tree.values.map(Oracle.words)
        for words in files where departed.contains(words[0]) { mayDouble.formUnion(words) }
        let counts = Dictionary(files.joined().map { ($0, 1) }, uniquingKeysWith: +)
        let isDoubled = { [mayDouble] (word: Bytes) in counts[word] ?? 0 > 1 && !mayDouble.contains(word) }
        if let word = counts.keys.filter(isDoubled).min(by: { Path($0) < Path($1) })
            ?? files.first(where: { Set($0).count < $0.count })?.first
        {
            throw Violation("\(word.printable) or a word beside it is doubled in \(oracle.describe(tree))")
        }
        if let word = owed.filter({ counts[$0] == nil }).min(by: { Path($0) < Path($1) }) {
            throw Violation("\(word.printable) is lost from \(oracle.describe(tree))")
        }
    }
}
