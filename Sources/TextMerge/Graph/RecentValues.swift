/// The values of the last few versions asked for.
struct RecentValues<Value> {
    private static var maximumBytes: Int { 8 << 20 }
    /// Kept whatever their size: a save's base and its result.
    private static var minimumCount: Int { 2 }

    private let maximumCount: Int
    private(set) var entries: [(version: [Node], value: Value, bytes: Int)] = []
    private(set) var bytes: Int = 0

    init(atMost count: Int) {
        maximumCount = count
    }

    mutating func value(at version: [Node]) -> Value? {
        guard let index = entries.lastIndex(where: { $0.version == version }) else { return nil }
        if index < entries.count - 1 { entries.append(entries.remove(at: index)) }
        return entries.last?.value
    }

    /// Keeps only those that are kept whatever their size.
    mutating func shed() {
        while entries.count > Self.minimumCount { bytes -= entries.removeFirst().bytes }
    }

    mutating func remember(_ value: Value, at version: [Node], bytes size: Int) {
        entries.append((version, value, size))
        bytes += size
        while entries.count > maximumCount || entries.count > Self.minimumCount && bytes > Self.maximumBytes {
            bytes -= entries.removeFirst().bytes
        }
    }
}
