/// The rules by which concurrent saves are merged. Their results are part of the format, so each set is frozen.
///
/// A version merges under format 2 once any change in it is of format 2, and until then under format 1.
public enum MergeRules: Int, Comparable, Sendable, CaseIterable {
    case format1 = 1
    /// Keeps entries whole, and knows sections, lists, tables, front matter and JSON. A build that knows only
    /// format 1 refuses its changes.
    case format2

    public static func < (left: MergeRules, right: MergeRules) -> Bool { left.rawValue < right.rawValue }
}
