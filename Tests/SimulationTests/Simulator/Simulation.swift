import Basics
import FolderAPI
import FolderEngine
import SyncCore

/// One seeded run: two to six machines, people at them, and whichever faults the seed turns on.
final class Simulation {
    enum Feature: CaseIterable {
        case arranging, partitions, crashes, powerCuts, ioErrors, fullDisks, lostEvents, wrongClocks, races
        case backups, lostHistory, clones, guests, unpairing
        case sweeps, hooks, bursts, restarts, obscurity, hints, templates, noAccessTimes, upgrades
    }

    let cluster: Cluster
    /// Whether a machine that has lost its history has it back from the mailbox before anybody saves again.
    var collectsAtOnce = false
    private let oracle = Oracle()
    private let isOrdinary: Bool
    private let isVault: Bool
    private let post: PostalService?
    private var features: Set<Feature> = []
    private var members: [Computer] = []
    private var people: [Person] = []
    /// A member where nobody ever saves.
    private var idler: Computer?
    private var guest: (computer: Computer, host: Computer, note: JSON)?
    /// The words that a conflict in text has shown.
    private var disputed: Set<Bytes> = []
    private var backup: (computer: Computer, files: SimulatedFiles, image: Bytes?)?

    /// - Parameter isOrdinary: Whether to keep to a day on which all the evidence is clear: one vim for each note,
    ///   and no reader but searches and the hook.
    /// - Parameter isVault: Whether to have files of several kinds and modes, and to end with a folder-wide undo.
    /// - Parameter isPostal: Whether members use a faulty mailbox, and most often nothing else.
    init(seed: Int, isOrdinary: Bool = false, isVault: Bool = false, isPostal: Bool = false) {
        (cluster, self.isOrdinary, self.isVault) = (Cluster(seed: seed), isOrdinary, isVault)
        post = isPostal ? PostalService(in: cluster) : nil
    }

    func run(steps: Int = 60) throws {
        try setUp()
        for _ in 0..<steps {
            try act()
            post?.act()
            try stir()
            if isOrdinary {
                try cluster.run(millis: 5)
                try noteConflicts()
            }
        }
        try heal()
        // Guesses are held back from older machines, so only the files can be compared before the last upgrade.
        try oracle.checkAgreement(of: members)
        cluster.computers.forEach(upgrade)
        try heal()
        let missing = try oracle.check(members, at: cluster.uptime)
        if isOrdinary { try checkThatNothingWasGuessed() }
        try checkIdlerAndGuest()
        try oracle.recover(missing, on: [members[0]] + (guest.map { [$0.computer] } ?? []), in: cluster)
        try checkThatADeletionSticks()
        if isVault { try VaultChecks(cluster: cluster, members: members, oracle: oracle).run() }
        try post?.check(members)
    }

    private func roll(_ sides: Int) -> Int {
        Int.random(in: 0..<sides, using: &cluster.dice)
    }

    private func setUp() throws {
        features = Set(Feature.allCases.filter { _ in roll(2) == 0 })
        if isOrdinary { features.formIntersection([.partitions, .sweeps, .hooks, .bursts, .hints, .races]) }
        // A folder that comes from format 1 keeps to notes.
        if isVault || post != nil { features.remove(.upgrades) }
        cluster.log("features: \(Feature.allCases.filter(features.contains))")
        cluster.beforePowerCut = { [unowned self] computer in
            people.first { $0.computer === computer }?.losePower()
        }
        for number in 0..<[2, 2, 3, 3, 4, 5][roll(6)] {
            let computer = try cluster.add(newComputer("m\(number)"))
            computer.disk.canExchange = features.contains(.races) || roll(4) > 0
            if number == 2, roll(2) == 0 {
                idler = computer
            } else {
                seat(computer).create(at: Path(Bytes("start\(number % 2).txt")))
            }
            if let host = members.randomElement(using: &cluster.dice) { try cluster.pair(host, computer) }
            members.append(computer)
        }
        post?.begin(with: members)
        try cluster.run()
    }

    @discardableResult
    private func seat(_ computer: Computer) -> Person {
        var habits: Person.Habits = isOrdinary ? .calm : isVault ? .vault : []
        for (feature, habit) in [
            (Feature.obscurity, Person.Habits.obscurity), (.hints, .hints), (.templates, .templates),
        ]
        where features.contains(feature) { habits.insert(habit) }
        computer.hasHook = features.contains(.hooks)
        computer.desktop.showsReads = !features.contains(.noAccessTimes)
        let person = Person(at: computer, in: cluster, oracle: oracle, habits: habits)
        people.append(person)
        computer.betweenSteps = { [unowned self, unowned person] in
            guard features.contains(.races), person.isSaving, roll(8) == 0 else { return }
            person.continueSaving()
        }
        return person
    }

    private func act() throws {
        let person = people[roll(people.count)]
        if isVault, person.computer !== guest?.computer, roll(8) == 0 { person.changeMode() }
        let computer = cluster.computers[roll(cluster.computers.count)]
        guard roll(2) == 0, case let feature = Feature.allCases[roll(Feature.allCases.count)],
            features.contains(feature)
        else {
            if features.contains(.sweeps), roll(4) == 0 { sweep(computer) }
            let isArranging =
                features.contains(.arranging) && person.computer !== guest?.computer && roll(4) == 0
            return isArranging ? person.arrangeFiles() : person.editText()
        }
        switch feature {
        case .arranging, .races, .hooks, .obscurity, .hints, .templates, .noAccessTimes: person.editText()
        case .sweeps: sweep(computer)
        case .bursts: try burst(by: person)
        case .upgrades: upgrade(computer)
        case .restarts: cluster.stop(computer)
        case .partitions:
            cluster.breakSomeLink()
            cluster.sides =
                roll(3) == 0
                ? [:] : Dictionary(uniqueKeysWithValues: cluster.computers.indices.map { ($0, roll(2)) })
            cluster.log("sides: \(cluster.computers.indices.map { cluster.sides[$0] ?? 0 })")
        case .crashes: computer.mishap = (.crash, roll(40))
        case .powerCuts: computer.mishap = (.powerCut, roll(40))
        case .ioErrors: computer.mishap = (.ioError, roll(40))
        case .fullDisks:
            computer.disk.isFull.toggle()
            cluster.log("\(computer.name) full: \(computer.disk.isFull)")
        case .lostEvents: setLosingEvents(!computer.files.losesEvents, on: computer)
        case .wrongClocks: computer.clockErrorMillis = Int64(roll(200_000_000) - 100_000_000)
        case .backups: try backUpOrRestore()
        case .lostHistory: try replaceDisk(of: members[roll(members.count)]) { ($0.files, nil) }
        case .clones: try clone()
        case .guests where guest == nil: try share()
        case .guests: if person.computer !== guest?.computer { person.replaceSharedNote() }
        case .unpairing: try unpairAndReturn()
        }
    }

    private func newComputer(_ name: String) -> Computer {
        let computer = Computer(name: name, usesMailbox: post != nil && name != "guest")
        if features.contains(.upgrades) { computer.format = .first }
        return computer
    }

    private func upgrade(_ computer: Computer) {
        guard computer.format == .first else { return }
        cluster.stop(computer)
        cluster.log("\(computer.name) is upgraded")
        computer.format = .current
    }

    private func sweep(_ computer: Computer) {
        cluster.log("\(computer.name) is swept")
        computer.sweep()
    }

    /// Many versions of one note reach the other machines, where something reads each.
    private func burst(by writer: Person) throws {
        writer.begin()
        guard let path = writer.someNote() else { return }
        for _ in 0..<(10 + roll(15)) {
            writer.append(to: path)
            writer.finishSaving()
            try cluster.run(millis: 20)
            for person in people where person !== writer {
                if features.contains(.obscurity) { person.look(at: path) } else { sweep(person.computer) }
            }
        }
    }

    /// Lets machines, links and saves move on a little, in any order.
    private func stir() throws {
        for _ in 0..<roll(12) {
            let computer = cluster.computers[roll(cluster.computers.count)]
            if roll(6) == 0 { try cluster.start(computer) }
            if roll(3) == 0 { cluster.relink() }
            for _ in 0..<roll(6) { cluster.deliverOne() }
            try cluster.turn(computer)
            for person in people {
                person.noteRecordedSave()
                if roll(2) == 0 { person.continueSaving() }
            }
            cluster.pass(millis: Int64(roll(5)))
        }
        for person in people { person.finishSaving() }
        if roll(2) == 0 { try cluster.run(millis: [5, 50, 1500][roll(3)]) }
        for person in people { person.noteRecordedSave() }
    }

    private func setLosingEvents(_ isLosing: Bool, on computer: Computer) {
        guard computer.files.losesEvents != isLosing, computer.engine != nil else { return }
        cluster.log("\(computer.name) loses events: \(isLosing)")
        computer.files.losesEvents = isLosing
        if !isLosing { computer.files.events.append(DiskEvent(.overflow, .root)) }
    }

    /// Ends every fault, and runs until all is quiet.
    private func heal() throws {
        cluster.log("healing")
        cluster.sides = [:]
        for person in people { person.finishSaving() }
        for computer in cluster.computers {
            (computer.mishap, computer.disk.isFull) = (nil, false)
            setLosingEvents(false, on: computer)
            try cluster.start(computer)
        }
        try post?.heal(members)
        try cluster.run()
        for person in people { person.noteRecordedSave() }
    }

    private func backUpOrRestore() throws {
        guard let (computer, files, image) = backup else {
            let computer = members[roll(members.count)]
            for person in people { person.finishSaving() }
            // A file that the backup holds and its history does not would come back as a new note.
            guard computer.isCaughtUp(at: cluster.uptime) else { return }
            let copy = computer.backup()
            cluster.log("\(computer.name) is backed up")
            backup = (computer, copy.files, copy.image)
            return
        }
        backup = nil
        try replaceDisk(of: computer) { _ in (files, image) }
    }

    /// What only this machine had would go with its disk, so the group is brought level first.
    private func replaceDisk(of computer: Computer, with replacement: (Computer) -> (SimulatedFiles, Bytes?))
        throws
    {
        guard computer !== idler else { return }
        try heal()
        if try !Oracle.review(on: computer, at: cluster.uptime).isEmpty || computer.hasGuessed() {
            // Its guesses reach the others only once they are upgraded. Those of a deleted note are not listed.
            members.forEach(upgrade)
            try heal()
        }
        cluster.stop(computer)
        let (files, image) = replacement(computer)
        cluster.log("\(computer.name) \(image == nil ? "loses its history" : "is restored")")
        computer.restore(files: files, image: image)
        let person = people.first { $0.computer === computer }
        person?.closeEditors()
        person?.hasUnseenFile = true
        guard image == nil else { return }
        // With its history gone, only a sidecar at the same path says which note a file is.
        person?.editText()
        person?.finishSaving()
        try cluster.start(computer)
        try cluster.run(millis: collectsAtOnce ? nil : 5)
    }

    /// A copy of a folder without its key, which then pairs with the group.
    private func clone() throws {
        guard cluster.computers.count < 6 else { return }
        try heal()
        let copy = members[roll(members.count)].backup()
        let twin = try cluster.add(
            Computer(
                name: "twin\(members.count)", files: copy.files, image: roll(2) == 0 ? copy.image : nil,
                usesMailbox: post != nil))
        guard twin.engine?.peers.isEmpty == true else { throw Violation("a copy without the key has peers") }
        try cluster.run()
        try cluster.pair(members[roll(members.count)], twin)
        members.append(twin)
        seat(twin)
        try cluster.run()
    }

    private func share() throws {
        guard cluster.computers.count < 6 else { return }
        try heal()
        let host = members[0]
        guard
            let note = try host.perform(["command": "list"], at: cluster.uptime)["notes"].array?
                .randomElement(using: &cluster.dice)
        else { return }
        let computer = try cluster.add(newComputer("guest"))
        try cluster.pair(host, computer, sharing: Path(note["path"].bytes ?? []))
        guest = (computer, host, note["id"])
        oracle.shared = Set(Oracle.words(in: host.files.tree[Path(note["path"].bytes ?? [])] ?? []))
        seat(computer)
    }

    /// A removed machine neither hears nor is heard until it is paired again.
    private func unpairAndReturn() throws {
        guard let outcast = people.map(\.computer).last(where: { $0 !== guest?.computer }),
            outcast !== members[0]
        else { return }
        // Without it the group may move on to a format that it must then know.
        upgrade(outcast)
        try heal()
        _ = try members[0].perform(
            ["command": "unpair", "name": .string(outcast.machine.name)], at: cluster.uptime)
        cluster.log("\(outcast.name) is unpaired")
        try cluster.run()
        let paths = [outcast, members[0]].map { computer in
            let path = Path(oracle.newWord("apart") + Bytes(".txt"))
            people.first { $0.computer === computer }?.create(at: path)
            return path
        }
        try cluster.run()
        guard outcast.files.names[paths[1]] == nil,
            members.allSatisfy({ $0 === outcast || $0.files.names[paths[0]] == nil })
        else {
            throw Violation("a note crossed to or from a machine that was unpaired")
        }
        try cluster.pair(members[0], outcast)
        try cluster.run()
        backup = nil
    }

    private func checkIdlerAndGuest() throws {
        if let idler {
            let versions = try idler.perform(["command": "log"], at: cluster.uptime)["versions"].array ?? []
            guard !versions.contains(where: { $0["author"].bytes == idler.machine.name }),
                !idler.events.contains(where: {
                    $0.kind == .saved || ([.renamed, .deleted].contains($0.kind) && $0.incomingPaths.isEmpty)
                })
            else { throw Violation("\(idler.name) authored a change, though nobody saved there") }
        }
        guard let (computer, host, id) = guest else { return }
        let versions = computer.files.tree.isEmpty ? [] : try Oracle.history(on: computer, at: cluster.uptime)
        let seen = versions.flatMap(Oracle.words).sorted {
            Path($0) < Path($1)
        }
        if let word = seen.first(where: { !oracle.shared.contains($0) && !Oracle.template.contains($0) }) {
            throw Violation("the guest has seen \(word.printable), which was not typed into the shared note")
        }
        // Once the holds are lifted, the guest must have all of the note. Those of a deleted note wait with it.
        if try host.perform(["command": "trash"], at: cluster.uptime)["notes"].array?.contains(where: {
            $0["id"] == id
        }) == true {
            _ = try host.perform(["command": "restore", "note": id], at: cluster.uptime)
            try cluster.run()
        }
        for item in try Oracle.review(on: host, at: cluster.uptime)
        where item["texts"].array?.first?["label"] == "Held back" {
            _ = try host.perform(
                ["command": "review", "action": "accept", "id": item["id"]], at: cluster.uptime)
        }
        try cluster.run()
        let content =
            try host.perform(["command": "show", "note": id], at: cluster.uptime)["content"].bytes ?? []
        guard Array(computer.files.tree.values) == [content] else {
            throw Violation(
                "the guest has \(computer.files.tree.mapValues(\.printable)), not \(content.printable)")
        }
    }

    /// A passage that is deleted while another machine adds to it stays, and is listed until somebody edits it.
    private func noteConflicts() throws {
        for computer in members {
            for item in try Oracle.review(on: computer, at: cluster.uptime) where item["kind"] == "text" {
                disputed.formUnion(
                    (item["texts"].array ?? []).flatMap { Oracle.words(in: $0["text"].bytes ?? []) })
            }
        }
    }

    private func checkThatNothingWasGuessed() throws {
        try noteConflicts()
        if let item = try Oracle.review(on: members[0], at: cluster.uptime).first(where: {
            $0["kind"] != "text"
        }) {
            throw Violation("an ordinary day listed \(item.encoded().printable)")
        }
        if let word = members[0].files.tree.values.flatMap(Oracle.words).first(
            where: oracle.removed.subtracting(disputed).contains)
        {
            throw Violation("\(word.printable) came back unlisted on an ordinary day")
        }
    }

    /// Keeping everything for ever would pass the other checks.
    private func checkThatADeletionSticks() throws {
        var tree = members[0].files.tree
        guard
            let (path, bytes) = tree.filter({ Oracle.words(in: $0.value).count > 1 }).min(by: {
                $0.key < $1.key
            })
        else { return }
        tree[path] = Oracle.text(of: Oracle.words(in: bytes).dropLast())
        cluster.log("m0 removes the last word of \(path) with sed")
        try members[0].filter(path, to: tree[path] ?? [])
        try cluster.run()
        guard members.allSatisfy({ $0.files.tree == tree }) else {
            throw Violation("a deliberate deletion in \(path) did not stick")
        }
    }
}
