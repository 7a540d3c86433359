/// Translates between the values of a JSON text and the names by content that disputes give them.
struct JSONIndex {
    let tree: JSONTree
    private let sites: [Int]
    private let values: [Int: [Int]]

    init(_ tree: JSONTree) {
        let sites = tree.sites
        (self.tree, self.sites, values) = (tree, sites, Dictionary(grouping: sites.indices) { sites[$0] })
    }

    /// A dispute about the value that begins at `offset`.
    func dispute(_ reason: Conflict.Reason, at offset: Int, choices: [Dispute.Choice]) -> Dispute {
        let value = value(at: offset)
        return Dispute(
            reason: reason, site: [sites[value]],
            occurrence: values[sites[value]]!.boundary(past: { $0 >= value }), choices: choices)
    }

    func value(at offset: Int) -> Int {
        tree.values.boundary(past: { $0.range.lowerBound >= offset })
    }

    func value(of dispute: Dispute) -> Int? {
        values[dispute.site[0]]?.prefix(dispute.occurrence + 1).last
    }
}
