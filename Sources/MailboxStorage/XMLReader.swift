import Basics
import CMailbox
import MailboxCore

/// Reads XML with expat, an element at a time.
final class XMLReader {
    private static let mostDepth: Int = 32

    private var names: [String] = []
    private var depth: Int = 0
    private var text: Bytes = []
    private let visit: ([String], Bytes) -> Void
    private let namespace: String?

    private init(namespace: String?, visit: @escaping ([String], Bytes) -> Void) {
        (self.namespace, self.visit) = (namespace, visit)
    }

    /// Calls `visit` at the end of each element, with the local names from the root down to it, and its text.
    /// - Parameter namespace: If given, an element of any other has an empty name.
    /// - Returns: Whether the document was well-formed.
    static func read(
        _ document: Bytes, namespace: String? = nil, visit: @escaping ([String], Bytes) -> Void
    ) throws(StorageFault) -> Bool {
        let reader = XMLReader(namespace: namespace, visit: visit)
        let result = withExtendedLifetime(reader) {
            cmailbox_read_xml(
                document, Int32(clamping: document.count), Unmanaged.passUnretained(reader).toOpaque(),
                { XMLReader.at($0).take(element: String(cString: $1!), isEnd: $2) },
                { XMLReader.at($0).text += UnsafeRawBufferPointer(start: $1, count: Int($2)) })
        }
        guard result >= 0 else { throw StorageFault("It needs expat. Install the package libexpat1.") }
        return result == 1
    }

    private static func at(_ pointer: UnsafeMutableRawPointer?) -> XMLReader {
        Unmanaged.fromOpaque(pointer!).takeUnretainedValue()
    }

    private func take(element name: String, isEnd: Bool) {
        defer { text = [] }
        if !isEnd { depth += 1 }
        defer { if isEnd { depth -= 1 } }
        guard depth <= XMLReader.mostDepth else { return }
        if isEnd {
            visit(names, Bytes(text.drop { $0 <= 0x20 }.reversed().drop { $0 <= 0x20 }.reversed()))
            names.removeLast()
        } else {
            let parts = name.utf8.split(separator: 0x20).map { String(decoding: $0, as: UTF8.self) }
            names.append(namespace == nil || parts.dropLast() == [namespace ?? ""] ? parts.last ?? "" : "")
        }
    }
}
