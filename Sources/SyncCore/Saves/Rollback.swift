/// What to do with a save whose bytes are those of an old version, other than its base.
package enum Rollback: Equatable, Sendable {
    /// An ordinary undo.
    case apply
    case applyAndList
    /// The file is that old version, and changes nothing. The later work is written back.
    case keepAndList

    package struct Facts: Sendable {
        /// Whether the work that it would take away includes another machine's.
        package var takesPeersWork: Bool = false
        /// Whether it goes back one save, or one further in a row of such steps.
        package var isStepBack: Bool = false
        /// Whether another note went back just before.
        package var isOneOfSeveral: Bool = false
        /// Whether it bears the mark of an editor that has the note open.
        package var isByOpenEditor: Bool = false

        package init() {}
    }

    /// Whether a save can be anything but a person's or a filter's own doing.
    package static func isPossible(_ evidence: SaveEvidence) -> Bool {
        evidence.hint == nil
            && (evidence.manner == .byGit || evidence.manner == .replacing || evidence.manner.keepsInode)
            && evidence.manner != .append
    }

    package init(_ evidence: SaveEvidence, _ facts: Facts) {
        if evidence.manner == .byGit {
            self = facts.takesPeersWork ? .applyAndList : .apply
        } else if evidence.isBackdated {
            self = .keepAndList
        } else if facts.isByOpenEditor || (evidence.isByLastSaver && !facts.takesPeersWork) {
            self = .apply
        } else if facts.isOneOfSeveral {
            self = .keepAndList
        } else {
            self = facts.isStepBack && !evidence.wasUnwatched ? .apply : .applyAndList
        }
    }
}
