import Basics

/// The mirror's own places inside `.notefolder`.
enum Layout {
    static let home: Path = ".notefolder"
    static let temporaries: Path = ".notefolder/tmp"
    /// Attachments on their way in, and those that another machine deleted or replaced.
    static let attachments: Path = ".notefolder/attachments"
    static let members: Path = ".notefolder/members"

    static func completePath(of blob: ID) -> Path {
        attachments.appending(Bytes(blob.description))
    }

    static func partialPath(of blob: ID) -> Path {
        attachments.appending(Bytes("\(blob).part"))
    }
}
