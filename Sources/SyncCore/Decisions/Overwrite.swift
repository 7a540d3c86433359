/// What it means that one note's file was moved over another's, which has not turned up elsewhere.
package enum Overwrite: Equatable, Sendable {
    /// The moved file is a save of the note that stood there.
    case save
    /// The moved note takes the name, and the note that stood there is deleted.
    case replacement

    package struct Facts {
        /// Whether both are text notes, and the moved one is not deleted.
        package var areNotes: Bool = true
        /// Whether the other note has had its time to turn up elsewhere, as in a swap.
        package var isFinal: Bool = false
        /// Whether the moved file was made a moment ago, as some programs do in order to save.
        package var isTemporary: () throws -> Bool = { false }
        /// Whether a new file has taken the moved one's old name, as in a rotation of logs.
        package var isSourceRefilled: () -> Bool = { false }
        /// Whether nobody saw the move, and the texts are nothing alike. The other note may have been deleted long before.
        package var mayBeUnconnected: () throws -> Bool = { false }
        package var isEitherShared: () throws -> Bool = { false }

        package init() {}
    }

    /// A share must follow its own note, so a shared note is never taken for a save of another, nor the
    /// reverse.
    package init(_ facts: Facts) throws {
        let isReplaced =
            try facts.areNotes && !facts.isTemporary()
            && (facts.isSourceRefilled()
                || (facts.isFinal && (facts.isEitherShared() || facts.mayBeUnconnected())))
        self = isReplaced ? .replacement : .save
    }
}
