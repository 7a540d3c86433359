import Basics

/// A way to hand arbitrary bytes to one group of parsers, and to use whatever they accept.
///
/// `Config/fuzz` drives these with libFuzzer, and `FuzzTests` with seeded damage.
package struct FuzzTarget: Sendable, CustomStringConvertible {
    package static let all: [FuzzTarget] = [
        .frames, .relay, .changes, .merges, .verdicts, .history, .peer, .dns, .ignore, .codes, .editor,
        .keystrokes, .mailbox, .storage,
    ]

    package let description: String
    /// Valid inputs, from which others are made.
    package let seeds: @Sendable () throws -> [Bytes]
    /// Returns whether the input was accepted. Throws only if a promise was broken.
    package let run: @Sendable (Bytes) throws -> Bool

    init(
        _ name: String, seeds: @escaping @Sendable () throws -> [Bytes],
        run: @escaping @Sendable (Bytes) throws -> Bool
    ) {
        (description, self.seeds, self.run) = (name, seeds, run)
    }
}

func require(_ condition: Bool, _ promise: @autoclosure () -> String) throws {
    guard condition else { throw Failure("A promise was broken: \(promise())") }
}

/// Text for a person must hold nothing that could steer a terminal.
func requirePrintable(_ text: some CustomStringConvertible) throws {
    let bytes = Bytes(text.description)
    try require(Bytes(bytes.printable) == bytes, "a message is printable, but: \(bytes.printable)")
}

/// Nil if the parser refuses, which it must do in printable words.
func accepted<Value>(_ parse: () throws -> Value) throws -> Value? {
    do {
        return try parse()
    } catch {
        try requirePrintable("\(error)")
        return nil
    }
}

/// An input that is read as a row of steps: a byte that says what to do, and the bytes to do it with.
/// Lengths have a fixed width and may overshoot, so that damage to one step spares those before it.
struct Script {
    typealias Step = (action: UInt8, bytes: Bytes)

    private static let mostSteps: Int = 40

    let steps: [Step]

    init(_ steps: [Step]) {
        self.steps = steps
    }

    init(reading input: Bytes) {
        var rest = input[...]
        var steps: [Step] = []
        while steps.count < Script.mostSteps, let action = rest.popFirst(), let high = rest.popFirst(),
            let low = rest.popFirst()
        {
            let bytes = rest.prefix(Int(high) << 8 | Int(low))
            steps.append((action, Bytes(bytes)))
            rest = rest.dropFirst(bytes.count)
        }
        self.steps = steps
    }

    var input: Bytes {
        steps.flatMap { [$0.action, UInt8($0.bytes.count >> 8), UInt8($0.bytes.count & 0xFF)] + $0.bytes }
    }
}
