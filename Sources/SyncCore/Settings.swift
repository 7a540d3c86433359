import Basics

/// This machine's settings for one folder, as kept in `config.json`.
package struct Settings: Equatable, Sendable {
    /// The machine's name. Nil means the host's.
    package var name: Bytes?
    /// The port that was last listened on.
    package var port: UInt16?
    package var discovery: Bool = true
    package var visible: Bool = true
    package var notifications: Bool = true
    /// A program and its first arguments, run after incoming changes with the paths as further arguments.
    package var hook: [Bytes] = []
    /// Lower case, without the dot.
    package var attachmentExtensions: [Bytes] = [
        "jpg", "jpeg", "png", "gif", "webp", "svg", "heic", "avif", "bmp", "tif", "tiff", "pdf",
        "mp3", "m4a", "aac", "ogg", "oga", "opus", "flac", "wav",
    ].map { Bytes($0) }
    /// Subfolders that this machine leaves out.
    package var excluded: [Path] = []
    /// The most space that attachments may take here. Nil means no limit.
    package var attachmentBudgetBytes: Int?
    /// How much each guest may add to the folder, in all. Nil means `Limits.guestBytes`.
    package var guestLimitBytes: Int?

    package init() {}
}
