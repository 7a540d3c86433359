import Basics
import FolderAPI
import FolderEngine
import SyncCore

/// What people wrote and removed, and the promises that follow. Every word that anybody types is unique
/// and stands on a line of its own. Only the template's are not.
final class Oracle {
    static let template = ["Topics-for-this-week", "Things-that-went-well", "To-be-done-and-by-whom"].map {
        Bytes($0)
    }

    private var count = 0
    /// Each saved word, and the machine that it was typed on.
    private var saved: [Bytes: String] = [:]
    /// Removed by somebody who had them, or typed and never stored before a power cut.
    var released: Set<Bytes> = []
    /// The words that somebody removed from a note on purpose.
    private(set) var removed: Set<Bytes> = []
    /// The words that were in a note when it was shared, or were typed into it since.
    var shared: Set<Bytes> = []
    /// Overwritten by one editor while the engine may not have seen the save that brought them. They pass
    /// only if it really never did.
    var overwrittenUnseen: Set<Bytes> = []
    /// Saved to a path that their note had just left, or moved over another note. Both make a second note.
    var copied: Set<Bytes> = []
    /// The versions that a machine said it had recorded.
    var versions: Set<Bytes> = []

    /// Whether people put text under this name. Anything else is carried whole.
    static func isText(_ name: Bytes) -> Bool {
        ![Bytes("png"), Bytes("docx")].contains(Names.fileExtension(of: name))
    }

    static func words(in bytes: Bytes) -> [Bytes] {
        bytes.split { $0 <= 0x20 }.map { Bytes($0) }
    }

    static func text(of words: [Bytes]) -> Bytes {
        words.flatMap { $0 + [0x0A] }
    }

    func newWord(_ prefix: String = "w") -> Bytes {
        count += 1
        return Bytes("\(prefix)\(count)")
    }

    /// - Parameter words: All that the file now holds.
    func noteSaved(_ words: [Bytes], on computer: Computer) {
        let new = words.filter { saved[$0] == nil && !Oracle.template.contains($0) }
        if isShared(words) { shared.formUnion(new) }
        for word in new { saved[word] = computer.name }
    }

    func remove(_ word: Bytes) {
        released.insert(word)
        removed.insert(word)
    }

    /// Whether these are the words of the shared note, going by its first.
    func isShared(_ words: [Bytes]) -> Bool {
        words.contains { $0.first == 0x6E && shared.contains($0) }
    }

    static func review(on computer: Computer, at uptime: Int64) throws -> [JSON] {
        try computer.perform(["command": "review"], at: uptime)["items"].array ?? []
    }

    /// The bytes of every version that `log` and `show` give, of live and deleted notes.
    static func history(on computer: Computer, at uptime: Int64) throws -> Set<Bytes> {
        var found: Set<Bytes> = []
        for command: JSON in ["list", "trash"] {
            for note in try computer.perform(["command": command], at: uptime)["notes"].array ?? []
            where Oracle.isText(note["path"].bytes ?? []) {
                for version in try computer.perform(["command": "log", "note": note["id"]], at: uptime)[
                    "versions"
                ].array ?? [] {
                    let shown = try computer.perform(
                        ["command": "show", "note": note["id"], "at": version["id"]], at: uptime)
                    found.insert(shown["content"].bytes ?? [])
                }
            }
        }
        return found
    }

    func checkAgreement(of group: [Computer]) throws {
        let tree = group[0].files.tree
        for other in group.dropFirst() where other.files.tree != tree {
            throw Violation(
                "\(group[0].name) has \(describe(tree)) but \(other.name) has \(describe(other.files.tree))")
        }
    }

    /// Checks a group that has come to rest. Returns the words that are missing, though nobody removed them.
    func check(_ group: [Computer], at uptime: Int64) throws -> [Bytes] {
        try checkAgreement(of: group)
        let tree = group[0].files.tree
        func items(on computer: Computer) throws -> [String] {
            try Oracle.review(on: computer, at: uptime).compactMap(\.["id"].text).sorted()
        }
        let review = try items(on: group[0])
        for other in group.dropFirst() {
            if case let theirs = try items(on: other), theirs != review {
                throw Violation("`review` has \(theirs) on \(other.name) but \(review) on \(group[0].name)")
            }
        }
        let history = try Oracle.history(on: group[0], at: uptime)
        if let version = versions.subtracting(history).min(by: { $0.lexicographicallyPrecedes($1) }) {
            throw Violation("the saved version \(version.printable) is not in the history")
        }
        let words = tree.values.flatMap(Oracle.words).filter { !Oracle.template.contains($0) }
        let counts = Dictionary(words.map { ($0, 1) }, uniquingKeysWith: +)
        for (word, count) in counts.sorted(by: { Path($0.key) < Path($1.key) }) {
            guard saved[word] != nil else { throw Violation("nobody wrote \(word.printable)") }
            guard count == 1 || copied.contains(word) else {
                throw Violation("\(word.printable) stands \(count) times in \(describe(tree))")
            }
        }
        released.formUnion(overwrittenUnseen.subtracting(history.flatMap(Oracle.words)))
        return saved.keys.filter { counts[$0] == nil && !released.contains($0) }.sorted {
            Path($0) < Path($1)
        }
    }

    /// A missing word passes only if an open item shows it, and reversing that item brings it back.
    /// - Parameter computers: A member, and any guest, which has a list of its own.
    func recover(_ missing: [Bytes], on computers: [Computer], in cluster: Cluster) throws {
        guard !missing.isEmpty else { return }
        @discardableResult func perform(_ request: JSON, on computer: Computer) throws -> JSON {
            let reply = try computer.perform(request, at: cluster.uptime)
            try cluster.run()
            return reply
        }
        func stands(_ word: Bytes) -> Bool {
            computers[0].files.tree.values.contains { Oracle.words(in: $0).contains(word) }
        }
        let before = describe(computers[0].files.tree)
        // The items of a note that was deleted afterwards wait in the trash with it.
        for note in try perform(["command": "trash"], on: computers[0])["notes"].array ?? []
        where Oracle.isText(note["path"].bytes ?? []) {
            try perform(["command": "restore", "note": note["id"]], on: computers[0])
        }
        let items = try computers.flatMap { computer in
            // Parting two notes puts the other items of one in the trash, so that comes last.
            let all = try Oracle.review(on: computer, at: cluster.uptime)
            return (all.filter { $0["kind"] != "identity" } + all.filter { $0["kind"] == "identity" }).map {
                item in
                // What an item says it kept is no promise to bring anything back.
                let texts = (item["texts"].array ?? []).filter { $0["label"] != "Kept" }
                return (computer, item["id"], texts.flatMap { Oracle.words(in: $0["text"].bytes ?? []) })
            }
        }
        var (recovered, reversed) = (Set<Bytes>(), Set<String?>())
        for word in missing where !recovered.contains(word) {
            let showing = items.filter { $0.2.contains(word) }
            guard !showing.isEmpty else {
                throw Violation("\(word.printable) is lost from \(before), and not listed")
            }
            for (computer, id, words) in showing where !stands(word) && reversed.insert(id.text).inserted {
                cluster.log("\(computer.name) reverses the item that shows \(words.map(\.printable))")
                try perform(["command": "review", "action": "reverse", "id": id], on: computer)
                recovered.formUnion(words.filter(stands))
            }
            guard stands(word) else {
                let after = describe(computers[0].files.tree)
                throw Violation("\(word.printable) is listed, but \(before) is reversed to \(after)")
            }
        }
    }

    func describe(_ tree: [Path: Bytes]) -> String {
        tree.sorted { $0.key < $1.key }.map {
            "\($0.key)=\(Oracle.words(in: $0.value).map(\.printable).joined(separator: " "))"
        }.joined(separator: "; ")
    }
}
