/// Which segments to fold into one, and which to delete.
///
/// No machine waits for another. That is safe because a segment is deleted only in favour of ones that outrank it:
/// whatever machines do at once, the highest-ranked holder of a record is never deleted.
package enum Compaction {
    /// A run of so many segments under such a size is folded. Each length allows for what the tiers below it leave
    /// unfolded, so a record is written again about once for each tier.
    private static let tiers: [(length: Int, bytes: Int)] = [(32, 2 << 10), (64, 64 << 10), (96, 1 << 20)]
    /// With more segments than this, any two neighbours that fit are folded.
    private static let crowd: Int = 400

    /// Whether a reader that gets `others` has no need of `segment`.
    package static func isReplaced(_ segment: Holding, by others: [Holding]) -> Bool {
        var rest = segment.positions
        for other in others where !rest.isEmpty { rest.subtract(other.positions) }
        return rest.isEmpty && segment.span.isBridged(by: others.map(\.span))
    }

    /// The segments that may be deleted.
    /// - Parameter segments: All that are in the mailbox.
    package static func superseded(among segments: [Holding]) -> [ObjectName] {
        var (kept, covered, found) = ([Span](), RangeSet<Int>(), [ObjectName]())
        for segment in segments.sorted(by: { $0.name > $1.name }) {
            if !segment.isIncomplete, segment.positions.subtracting(covered).isEmpty,
                segment.span.isBridged(by: kept)
            {
                found.append(segment.name)
            } else if segment.check == .sound, !segment.isTainted {
                kept.append(segment.span)
                covered.formUnion(segment.positions)
            }
        }
        return found
    }

    /// What one new segment must do and hold to replace a run of small ones. Nil if there is no such run.
    package static func fold(among segments: [Holding]) -> (span: Span, positions: RangeSet<Int>)? {
        let ordered = segments.sorted {
            ($0.span.gives.total, $0.name) < ($1.span.gives.total, $1.name)
        }
        for (length, bytes) in tiers + (segments.count > crowd ? [(2, Segment.mostRecordBytes)] : []) {
            let runs = ordered.split {
                $0.recordBytes >= bytes || $0.recordCount > Segment.mostRecords / 2 || $0.isIncomplete
            }
            for run in runs where run.count >= length {
                for start in run.indices {
                    let window = fitting(run[start...])
                    if window.count >= min(length, 4), let fold = fold(of: window) { return fold }
                }
            }
        }
        return nil
    }

    private static func fitting(_ run: ArraySlice<Holding>) -> ArraySlice<Holding> {
        var (bytes, count) = (0, 0)
        return run.prefix {
            (bytes, count) = (bytes + $0.recordBytes, count + $0.recordCount)
            return bytes <= Segment.mostRecordBytes && count <= Segment.mostRecords
        }
    }

    /// Nil if a segment in the window needs one outside it that the others do not.
    private static func fold(of window: ArraySlice<Holding>) -> (span: Span, positions: RangeSet<Int>)? {
        guard var needs = window.first?.span.needs else { return nil }
        var (gives, positions) = (Tally(), RangeSet<Int>())
        for segment in window {
            (needs, gives) = (needs.intersection(segment.span.needs), gives.union(segment.span.gives))
            positions.formUnion(segment.positions)
        }
        let span = Span(needs: needs, gives: gives)
        return span.isBridged(by: window.map(\.span)) ? (span, positions) : nil
    }
}
