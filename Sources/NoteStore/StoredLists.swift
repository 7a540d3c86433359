import Basics

/// Small values that are lists. An empty list is kept as no value at all.
extension CommonStore {
    package func list<Element>(for key: String, _ read: (inout ByteReader) throws -> Element) throws
        -> [Element]
    {
        guard var reader = try value(for: key).map(ByteReader.init) else { return [] }
        do {
            return try reader.list(read)
        } catch {
            throw StoreError.damaged("the list \"\(key)\" cannot be read")
        }
    }

    package func setList<Element>(
        _ elements: [Element], for key: String, _ write: (inout ByteWriter, Element) -> Void
    ) throws {
        var writer = ByteWriter()
        writer.list(elements, write)
        try setValue(elements.isEmpty ? nil : writer.bytes, for: key)
    }

    package func list<Element: BinaryValue>(for key: String) throws -> [Element] {
        try list(for: key) { try $0.take() }
    }

    package func setList(_ elements: [some BinaryValue], for key: String) throws {
        try setList(elements, for: key) { $0.put($1) }
    }
}
