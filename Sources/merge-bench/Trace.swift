import Basics
import Glibc
import TextMerge

/// A recorded editing session in the format of the editing-traces collection, as a document.
///
/// Keystrokes that follow one another with no fork, merge or new author between them become one change, as they do
/// in Loro.
struct Trace {
    private(set) var document: Document = Document()
    let finalText: Bytes

    init(named name: String, in directory: String) throws {
        let json = try JSON(parsing: gunzip("\(directory)/\(name).json.gz"))
        guard let steps = json["txns"].array, let text = json["endContent"].bytes else {
            throw Failure("\(name) is not an editing trace: it needs txns and endContent.")
        }
        finalText = text
        let parents = steps.enumerated().map {
            $1["parents"].array?.compactMap(\.integer) ?? ($0 > 0 ? [$0 - 1] : [])
        }
        var childCounts = [Int](repeating: 0, count: steps.count)
        for (index, list) in parents.enumerated() {
            guard list.allSatisfy((0..<index).contains) else {
                throw Failure("\(name) names a parent that it lacks.")
            }
            for parent in list { childCounts[parent] += 1 }
        }
        var successors: [Int: Int] = [:]
        for (index, list) in parents.enumerated()
        where list.count == 1 && childCounts[list[0]] == 1 && steps[list[0]]["agent"] == steps[index]["agent"]
        {
            successors[list[0]] = index
        }
        let followers = Set(successors.values)
        var offsets = ByteOffsets(isLinear: steps.first?["parents"] == .null)
        var ids: [Int: ChangeID] = [:]
        for first in steps.indices where !followers.contains(first) {
            let run = Array(sequence(first: first) { successors[$0] })
            var patch = Patch.empty
            for edit in run.flatMap({ steps[$0]["patches"].array ?? [] }) {
                try offsets.add(edit, to: &patch)
            }
            let change = Change(
                parents: Version(parents[first].compactMap { ids[$0] }), patch: patch,
                author: Bytes("\(steps[first]["agent"].integer ?? 0)"))
            try document.apply(change)
            ids[run[run.count - 1]] = change.id
        }
    }
}

/// Turns edits counted in scalars into edits counted in bytes.
struct ByteOffsets {
    let isLinear: Bool
    /// The position and extra bytes of each scalar that is not ASCII.
    private var wide: [(position: Int, extra: Int)] = []

    init(isLinear: Bool) {
        self.isLinear = isLinear
    }

    mutating func add(_ edit: JSON, to patch: inout Patch) throws {
        guard let parts = edit.array, parts.count >= 3, let start = parts[0].integer,
            let deleted = parts[1].integer,
            let text = parts[2].text, start >= 0, deleted >= 0
        else { throw Failure("An edit is not [position, deleted, inserted].") }
        func offset(_ position: Int) -> Int {
            wide.reduce(position) { $0 + ($1.position < position ? $1.extra : 0) }
        }
        patch.splice(
            at: offset(start), deleting: offset(start + deleted) - offset(start), inserting: Bytes(text))
        let growth = text.unicodeScalars.count - deleted
        wide.removeAll { $0.position >= start && $0.position < start + deleted }
        wide = wide.map { ($0.position >= start ? $0.position + growth : $0.position, $0.extra) }
        for (index, scalar) in text.unicodeScalars.enumerated() where !scalar.isASCII {
            guard isLinear else { throw Failure("Only ASCII can be replayed in a trace that branches.") }
            wide.append((start + index, UTF8.width(scalar) - 1))
        }
    }
}

func gunzip(_ path: String) throws -> Bytes {
    let quoted =
        "'" + path.split(separator: "'", omittingEmptySubsequences: false).joined(separator: "'\\''") + "'"
    guard let pipe = popen("gzip -dc -- \(quoted)", "r") else {
        throw Failure("Cannot start gzip: install it.")
    }
    var (bytes, chunk) = (Bytes(), Bytes(repeating: 0, count: 1 << 16))
    while case let count = fread(&chunk, 1, chunk.count, pipe), count > 0 { bytes += chunk[..<count] }
    guard pclose(pipe) == 0 else {
        throw Failure("Cannot unpack \(path): name the directory that holds the traces.")
    }
    return bytes
}
