import Basics
import TextMerge

/// What a guest and the group last agreed about one borrowed file. Only the guest stores it, which is why any member
/// can go on where another left off.
package struct Accord: Equatable, Sendable {
    /// The file in the guest's own history.
    package struct State: Equatable, Sendable {
        package var version: Version = .empty
        /// Within the share. Empty for a single note, whose name is the guest's own affair.
        package var path: Path = .root
        package var isLive: Bool = true

        package init(version: Version = .empty, path: Path = .root, isLive: Bool = true) {
            (self.version, self.path, self.isLive) = (version, path, isLive)
        }
    }

    /// A state that has been offered, with no answer yet. It is offered again unchanged, to whichever member is there.
    package struct Pending: Equatable, Sendable {
        package let state: State
        package let timeMillis: Int64

        package init(state: State, timeMillis: Int64) {
            (self.state, self.timeMillis) = (state, timeMillis)
        }
    }

    package let share: ID
    package var state: State = State()
    package var title: Bytes = []
    /// Tells a member what `state` is in the group's history. Empty until one has answered.
    package var token: Bytes = []
    /// The member that gave the token.
    package var issuer: ID = .zero
    /// As in `Notices`.
    package var mark: ID = .zero
    package var pending: Pending?
    /// How many parcels have come with its answers.
    package var parcelCount: Int = 0

    package init(share: ID) {
        self.share = share
    }
}

extension Accord.State: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.version(version)
        writer.put(path)
        writer.flag(isLive)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(version: reader.version(), path: reader.take(), isLive: reader.flag())
    }
}

extension Accord: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.id(share)
        writer.put(state)
        writer.blob(title)
        writer.blob(token)
        writer.id(issuer)
        writer.id(mark)
        writer.optional(pending) {
            $0.put($1.state)
            $0.signed($1.timeMillis)
        }
        writer.count(parcelCount)
    }

    package init(from reader: inout ByteReader) throws {
        (share, state, title, token) = try (reader.id(), reader.take(), reader.blob(), reader.blob())
        (issuer, mark) = try (reader.id(), reader.id())
        pending = try reader.optional { try Pending(state: $0.take(), timeMillis: $0.signed()) }
        parcelCount = try reader.count(atMost: 1 << 60)
    }
}
