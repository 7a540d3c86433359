import Basics

extension ShareMessage: BinaryValue {
    private static let mostNotices: Int = 1 << 20
    fileprivate static let tokenBytes: Int = 1 << 20
    fileprivate static let reasonBytes: Int = 1024

    package func write(to writer: inout ByteWriter) {
        switch self {
        case .welcome(let welcome):
            writer.byte(0)
            writer.put(welcome.carriers)
            writer.signed(welcome.wallMillis)
            writer.optional(welcome.handover) {
                $0.version($1.version)
                $0.blob($1.token)
            }
        case .survey(let survey):
            writer.byte(1)
            writer.put(survey)
        case .notices(let notices):
            writer.byte(2)
            writer.list(notices.marks.sorted { $0.key < $1.key }) {
                $0.id($1.key)
                $0.id($1.value)
            }
            writer.optional(notices.buckets) { $0.list($1) { $0.count($1) } }
        case .claims(let claims):
            writer.byte(3)
            writer.put(claims.files)
            writer.list(claims.moves) {
                $0.put($1.from)
                $0.put($1.to)
            }
        case .answers(let answers):
            writer.byte(4)
            writer.put(answers)
        case .receipt(let count):
            writer.byte(5)
            writer.count(count)
        }
    }

    package init(from reader: inout ByteReader) throws {
        switch try reader.byte() {
        case 0:
            var welcome = try Welcome(carriers: reader.take(), wallMillis: reader.signed())
            welcome.handover = try reader.optional {
                try ($0.version(atMost: Message.mostIDs), $0.blob(atMost: Self.tokenBytes))
            }
            self = .welcome(welcome)
        case 1: self = .survey(try reader.take())
        case 2:
            let marks = try reader.list(atMost: Self.mostNotices) { try ($0.id(), $0.id()) }
            let buckets = try reader.optional {
                try $0.list(atMost: Survey.mostBuckets) { try $0.count(atMost: Survey.mostBuckets) }
            }
            self = .notices(Notices(marks: Dictionary(marks) { $1 }, buckets: buckets))
        case 3:
            let files: [Claim] = try reader.takeList(atMost: Self.mostClaims)
            guard Set(files.map(\.file)).count == files.count else {
                throw MalformedData("it claims a file twice")
            }
            let moves = try reader.list(atMost: Self.mostClaims) {
                try (from: $0.sharedPath(), to: $0.sharedPath())
            }
            self = .claims(Claims(files, moves: moves))
        case 4: self = .answers(try reader.takeList(atMost: Self.mostClaims))
        case 5: self = .receipt(try reader.count(atMost: .max))
        default: throw MalformedData("the kind of message is unknown")
        }
    }
}

extension Claim: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.id(file)
        writer.blob(token)
        writer.id(issuer)
        writer.put(optional: offer)
        writer.list(parcels) { $0.blob($1) }
        writer.flag(hasAllParcels)
    }

    package init(from reader: inout ByteReader) throws {
        try self.init(
            file: reader.id(), token: reader.blob(atMost: ShareMessage.tokenBytes), issuer: reader.id(),
            offer: reader.takeOptional())
        parcels = try reader.list(atMost: Claim.mostParcels) { try $0.blob() }
        hasAllParcels = try reader.flag()
    }
}

extension Claim.Offer: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.signed(timeMillis)
        writer.put(optional: revision)
        writer.put(optional: formerText)
        writer.put(optional: blob)
        writer.put(optional: path)
        writer.put(title)
        writer.flag(isLive)
        writer.list(collisions) {
            $0.count($1.firstLine)
            $0.list($1.lineCounts) { $0.count($1) }
        }
    }

    package init(from reader: inout ByteReader) throws {
        self.init(timeMillis: try reader.signed())
        (revision, formerText, blob) = try (
            reader.takeOptional(), reader.takeOptional(), reader.takeOptional()
        )
        (path, title, isLive) = try (reader.optional { try $0.sharedPath() }, reader.take(), reader.flag())
        collisions = try reader.list(atMost: Self.mostCollisions) {
            try (
                $0.count(atMost: Limits.messageBytes),
                $0.list(atMost: Self.mostCollisions) { try $0.count(atMost: Limits.messageBytes) }
            )
        }
    }
}

extension Answer: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.id(file)
        switch outcome {
        case .state(let state):
            writer.byte(0)
            writer.put(state)
        case .behind: writer.byte(1)
        case .adrift: writer.byte(2)
        case .wait(let reason):
            writer.byte(3)
            writer.blob(reason.prefix(ShareMessage.reasonBytes))
        case .refused(let reason):
            writer.byte(4)
            writer.blob(reason.prefix(ShareMessage.reasonBytes))
        }
    }

    package init(from reader: inout ByteReader) throws {
        file = try reader.id()
        outcome =
            switch try reader.byte() {
            case 0: .state(try reader.take())
            case 1: .behind
            case 2: .adrift
            case 3: .wait(reason: try reader.blob(atMost: ShareMessage.reasonBytes))
            case 4: .refused(reason: try reader.blob(atMost: ShareMessage.reasonBytes))
            default: throw MalformedData("the kind of answer is unknown")
            }
    }
}

extension FileState: BinaryValue {
    package func write(to writer: inout ByteWriter) {
        writer.blob(token)
        writer.id(mark)
        writer.blob(parcel)
        writer.flag(hasOffer)
        writer.put(optional: path.isRoot ? nil : path)
        writer.put(title)
        writer.list(steps) {
            $0.blob($1.author)
            $0.signed($1.timeMillis)
            $0.put($1.revision)
        }
        writer.put(optional: blob)
        writer.blob(author)
        writer.signed(timeMillis)
    }

    package init(from reader: inout ByteReader) throws {
        (token, mark) = try (reader.blob(atMost: ShareMessage.tokenBytes), reader.id())
        (parcel, hasOffer) = try (reader.blob(), reader.flag())
        (path, title) = try (reader.optional { try $0.sharedPath() } ?? .root, reader.take())
        steps = try reader.list(atMost: Self.mostSteps) {
            try Step(author: $0.machineName(), timeMillis: $0.signed(), revision: $0.take())
        }
        (blob, author, timeMillis) = try (reader.takeOptional(), reader.machineName(), reader.signed())
    }
}

extension ByteReader {
    /// Refuses every path that could leave a shared subfolder, and every dot name.
    fileprivate mutating func sharedPath() throws -> Path {
        let path = Path(try blob(atMost: Limits.pathBytes))
        guard Names.mayBeShared(path) else { throw MalformedData("the path '\(path)' is not allowed") }
        return path
    }
}
