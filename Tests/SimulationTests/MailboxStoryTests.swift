import Basics
import FolderAPI
import MailboxCore
import SyncCore
import Testing

/// Paired machines that never link, and one mailbox.
private final class Group {
    let cluster: Cluster
    private(set) var members: [Computer] = []
    let code = RecoveryCode(secret: ID(high: 7, low: 7))

    var box: SimulatedMailbox { cluster.mailbox }
    var a: Computer { members[0] }
    var b: Computer { members[1] }
    var c: Computer { members[2] }

    init(_ files: [Path: String] = ["n.txt": "one\n"], count: Int = 2, seed: Int = 1, polling: Bool = false)
        throws
    {
        cluster = Cluster(seed: seed)
        cluster.neverMeet = true
        for name in ["a", "b", "c"].prefix(count) {
            let computer = Computer(name: name, usesMailbox: true)
            computer.mailboxes?.polls = polling
            members.append(try cluster.add(computer, files: members.isEmpty ? files : [:]))
            if computer !== a { try cluster.pair(a, computer) }
        }
        cluster.tell(a) { try $0.grantRecovery(to: code) }
        for member in members + [a] { try add(on: member) }
    }

    func run() throws {
        try cluster.run(millis: a.mailboxes?.polls == true ? 5000 : nil)
    }

    func add(on computer: Computer) throws {
        cluster.tell(computer) { $0.confirm(SimulatedMailbox.place) }
        try run()
    }

    /// One after the other.
    func sync(_ computers: Computer...) throws {
        for computer in computers {
            cluster.tell(computer) { $0.hurry() }
            try run()
        }
    }

    func write(_ bytes: Bytes, to path: Path, on computer: Computer) throws {
        computer.read(path)
        try computer.filter(path, to: bytes)
        try cluster.run(millis: 400)
    }

    func append(_ line: String, to path: Path = "n.txt", on computer: Computer) throws {
        try write((computer.files.tree[path] ?? []) + Bytes(line + "\n"), to: path, on: computer)
    }

    func text(_ path: Path = "n.txt", on computer: Computer) -> String? {
        computer.files.tree[path].map { String(decoding: $0, as: UTF8.self) }
    }

    func problem(on computer: Computer) throws -> String {
        try #require(computer.engine).withMailboxes { try $0.list().mailboxes[0].problem } ?? ""
    }

    /// A new machine that has only the mailbox as it is now. What it writes there is taken back.
    func heir(with code: RecoveryCode? = nil, leavingTraces: Bool = false) throws -> Computer {
        let before = box.shelves
        let heir = try cluster.add(Computer(name: "heir\(cluster.computers.count)", usesMailbox: true))
        cluster.tell(heir) { $0.recover(from: SimulatedMailbox.place, with: code ?? self.code) }
        try run()
        if !leavingTraces { box.shelves = before }
        return heir
    }

    /// The operations that `work` causes, by their first letters. Capitals move a piece of an attachment.
    func requests(during work: () throws -> Void) rethrows -> String {
        let before = box.operations.count
        try work()
        return box.operations[before...].map { operation in
            switch operation {
            case .prepare: "m"
            case .list: "l"
            case .get(.files, _): "G"
            case .put(.files, _, _): "P"
            case .get: "g"
            case .put: "p"
            case .delete: "d"
            }
        }.joined()
    }

    /// Everything that some key opens, of all that a reader's key gets at.
    func readable(by reader: SigningKey, knowing earlier: [ContentKey] = []) -> (
        keys: [ContentKey], records: [Bytes]
    ) {
        let parcels = box[.log].compactMap { name, object in
            ObjectName(parsing: Bytes(name)).flatMap { try? Parcel(name: $0, bytes: object.bytes) }
        }
        var keys = earlier
        for parcel in parcels where parcel.name.kind == .keyring {
            if case .keyring(let keyring, _)? = try? Keyring.open(parcel, as: reader) { keys += keyring.keys }
        }
        return (
            keys,
            parcels.flatMap { (try? Segment(opening: $0, keys: keys, with: Compressor()))?.records ?? [] }
        )
    }

    func canRead(_ word: String, as reader: SigningKey, knowing keys: [ContentKey] = []) -> Bool {
        readable(by: reader, knowing: keys).records.contains { $0.firstRange(of: Bytes(word)) != nil }
    }
}

private func picture(megabytes: Int, seed: Int = 1) -> Bytes {
    (0..<megabytes).flatMap { Bytes(repeating: UInt8($0 + 16 * seed), count: Blob.pieceBytes) } + [0, 1]
}

@Suite struct MailboxStoryTests {
    @Test func aLoneFolderBacksUpTheDotFilesThatWereAskedFor() throws {
        let group = try Group([".notefolderignore": "!.obsidian/\n", ".obsidian/app.json": "{}\n"], count: 1)
        #expect(try group.heir().files.names[".obsidian/app.json"]?.bytes == Bytes("{}\n"))
    }

    @Test func watchingMachinesPostAndCollectByThemselvesAtLittleCost() throws {
        let group = try Group(polling: true)
        try group.cluster.run(millis: 600_000)
        group.cluster.stop(group.b)
        let idle = try group.requests { try group.cluster.run(millis: 600_000) }
        #expect(Set(idle) == ["l"] && (9...11).contains(idle.count), "a poll is one listing, once a minute")

        let before = Set(group.box.segments)
        let posting = try group.requests {
            try group.append("two", on: group.a)
            try group.cluster.run(millis: 1500)
        }
        let new = Set(group.box.segments).subtracting(before).compactMap { group.box[.log][$0]?.bytes.count }
        #expect(posting == "lp" && new.count == 1 && new[0] < 400)

        try group.cluster.start(group.b)
        try group.cluster.run(millis: 120_000)
        #expect(group.text(on: group.b) == "one\ntwo\n")
        #expect(Set(group.box.segments).count == before.count + 1, "what was collected is not posted again")
    }

    @Test func whatCameOverALinkIsNeitherAppliedNorPostedTwice() throws {
        let group = try Group(polling: true)
        group.cluster.neverMeet = false
        try group.cluster.run(millis: 120_000)
        let before = group.box.segments.count
        try group.append("two", on: group.a)
        #expect(group.text(on: group.b) == "one\ntwo\n" && group.box.segments.count == before)
        try group.cluster.run(millis: 120_000)
        #expect(group.text(on: group.b) == "one\ntwo\n" && group.box.segments.count == before + 1)
    }

    @Test func aStalledMailboxHoldsUpNeitherSavesNorLinks() throws {
        let group = try Group(polling: true)
        try group.write(picture(megabytes: 2), to: "p.png", on: group.a)
        group.box.beforeStep = { [unowned box = group.box] in
            if case .get(.files, _) = $0 { box.isStalled = true }
        }
        try group.cluster.run(millis: 120_000)
        #expect(group.box.isStalled && group.b.files.tree["p.png"] == nil)
        group.cluster.neverMeet = false
        try group.append("two", on: group.a)
        #expect(group.b.files.tree == group.a.files.tree)
    }

    @Test func aThrottlingServerIsLeftAloneForAsLongAsItAsks() throws {
        let group = try Group(count: 1, polling: true)
        group.box.failure = StorageFault("Busy.", mayPass: true, retryAfterMillis: 100_000)
        let requests = try group.requests {
            try group.sync(group.a)
            try group.append("two", on: group.a)
            try group.sync(group.a, group.a)
        }
        #expect(try requests == "l" && group.problem(on: group.a) == "Busy.")
        group.box.failure = nil
        try group.cluster.run(millis: 100_000)
        #expect(try group.problem(on: group.a) == "" && group.canRead("two", as: group.code.key))
    }

    @Test func textGoesBeforeAttachmentsAndTransfersResume() throws {
        let group = try Group()
        try group.write(picture(megabytes: 3), to: "p.png", on: group.a)
        try group.append("two", on: group.a)
        group.box.beforeStep = { [unowned box = group.box] _ in
            if box[.files].count == 2 { box.failure = StorageFault("It is full.") }
        }
        try group.sync(group.a)
        #expect(try group.problem(on: group.a) == "It is full.")
        (group.box.beforeStep, group.box.failure) = ({ _ in }, nil)
        try group.sync(group.b)
        #expect(group.text(on: group.b) == "one\ntwo\n" && group.b.files.tree["p.png"] == nil)

        for computer in group.members { group.cluster.stop(computer) }
        for computer in group.members { try group.cluster.start(computer) }
        let (up, down) = try (
            group.requests { try group.sync(group.a) }, group.requests { try group.sync(group.b) }
        )
        #expect((up + down).filter(\.isUppercase) == "PPGG", "two of the four pieces had got through")
        #expect(group.b.files.tree == group.a.files.tree)
    }

    @Test func aPieceThatRottedIsPutBackOnceAReaderComplains() throws {
        let group = try Group()
        try group.write(picture(megabytes: 1), to: "p.png", on: group.a)
        try group.sync(group.a)
        for name in group.box[.files].keys { group.box[.files][name]?.bytes[30] ^= 1 }
        try group.sync(group.b)
        #expect(group.b.files.tree["p.png"] == nil)
        try group.sync(group.a, group.b, group.a, group.b)
        #expect(group.b.files.tree == group.a.files.tree)
    }

    @Test func aSegmentWaitsForTheOneBeforeIt() throws {
        let group = try Group()
        let before = Set(group.box.segments)
        try group.a.files.move("n.txt", to: "old.txt", replacing: false)
        try group.cluster.run()
        try group.sync(group.a)
        let rename = try #require(Set(group.box.segments).subtracting(before).first)
        try group.append("a new note", on: group.a)
        try group.sync(group.a)
        group.box[.log][rename] = nil
        try group.sync(group.b)
        #expect(
            try group.text(on: group.b) == "one\n"
                && group.problem(on: group.b).contains("from a that is missing"))
        try group.sync(group.a, group.b)
        #expect(try group.b.files.tree == group.a.files.tree && group.problem(on: group.b) == "")
    }

    @Test func oneMemberMendsAMailboxInWhichEverythingIsDamaged() throws {
        let group = try Group(count: 3)
        try group.append("two", on: group.a)
        try group.sync(group.b, group.a)
        for name in group.box[.log].keys { group.box[.log][name]?.bytes.removeLast() }
        try group.sync(group.a, group.b)
        #expect(try group.problem(on: group.b) == "" && group.text(on: group.b) == "one\ntwo\n")
        #expect(try group.heir().files.tree == group.a.files.tree)
    }

    @Test func aPersonCanDoWithoutWhatWillNeverCome() throws {
        let group = try Group()
        let before = Set(group.box.segments)
        try group.append("lost with its machine", on: group.a)
        try group.sync(group.a)
        let lost = try #require(Set(group.box.segments).subtracting(before).first)
        try group.append("kept", to: "later.txt", on: group.a)
        try group.sync(group.a)
        group.box[.log][lost]?.bytes.removeLast()
        try group.sync(group.b)
        #expect(
            try group.problem(on: group.b).contains("damaged") && group.text("later.txt", on: group.b) == nil)
        try group.add(on: group.b)
        #expect(try group.problem(on: group.b) == "" && group.text("later.txt", on: group.b) == "kept\n")
        #expect(try group.heir().files.tree == group.b.files.tree)
    }

    @Test func anEmptiedMailboxDeletesNothingAndIsFilledOnlyOnAPersonsWord() throws {
        let group = try Group()
        try group.write(picture(megabytes: 1), to: "p.png", on: group.a)
        try group.sync(group.a, group.b)
        let tree = group.a.files.tree
        group.box.shelves = [:]
        try group.append("two", to: "new.txt", on: group.b)
        try group.sync(group.a, group.b)
        #expect(try group.box.shelves.isEmpty && group.problem(on: group.b).contains("is empty"))
        #expect(group.a.files.tree == tree)
        try group.add(on: group.b)
        #expect(try group.heir().files.tree == group.b.files.tree)
        try group.sync(group.a)
        #expect(try group.a.files.tree == group.b.files.tree && group.problem(on: group.a) == "")
    }

    @Test func aRemovedMemberAndItsRecoveryKeyReadAndWriteNoMore() throws {
        let group = try Group(count: 3)
        let (outcast, theirCode) = (
            try #require(group.b.mailboxes).key, RecoveryCode(secret: ID(high: 9, low: 9))
        )
        group.cluster.tell(group.b) { try $0.grantRecovery(to: theirCode) }
        try group.append("before", to: "b.txt", on: group.b)
        try group.sync(group.b, group.c, group.a, group.b)
        let known = group.readable(by: outcast).keys
        #expect(group.canRead("before", as: theirCode.key))

        _ = try group.a.perform(["command": "unpair", "name": "b"], at: group.cluster.uptime)
        try group.append("secret-of-a", on: group.a)
        try group.append("intruding", to: "b.txt", on: group.b)
        try group.append("secret-of-c", to: "c.txt", on: group.c)
        // It posts before it can hear of its removal.
        try group.sync(group.b, group.a, group.c, group.a, group.b)
        for reader in [outcast, theirCode.key] {
            #expect(!group.canRead("secret", as: reader, knowing: known))
        }
        #expect(try group.problem(on: group.b).contains("was unpaired"))
        let heir = try group.heir()
        for computer in [group.a, group.c, heir] {
            #expect(
                computer.files.tree == group.a.files.tree && group.text("b.txt", on: computer) == "before\n")
        }
        #expect(
            try group.text("c.txt", on: heir) == "secret-of-c\n"
                && group.heir(with: theirCode).files.tree.isEmpty)
    }

    @Test func whatOneMemberTookBeforeARemovalReachesTheOthers() throws {
        let group = try Group(count: 3)
        try group.append("from b", on: group.b)
        try group.sync(group.b, group.c)
        try group.append("from c", on: group.c)
        try group.sync(group.c)
        _ = try group.a.perform(["command": "unpair", "name": "b"], at: group.cluster.uptime)
        try group.sync(group.a, group.c, group.a)
        #expect(try group.text(on: group.a) == "one\nfrom b\nfrom c\n" && group.problem(on: group.a) == "")
    }

    @Test func aStrangerWhoKnowsEveryPublicKeyForgesNothing() throws {
        let group = try Group()
        let stranger = SigningKey(seed: Bytes(repeating: 5, count: 32))
        let signature = Signature(author: group.a.machine.id, timeMillis: 1)
        let grant = Record.roster(.grant(Machine(key: stranger.publicKey, name: Bytes("x")), signature))
            .encoded()
        let readers = group.members.map(\.machine.key) + [group.code.key.publicKey]
        let ring = Keyring(records: [grant], keys: [], vouched: []).sealed(
            number: 99, by: stranger, to: readers, removed: [])
        let victim = String(try #require(group.box.segments.first).prefix(16))
        for name in [ring.name.text, "\(victim)\(ring.name.text.dropFirst(16))"] {
            group.box[.log][name] = SimulatedMailbox.Object(bytes: ring.bytes, stamp: 1)
        }
        try group.sync(group.b, group.a, group.b)
        for computer in try group.members + [group.heir()] {
            #expect(computer.engine?.peers.allSatisfy { $0.machine.key != stranger.publicKey } == true)
            #expect(group.text(on: computer) == "one\n")
        }
        #expect(group.box[.log][ring.name.text] != nil, "what is not the group's is not deleted")
    }

    @Test func aSurvivorTakesARecoveredMachineIn() throws {
        let group = try Group()
        let heir = try group.heir(leavingTraces: true)
        try group.append("two", on: heir)
        try group.sync(heir, group.b)
        try group.append("three", on: group.b)
        try group.sync(group.b, heir)
        #expect(group.text(on: heir) == "one\ntwo\nthree\n")
    }

    @Test func aMachineThatWasNeverPairedIsRecoveredAndSoIsItsHeir() throws {
        let group = try Group(count: 1)
        let heir = try group.heir(leavingTraces: true)
        try group.append("two", on: heir)
        try group.sync(heir)
        #expect(try group.text(on: group.heir()) == "one\ntwo\n")
    }

    @Test func aPurgeReachesTheMailboxWhoeverPostedTheText() throws {
        let group = try Group(["n.txt": "one\n", "secret.txt": "password-1\n"])
        try group.write(picture(megabytes: 1), to: "kept.png", on: group.a)
        try group.write(picture(megabytes: 2), to: "secret.png", on: group.b)
        try group.append("password-2", to: "secret.txt", on: group.b)
        try group.append("two", on: group.b)
        try group.sync(group.a, group.b, group.a)
        #expect(group.canRead("password-2", as: group.code.key) && group.box[.files].count == 3)
        for note: JSON in ["secret.txt", "secret.png"] {
            _ = try group.a.perform(["command": "purge", "note": note], at: group.cluster.uptime)
        }
        try group.sync(group.a)
        #expect(
            !group.canRead("password", as: group.code.key) && !group.canRead("secret.", as: group.code.key))
        #expect(group.box[.files].count == 2, "the pieces that the other picture shares stay")
        try group.sync(group.b)
        #expect(!group.canRead("password", as: group.code.key))
        for computer in try [group.b, group.heir()] {
            #expect(
                computer.files.tree == group.a.files.tree
                    && Set(computer.files.tree.keys) == ["n.txt", "kept.png"])
        }
    }

    @Test func aMachineThatWasRestoredTogetherWithTheMailboxLosesNothing() throws {
        let group = try Group()
        let (copy, shelves) = (group.a.backup(), group.box.shelves)
        try group.append("first", to: "first.txt", on: group.a)
        try group.sync(group.a, group.b)
        group.cluster.stop(group.a)
        group.a.restore(files: copy.files, image: copy.image)
        group.box.shelves = shelves
        try group.cluster.start(group.a)
        try group.append("second", to: "second.txt", on: group.a)
        try group.sync(group.a, group.b, group.a)
        for computer in try group.members + [group.heir()] {
            #expect(Set(computer.files.tree.keys) == ["n.txt", "first.txt", "second.txt"])
        }
    }

    @Test func aFileThatOutlivedItsHistoryIsLeftAloneWhileThatComesBack() throws {
        let group = try Group(["n.txt": "old\n"])
        for round in 1...3 {
            try group.write(Bytes("round \(round)\n"), to: "n.txt", on: group.a)
            try group.sync(group.a, group.b)
        }
        try group.cluster.run(millis: 20_000)
        group.cluster.stop(group.b)
        group.b.restore(files: group.b.files, image: nil)
        try group.cluster.start(group.b)
        var shown: Set<String?> = []
        group.b.betweenSteps = { [unowned group] in shown.insert(group.text(on: group.b)) }
        try group.sync(group.b)
        #expect(shown == ["round 3\n"])
        #expect(try Oracle.history(on: group.b, at: group.cluster.uptime).contains(Bytes("old\n")))
    }

    /// Both machines are due to fold when they sync at the same moment. The mailbox must be whole after every deletion,
    /// which covers a crash of either at any step.
    @Test(arguments: 0..<4) func twoMachinesCompactingAtOnceLoseNothingAtAnyStep(seed: Int) throws {
        let group = try Group(seed: seed)
        var (known, deletions, most) = (Set<Bytes>(), 0, 0)
        group.box.beforeStep = { [unowned group] operation in
            guard case .delete(.log, let name) = operation else { return }
            known.formUnion(group.readable(by: group.code.key).records)
            let object = group.box[.log].removeValue(forKey: name)
            #expect(Set(group.readable(by: group.code.key).records) == known)
            group.box[.log][name] = object
            deletions += 1
        }
        for round in 0..<20 {
            for computer in group.members {
                try group.append("\(round)", to: Path(Bytes("\(computer.name).txt")), on: computer)
            }
            for computer in group.members { group.cluster.tell(computer) { $0.hurry() } }
            try group.run()
            most = max(most, group.box.segments.count)
        }
        try group.sync(group.a, group.b)
        #expect(deletions >= 30 && most <= 34)
        #expect(try group.heir().files.tree == group.a.files.tree && group.b.files.tree == group.a.files.tree)
    }

    @Test(arguments: [Computer.Mishap.crash, .powerCut])
    func aCrashAtAnyStepOfARoundLosesAndDoublesNothing(kind: Computer.Mishap) throws {
        for steps in 0... {
            let group = try Group(["n.txt": "one\n", "secret.txt": "password\n"])
            try group.append("from b", to: "b.txt", on: group.b)
            try group.sync(group.b)
            try group.append("two", on: group.a)
            try group.write([0, 1, 2], to: "p.png", on: group.a)
            try group.cluster.run()
            _ = try group.a.perform(["command": "purge", "note": "secret.txt"], at: group.cluster.uptime)
            try group.cluster.run()
            group.a.mishap = (kind, steps)
            try group.sync(group.a)
            guard group.a.engine == nil else { return #expect(steps > 10) }
            try group.cluster.start(group.a)
            try group.sync(group.a, group.b)
            let expected: [Path: Bytes] = [
                "n.txt": Bytes("one\ntwo\n"), "b.txt": Bytes("from b\n"), "p.png": [0, 1, 2],
            ]
            #expect(group.a.files.tree == expected && group.b.files.tree == expected, "step \(steps)")
            #expect(!group.canRead("password", as: group.code.key), "step \(steps)")
        }
    }

    @Test func aModeThatArrivesAfterItsSuccessorChangesNothing() throws {
        let group = try Group(count: 3)
        try group.sync(group.a, group.b, group.c)
        let before = Set(group.box.segments)
        try group.a.files.change("n.txt") { $0.mode = 0o755 }
        try group.run()
        try group.sync(group.a)
        let name = try #require(Set(group.box.segments).subtracting(before).first)
        try group.sync(group.b)
        try group.b.files.change("n.txt") { $0.mode = 0o644 }
        try group.append("two", on: group.b)
        try group.sync(group.b)
        let late = group.box[.log].removeValue(forKey: name)
        try group.sync(group.c)
        // Adding the mailbox again does without what is missing.
        try group.add(on: group.c)
        #expect(group.text(on: group.c) == "one\ntwo\n")
        group.box[.log][name] = late
        try group.sync(group.c)
        #expect(group.c.files.names["n.txt"]?.status.mode == 0o644)
    }
}
