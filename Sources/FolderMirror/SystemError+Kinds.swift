import Glibc
import Posix

/// The failures that the mirror tells apart.
extension SystemError {
    var isMissing: Bool { code == ENOENT }
    var isTaken: Bool { code == EEXIST }
    var isRefused: Bool { code == EPERM }
    var isTooLarge: Bool { code == EFBIG }
    var crossesFileSystems: Bool { code == EXDEV }
    var isUnsupported: Bool { code == EINVAL || code == ENOSYS || code == EOPNOTSUPP }
    var isBlockedByNonDirectory: Bool { code == ENOTDIR || code == ELOOP }
    var isHardwareOrSpace: Bool { code == EIO || code == ENOSPC || code == EDQUOT }

    /// Whether the disk will not have a name, as one made for Windows will not have a colon.
    var refusesName: Bool {
        code == EILSEQ || code == ENAMETOOLONG
            || (code == EINVAL && ["open", "stat", "mkdir", "link", "rename to"].contains(call))
    }

    /// The cause and the next step.
    package var advice: String {
        switch code {
        case _ where refusesName:
            "this disk refuses its name, or its directory's. Rename it on another machine."
        case ENOTCONN, ESTALE, EHOSTDOWN: "\(reason). Mount its disk again."
        case EACCES, EPERM: "\(reason). Give your user access to it and its directory."
        case ENOSPC, EDQUOT: "\(reason). Free some space."
        case EROFS: "\(reason). Mount it for writing."
        case ENOTDIR, ELOOP: "a link or file stands where its directory should be. Move that away."
        case EXDEV: "it is on another file system than the folder. Move it into the folder's own."
        default: "\(reason). Check the disk; this is tried again by itself."
        }
    }
}
