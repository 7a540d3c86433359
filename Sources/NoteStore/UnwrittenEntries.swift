import Basics

/// The entries that were saved in this transaction and are not in the database yet. A new note is saved
/// several times in one turn, and each write would touch five indexes.
///
/// The searches that every note goes through are answered from here as well. Any other writes these first.
struct UnwrittenEntries {
    /// The searchable columns that seldom change.
    struct Keys: Equatable {
        let wanted: Path?
        let path: Path?
        let blob: ID?

        init(of entry: Entry) {
            (wanted, path, blob) = (entry.wanted, entry.file?.path, entry.node.blob?.id)
        }
    }

    private var saved: [Int: (entry: Entry, keys: Keys)] = [:]
    private var byID: [ID: Int] = [:]
    /// These two may also list an entry under a path that it has left.
    private var byWanted: [Path: [Int]] = [:]
    private var byPath: [Path: [Int]] = [:]

    /// Whether a file is somewhere else than the database says.
    private(set) var changesPaths: Bool = false

    var isEmpty: Bool { saved.isEmpty }

    var entries: [Entry] { saved.values.map(\.entry).sorted { $0.number < $1.number } }

    subscript(number: Int) -> Entry? { saved[number]?.entry }

    mutating func add(_ entry: Entry) {
        let keys = Keys(of: entry)
        let former = saved.updateValue((entry, keys), forKey: entry.number)?.keys
        if keys.path != entry.storedKeys?.path { changesPaths = true }
        if former == nil, entry.storedKeys == nil { byID[entry.id] = entry.number }
        if let path = keys.wanted, path != former?.wanted { byWanted[path, default: []].append(entry.number) }
        if let path = keys.path, path != former?.path { byPath[path, default: []].append(entry.number) }
    }

    func number(ofNewEntry id: ID) -> Int? { byID[id] }

    /// Corrects what the database answered.
    func entries(wanting path: Path, stored: [Int]) -> [Int] {
        correct(stored, adding: byWanted[path]) { $0.wanted == path }
    }

    func entries(withFileAt path: Path, stored: [Int]) -> [Int] {
        correct(stored, adding: byPath[path]) { $0.path == path }
    }

    private func correct(_ stored: [Int], adding listed: [Int]?, matches: (Keys) -> Bool) -> [Int] {
        let all = listed.map { $0.count + stored.count > 1 ? Set($0 + stored).sorted() : $0 } ?? stored
        return all.filter { saved[$0].map { matches($0.keys) } ?? true }
    }
}
