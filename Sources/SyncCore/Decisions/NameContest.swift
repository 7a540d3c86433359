import Basics

/// Who gets a name that several want. Every machine with the same records comes to the same answer.
package enum NameContest {
    /// A live note or attachment.
    package struct Contender {
        let id: ID
        let node: Node
        let isBorrowed: Bool

        package init(id: ID, node: Node, isBorrowed: Bool) {
            (self.id, self.node, self.isBorrowed) = (id, node, isBorrowed)
        }

        /// The group's own notes go before borrowed ones, which other members do not know of.
        func outranks(_ other: Contender) -> Bool {
            isBorrowed == other.isBorrowed ? node.outranks(other.node, ids: (id, other.id)) : other.isBorrowed
        }
    }

    /// The wanted path for the winner, and for any other that path with a suffix made from its id.
    /// - Parameters:
    ///   - isDirectory: Whether a directory with live files has the path. It wins over every file.
    ///   - isClaimed: Whether some live file wants a path as its own.
    package static func path(
        of contender: Contender, wanting wanted: Path, against rivals: [Contender], isDirectory: Bool,
        isClaimed: (Path) throws -> Bool
    ) rethrows -> Path {
        guard isDirectory || rivals.contains(where: { $0.outranks(contender) }) else { return wanted }
        var suffixed = Names.suffixed(wanted, for: contender.id)
        // A copy of the folder, paired later, brings files that were given such names as their own.
        for _ in 0..<4 where try isClaimed(suffixed) {
            suffixed = Names.suffixed(suffixed, for: contender.id)
        }
        return suffixed
    }

    /// For a file that is made here: `path`, or else the first numbered form of it that is not taken.
    package static func freePath(like path: Path, isTaken: (Path) throws -> Bool) rethrows -> Path {
        var (candidate, number) = (path, 1)
        while try isTaken(candidate) {
            number += 1
            candidate = Names.suffixed(path, with: String(number))
        }
        return candidate
    }
}
