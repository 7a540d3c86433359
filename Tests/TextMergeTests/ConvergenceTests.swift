import Basics
import Testing

@testable import TextMerge

/// Eg-walker at its plainest: one record for each byte, and every state worked out afresh from sets of ancestors.
private struct PlainModel {
    private final class Item {
        let byte: UInt8
        let change: ChangeID
        let left: Item?
        let right: Item?
        var deletedBy: [ChangeID] = []

        init(byte: UInt8, change: ChangeID, left: Item?, right: Item?) {
            (self.byte, self.change, self.left, self.right) = (byte, change, left, right)
        }

        func isShown(in seen: Set<ChangeID>) -> Bool {
            seen.contains(change) && !deletedBy.contains(where: seen.contains)
        }
    }

    private var items: [Item] = []
    private var ancestors: [ChangeID: Set<ChangeID>] = [:]

    private func closure(_ version: Version) -> Set<ChangeID> {
        version.heads.reduce(into: []) { $0.formUnion(ancestors[$1]!) }
    }

    func text(at version: Version) -> Bytes {
        let seen = closure(version)
        return items.filter { $0.isShown(in: seen) }.map(\.byte)
    }

    mutating func apply(_ change: Change) {
        let seen = closure(change.parents).union([change.id])
        ancestors[change.id] = seen
        var bytes = change.patch.inserted[...]
        for edit in change.patch.edits {
            let shown = items.filter { $0.isShown(in: seen) }
            for item in shown[edit.position..<edit.position + edit.deleted] {
                item.deletedBy.append(change.id)
            }
            var left = edit.position > 0 ? shown[edit.position - 1] : nil
            for _ in 0..<edit.inserted {
                left = insert(bytes.removeFirst(), after: left, by: change.id, seen: seen)
            }
        }
    }

    private mutating func insert(_ byte: UInt8, after left: Item?, by change: ChangeID, seen: Set<ChangeID>)
        -> Item
    {
        func index(_ item: Item?, or fallback: Int) -> Int { items.firstIndex { $0 === item } ?? fallback }
        let start = index(left, or: -1) + 1
        let new = Item(
            byte: byte, change: change, left: left, right: items[start...].first { seen.contains($0.change) })
        let end = index(new.right, or: items.count)
        var (destination, isHeld) = (start, false)
        for position in start..<end {
            let other = items[position]
            if index(other.left, or: -1) < start - 1 { break }
            if other.left === left {
                if other.right === new.right, change < other.change { break }
                isHeld = index(other.right, or: items.count) < end
            }
            if !isHeld { destination = position + 1 }
        }
        items.insert(new, at: destination)
        return new
    }
}

struct ConvergenceTests {
    private func randomChange(on document: Document, _ random: inout SeededRandom, step: Int) -> Change {
        var (patch, length) = (Patch.empty, document.rawText.count)
        for _ in 0...random.below(2) {
            let position = random.pick([0, length, random.below(length + 1), random.below(length + 1)])
            let deleted = random.below(min(4, length - position) + 1)
            let text = (0..<random.below(4)).map { _ in UInt8(0x30 + random.below(75)) }
            patch.splice(at: position, deleting: deleted, inserting: text)
            length += text.count - deleted
        }
        return Change(parents: document.version, patch: patch, author: Bytes("\(step)"))
    }

    private func check(seed: Int, steps: Int, quietSteps: Range<Int> = 0..<0) throws {
        var random = SeededRandom(seed: seed)
        var machines = [Document](repeating: Document(), count: 2 + seed % 4)
        var (model, made) = (PlainModel(), [ChangeID]())
        for step in 0..<steps {
            let index = quietSteps.contains(step) ? 0 : random.below(machines.count)
            if step == quietSteps.lowerBound || step == quietSteps.upperBound {
                for other in machines { try machines[0].merge(other) }
                machines = machines.map { _ in machines[0] }
            }
            if random.below(3) == 0 { try machines[index].pull(random.pick(machines)) }
            #expect(machines[index].rawText == model.text(at: machines[index].version))
            let change = randomChange(on: machines[index], &random, step: step)
            try machines[index].apply(change)
            if !made.contains(change.id) { model.apply(change) }
            made.append(change.id)
        }
        for index in machines.indices {
            for other in machines.shuffled(using: &random) { try machines[index].merge(other) }
            #expect(machines[index].rawText == model.text(at: machines[0].version))
        }
        let loaded = try Document(loading: machines[0].saved())
        for document in [loaded, machines[1]] {
            for _ in 0..<8 {
                let version = Version((0...random.below(3)).map { _ in random.pick(made) })
                let heads = document.history.graph.reduced(try document.history.nodes(of: version))
                #expect(document.storage.replica.rawText(at: heads) == model.text(at: version))
            }
            document.storage.replica.walker.weave?.tree.checkInvariants()
        }
    }

    @Test(arguments: 0..<150) func rawMergeEqualsThePlainModel(seed: Int) throws {
        try check(seed: seed, steps: 40)
    }

    /// The long quiet stretch makes later merges start from a placeholder.
    @Test(arguments: 0..<4) func placeholdersEqualThePlainModel(seed: Int) throws {
        try check(seed: seed, steps: 420, quietSteps: 30..<330)
    }
}

extension RecordTree {
    /// Every record is reached once, and every visible byte is found where a walk finds it.
    fileprivate func checkInvariants() {
        var (cursor, position, count) = (RecordTree.start, 0, 0)
        while let record = next(&cursor) {
            count += 1
            if records[record].visibleLength > 0 { #expect(find(position) == (record, 0)) }
            position += records[record].visibleLength
        }
        #expect(count == records.count && position == visibleLength)
    }
}
