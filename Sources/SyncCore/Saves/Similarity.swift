import Basics

/// Whether two texts look like versions of one note: most of the longer one's lines, by length, are in the
/// other as well.
package func areRelated(_ one: Bytes, _ other: Bytes) -> Bool {
    guard one != other else { return true }
    let (ones, others) = (Set(one.split(separator: 0x0A)), Set(other.split(separator: 0x0A)))
    func length(_ lines: Set<ArraySlice<UInt8>>) -> Int { lines.reduce(0) { $0 + $1.count } }
    return length(ones.intersection(others)) * 2 > max(length(ones), length(others))
}
