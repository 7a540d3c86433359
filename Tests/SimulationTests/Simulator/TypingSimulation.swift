import Basics
import FolderAPI
import SyncCore
import TextMerge

/// One seeded run of live typing: a few editors on two or three machines type into one note, and no letter is typed twice.
///
/// While only keystrokes meet, every letter must stand once and in the order in which each editor saw it. With saves and
/// crashes, a letter may be missing or doubled only if `review` has shown it.
final class TypingSimulation {
    enum Feature: CaseIterable {
        case partitions, ioErrors, guest, oddFile
        case saves, ownSaves, crashes, powerCuts, killedClients, format1
    }

    private static let path: Path = "n.txt"
    private static let alphabet = [0x100...0x24F, 0x400...0x481, 0x1E00...0x1EFF, 0x10400...0x1044F].joined()
        .compactMap(Unicode.Scalar.init)

    let cluster: Cluster
    private(set) var editors: [LiveEditor] = []
    private var features: Set<Feature> = []
    private var unused: [Unicode.Scalar] = []
    private var written: Set<Unicode.Scalar> = []
    private var erased: Set<Unicode.Scalar> = []
    /// Typed on a machine that lost power before its file had them.
    private var released: Set<Unicode.Scalar> = []
    private var listed: Set<Unicode.Scalar> = []
    private var examined: Set<ChangeID> = []
    private var seen: [[Unicode.Scalar]] = []
    private var typedOn: [Unicode.Scalar: Computer] = [:]

    private var isPure: Bool { features.isSubset(of: [.partitions, .ioErrors, .guest, .oddFile]) }

    init(seed: Int) {
        cluster = Cluster(seed: seed)
    }

    func run(steps: Int = 70) throws {
        try setUp()
        for _ in 0..<steps {
            try act()
            try stir()
        }
        cluster.sides = [:]
        for computer in cluster.computers {
            (computer.mishap, computer.disk.isFull) = (nil, false)
            try cluster.start(computer)
        }
        for _ in 0..<2 {
            for editor in editors { try editor.attach() }
            try cluster.run(with: editors)
        }
        try check()
    }

    private func roll(_ sides: Int) -> Int {
        Int.random(in: 0..<sides, using: &cluster.dice)
    }

    private func letters(_ count: Int) -> String {
        let fresh = unused.suffix(count)
        unused.removeLast(fresh.count)
        written.formUnion(fresh)
        return String(String.UnicodeScalarView(fresh))
    }

    private func setUp() throws {
        features = Set(Feature.allCases.filter { _ in roll(3) == 0 })
        if roll(2) == 0 { features.formIntersection([.partitions, .ioErrors, .guest, .oddFile]) }
        cluster.log("features: \(Feature.allCases.filter(features.contains).map { "\($0)" })")
        unused = TypingSimulation.alphabet.shuffled(using: &cluster.dice)
        let endings = features.contains(.oddFile) ? ["\n", "\r\n", "\r\n"] : ["\n"]
        let lines = (0..<4).map { _ in
            "\(letters(3)) \(letters(3)) \(letters(2))" + endings[roll(endings.count)]
        }
        let text = lines.joined() + (features.contains(.oddFile) ? letters(2) : "")
        for number in 0..<2 + roll(2) {
            let computer = Computer(name: "m\(number)")
            if features.contains(.format1), number == 1 { computer.format = .first }
            try cluster.add(computer, files: number == 0 ? [TypingSimulation.path: text] : [:])
            try cluster.run()
            if number > 0 { try cluster.pair(cluster.computers[0], computer) }
        }
        if features.contains(.guest) {
            try cluster.pair(
                cluster.computers[0], cluster.add(Computer(name: "guest")), sharing: TypingSimulation.path)
        }
        try cluster.run()
        let able = cluster.computers.filter { $0.format == .current }
        editors = (able + [able[roll(able.count)]]).map(load)
        for editor in editors { try editor.attach() }
        try cluster.run(with: editors)
        cluster.beforePowerCut = { [unowned self] computer in
            let durable = computer.files.names[file(on: computer)]?.durableBytes ?? []
            released.formUnion(Set(typedOn.filter { $1 === computer }.keys).subtracting(scalars(of: durable)))
            editors.removeAll { $0.computer === computer }
        }
    }

    private func file(on computer: Computer) -> Path {
        computer.files.tree.keys.first ?? TypingSimulation.path
    }

    private func load(on computer: Computer) -> LiveEditor {
        LiveEditor(file(on: computer), on: computer, in: cluster)
    }

    private func scalars(of bytes: Bytes) -> [Unicode.Scalar] {
        Array(String(decoding: NoteText.plain(bytes), as: UTF8.self).unicodeScalars)
    }

    private func act() throws {
        guard let editor = editors.randomElement(using: &cluster.dice) else { return }
        let (computer, feature) = (
            cluster.computers[roll(cluster.computers.count)], Feature.allCases[roll(Feature.allCases.count)]
        )
        guard roll(5) == 0, features.contains(feature) else { return press(in: editor) }
        switch feature {
        case .guest, .oddFile: editor.showCursor()
        case .partitions:
            cluster.breakSomeLink()
            cluster.sides =
                roll(2) == 0
                ? [:] : Dictionary(uniqueKeysWithValues: cluster.computers.indices.map { ($0, roll(2)) })
        case .ioErrors:
            if roll(2) == 0 { computer.mishap = (.ioError, roll(20)) } else { computer.disk.isFull.toggle() }
        case .crashes: computer.mishap = (.crash, roll(20))
        case .powerCuts: computer.mishap = (.powerCut, roll(20))
        case .killedClients:
            cluster.log("a client on \(editor.computer.name) is killed")
            editor.detach()
        case .saves, .format1: try save(on: computer)
        case .ownSaves:
            guard editor.isAttached, editor.computer.isCaughtUp(at: cluster.uptime),
                !features.contains(.oddFile)
            else { return }
            cluster.log("an editor on \(editor.computer.name) saves \(editor.string.debugDescription)")
            editor.computer.files.sync(try editor.computer.files.put(Bytes(editor.string), at: editor.path))
        }
    }

    private func press(in editor: LiveEditor) {
        if roll(8) == 0 { editor.cursor = roll(6) == 0 ? editor.text.count : roll(editor.text.count + 1) }
        let count = roll(6) == 0 ? min(editor.cursor, roll(10) == 0 ? 5 : 1) : 0
        let key = roll(10)
        let typed =
            count > 0 && roll(4) > 0 ? "" : key < 3 ? [" ", " ", "\n"][key] : letters(key == 3 ? 3 : 1)
        erased.formUnion(editor.text[editor.cursor - count..<editor.cursor])
        for letter in typed.unicodeScalars where letter.value > 0x20 { typedOn[letter] = editor.computer }
        editor.type(typed, erasing: count)
        seen.append(editor.text)
        cluster.log(
            "\(editor.computer.name) types \(typed.debugDescription), erasing \(count): \(editor.string.debugDescription)"
        )
    }

    /// `sed -i` adds a word somewhere, or a line at the end.
    private func save(on computer: Computer) throws {
        guard computer.isCaughtUp(at: cluster.uptime) else { return }
        var text = Array(
            String(decoding: computer.files.tree[file(on: computer)] ?? [], as: UTF8.self).unicodeScalars)
        let gap =
            roll(2) == 0 ? nil : text.indices.filter { text[$0] == " " }.randomElement(using: &cluster.dice)
        let word = gap == nil ? "\n\(letters(3))\n" : " \(letters(3))"
        text.insert(contentsOf: word.unicodeScalars, at: gap ?? text.count)
        cluster.log("\(computer.name) adds \(word.debugDescription) with sed")
        try computer.filter(file(on: computer), to: Bytes(String(String.UnicodeScalarView(text))))
    }

    private func stir() throws {
        for _ in 0..<roll(10) {
            let computer = cluster.computers[roll(cluster.computers.count)]
            if roll(20) == 0 { try cluster.start(computer) }
            if roll(3) == 0 { cluster.relink() }
            for _ in 0..<roll(4) { cluster.deliverOne() }
            try cluster.turn(computer)
            for editor in editors {
                if roll(10) == 0 { try editor.attach() }
                for _ in 0..<roll(4) { try editor.move(from: roll(4)) }
            }
            cluster.pass(millis: Int64(roll(20)))

        }
        if roll(12) == 0 { try cluster.run(millis: [5, 800, 4000][roll(3)]) }
    }

    /// What `review` shows, and the conflicts that it showed until somebody typed in their lines.
    private func noteListed(on computer: Computer) throws {
        var texts = try Oracle.review(on: computer, at: cluster.uptime).flatMap { $0["texts"].array ?? [] }
            .compactMap(\.["text"].bytes)
        for changes in try computer.histories() {
            let repairs = changes.filter(\.isRepair)
            var whole = Document()
            for change in changes where !repairs.isEmpty { try whole.apply(change) }
            for repair in repairs where examined.insert(repair.id).inserted {
                var then = Document()
                for change in whole.changes(in: Version([repair.id]), notIn: .empty) {
                    try then.apply(change)
                }
                texts += then.conflicts.map(\.text)
            }
        }
        listed.formUnion(texts.flatMap(scalars))
    }

    private func check() throws {
        let content = cluster.computers[0].files.tree[TypingSimulation.path] ?? []
        let final = scalars(of: content)
        let shown = String(String.UnicodeScalarView(final)).debugDescription
        for computer in cluster.computers {
            try noteListed(on: computer)
            guard Array(computer.files.tree.values) == [content] else {
                throw Violation(
                    "\(computer.name) has \(computer.files.tree.mapValues(\.printable)), not \(shown)")
            }
        }
        for editor in editors
        where editor.text != final || !editor.isAttached || (isPure && !editor.errors.isEmpty) {
            throw Violation(
                "an editor on \(editor.computer.name) has \(editor.string.debugDescription), not \(shown) \(editor.errors)"
            )
        }
        let counts = Dictionary(final.filter { $0.value > 0x20 }.map { ($0, 1) }, uniquingKeysWith: +)
        if let letter = counts.keys.sorted().first(where: { !written.contains($0) }) {
            throw Violation("nobody wrote \(letter)")
        }
        for letter in written.subtracting(listed).sorted() {
            let count = counts[letter] ?? 0
            guard count <= 1 else { throw Violation("\(letter) stands \(count) times in \(shown)") }
            guard count == 1 || erased.contains(letter) || released.contains(letter) else {
                throw Violation("\(letter) is lost from \(shown)")
            }
        }
        guard isPure else { return }
        guard listed.isEmpty else { throw Violation("typing alone has listed something in \(shown)") }
        if let letter = erased.sorted().first(where: { counts[$0] != nil }) {
            throw Violation("\(letter) is back in \(shown)")
        }
        for text in seen {
            let common = Set(text).intersection(counts.keys)
            guard text.filter(common.contains) == final.filter(common.contains) else {
                throw Violation(
                    "\(shown) has another order than \(String(String.UnicodeScalarView(text)).debugDescription)"
                )
            }
        }
    }
}
