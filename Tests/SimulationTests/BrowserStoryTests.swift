import Basics
import FolderAPI
import FolderEngine
import SyncCore
import Testing
import TextMerge

/// A browser outlasts a crash of `watch`, and then sends its text whole, before the other machines are back.
@Suite struct BrowserStoryTests {
    /// A page that keeps a trail, as `draft.js` does.
    private final class Tab {
        private let computer: Computer
        private let cluster: Cluster
        private let id: ID
        private var draft = DraftRequest()
        private var applied = 0

        init(on computer: Computer, in scene: Scene) throws {
            let note = try scene.current("n.txt", on: computer)
            (self.computer, cluster, id) = (
                computer, scene.cluster, try #require(computer.engine).attachEditor()
            )
            (draft.note, draft.base, draft.content) = ("n.txt", note.version, note.content)
            try send(.open) { ($0.path, $0.version) = (draft.note, note.version) }
        }

        var text: String { String(decoding: draft.content, as: UTF8.self) }

        /// At the end of the last line.
        func type(_ letters: String) throws {
            let end = draft.content.count - 1
            let delta = TextDelta([Splice(end..<end, Bytes(letters))], hasFinalNewline: true)
            follow(delta, to: nil)
            try send(.edit) { ($0.delta, $0.revision) = (delta, applied) }
        }

        func listen() throws {
            for news in try #require(computer.engine).news(forEditor: id) where news.kind == .edit {
                follow(news.delta, to: news.version)
                applied += 1
            }
        }

        func save(adding letters: String) throws {
            draft.content.insert(contentsOf: Bytes(letters), at: draft.content.count - 1)
            _ = try #require(computer.engine).perform(draft, at: computer.now(cluster.uptime))
        }

        private func follow(_ delta: TextDelta, to version: Version?) {
            for splice in delta.splices.reversed() {
                draft.content.replaceSubrange(splice.range, with: splice.inserted)
            }
            draft.trail.append(
                DraftRequest.Step { ($0.textHash, $0.version) = (ID(hashing: draft.content), version) })
        }

        private func send(_ kind: LiveInput.Kind, _ fill: (inout LiveInput) -> Void) throws {
            var input = LiveInput { $0.kind = kind }
            fill(&input)
            try #require(computer.engine).take(input, from: id, at: computer.now(cluster.uptime))
            try cluster.turn(computer, evenIfIdle: true)
        }
    }

    /// Kills the first machine the moment that `hasArrived`, and has its tab save while the second is out of reach.
    private func crash(_ scene: Scene, under tab: Tab, once hasArrived: () throws -> Bool) throws {
        for _ in 0..<200 where try !hasArrived() {
            if !scene.cluster.deliverOne() { scene.cluster.pass(millis: 10) }
            for computer in [scene.a, scene.b] { try scene.cluster.turn(computer) }
        }
        try #require(try hasArrived())
        scene.cluster.stop(scene.a)
        scene.cluster.sides = [0: 1]
        try scene.step { try scene.cluster.start(scene.a) }
        try scene.step { try tab.save(adding: " and eggs") }
        try scene.step { scene.cluster.sides = [:] }
        #expect(scene.agreed == ["n.txt": "Buy milk, tea and eggs\n"])
        #expect(try scene.perform(["command": "review"], on: scene.a)["items"] == [])
    }

    @Test(arguments: [false, true]) func whatBothTabsShowedStandsOnce(isOwn: Bool) throws {
        let scene = try Scene(["n.txt": "Buy milk\n"])
        let tabs = try [scene.a, scene.b].map { try Tab(on: $0, in: scene) }
        try scene.cluster.run()
        for tab in tabs { try tab.listen() }
        let (typist, reader) = isOwn ? (tabs[0], tabs[1]) : (tabs[1], tabs[0])
        try typist.type(", tea")
        try crash(scene, under: tabs[0]) {
            try reader.listen()
            return reader.text == typist.text
        }
    }

    @Test func soDoesWhatWasTypedJustBeforeTheOtherTabOpened() throws {
        let scene = try Scene(["n.txt": "Buy milk\n"])
        let typist = try Tab(on: scene.a, in: scene)
        try scene.cluster.run()
        try typist.listen()
        let reader = try Tab(on: scene.b, in: scene)
        try typist.type(", tea")
        try crash(scene, under: typist) {
            try reader.listen()
            return reader.text == typist.text
        }
    }
}
