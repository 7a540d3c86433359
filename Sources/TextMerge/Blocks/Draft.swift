import Basics

/// A text that remembers where each of its bytes is in the weave, and which change wrote it.
struct Draft {
    /// Describes the bytes from `offset` up to the next span.
    private struct Span {
        let offset: UInt32
        let node: Int32
        let place: Int
    }

    /// The place of bytes that a merge wrote, such as padding.
    private static let nowhere: Int = -1

    private(set) var bytes: Bytes = []
    private var spans: [Span] = []

    private var keepsOrigins: Bool = true

    /// A draft that will not be merged again can do without origins, which may take as much memory as its bytes.
    init(keepsOrigins: Bool = true) {
        self.keepsOrigins = keepsOrigins
    }

    init(_ bytes: Bytes) {
        append(bytes)
    }

    init(_ range: Range<Int>, of other: Draft) {
        append(range, of: other)
    }

    var count: Int { bytes.count }

    mutating func reserve(_ byteCount: Int) {
        bytes.reserveCapacity(byteCount)
    }

    /// Adds bytes that are not in the weave.
    mutating func append(_ text: Bytes) {
        guard !text.isEmpty else { return }
        open(at: count, place: Self.nowhere, node: EventGraph.origin)
        bytes += text
    }

    mutating func append(_ range: Range<Int>, of text: Bytes, place: Int, node: Node) {
        open(at: count, place: place, node: node)
        bytes.append(range, of: text)
    }

    mutating func append(_ range: Range<Int>, of other: Draft) {
        other.forEachSpan(in: range) { part, place, node in
            open(at: count + part.lowerBound - range.lowerBound, place: place, node: node)
        }
        bytes.append(range, of: other.bytes)
    }

    mutating func append(_ other: Draft) {
        append(other.bytes.indices, of: other)
    }

    /// Only the order of places means anything.
    func place(at offset: Int) -> Int {
        place(at: offset, in: spans[span(at: offset)])
    }

    /// The change that wrote a byte. Nil if that is not known, or all the heads have it.
    func writer(at offset: Int) -> Node? {
        let node = Node(spans[span(at: offset)].node)
        return node == EventGraph.origin ? nil : node
    }

    /// Visits the stretches of `range` that lie together in the weave. Where they are cut depends on the
    /// weave's past, so no result may depend on it.
    func forEachSpan(in range: Range<Int>, visit: (_ part: Range<Int>, _ place: Int, _ node: Node) -> Void) {
        guard !range.isEmpty else { return }
        var (index, start) = (span(at: range.lowerBound), range.lowerBound)
        while start < range.upperBound {
            let next = index + 1 < spans.count ? Int(spans[index + 1].offset) : count
            let end = min(range.upperBound, max(start, next))
            visit(start..<end, place(at: start, in: spans[index]), Node(spans[index].node))
            (index, start) = (index + 1, end)
        }
    }

    func matches(_ range: Range<Int>, _ other: Draft, _ otherRange: Range<Int>) -> Bool {
        bytes.matches(range, other.bytes, otherRange)
    }

    private func place(at offset: Int, in span: Span) -> Int {
        span.place == Self.nowhere ? Self.nowhere : span.place + offset - Int(span.offset)
    }

    private func span(at offset: Int) -> Int {
        spans.boundary(past: { $0.offset > offset }) - 1
    }

    private mutating func open(at offset: Int, place: Int, node: Node) {
        let (place, node) = keepsOrigins ? (place, node) : (Self.nowhere, EventGraph.origin)
        if let last = spans.last, last.node == node, self.place(at: offset, in: last) == place { return }
        spans.append(Span(offset: UInt32(clamping: offset), node: Int32(node), place: place))
    }
}

extension Array {
    /// The index of the first element that satisfies `isPast`, which all later ones must satisfy too, or `count`.
    func boundary(past isPast: (Element) -> Bool) -> Int {
        var (low, high) = (0, count)
        while low < high {
            let middle = (low + high) / 2
            if isPast(self[middle]) { high = middle } else { low = middle + 1 }
        }
        return low
    }
}
