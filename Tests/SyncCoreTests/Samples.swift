import Basics
import SyncCore
import TextMerge

func id(_ number: Int) -> ID { ID(high: 0, low: UInt64(number)) }

func version(_ numbers: Int...) -> Version { Version(numbers.map { ChangeID(id($0)) }) }

func signature(_ author: Int = 1, at timeMillis: Int64 = 5) -> Signature {
    Signature(author: id(author), timeMillis: timeMillis)
}

func stamp(_ clock: Int, by author: Int = 1) -> Stamp { Stamp(signature: signature(author), clock: clock) }

func place(_ name: String, in directory: ID = .zero) -> Place {
    Place(directory: directory, name: Bytes(name))
}

func machine(_ name: String) -> Machine {
    Machine(key: Bytes((name + String(repeating: "-", count: 32)).utf8.prefix(32)), name: Bytes(name))
}

func path(_ text: String) -> Path { Path(Bytes(text)) }

extension Record {
    var id: ID { ID(hashing: encoded()) }
}

/// Machines that write records and now and then take in another's log, in that log's order.
/// Each one's log is therefore a different causal order.
struct Replicas<State> {
    private(set) var states: [State]
    private var logs: [[(id: ID, record: Record)]]
    private let apply: (inout State, Record, ID) throws -> Void

    init(
        count: Int, fresh: @autoclosure () -> State, apply: @escaping (inout State, Record, ID) throws -> Void
    ) {
        (states, logs, self.apply) = (
            (0..<count).map { _ in fresh() }, Array(repeating: [], count: count), apply
        )
    }

    /// `write` gets a machine's state and number, and a logical clock that is past all that it has seen.
    /// At the end every machine has every record.
    mutating func play(
        steps: Int, seed: Int, write: (State, Int, Int, inout SeededRandom) throws -> Record?
    ) throws {
        var random = SeededRandom(seed: seed)
        for _ in 0..<steps {
            let own = Int.random(in: states.indices, using: &random)
            if Int.random(in: 0..<4, using: &random) == 0 {
                try pull(into: own, from: .random(in: states.indices, using: &random))
                continue
            }
            let clock = (logs[own].map(\.record.clock).max() ?? 0) + 1
            if let record = try write(states[own], own, clock, &random) {
                try add(record, record.id, to: own)
            }
        }
        for own in states.indices {
            for other in states.indices.shuffled(using: &random) { try pull(into: own, from: other) }
        }
    }

    private mutating func pull(into own: Int, from other: Int) throws {
        for (id, record) in logs[other] { try add(record, id, to: own) }
    }

    private mutating func add(_ record: Record, _ id: ID, to own: Int) throws {
        guard !logs[own].contains(where: { $0.id == id }) else { return }
        try apply(&states[own], record, id)
        logs[own].append((id, record))
    }
}
