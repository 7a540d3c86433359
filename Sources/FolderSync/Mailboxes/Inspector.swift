import Basics
import MailboxCore

/// Finds out which of this machine's holdings the mailbox still has, whole. A listing may be late, so an object counts
/// as lost only after it has been asked for by name.
final class Inspector {
    private let station: Station
    /// Those that were written or read back in this round, and so need not be in its listing.
    private var found: Set<ObjectName> = []
    private var written: Set<ObjectName> = []
    private var asked: Set<ObjectName> = []
    /// Since when each has been lost.
    private(set) var lost: [ObjectName: Int64] = [:]
    /// Whether the place has shown, in this round, that it is the mailbox and not an empty mount point.
    private var isInPlace: Bool = false
    private var hasLosses: Bool = false

    init(station: Station) {
        self.station = station
    }

    /// The segments that the mailbox has.
    var present: [Holding] { station.state.holdings.filter { $0.isSegment && isPresent($0) } }

    func beginRound() {
        (found, written, asked) = ([], [], [])
        let circle = station.circle
        isInPlace = station.listing.keys.contains {
            circle.signer(of: $0) != nil || circle.former.contains($0.writer)
        }
        for (index, holding) in station.state.holdings.enumerated() {
            guard let object = station.listing[holding.name] else { continue }
            if object.size != holding.size || object.stamp != holding.stamp ?? object.stamp
                || lost[holding.name] != nil
            {
                station.state.holdings[index].check = .doubted
            }
            station.state.holdings[index].stamp = object.stamp
        }
    }

    /// Whether anything has been found lost since the last call. If so, pieces of attachments may be too.
    func takeLosses() -> Bool {
        defer { hasLosses = false }
        return hasLosses
    }

    func noteWritten(_ name: ObjectName) {
        found.insert(name)
        written.insert(name)
        asked.remove(name)
        lost[name] = nil
    }

    /// Nil once every holding is known to be there or lost.
    func next() throws -> Errand? {
        if !isInPlace, !station.mayFill {
            guard let newest = station.state.holdings.map(\.name).max(), !asked.contains(newest) else {
                throw StorageFault(
                    "It is empty or not there, which deletes nothing. Mount its disk; or, to fill it again, run `notefolder mailbox add` for it."
                )
            }
            return check(newest)
        }
        let unchecked = station.state.holdings.filter { !asked.contains($0.name) }
        if let doubted = unchecked.first(where: { $0.check == .doubted && isShown($0.name) }) {
            return check(doubted.name)
        }
        releaseUnneeded()
        return station.state.holdings.first { !isShown($0.name) && !asked.contains($0.name) }.map {
            check($0.name)
        }
    }

    private func isShown(_ name: ObjectName) -> Bool {
        station.listing[name] != nil || found.contains(name)
    }

    private func isPresent(_ holding: Holding) -> Bool {
        isShown(holding.name) && lost[holding.name] == nil
    }

    /// Lets go of absent segments that others stand in for, and of absent keyrings: our next has all their keys.
    private func releaseUnneeded() {
        let cover = present.filter { !$0.isTainted }
        for holding in station.state.holdings where !isPresent(holding) {
            let isUnneeded =
                holding.isSegment
                ? Compaction.isReplaced(holding, by: cover)
                : holding.name.writer != station.key.writer || asked.contains(holding.name)
            guard isUnneeded else { continue }
            station.release(holding.name)
            if lost[holding.name] != nil { station.litter.insert(holding.name) }
        }
        let held = Set(station.state.holdings.map(\.name))
        lost = lost.filter { held.contains($0.key) }
    }

    private func check(_ name: ObjectName) -> Errand {
        .read(name) { [unowned self] bytes in
            asked.insert(name)
            if let bytes, ID(hashing: bytes) == name.hash {
                found.insert(name)
                (lost[name], isInPlace) = (nil, true)
                station.update(name) { $0.check = .sound }
                return
            }
            hasLosses = hasLosses || lost[name] == nil
            lost[name] = lost[name] ?? station.context.uptime
            if written.contains(name) {
                throw StorageFault(
                    "It does not give back what was just written. Check the storage.", mayPass: true)
            }
        }
    }
}
