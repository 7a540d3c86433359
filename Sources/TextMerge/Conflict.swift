/// A place where a merge had to guess, with what a person needs to settle it.
///
/// Two values are equal if they name the same lines and the same authors.
public struct Conflict: Equatable, Sendable {
    /// Why the merge could not be sure. The raw values are for programs, and do not change.
    public enum Reason: String, Sendable, CaseIterable {
        /// Edits to the same words. Each author's lines stand, one version after the other.
        case overlap
        /// Two edits to one number. Each author's lines stand.
        case number
        /// Edits to words that stand side by side. Each author's lines stand.
        case neighbouringWords = "neighbouring-words"
        /// An edit inside a passage that another author deleted. Its paragraph stands.
        case editInDeletedPassage = "edit-in-deleted-passage"
        /// Lines that were moved to two places. They stand in one.
        case movedTwice = "moved-twice"
        /// Two values for one place in a JSON text. One stands.
        case jsonValue = "json-value"
        /// Two values for one key of the front matter. Each author's lines stand.
        case frontMatterValue = "front-matter-value"
    }

    /// One way to settle a conflict.
    public struct Version: Equatable, Sendable {
        /// In ascending order.
        public let authors: [[UInt8]]
        /// What takes the place of the conflict's lines: UTF-8 with LF after each line. Empty for a deletion.
        public let text: [UInt8]
        /// For lines that were moved twice, the line that they follow in this version. Empty for the top.
        public internal(set) var lineAbove: [UInt8]?
    }

    /// Lines of the current content, counted from 0.
    public let lines: Range<Int>
    /// In ascending order.
    public let authors: [[UInt8]]
    public internal(set) var reason: Reason = .overlap
    /// The lines as they stand: UTF-8 with LF after each. In very long lines of JSON, just the value.
    public internal(set) var text: [UInt8] = []
    /// Where only one version stands in the text, it is the first.
    public internal(set) var versions: [Version] = []
    /// Nil for a format 1 conflict.
    var disputeID: Int?

    public static func == (left: Conflict, right: Conflict) -> Bool {
        left.lines == right.lines && left.authors == right.authors
    }
}
