/// The bounds of a relay. docs/relay.md lists them.
package struct RelayLimits: Sendable {
    /// Connections that have shown neither the secret nor a token.
    package var strangers: Int = 256
    package var strangerMillis: Int64 = 10_000
    package var lines: Int = 4096
    /// Lines with one key. A machine that restarts or moves leaves a dead one behind for a while.
    package var linesPerMachine: Int = 4
    /// Longer than two of a machine's probes take.
    package var lineSilenceMillis: Int64 = 70_000
    /// Calls that wait count as links.
    package var links: Int = 4096
    /// Calls that wait, from or to one line.
    package var callsPerLine: Int = 64
    package var callMillis: Int64 = 10_000
    /// Links send heartbeats, but a pairing is silent while a person decides.
    package var linkSilenceMillis: Int64 = Pairings.decidingMillis + 60_000
    /// The same once one direction has ended.
    package var lingerMillis: Int64 = 10_000

    package init() {}

    /// The limits, lowered if need be so that all connections fit in this many descriptors.
    package func fitting(descriptors: Int) -> RelayLimits {
        var limits = self
        // Some are for the process itself, and for strangers that are about to be dropped.
        let usable = max(descriptors - 64, 16)
        limits.strangers = min(strangers, usable / 4)
        let share = (usable - limits.strangers) / 3
        (limits.lines, limits.links) = (min(lines, share), min(links, share))
        return limits
    }
}
