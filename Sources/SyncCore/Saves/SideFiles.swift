import Basics

/// The files that editors keep beside a note.
package enum SideFiles {
    /// vim's and nano's swap file, a second and a third vim's, Emacs's lock and Kate's swap file.
    private static let lockAffixes: [(prefix: Bytes, suffix: Bytes)] = [
        (".", ".swp"), (".", ".swo"), (".", ".swn"), (".#", ""), (".", ".kate-swp"),
    ].map { (Bytes($0), Bytes($1)) }

    package static func locks(of note: Path) -> [Path] {
        lockAffixes.map { note.parent.appending($0.prefix + note.name + $0.suffix) }
    }

    /// The note that `path` is a swap or lock file for, and the place of `path` among its `locks`.
    package static func lock(at path: Path) -> (note: Path, kind: Int)? {
        let name = path.name
        for (kind, (prefix, suffix)) in lockAffixes.enumerated()
        where name.count > prefix.count + suffix.count && name.starts(with: prefix) && name.ends(with: suffix)
        {
            return (path.parent.appending(Bytes(name.dropFirst(prefix.count).dropLast(suffix.count))), kind)
        }
        return nil
    }

    /// Whether this kind of lock is made when the note is opened. The others come with the first keystroke.
    static func isSwap(_ kind: Int) -> Bool {
        lockAffixes[kind].suffix.starts(with: ".sw".utf8)
    }

    /// Whether this is the file with which vim tries a directory before it saves.
    static func isProbe(_ path: Path) -> Bool {
        path.name == Bytes("4913")
    }

    /// The program that gives its temporary files such names.
    static func manner(ofTemporary path: Path) -> SaveManner? {
        let name = path.name
        if name.starts(with: ".goutputstream".utf8) { return .throughGIO }
        return name.count == 9 && name.starts(with: "sed".utf8) && name.allSatisfy(\.isLetterOrDigit)
            ? .bySed : nil
    }

    static func isBackup(_ path: Path) -> Bool {
        path.bytes.last == 0x7E
    }

    /// Where `n.md~` is taken, vim calls its backup `n.mz~`, then `n.my~`, and so on.
    static func isBackup(_ path: Path, of note: Path) -> Bool {
        isBackup(path) && path.bytes.dropLast(2) == note.bytes.dropLast()
    }

    /// Where an editor that is set up for it says what its buffer loaded.
    package static func hint(of note: Path) -> Path {
        note.parent.appending([0x2E] + note.name + Bytes(".notefolder"))
    }

    /// The note that `path` is the `hint` of.
    package static func note(hintedBy path: Path) -> Path? {
        let (name, suffix) = (path.name, Bytes(".notefolder"))
        guard name.count > suffix.count + 1, name.first == 0x2E, name.ends(with: suffix) else { return nil }
        return path.parent.appending(Bytes(name.dropFirst().dropLast(suffix.count)))
    }

    /// Parses `TOKEN SHA256`.
    package static func hint(from bytes: Bytes) -> SaveEvidence.Hint? {
        let words = bytes.split { $0 <= 0x20 }
        guard words.count == 2, let digest = Bytes(hex: words[1]), digest.count == 32 else { return nil }
        return SaveEvidence.Hint(
            token: ID(hashing: Bytes(words[0])).high | 1, loadedFingerprint: fingerprint(of: digest))
    }

    /// The first eight bytes of a digest.
    package static func fingerprint(of digest: Bytes) -> UInt64 {
        digest.prefix(8).reduce(0) { $0 << 8 | UInt64($1) }
    }
}
