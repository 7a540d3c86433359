import Basics
import SyncCore
import Testing
import TextMerge

struct DirectoryTreeTests {
    private func make(_ place: Place, in tree: inout DirectoryTree) throws -> ID {
        let record = tree.creation(at: place, salt: 0)
        if case .directory(let event) = record { try tree.apply(event, record: record.id) }
        return record.id
    }

    private func move(_ directory: ID, to place: Place, clock: Int) -> DirectoryEvent {
        .move(directory, Edition(value: place, stamp: stamp(clock), replaces: []))
    }

    @Test(arguments: [[0, 1], [1, 0]]) func ofTwoCrossingMovesTheEarlierStands(order: [Int]) throws {
        var tree = DirectoryTree()
        let (a, b) = (try make(place("a"), in: &tree), try make(place("b"), in: &tree))
        let moves = [move(a, to: place("a", in: b), clock: 1), move(b, to: place("b", in: a), clock: 2)]
        for index in order { try tree.apply(moves[index], record: id(index + 1)) }
        #expect(tree.path(of: a) == "b/a" && tree.path(of: b) == "b")
    }

    @Test(arguments: [[0, 1], [1, 0]]) func aMoveThatWasReplacedIsNoRival(order: [Int]) throws {
        var tree = DirectoryTree()
        let a = try make(place("a"), in: &tree)
        let moves: [DirectoryEvent] = [
            move(a, to: place("b"), clock: 1),
            .move(a, Edition(value: place("c"), stamp: stamp(2), replaces: [id(1)])),
        ]
        for index in order { try tree.apply(moves[index], record: id(index + 1)) }
        #expect(tree.path(of: a) == "c" && tree.renames[a]?.claims.map(\.record) == [id(2)])
    }

    @Test func whatIsInsideFollowsAndTheOldNameIsANewDirectory() throws {
        var tree = DirectoryTree()
        let outer = try make(place("a"), in: &tree)
        let inner = try make(place("x", in: outer), in: &tree)
        #expect(
            try tree.apply(move(outer, to: place("b"), clock: 1), record: id(1)).map(\.formerPath) == ["a"])
        #expect(tree.path(of: place("n.txt", in: inner)) == "b/x/n.txt" && tree.hasMoved(inner))
        #expect(try make(place("a"), in: &tree) != outer)
    }

    @Test func pathsEndAtTheLimits() throws {
        var tree = DirectoryTree()
        var chain: [ID] = [.zero]
        for depth in 0..<65 { chain.append(try make(place("d", in: chain[depth]), in: &tree)) }
        #expect(tree.path(of: place("n", in: chain[64]))?.components.count == 65)
        #expect(tree.path(of: place("n", in: chain[65])) == nil)

        var long = ID.zero
        for _ in 0..<19 { long = try make(place(String(repeating: "d", count: 199), in: long), in: &tree) }
        #expect(tree.path(of: place(String(repeating: "n", count: 200), in: long))?.bytes.count == 4000)
        #expect(tree.path(of: place(String(repeating: "n", count: 201), in: long)) == nil)
    }

    @Test func unknownDirectoriesAndHiddenNamesAreRefused() throws {
        var tree = DirectoryTree()
        let known = try make(place("a"), in: &tree)
        let events: [DirectoryEvent] = [
            .create(place("x", in: id(9)), generation: 0), .create(place(".notefolderignore"), generation: 0),
            move(id(9), to: place("x"), clock: 1), move(.zero, to: place("x"), clock: 1),
            move(known, to: place(".."), clock: 1),
        ]
        for event in events { #expect(throws: MalformedData.self) { try tree.apply(event, record: id(1)) } }
        #expect(tree.path(of: known) == "a" && !tree.contains(id(1)))
    }

    @Test(arguments: 0..<40) func anyCausalOrderGivesOneTreeWithoutCycles(seed: Int) throws {
        var replicas = Replicas(count: 3, fresh: (tree: DirectoryTree(), ids: [ID]())) {
            state, record, id in
            guard case .directory(let event) = record else { return }
            try state.tree.apply(event, record: id)
            if case .create = event { state.ids.append(id) }
        }
        try replicas.play(steps: 50, seed: seed) { state, own, clock, random in
            let parent = (state.ids + [.zero]).randomElement(using: &random) ?? .zero
            let target = place("\(Int.random(in: 0..<3, using: &random))", in: parent)
            guard state.ids.count > 3, let moved = state.ids.randomElement(using: &random) else {
                return state.tree.creation(at: target, salt: 0)
            }
            let names = state.tree.renames[moved] ?? Register()
            return .directory(.move(moved, names.edition(target, stamp: stamp(clock, by: own))))
        }
        let first = replicas.states[0]
        #expect(!first.tree.renames.isEmpty)
        for directory in first.ids {
            let path = try #require(first.tree.path(of: directory), "it hangs from the root")
            for state in replicas.states {
                #expect(state.tree.path(of: directory) == path && state.tree.renames == first.tree.renames)
                #expect(state.tree.directories(at: path).contains(directory))
            }
        }
    }
}

struct NodeTests {
    private struct Note {
        var node = Node()
        var document = Document()

        mutating func apply(_ event: NodeEvent, record: ID? = nil) throws {
            for change in event.changes { try document.apply(change) }
            node.apply(event, record: record ?? Record.node(.zero, event).id, heads: document.version)
        }

        func save(_ text: String, by author: Int = 1, at time: Int64 = 1) throws -> NodeEvent {
            var copy = document
            let changes = try copy.change(to: Bytes(text), author: id(author).bytes, timeMillis: time)
            return !node.exists
                ? .createNote(place("n.txt"), Title([]), root: changes[0]) : .edit(changes)
        }

        static func made(_ text: String = "one\n") throws -> Note {
            var note = Note()
            try note.apply(note.save(text))
            return note
        }
    }

    @Test(arguments: [[0, 1], [1, 0]]) func anEditThatTheDeletionNeverSawKeepsTheNote(order: [Int]) throws {
        var note = try Note.made()
        let events = [.delete(seen: note.node.version, signature(at: 99)), try note.save("two\n")]
        try note.apply(events[order[0]])
        #expect(note.node.isLive == (order[0] == 1))
        try note.apply(events[order[1]])
        #expect(note.node.isLive)
    }

    @Test(arguments: [[0, 1], [1, 0]]) func theLaterRenameWinsAndTheOtherShowsUntilTheNext(order: [Int])
        throws
    {
        var note = try Note.made()
        let renames = [("early.txt", 1), ("late.txt", 2)].map {
            NodeEvent.rename(note.node.renames.edition(place($0), stamp: stamp($1)))
        }
        for index in order { try note.apply(renames[index]) }
        #expect(note.node.place(in: DirectoryTree()) == place("late.txt"))
        #expect(note.node.renames.losers.map(\.value) == [place("early.txt")])
        try note.apply(.rename(note.node.renames.edition(place("last.txt"), stamp: stamp(3))))
        #expect(note.node.place(in: DirectoryTree()) == place("last.txt") && note.node.renames.losers.isEmpty)
    }

    @Test func oneTitleGivenTwiceIsNoConflict() throws {
        var note = try Note.made()
        for author in 1...2 {
            try note.apply(.retitle(Edition(value: Title([84]), stamp: stamp(1, by: author), replaces: [])))
        }
        #expect(note.node.title == [84] && note.node.titles.losers.isEmpty)
    }

    @Test func aPurgedNodeKeepsNoNameOrTitleAndNeverReturns() throws {
        var note = try Note.made()
        let late = try note.save("two\n")
        try note.apply(.retitle(note.node.titles.edition(Title(Bytes("Secret")), stamp: stamp(1))))
        try note.apply(.purge(seen: note.node.version, signature()))
        try note.apply(late)
        #expect(!note.node.isLive && !note.node.exists && note.node.title.isEmpty)
    }

    @Test func aJoinIsTheSameFromEitherSide() throws {
        var (one, other) = (try Note.made("one\n"), try Note.made("other\n"))
        try one.apply(.retitle(one.node.titles.edition(Title([84]), stamp: stamp(1))))
        try other.apply(.delete(seen: other.node.version, signature()))
        let heads = Version(one.node.version.heads + other.node.version.heads)
        var (left, right) = (one.node, other.node)
        left.absorb(other.node, heads: heads)
        right.absorb(one.node, heads: heads)
        #expect(left == right && left.isLive && left.title == [84])
    }

    @Test(arguments: 0..<60) func anyCausalOrderGivesOneNode(seed: Int) throws {
        var replicas = Replicas(count: 3, fresh: Note()) { note, record, id in
            if case .node(_, let event) = record { try note.apply(event, record: id) }
        }
        try replicas.play(steps: 25, seed: seed) { note, own, clock, random in
            let (node, word) = (note.node, "\(Int.random(in: 0..<3, using: &random))")
            let time = Int64.random(in: 0..<9, using: &random)
            let event: NodeEvent =
                switch !node.exists ? 0 : Int.random(in: 0..<5, using: &random) {
                case 0: try note.save(word, by: own, at: time)
                case 1: .rename(node.renames.edition(place(word), stamp: stamp(clock, by: own)))
                case 2: .retitle(node.titles.edition(Title(Bytes(word)), stamp: stamp(clock, by: own)))
                default: .delete(seen: node.version, signature(own, at: time))
                }
            return .node(id(1), event)
        }
        let node = replicas.states[0].node
        #expect(replicas.states.map(\.node) == [node, node, node])
        #expect(try Node(decoding: node.encoded()) == node)
    }
}

struct RosterTests {
    private let a = machine("a")
    private let b = machine("b")
    private let c = machine("c")

    private func roles(in roster: Roster, partners: [Machine] = []) -> [Peer.Role] {
        roster.peers(of: a.id, partners: partners).map(\.role)
    }

    @Test func concurrentRemovalsBothApplyAndPairingAgainIsANewGrant() {
        var roster = Roster()
        for (number, machine) in [a, b, c].enumerated() {
            roster.apply(.grant(machine, signature()), record: id(number))
        }
        #expect(roles(in: roster) == [.member, .member])
        roster.apply(.revoke(grants: [id(1)], signature(2)), record: id(3))
        roster.apply(.revoke(grants: [id(2)], signature(1)), record: id(4))
        #expect(roles(in: roster) == [.removed, .removed])
        roster.apply(.grant(b, signature(at: 6)), record: id(5))
        #expect(roles(in: roster) == [.member, .removed])
        #expect(roles(in: roster, partners: [b, c]) == [.member, .guest])
    }

    @Test func aShareCannotBeRedirectedOrRevived() {
        var roster = Roster()
        let share = Share(id: id(7), partner: b, isReadOnly: true)
        roster.apply(.share(share, note: id(1), signature()), record: id(1))
        let wider = RosterEvent.share(
            Share(id: id(7), partner: c, isReadOnly: false), note: id(2), signature())
        roster.apply(wider, record: id(2))
        #expect(roster.standingLoans.map(\.share) == [share])
        roster.apply(.unshare(id(7), signature()), record: id(3))
        roster.apply(wider, record: id(4))
        #expect(roster.standingLoans.isEmpty)
    }

    @Test(arguments: 0..<40) func anyCausalOrderGivesOneRoster(seed: Int) throws {
        let machines = [a, b, c]
        var replicas = Replicas(count: 3, fresh: Roster()) { roster, record, id in
            if case .roster(let event) = record { roster.apply(event, record: id) }
        }
        try replicas.play(steps: 40, seed: seed) { roster, own, clock, random in
            let other = machines[.random(in: 0..<3, using: &random)]
            let signed = Signature(author: machines[own].id, timeMillis: .random(in: 0..<99, using: &random))
            let event: RosterEvent? =
                switch Int.random(in: 0..<5, using: &random) {
                case 0: .grant(other, signed)
                case 1: .revoke(grants: roster.standingGrants(of: other.id), signed)
                case 2: .name(Bytes("\(signed.timeMillis)"), Stamp(signature: signed, clock: clock))
                case 3:
                    .share(
                        Share(id: ID(using: &random), partner: other, isReadOnly: false), note: id(1), signed)
                default: roster.standingLoans.first.map { .unshare($0.share.id, signed) }
                }
            return event.map(Record.roster)
        }
        let first = replicas.states[0]
        for roster in replicas.states.dropFirst() {
            #expect(roster.peers(of: .zero, partners: []) == first.peers(of: .zero, partners: []))
            #expect(roster.standingLoans.map(\.share) == first.standingLoans.map(\.share))
        }
    }
}
