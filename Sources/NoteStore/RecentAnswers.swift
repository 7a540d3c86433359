import Basics

/// What the database has lately answered to the searches that each new file goes through several times. It is
/// dropped whenever an entry is written.
struct RecentAnswers {
    enum Question: Hashable {
        case id(ID)
        case file(Path)
        case claimants(Path)
    }

    private static let limit: Int = 8192

    private var numbers: [Question: [Int]] = [:]
    private var files: [Path: [Path]] = [:]
    private var directories: [Path: [Path]] = [:]

    mutating func numbers(for question: Question, else search: () throws -> [Int]) rethrows -> [Int] {
        try RecentAnswers.answer(question, in: &numbers, else: search)
    }

    mutating func files(spelledLike path: Path, else search: () throws -> [Path]) rethrows -> [Path] {
        try RecentAnswers.answer(path, in: &files, else: search)
    }

    mutating func directories(spelledLike path: Path, else search: () throws -> [Path]) rethrows -> [Path] {
        try RecentAnswers.answer(path, in: &directories, else: search)
    }

    private static func answer<Key, Value>(
        _ key: Key, in known: inout [Key: Value], else search: () throws -> Value
    ) rethrows -> Value {
        if let value = known[key] { return value }
        let value = try search()
        if known.count >= limit { known.removeAll(keepingCapacity: true) }
        known[key] = value
        return value
    }
}
