import Basics

/// Merges two rewordings of one line, paragraph or cell, word by word.
///
/// Edits combine if a word or a separator that neither touched stands between them. Words added at one place all
/// stay, and a change of spacing alone gives way to any other edit. Everything else is a clash.
struct PhraseMerge {
    enum Outcome {
        case merged(Draft)
        case clash(Conflict.Reason)
    }

    private struct Edit {
        let side: Int
        /// In the base, and in the side's text.
        let old: Range<Int>
        let new: Range<Int>
        /// Whether it only puts other white space in the place of some.
        let isRespacing: Bool
    }

    /// Edits that are further apart than this many bytes never clash.
    private static let reach: Int = 64

    private let base: Draft
    private let range: Range<Int>
    private let sides: Sides<Draft>
    private let witness: Witness

    static func merge(
        _ base: Draft, _ range: Range<Int>, _ sides: Sides<Draft>, _ ranges: Sides<Range<Int>>,
        witness: Witness
    ) -> Outcome {
        let merge = PhraseMerge(base: base, range: range, sides: sides, witness: witness)
        return merge.merge(
            Sides { side in
                TextDiff.phrases(base.bytes, sides[side].bytes, in: Hunk(old: range, new: ranges[side]))
                    .map { hunk in
                        let isSpace =
                            base.bytes.trimmed(hunk.old).isEmpty
                            && sides[side].bytes.trimmed(hunk.new).isEmpty
                        return Edit(
                            side: side, old: hunk.old, new: hunk.new,
                            isRespacing: isSpace && !hunk.old.isEmpty && !hunk.new.isEmpty)
                    }
            })
    }

    private func merge(_ all: Sides<[Edit]>) -> Outcome {
        var edits = all
        // Two ways of wrapping one paragraph would mix into a ragged third.
        if edits.left.contains(where: movesLineEnd) { edits.right.removeAll(where: movesLineEnd) }
        var isDropped = Sides { side in edits[side].map { _ in false } }
        var isShared = isDropped
        forEachNearPair(of: edits) { left, right in
            guard edits.left[left].old == edits.right[right].old,
                text(edits.left[left]) == text(edits.right[right])
            else { return }
            (isShared.left[left], isShared.right[right], isDropped.right[right]) = (true, true, true)
        }
        var reason: Conflict.Reason?
        forEachNearPair(of: edits) { left, right in
            guard reason == nil, !isShared.left[left], !isShared.right[right] else { return }
            let (mine, theirs) = (edits.left[left], edits.right[right])
            if mine.isRespacing || theirs.isRespacing {
                guard Self.overlap(mine, theirs) else { return }
                if theirs.isRespacing { isDropped.right[right] = true } else { isDropped.left[left] = true }
            } else if Self.deletesAll(mine, of: theirs) {
                isDropped.right[right] = true
            } else if Self.deletesAll(theirs, of: mine) {
                isDropped.left[left] = true
            } else {
                reason = clash(mine, theirs)
            }
        }
        if let reason { return .clash(reason) }
        let kept = (0..<2).flatMap { side in
            edits[side].indices.filter { !isDropped[side][$0] }.map { edits[side][$0] }
        }
        return apply(
            kept.sorted {
                ($0.old.lowerBound, $0.old.upperBound, $0.side) < (
                    $1.old.lowerBound, $1.old.upperBound, $1.side
                )
            })
    }

    private func forEachNearPair(of edits: Sides<[Edit]>, visit: (Int, Int) -> Void) {
        var first = 0
        for (right, edit) in edits.right.enumerated() {
            while first < edits.left.count,
                edits.left[first].old.upperBound + Self.reach < edit.old.lowerBound
            { first += 1 }
            for left in first..<edits.left.count {
                guard edits.left[left].old.lowerBound <= edit.old.upperBound + Self.reach else { break }
                visit(left, right)
            }
        }
    }

    private func apply(_ edits: [Edit]) -> Outcome {
        var (merged, offset, rest) = (Draft(), range.lowerBound, edits[...])
        merged.reserve(range.count + 32)
        while let edit = rest.popFirst() {
            guard offset <= edit.old.lowerBound else { return .clash(.overlap) }
            merged.append(offset..<edit.old.lowerBound, of: base)
            if let other = rest.first, other.old == edit.old, other.side != edit.side {
                appendBoth(Sides(edit, rest.removeFirst()), to: &merged)
            } else {
                merged.append(edit.new, of: sides[edit.side])
            }
            offset = edit.old.upperBound
        }
        merged.append(offset..<range.upperBound, of: base)
        return .merged(merged)
    }

    /// Two insertions at one place, cut into words that each carry their space.
    private func appendBoth(_ edits: Sides<Edit>, to merged: inout Draft) {
        let leads = text(edits.left).first! <= 0x20 && text(edits.right).first! <= 0x20
        let words = Sides { side in
            let (bytes, whole) = (sides[side].bytes, edits[side].new)
            let cuts = whole.dropFirst().filter {
                (bytes[$0] <= 0x20) == leads && (bytes[$0 - 1] <= 0x20) != leads
            }
            return zip([whole.lowerBound] + cuts, cuts + [whole.upperBound]).map { $0..<$1 }
        }
        let place = edits.left.old.lowerBound
        let nearby = base.bytes[range.clamped(to: place - Self.reach..<place + Self.reach)]
        let known = Set(nearby.split { $0 <= 0x20 }.map { base.bytes.key($0.indices) })
        let additions = Sides { side in
            // Words for this line stay next to it, and whole new lines go outside them.
            let breaksLine = (leads ? text(edits[side]).first : text(edits[side]).last) == newline
            return words[side].map { word in
                var addition = witness.addition(sides[side].bytes.trimmed(word), of: sides[side])
                addition.isFamiliar = known.contains(addition.key)
                addition.rank = breaksLine == leads ? 0 : 1
                return addition
            }
        }
        for (left, right) in Addition.unite(additions.left, additions.right) {
            if let left {
                merged.append(words.left[left], of: sides.left)
            } else if let right {
                merged.append(words.right[right], of: sides.right)
            }
        }
    }

    private func clash(_ left: Edit, _ right: Edit) -> Conflict.Reason? {
        if left.old.isEmpty, left.old == right.old {
            if isFigure(left), isFigure(right) { return .number }
            return standApart(text(left), text(right)) ? nil : .overlap
        }
        let areNumeric = touchesNumber(left) && touchesNumber(right)
        if Self.overlap(left, right) {
            return areNumeric && isFigure(left) && isFigure(right) ? .number : .overlap
        }
        let (first, second) = left.old.upperBound <= right.old.lowerBound ? (left, right) : (right, left)
        let between = first.old.upperBound..<second.old.lowerBound
        // An insertion or a deletion may bring its own space.
        let spaceAfter = isOneSided(first) && touched(first).last! <= 0x20
        let spaceBefore = isOneSided(second) && touched(second).first! <= 0x20
        if areNumeric, !spaceAfter, !spaceBefore, Numerals.join(base.bytes, between) { return .number }
        let gap = base.bytes[between]
        if gap.allSatisfy({ $0 <= 0x20 }) || areNumeric && gap.elementsEqual(", ".utf8) {
            let isSpaced = !gap.isEmpty || spaceAfter || spaceBefore
            if isSpaced, endsSentence(first) || isMarker(first) || first.old.isEmpty && second.old.isEmpty {
                return nil
            }
            return isSpaced || isUnspaced(touched(first)) ? .neighbouringWords : .overlap
        }
        // What is left of one word, with its punctuation, must not take an edit from each side.
        let isDivided = gap.contains { $0 <= 0x20 || $0 >= 0x80 || $0.is(",") || $0.is(";") || $0.is("|") }
        return spaceAfter || spaceBefore || isDivided ? nil : .overlap
    }

    /// Whether two insertions can follow each other, in either order, without running together.
    private func standApart(_ left: ArraySlice<UInt8>, _ right: ArraySlice<UInt8>) -> Bool {
        left.first! <= 0x20 && right.first! <= 0x20 || left.last! <= 0x20 && right.last! <= 0x20
            || isUnspaced(left) && isUnspaced(right)
    }

    private static func overlap(_ left: Edit, _ right: Edit) -> Bool {
        left.old.lowerBound < right.old.upperBound && right.old.lowerBound < left.old.upperBound
    }

    private static func deletesAll(_ edit: Edit, of other: Edit) -> Bool {
        edit.new.isEmpty && other.new.isEmpty && other.old.clamped(to: edit.old) == other.old
    }

    private func text(_ edit: Edit) -> ArraySlice<UInt8> { sides[edit.side].bytes[edit.new] }

    /// What the edit wrote, or what it deleted if it wrote nothing.
    private func touched(_ edit: Edit) -> ArraySlice<UInt8> {
        edit.new.isEmpty ? base.bytes[edit.old] : text(edit)
    }

    private func isOneSided(_ edit: Edit) -> Bool { edit.old.isEmpty || edit.new.isEmpty }

    private func movesLineEnd(_ edit: Edit) -> Bool {
        edit.isRespacing && text(edit).contains(newline) != base.bytes[edit.old].contains(newline)
    }

    private func endsSentence(_ edit: Edit) -> Bool {
        touched(edit).last { $0 > 0x20 }.map { $0.is(".") || $0.is("!") || $0.is("?") } ?? true
    }

    /// Whether the edit ends with a check box, a bullet or a task's state, which say nothing of the word after them.
    private func isMarker(_ edit: Edit) -> Bool {
        let word = touched(edit).filter { $0 > 0x20 }
        return ["TODO", "DOING", "DONE", "NOW", "LATER", "WAITING", "CANCELED", "CANCELLED"].contains {
            word.elementsEqual($0.utf8)
        } || word.last.map("]-*#".utf8.contains) == true
    }

    private func isUnspaced(_ text: ArraySlice<UInt8>) -> Bool {
        let start = Bytes(text.prefix(4))
        return start.scalar(at: 0, before: start.count).map { ScalarClass($0.value) == .unspaced } ?? false
    }

    private func touchesNumber(_ edit: Edit) -> Bool {
        Numerals.occur(in: base.bytes, edit.old) || Numerals.occur(in: sides[edit.side].bytes, edit.new)
    }

    private func isFigure(_ edit: Edit) -> Bool { Numerals.fill(sides[edit.side].bytes, edit.new) }
}
