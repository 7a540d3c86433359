import Basics

/// Which paths this machine syncs.
package struct Scope: Equatable {
    /// Why a file is not synced.
    package enum Exclusion: Error, Equatable, Sendable {
        case hidden, awaitsUpgrade, sideFile, otherKind, ignored, leftOut, badName, tooDeep, tooLong,
            tooLarge, notRegular

        package var reason: String {
            switch self {
            case .hidden: "a dot file; name it with ! in .notefolderignore, under `notefolder files all`"
            case .awaitsUpgrade:
                "a dot file, which waits for a mailbox or another member, and for all members to be upgraded"
            case .sideFile: "a program's backup, lock, journal or unfinished file"
            case .otherKind: "neither a note nor an attachment; `notefolder files all` syncs every kind"
            case .ignored: "matches a rule in .notefolderignore"
            case .leftOut: "in a subfolder that config.json leaves out"
            case .badName: "its name is too long, or holds a control code; rename it"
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

    private static let officeLock: Bytes = Bytes("~$")

    package var rules: IgnoreRules = IgnoreRules(parsing: [])
    package let breadth: Breadth
    private let excluded: [Path]
    private let attachmentExtensions: Set<Bytes>

    package init(settings: Settings, breadth: Breadth = Breadth(files: .notes)) {
        self.breadth = breadth
        excluded = settings.excluded
        attachmentExtensions = Set(settings.attachmentExtensions)
    }

    /// Nil if the path is synced.
    package func exclusion(of path: Path, isDirectory: Bool = false) -> Exclusion? {
        exclusion(of: path, isDirectory: isDirectory, leavingOut: excluded)
    }

    /// As `exclusion`, but for the subfolders that only this machine leaves out.
    package func groupExclusion(of path: Path) -> Exclusion? {
        exclusion(of: path, isDirectory: false, leavingOut: [])
    }

    private func exclusion(of path: Path, isDirectory: Bool, leavingOut excluded: [Path]) -> Exclusion? {
        if path == Names.ignoreFile { return isDirectory ? .hidden : nil }
        let names = path.components
        guard let name = names.last else { return nil }
        let takesAll = breadth.files == .all
        if names.contains(where: { $0[0] == 0x2E }) {
            guard takesAll, rules.asksForDotNames(in: path, isDirectory: isDirectory),
                !names.contains(where: Names.isReserved),
                isDirectory || name[0] != 0x2E || !FileKinds.isLitter(name)
            else { return .hidden }
            guard breadth.allowsDotNames else { return .awaitsUpgrade }
        }
        if !isDirectory,
            name.starts(with: Scope.officeLock) || (!isOfFirstKinds(name) && FileKinds.isLitter(name))
        {
            return .sideFile
        }
        if excluded.contains(where: { $0.contains(path) }) { return .leftOut }
        if rules.ignores(path, isDirectory: isDirectory) { return .ignored }
        if !isDirectory, !takesAll, !isOfFirstKinds(name) { return .otherKind }
        if !names.allSatisfy(Names.mayBeRecorded) { return .badName }
        if names.count > Limits.directoryDepth + (isDirectory ? 0 : 1) { return .tooDeep }
        return path.bytes.count > Limits.pathBytes ? .tooLong : nil
    }

    /// Whether a file that is synced at `path` merges, if its bytes are text.
    package func mayBeText(_ path: Path) -> Bool {
        Names.isNote(path.name) || path == Names.ignoreFile
            || (breadth.files == .all && FileKinds.mayBeText(path.name)
                && !attachmentExtensions.contains(Names.fileExtension(of: path.name)))
    }

    /// Whether it travels under either `FileChoice`.
    private func isOfFirstKinds(_ name: Bytes) -> Bool {
        Names.isNote(name) || attachmentExtensions.contains(Names.fileExtension(of: name))
    }
}
