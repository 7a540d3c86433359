import Basics

extension History {
    /// The fast path for linear history: applies a chain of changes to the text before it, in a gap buffer.
    ///
    /// Gives nil if the edits jump about so much that a weave would be quicker.
    func replay(_ chain: [Node], on text: Bytes) -> Bytes? {
        var (length, capacity, travel, editCount) = (text.count, text.count, 0, 0)
        var firstPosition: Int?
        var cursor = 0
        for node in chain {
            for index in entries[node].edits {
                let edit = edits[index]
                if firstPosition == nil {
                    firstPosition = edit.position
                } else {
                    travel += abs(edit.position - cursor)
                }
                cursor = edit.position + edit.inserted
                length += edit.inserted - edit.deleted
                capacity = max(capacity, length)
                editCount += 1
            }
        }
        guard let firstPosition else { return text }
        guard travel <= 4 * capacity + 16_384 * editCount else { return nil }
        return Bytes(unsafeUninitializedCapacity: capacity) { buffer, count in
            var gap = GapBuffer(buffer, capacity: capacity, holding: text, gapAt: firstPosition)
            inserted.withUnsafeBytes { source in
                for node in chain {
                    var offset = entries[node].inserted.lowerBound
                    for index in entries[node].edits {
                        let edit = edits[index]
                        gap.apply(
                            edit,
                            bytes: UnsafeRawBufferPointer(rebasing: source[offset..<offset + edit.inserted]))
                        offset += edit.inserted
                    }
                }
            }
            gap.move(to: length)
            count = length
        }
    }
}

/// Text in borrowed memory, with the free space where the last edit was.
private struct GapBuffer {
    private let memory: UnsafeMutableRawPointer
    private let capacity: Int
    private var start: Int
    private var end: Int

    init(_ buffer: UnsafeMutableBufferPointer<UInt8>, capacity: Int, holding text: Bytes, gapAt position: Int)
    {
        memory = UnsafeMutableRawPointer(buffer.baseAddress!)
        self.capacity = capacity
        (start, end) = (position, capacity - (text.count - position))
        precondition(start <= end && end <= capacity, "an edit was not validated")
        text.withUnsafeBytes { source in
            guard let source = source.baseAddress else { return }
            memory.copyMemory(from: source, byteCount: start)
            (memory + end).copyMemory(from: source + start, byteCount: capacity - end)
        }
    }

    mutating func move(to position: Int) {
        let newEnd = end + position - start
        precondition(position >= 0 && newEnd <= capacity, "an edit was not validated")
        if start < end, position < start {
            (memory + newEnd).copyMemory(from: memory + position, byteCount: start - position)
        } else if start < end {
            (memory + start).copyMemory(from: memory + end, byteCount: position - start)
        }
        (start, end) = (position, newEnd)
    }

    mutating func apply(_ edit: Edit, bytes: UnsafeRawBufferPointer) {
        move(to: edit.position)
        end += edit.deleted
        precondition(end <= capacity && start + bytes.count <= end, "an edit was not validated")
        if let source = bytes.baseAddress {
            (memory + start).copyMemory(from: source, byteCount: bytes.count)
        }
        start += bytes.count
    }
}
