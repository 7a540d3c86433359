import Basics
import Posix

/// Why a connection ended. The description is a clause about the other machine.
enum ConnectionEnd: Error, Equatable, CustomStringConvertible {
    case closed
    case timedOut
    case notListening
    case unknownHost
    case notNotefolder
    case wrongKey
    case otherVersion(isNewer: Bool)
    case refused(Refusal)
    /// It broke the protocol.
    case malformed(String)
    case failed(String)

    init(_ error: any Error) {
        switch error {
        case let end as ConnectionEnd: self = end
        case let error as SystemError:
            self = error.isConnectionRefused ? .notListening : .failed(error.reason.lowercased())
        case let error as MalformedData: self = .malformed(error.description)
        default: self = .failed("\(error)")
        }
    }

    var description: String {
        switch self {
        case .closed: "it closed the connection"
        case .timedOut: "it does not answer"
        case .notListening: "nothing listens there"
        case .unknownHost: "its host name is not known"
        case .notNotefolder: "what answers there is not notefolder"
        case .wrongKey: "a different machine answers there"
        case .otherVersion(isNewer: true): "it speaks a newer protocol; update notefolder on this machine"
        case .otherVersion(isNewer: false): "it speaks an older protocol; update notefolder on that machine"
        case .refused(let refusal): refusal.description
        case .malformed(let fault): "it broke the protocol (\(fault))"
        case .failed(let reason): reason
        }
    }
}
