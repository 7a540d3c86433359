/// What two sides of a fold have in common, which decides how their base is made.
enum Ancestry {
    /// Their common ancestors, or a later version that both have had. Empty for strangers.
    case shared([Node])
    /// They have no common ancestor, but the right side began as this version of the left.
    case copied([Node])
    /// They have common ancestors, and roots that began as versions which only the other side has whole.
    case partlyCopied(common: [Node], copies: [(root: Node, version: [Node])])

    /// - Parameter holders: Tells the sides apart, with 1 for the left and 2 for the right.
    /// - Parameter twin: Finds a better base than the common ancestors that it is given.
    init(
        of versions: Sides<[Node]>, holders: Holders, kinship: Kinship, in history: History,
        twin: ([Node]) -> [Node]?
    ) {
        let common = history.graph.commonAncestors(versions.left, versions.right)
        let copied =
            common.isEmpty ? kinship.start(of: versions.right[0], among: versions.left, in: history) : nil
        let version = twin(common) ?? copied ?? common
        let copies = version == common && !common.isEmpty ? Kinship.copies(across: holders, in: history) : []
        if !copies.isEmpty {
            self = .partlyCopied(common: common, copies: copies)
        } else {
            self = version == copied && !version.isEmpty ? .copied(version) : .shared(version)
        }
    }

    var version: [Node] {
        switch self {
        case .shared(let version), .copied(let version), .partlyCopied(let version, _): version
        }
    }
}
