import Basics

extension Path {
    /// An absolute path without `.`, `..` or doubled slashes, worked out from its text alone.
    var normalized: Path {
        var kept: [Bytes] = []
        for component in components where component != Bytes(".") {
            if component == Bytes("..") { _ = kept.popLast() } else { kept.append(component) }
        }
        return Path([Path.separator] + kept.joined(separator: [Path.separator]))
    }

    func absolute(from directory: Path) -> Path {
        isAbsolute ? self : directory.appending(self)
    }
}

/// Turns the paths that a person types into paths within the notes folder, and back.
struct NotePaths {
    /// Absolute, and free of links.
    let folder: Path
    /// What typed paths are relative to: the current directory if it is inside the folder, else the folder.
    let base: Path

    init(folder: Path, currentDirectory: Path) {
        self.folder = folder
        base = folder.contains(currentDirectory) ? currentDirectory : folder
    }

    /// `followingLinks` is tried on a path that seems to lie outside, since it may lead in through a link.
    func resolve(_ typed: Bytes, mayBeRoot: Bool = false, followingLinks: (Path) -> Path = { $0 }) throws
        -> Path
    {
        let absolute = Path(typed).absolute(from: base).normalized
        guard let inside = absolute.relative(to: folder) ?? followingLinks(absolute).relative(to: folder)
        else {
            throw Failure(
                "\(typed.printable) is outside the notes folder \(folder). "
                    + "Give a path inside it, or choose another folder with --folder.")
        }
        guard !inside.isRoot || mayBeRoot else {
            throw Failure(
                "\(typed.printable) is the folder itself. Name a note; `notefolder list` shows them.")
        }
        return inside
    }

    /// What to type for a path within the folder.
    func typed(_ path: Path) -> Path {
        let target = folder.appending(path)
        var (ancestor, climb) = (base, Path.root)
        while !ancestor.contains(target) {
            (ancestor, climb) = (ancestor.parent, climb.appending(Bytes("..")))
        }
        return climb.appending(target.relative(to: ancestor) ?? path)
    }
}
