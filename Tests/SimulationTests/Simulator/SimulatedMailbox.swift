import Basics
import FolderEngine
import MailboxCore

/// A storage that is neither trusted nor reliable. An operation takes effect in one step and is answered in a later one,
/// so machines overtake each other, and one that crashes in between never hears.
final class SimulatedMailbox {
    enum Fault: CaseIterable { case lateLists, tornWrites, lostWrites, lostAnswers, throttling }

    struct Object {
        var bytes: Bytes
        var stamp: UInt64
        var listedFromMillis: Int64 = 0
    }

    private struct Call {
        weak var engine: Engine?
        let call: StorageCall
        /// The first page of a listing, which others may write behind.
        var page: [StoredObject]?
        var result: StorageResult?
    }

    static let place = Bytes("/mailbox")
    /// Names before this are on a listing's first page.
    private static let pageBreak = "8"

    var faults: Set<Fault> = []
    /// Nil for a shelf that is not there.
    var shelves: [Shelf: [String: Object]] = [:]
    /// What every operation fails with.
    var failure: StorageFault?
    /// While set, nothing is carried out or answered.
    var isStalled = false
    /// Runs before each operation takes effect.
    var beforeStep: (StorageOperation) -> Void = { _ in }
    private(set) var operations: [StorageOperation] = []
    private(set) var changeCount = 0

    private var calls: [Call] = []
    /// Deleted objects that late listings still show.
    private var ghosts: [(shelf: Shelf, object: StoredObject, untilMillis: Int64)] = []
    private var backup: [Shelf: [String: Object]]?

    var hasCalls: Bool { !calls.isEmpty && !isStalled }

    subscript(shelf: Shelf) -> [String: Object] {
        get { shelves[shelf] ?? [:] }
        set { shelves[shelf] = newValue }
    }

    var segments: [String] {
        self[.log].keys.filter { ObjectName(parsing: Bytes($0))?.kind == .segment }.sorted()
    }

    static func describe(_ operation: StorageOperation) -> String {
        switch operation {
        case .prepare: "prepares"
        case .list(let shelf): "lists \(shelf)"
        case .get(_, let name): "gets \(name.prefix(26))"
        case .put(_, let name, _): "puts \(name.prefix(26))"
        case .delete(_, let name): "deletes \(name.prefix(26))"
        }
    }

    func submit(_ call: StorageCall, from engine: Engine?) {
        calls.append(Call(engine: engine, call: call))
        operations.append(call.operation)
    }

    /// Takes some call one step on.
    func step(at now: Int64, using dice: inout SeededRandom) {
        let index = Int.random(in: calls.indices, using: &dice)
        var call = calls.remove(at: index)
        if let result = call.result { return call.engine?.receive(result, for: call.call.ticket) ?? () }
        if case .list(let shelf) = call.call.operation, call.page == nil {
            call.page = listing(of: shelf, at: now).filter { $0.name.printable < SimulatedMailbox.pageBreak }
        } else {
            beforeStep(call.call.operation)
            call.result = perform(call, at: now, using: &dice)
        }
        calls.insert(call, at: index)
    }

    func heal() {
        (faults, ghosts, failure, isStalled) = ([], [], nil, false)
        shelves = shelves.mapValues { $0.mapValues { Object(bytes: $0.bytes, stamp: $0.stamp) } }
    }

    /// Something that no machine asked for happens to the stored objects. Returns what.
    func suffer(using dice: inout SeededRandom) -> String {
        changeCount += 1
        guard let name = self[.log].keys.sorted().randomElement(using: &dice), var object = self[.log][name]
        else {
            return "nothing"
        }
        switch Int.random(in: 0..<9, using: &dice) {
        case 0:
            self[.log][name] = nil
            return "loses \(name)"
        case 1:
            if let piece = self[.files].keys.sorted().randomElement(using: &dice) {
                self[.files][piece] = nil
            }
            return "loses a piece"
        case 2 where !object.bytes.isEmpty:
            object.bytes[Int.random(in: object.bytes.indices, using: &dice)] ^= 1
            if Bool.random(using: &dice) { object.stamp = dice.next() }
            self[.log][name] = object
            return "flips a bit of \(name)"
        case 3:
            self[.log][name + " (conflicted copy)"] = object
            self[.log][".DS_Store"] = Object(bytes: [1, 2, 3], stamp: 1)
            return "gains foreign files"
        case 4:
            // The hash is right, so only the signature stands in the way.
            let parts = name.split(separator: "-")
            guard parts.count == 3, !object.bytes.isEmpty else { return "nothing" }
            if Bool.random(using: &dice) { object.bytes[object.bytes.count / 2] ^= 1 }
            self[.log][
                "\(parts[0])-\(parts[1].prefix(1))\(dice.next() % 1000 + 1000)-\(ID(hashing: object.bytes))"] =
                object
            return "forges after \(name)"
        case 5, 6:
            guard let earlier = backup.take() else {
                backup = shelves
                return "is backed up"
            }
            let isRolledBack = Bool.random(using: &dice)
            shelves = isRolledBack ? earlier : shelves.merging(earlier) { $0.merging($1) { _, old in old } }
            return isRolledBack ? "is rolled back" : "replays old objects"
        case 7 where Int.random(in: 0..<3, using: &dice) == 0:
            shelves = [:]
            return "is emptied"
        default:
            faults = Set(Fault.allCases.filter { _ in Bool.random(using: &dice) })
            return "has \(Fault.allCases.filter(faults.contains))"
        }
    }

    private func listing(of shelf: Shelf, at now: Int64) -> [StoredObject] {
        self[shelf].filter { $0.value.listedFromMillis <= now }.sorted { $0.key < $1.key }.map {
            StoredObject(name: Bytes($0.key), size: $0.value.bytes.count, stamp: $0.value.stamp)
        } + ghosts.filter { $0.shelf == shelf && $0.untilMillis > now }.map(\.object)
    }

    private func perform(_ call: Call, at now: Int64, using dice: inout SeededRandom) -> StorageResult {
        func strikes(_ fault: Fault) -> Bool {
            faults.contains(fault) && Int.random(in: 0..<4, using: &dice) == 0
        }
        if let failure { return .failure(failure) }
        if strikes(.throttling) {
            return .failure(StorageFault("Slow down.", mayPass: true, retryAfterMillis: 700))
        }
        let lateUntil = faults.contains(.lateLists) ? now + .random(in: 0...3000, using: &dice) : 0
        var stamp: UInt64?
        switch call.call.operation {
        case .prepare: for shelf in Shelf.allCases { self[shelf] = self[shelf] }
        case .list(let shelf):
            guard shelves[shelf] != nil else { return .success(.absent) }
            let rest = listing(of: shelf, at: now).filter { $0.name.printable >= SimulatedMailbox.pageBreak }
            return .success(.listing((call.page ?? []) + rest))
        case .get(let shelf, let name):
            return .success(self[shelf][name].map { .content($0.bytes) } ?? .absent)
        case .put(let shelf, let name, let bytes):
            guard shelves[shelf] != nil else {
                return .failure(StorageFault("No such directory.", mayPass: true))
            }
            changeCount += 1
            let object = Object(
                bytes: strikes(.tornWrites) ? Bytes(bytes.prefix(bytes.count / 2)) : bytes,
                stamp: dice.next(),
                listedFromMillis: lateUntil)
            if !strikes(.lostWrites) { self[shelf][name] = object }
            stamp = object.stamp
        case .delete(let shelf, let name):
            changeCount += 1
            guard let object = shelves[shelf]?.removeValue(forKey: name) else { break }
            ghosts.append(
                (
                    shelf, StoredObject(name: Bytes(name), size: object.bytes.count, stamp: object.stamp),
                    lateUntil
                ))
        }
        return strikes(.lostAnswers)
            ? .failure(StorageFault("The connection broke.", mayPass: true)) : .success(.done(stamp: stamp))
    }
}
