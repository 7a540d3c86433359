import Basics

/// A domain name as its labels. Names that differ only in the case of ASCII letters are equal.
package struct DNSName: Hashable, Sendable {
    package static let labelBytes: Int = 63
    package static let wireBytes: Int = 255

    package let labels: [Bytes]
    private let folded: [Bytes]

    package init(_ labels: [Bytes]) {
        self.labels = labels
        folded = labels.map(\.asciiLowercased)
    }

    package var parent: DNSName { DNSName(Array(labels.dropFirst())) }

    package func child(_ label: Bytes) -> DNSName { DNSName([label] + labels) }

    package static func == (left: DNSName, right: DNSName) -> Bool { left.folded == right.folded }

    package func hash(into hasher: inout Hasher) { hasher.combine(folded) }
}

/// The types of record that service discovery uses.
package enum DNSType: UInt16, Sendable {
    case ipv4 = 1
    case pointer = 12
    case text = 16
    case ipv6 = 28
    case service = 33
    case existingTypes = 47
    /// Only in questions.
    case any = 255
}

package struct DNSQuestion: Hashable, Sendable {
    package let name: DNSName
    package let type: DNSType

    package init(_ name: DNSName, _ type: DNSType) {
        self.name = name
        self.type = type
    }
}

package struct DNSRecord: Hashable, Sendable {
    package enum Content: Hashable, Sendable {
        /// A or AAAA: four bytes or sixteen.
        case address(Bytes)
        case pointer(DNSName)
        case text([Bytes])
        case service(host: DNSName, port: UInt16)
        /// NSEC: the name has records of these types and no others. It is sent and never read.
        case existingTypes([DNSType])
    }

    package let name: DNSName
    package let content: Content
    /// 0 withdraws the record.
    package var lifeSeconds: UInt32
    /// The cache-flush bit: this sender has all the records of this name and type.
    package var isUnique: Bool

    package init(_ name: DNSName, _ content: Content, lifeSeconds: UInt32, isUnique: Bool) {
        self.name = name
        self.content = content
        self.lifeSeconds = lifeSeconds
        self.isUnique = isUnique
    }

    package var type: DNSType {
        switch content {
        case .address(let ip): ip.count == 4 ? .ipv4 : .ipv6
        case .pointer: .pointer
        case .text: .text
        case .service: .service
        case .existingTypes: .existingTypes
        }
    }

    /// Whether the two state the same fact, whatever their lifetimes.
    package func matches(_ other: DNSRecord) -> Bool { name == other.name && content == other.content }
}

/// A multicast DNS packet (RFC 6762), without the questions and records that discovery has no use for.
package struct DNSMessage: Equatable, Sendable {
    package static let packetBytes: Int = 9000

    package var id: UInt16 = 0
    package var isResponse: Bool
    /// The TC bit. In a query, it says that more known answers follow in another packet.
    package var isContinued: Bool = false
    package var questions: [DNSQuestion]
    /// Those of the questions that have the QU bit, which asks for an answer by unicast.
    package var unicastQuestions: Set<DNSQuestion> = []
    /// In a query, the answers that the asker knows already.
    package var answers: [DNSRecord]
    package var additionals: [DNSRecord]

    package init(
        isResponse: Bool, questions: [DNSQuestion] = [], answers: [DNSRecord] = [],
        additionals: [DNSRecord] = []
    ) {
        self.isResponse = isResponse
        self.questions = questions
        self.answers = answers
        self.additionals = additionals
    }
}
