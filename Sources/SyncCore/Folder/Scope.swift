import Basics

/// Which paths this machine syncs.
package struct Scope: Equatable {
    /// Why a file is not synced.
    package enum Exclusion: Error, Equatable, Sendable {
        case hidden, sideFile, otherKind, ignored, leftOut, badName, tooDeep, tooLong, tooLarge, notRegular

        package var reason: String {
            switch self {
            case .hidden: "dot files are never synced"
            case .sideFile: "an office program's lock file"
            case .otherKind: "neither a note nor an attachment; see attachmentExtensions in config.json"
            case .ignored: "matches a rule in .notefolderignore"
            case .leftOut: "in a subfolder that config.json leaves out"
            case .badName: "its name holds a control code; rename it"
            case .tooDeep: "more than \(Limits.directoryDepth) directories deep; move it up"
            case .tooLong: "its path is longer than \(Limits.pathBytes) bytes; shorten it"
            case .tooLarge: "larger than \(Limits.attachmentBytes >> 30) GiB; split it or move it out"
            case .notRegular: "links and special files are never synced"
            }
        }

        /// Whether the person would expect the file to sync, and so must be told.
        package var needsAttention: Bool {
            self == .badName || self == .tooDeep || self == .tooLong || self == .tooLarge
        }
    }

    package var rules: IgnoreRules = IgnoreRules(parsing: [])
    private let excluded: [Path]
    private let attachmentExtensions: Set<Bytes>

    package init(settings: Settings) {
        excluded = settings.excluded
        attachmentExtensions = Set(settings.attachmentExtensions)
    }

    /// Nil if the path is synced.
    package func exclusion(of path: Path, isDirectory: Bool = false) -> Exclusion? {
        if path == Names.ignoreFile { return isDirectory ? .hidden : nil }
        let names = path.components
        guard let name = names.last else { return nil }
        if names.contains(where: { $0[0] == 0x2E }) { return .hidden }
        if !isDirectory, name.starts(with: "~$".utf8) { return .sideFile }
        if excluded.contains(where: { $0.contains(path) }) { return .leftOut }
        if rules.ignores(path, isDirectory: isDirectory) { return .ignored }
        if !isDirectory, !Names.isNote(name), !attachmentExtensions.contains(Names.fileExtension(of: name)) {
            return .otherKind
        }
        if !names.allSatisfy(Names.mayTravel) { return .badName }
        if names.count > Limits.directoryDepth + (isDirectory ? 0 : 1) { return .tooDeep }
        return path.bytes.count > Limits.pathBytes ? .tooLong : nil
    }
}
