import Basics
import SyncCore

/// Stores an entry's state without what it repeats: its file's names, which have a column of their own, its head and
/// its hash, which stand in it twice or more, and the ids of its author and directory, which many entries share.
/// That nearly halves it. A state is too short for a compressor to gain as much.
///
/// The stored form is `mark`, the head and the start of the hash as blobs, the two ids' numbers in the table `ids`,
/// a list of (literal bytes, the number of a word), and the remaining bytes.
final class Shorthand {
    /// A state that is written in full, as in format 1, starts with 0 or 1.
    private static let mark: UInt8 = 2
    /// A longer state is that of a busy note. It is written often, and would shrink by little.
    private static let longestBytes: Int = 400
    private static let wordCount: Int = 8
    private static let zeros: Bytes = [0, 0, 0, 0]

    private let database: Database
    private var numbers: [ID: Int] = [:]
    private var ids: [Int: Bytes] = [:]

    init(database: Database) {
        self.database = database
    }

    /// Drops what is held in memory, as after a rollback.
    func forget() {
        (numbers, ids) = ([:], [:])
    }

    /// A transaction must be open.
    func shortenedState(of entry: Entry) throws -> Bytes {
        let state = entry.encodedState()
        guard state.count <= Shorthand.longestBytes else { return state }
        let head = entry.node.version.heads.first?.raw.bytes ?? []
        let hash = Bytes(entry.file?.digest.prefix(8) ?? [])
        let shared = try [entry.node.created?.author, entry.node.birthplaces.first?.directory].map(
            number(of:))
        let words = try words(path: entry.file?.path ?? entry.wanted, own: [head, hash], shared: shared)
        var writer = ByteWriter()
        writer.reserve(state.count)
        writer.byte(Shorthand.mark)
        writer.blob(head)
        writer.blob(hash)
        for number in shared { writer.count(number) }
        var start = 0
        writer.list(Shorthand.occurrences(of: words, in: state)) { writer, found in
            writer.count((found.offset - start) * Shorthand.wordCount + found.word)
            writer.raw(state[start..<found.offset])
            start = found.offset + words[found.word].count
        }
        writer.raw(state[start...])
        return writer.bytes
    }

    /// - Parameter path: That of the entry's file, or else the one that it wants.
    func fullState(from stored: Bytes, path: Path?) throws -> Bytes {
        var reader = ByteReader(stored)
        guard try reader.byte() == Shorthand.mark else { return stored }
        let words = try words(
            path: path, own: [reader.blob(atMost: 16), reader.blob(atMost: 8)],
            shared: [reader.count(atMost: .max), reader.count(atMost: .max)])
        var state = Bytes()
        state.reserveCapacity(2 * stored.count)
        for _ in 0..<(try reader.count(atMost: reader.remaining)) {
            let (length, word) = try reader.count(atMost: .max).quotientAndRemainder(
                dividingBy: Shorthand.wordCount)
            state += try reader.raw(length)
            state += words[word]
        }
        return try state + reader.raw(reader.remaining)
    }

    /// Of those that start alike, the longer comes first.
    private func words(path: Path?, own: [Bytes], shared: [Int]) throws -> [Bytes] {
        let name = path?.name ?? []
        return try own + shared.map(id(numbered:))
            + [path?.bytes ?? [], name, Names.stem(of: name), Shorthand.zeros]
    }

    /// From left to right, without overlaps.
    private static func occurrences(of words: [Bytes], in state: Bytes) -> [(offset: Int, word: Int)] {
        // For each byte, a bit for every word that starts with it.
        var starters = Bytes(repeating: 0, count: 256)
        for (index, word) in words.enumerated() where word.count > 2 { starters[Int(word[0])] |= 1 << index }
        var found: [(offset: Int, word: Int)] = []
        found.reserveCapacity(24)
        var offset = 0
        while offset < state.count {
            var (candidates, step) = (starters[Int(state[offset])], 1)
            while candidates != 0, step == 1 {
                let word = candidates.trailingZeroBitCount
                if state.holds(words[word], at: offset) {
                    found.append((offset, word))
                    step = words[word].count
                }
                candidates &= candidates - 1
            }
            offset += step
        }
        return found
    }

    /// Zero stands for none.
    private func number(of id: ID?) throws -> Int {
        guard let id else { return 0 }
        if let number = numbers[id] { return number }
        var number = try database.number("SELECT number FROM checked_ids WHERE id = ?", [.init(id)])
        if number == 0 {
            number = try database.number("SELECT max(number) FROM ids") &+ 1
            try database.run("INSERT INTO ids VALUES (?1, ?2, seal(?1, ?2))", [.init(number), .init(id)])
        }
        numbers[id] = number
        return number
    }

    private func id(numbered number: Int) throws -> Bytes {
        guard number > 0 else { return [] }
        if let id = ids[number] { return id }
        ids[number] = try database.rows("SELECT id FROM checked_ids WHERE number = ?", [.init(number)]) {
            $0.bytes(0)
        }.first
        guard let id = ids[number] else { throw StoreError.damaged("an id is missing") }
        return id
    }
}

extension [UInt8] {
    fileprivate func holds(_ word: Bytes, at offset: Int) -> Bool {
        word.count <= count - offset && word.indices.allSatisfy { self[offset + $0] == word[$0] }
    }
}
