/// A run of bytes that one edit inserted and that have shared one fate since.
struct Record {
    /// The offset of the first byte in `History.inserted`. The placeholder's bytes count up to -1.
    var start: Int
    var length: Int
    /// The change that inserted it.
    let node: Node
    /// The byte that its author saw just before it, and a record of the edit which inserted that byte.
    var leftByte: Int
    var leftRecord: Int32
    /// The record that its author saw just after it, deleted or not.
    let right: Int32
    /// The record that was split off this one's end.
    var continuation: Int32 = RecordTree.none
    /// The head of the list, in the weave, of the changes that deleted it.
    var deleters: Int32 = RecordTree.none
    /// 0 if the prepared version lacks it, 1 if that shows it, and 1 + n if that has deleted it n times.
    var state: Int32 = 1
    var leaf: Int32 = 0

    var visibleLength: Int { state == 1 ? length : 0 }
}

/// Records in text order, in a B-tree that counts the bytes which the prepared version shows.
///
/// A record's number never changes, and records are never removed.
struct RecordTree {
    static let none: Int32 = -1
    private static let order: Int = 16

    /// The place before the record in `slot`, which may be one past the leaf's last.
    struct Cursor {
        fileprivate var leaf: Int
        fileprivate var slot: Int
    }

    private struct Page {
        var parent: Int = -1
        var count: Int = 0
        var visibleLength: Int = 0
        /// For a leaf: the next one, and how many of its records the prepared version has.
        var next: Int = -1
        var knownCount: Int = 0
    }

    var records: [Record] = []
    private var pages: [Page] = [Page()]
    /// `order` slots for each page, holding records in a leaf and pages above.
    private var slots: [Int32] = Array(repeating: 0, count: order)
    private var root: Int = 0
    private var height: Int = 0

    static let start: Cursor = Cursor(leaf: 0, slot: 0)

    var visibleLength: Int { pages[root].visibleLength }

    /// The record that holds the visible byte at `position`, and that byte's offset in it.
    func find(_ position: Int) -> (record: Int, offset: Int) {
        var (page, rest, level) = (root, position, height)
        while level > 0 {
            var slot = page * Self.order
            while rest >= pages[Int(slots[slot])].visibleLength {
                rest -= pages[Int(slots[slot])].visibleLength
                slot += 1
            }
            (page, level) = (Int(slots[slot]), level - 1)
        }
        var slot = page * Self.order
        while rest >= records[Int(slots[slot])].visibleLength {
            rest -= records[Int(slots[slot])].visibleLength
            slot += 1
        }
        return (Int(slots[slot]), rest)
    }

    func cursor(after record: Int) -> Cursor {
        let leaf = Int(records[record].leaf)
        return Cursor(leaf: leaf, slot: slot(of: record, in: leaf) + 1)
    }

    /// The record after the cursor, which then moves past it.
    func next(_ cursor: inout Cursor) -> Int? {
        while cursor.slot == pages[cursor.leaf].count {
            guard pages[cursor.leaf].next >= 0 else { return nil }
            cursor = Cursor(leaf: pages[cursor.leaf].next, slot: 0)
        }
        cursor.slot += 1
        return Int(slots[cursor.leaf * Self.order + cursor.slot - 1])
    }

    /// The first record from the cursor on that the prepared version has, deleted or not.
    func firstKnown(from start: Cursor) -> Int32 {
        var cursor = start
        while let record = next(&cursor) {
            if records[record].state != 0 { return Int32(record) }
            if pages[cursor.leaf].knownCount == 0 { cursor.slot = pages[cursor.leaf].count }
        }
        return Self.none
    }

    mutating func changeState(of record: Int, by step: Int32) {
        let (state, leaf) = (records[record].state, Int(records[record].leaf))
        records[record].state = state + step
        if state == 0 || state + step == 0 { pages[leaf].knownCount += Int(step) }
        if state == 1 || state + step == 1 {
            grow(leaf, by: state == 1 ? -records[record].length : records[record].length)
        }
    }

    /// Cuts a record after `length` bytes, and gives the number of the rest.
    @discardableResult mutating func split(_ record: Int, after length: Int) -> Int {
        var rest = records[record]
        (rest.start, rest.length) = (rest.start + length, rest.length - length)
        (rest.leftByte, rest.leftRecord) = (rest.start - 1, Int32(record))
        records[record].length = length
        records[record].continuation = Int32(records.count)
        return place(rest, at: cursor(after: record))
    }

    @discardableResult mutating func insert(_ record: Record, at cursor: Cursor) -> Int {
        grow(cursor.leaf, by: record.visibleLength)
        return place(record, at: cursor)
    }

    /// Adds a record whose bytes are already counted.
    private mutating func place(_ record: Record, at cursor: Cursor) -> Int {
        let number = records.count
        records.append(record)
        records[number].leaf = Int32(cursor.leaf)
        if record.state != 0 { pages[cursor.leaf].knownCount += 1 }
        put(number, in: cursor.leaf, at: cursor.slot, isLeaf: true)
        return number
    }

    private mutating func grow(_ leaf: Int, by length: Int) {
        var page = leaf
        while page >= 0 {
            pages[page].visibleLength += length
            page = pages[page].parent
        }
    }

    private func slot(of child: Int, in page: Int) -> Int {
        var slot = 0
        while slots[page * Self.order + slot] != child { slot += 1 }
        return slot
    }

    private mutating func put(_ child: Int, in page: Int, at slot: Int, isLeaf: Bool) {
        let (first, moved) = (page * Self.order + slot, pages[page].count - slot)
        slots.withUnsafeMutableBufferPointer {
            ($0.baseAddress! + first + 1).update(from: $0.baseAddress! + first, count: moved)
        }
        slots[first] = Int32(child)
        pages[page].count += 1
        if pages[page].count == Self.order { splitPage(page, isLeaf: isLeaf) }
    }

    private mutating func addPage(_ page: Page) -> Int {
        pages.append(page)
        slots.append(contentsOf: repeatElement(0, count: Self.order))
        return pages.count - 1
    }

    private mutating func splitPage(_ page: Int, isLeaf: Bool) {
        if page == root {
            root = addPage(Page(count: 1, visibleLength: pages[page].visibleLength))
            slots[root * Self.order] = Int32(page)
            pages[page].parent = root
            height += 1
        }
        let (half, parent) = (Self.order / 2, pages[page].parent)
        let sibling = addPage(Page(parent: parent, count: half, next: pages[page].next))
        for slot in 0..<half {
            let child = Int(slots[page * Self.order + half + slot])
            slots[sibling * Self.order + slot] = Int32(child)
            if isLeaf {
                records[child].leaf = Int32(sibling)
                pages[sibling].visibleLength += records[child].visibleLength
                if records[child].state != 0 { pages[sibling].knownCount += 1 }
            } else {
                pages[child].parent = sibling
                pages[sibling].visibleLength += pages[child].visibleLength
            }
        }
        pages[page].count = half
        pages[page].visibleLength -= pages[sibling].visibleLength
        pages[page].knownCount -= pages[sibling].knownCount
        pages[page].next = sibling
        put(sibling, in: parent, at: slot(of: page, in: parent) + 1, isLeaf: false)
    }
}
