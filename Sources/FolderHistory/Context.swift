import Basics
import SyncCore

/// What all parts of the engine share: which machine this is, the time of the turn, the dice, and the reporter.
/// Nothing else reads a clock or draws a random number, so a run can be replayed from its seed.
package final class Context {
    package let machine: Machine
    /// The newest format that this machine admits to.
    package let format: Format
    package let receiptPauseMillis: Int64
    package let reporter: Reporter = Reporter()
    package private(set) var settings: Settings
    package private(set) var now: Now
    /// Known to no other machine. The dice are no source of secrets, since others see what they give.
    let secret: Bytes
    private var dice: SeededRandom

    package init(
        machine: Machine, secret: Bytes, settings: Settings, format: Format,
        receiptPauseMillis: Int64 = Receipts.pauseMillis, seed: UInt64, now: Now
    ) {
        self.receiptPauseMillis = receiptPauseMillis
        (self.machine, self.settings, self.format, self.now) = (machine, settings, format, now)
        (self.secret, dice) = (secret, SeededRandom(seed: seed))
    }

    package var uptime: Int64 { now.uptimeMillis }
    package var signature: Signature { Signature(author: machine.id, timeMillis: now.wallMillis) }

    package func advance(to now: Now) {
        self.now = now
    }

    package func adopt(_ settings: Settings) {
        self.settings = settings
    }

    package func randomID() -> ID {
        ID(using: &dice)
    }

    package func randomBits() -> UInt64 {
        dice.next()
    }

    package func random<Value: FixedWidthInteger>(in range: ClosedRange<Value>) -> Value {
        Value.random(in: range, using: &dice)
    }
}
