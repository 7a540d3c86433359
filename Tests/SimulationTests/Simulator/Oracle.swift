import Basics
import NoteFolderKit
import SyncCore

/// What people wrote and removed, and the promises that follow. Every word that anybody types is unique
/// and stands on a line of its own.
final class Oracle {
    private var count = 0
    /// Each saved word, and the machine that it was typed on.
    private var saved: [Bytes: String] = [:]
    /// Removed by somebody who had them, or typed and never stored before a power cut.
    var released: Set<Bytes> = []
    /// Missing from a stale save that followed another program's read, which may pass for deliberate.
    /// A machine's own words are not a peer's change, so their loss is not reported.
    private var exposed: [(word: Bytes, computer: Computer, eventsBefore: Int)] = []
    /// Saved to a path that their note had just left, or moved over another note. Both make a second note.
    var copied: Set<Bytes> = []
    /// The versions that a machine said it had recorded.
    var versions: Set<Bytes> = []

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

    func noteSaved(_ words: [Bytes], on computer: Computer) {
        for word in words where saved[word] == nil { saved[word] = computer.name }
    }

    func author(of word: Bytes) -> String? {
        saved[word]
    }

    func expose(_ words: some Sequence<Bytes>, on computer: Computer, eventsBefore: Int) {
        exposed += words.map { ($0, computer, eventsBefore) }
    }

    /// The bytes of every version that `log` and `show` give, of live and deleted notes.
    static func history(on computer: Computer, at uptime: Int64) throws -> Set<Bytes> {
        var found: Set<Bytes> = []
        for command: JSON in ["list", "trash"] {
            for note in try computer.perform(["command": command], at: uptime)["notes"].array ?? []
            where Names.isNote(note["path"].bytes ?? []) {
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

    /// Checks a group that has come to rest.
    func check(_ group: [Computer], at uptime: Int64) throws {
        let tree = group[0].files.tree
        for other in group.dropFirst() where other.files.tree != tree {
            throw Violation(
                "\(group[0].name) has \(describe(tree)) but \(other.name) has \(describe(other.files.tree))")
        }
        let history = try Oracle.history(on: group[0], at: uptime)
        if let version = versions.subtracting(history).min(by: { $0.lexicographicallyPrecedes($1) }) {
            throw Violation("the saved version \(version.printable) is not in the history")
        }
        let restorable = Set(history.flatMap(Oracle.words))
        let counts = Dictionary(tree.values.flatMap(Oracle.words).map { ($0, 1) }, uniquingKeysWith: +)
        for word in counts.keys where saved[word] == nil { throw Violation("nobody wrote \(word.printable)") }
        for (word, author) in saved.sorted(by: { Path($0.key) < Path($1.key) }) {
            let count = counts[word] ?? 0
            if count > 1, !copied.contains(word) {
                throw Violation("\(word.printable) stands \(count) times in \(describe(tree))")
            }
            guard count == 0, !released.contains(word) else { continue }
            let exposures = exposed.filter { $0.word == word }
            guard !exposures.isEmpty else {
                throw Violation("\(word.printable) is lost from \(describe(tree))")
            }
            guard !exposures.contains(where: { $0.computer.name == author }) else { continue }
            guard restorable.contains(word) else {
                throw Violation("\(word.printable) was overwritten and cannot be restored")
            }
            guard
                exposures.contains(where: {
                    $0.computer.events[$0.eventsBefore...].contains { $0.kind == .overruled }
                })
            else {
                throw Violation("\(word.printable) was overwritten, and nobody was told")
            }
        }
    }

    private func describe(_ tree: [Path: Bytes]) -> String {
        tree.sorted { $0.key < $1.key }.map {
            "\($0.key)=\(Oracle.words(in: $0.value).map(\.printable).joined(separator: " "))"
        }.joined(separator: "; ")
    }
}
