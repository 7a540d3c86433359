import Basics

/// How a save reached the disk, which says something about who made it. The numbers are stored.
package enum SaveManner: UInt8, Sendable {
    /// The file was emptied and written again.
    case inPlace
    /// The file kept its inode and only grew, and nothing shows whether it was emptied first.
    case inPlaceOrAppend
    /// As by `echo >>`, which loads nothing.
    case append
    /// A new file took the name, in a way that points to no program.
    case replacing
    /// After a backup or a test file, as vim and Neovim make them.
    case withBackup
    /// By way of a `.goutputstream` file, as in gedit and other GTK editors.
    case throughGIO
    case bySed
    case byGit

    /// Whether the program may go on holding what it saved.
    package var keepsBuffer: Bool { self != .append && self != .bySed && self != .byGit }

    /// Whether it points to a family of editors.
    package var bearsMark: Bool { self == .withBackup || self == .throughGIO }

    package var keepsInode: Bool { self == .inPlace || self == .inPlaceOrAppend || self == .append }
}

/// A program that has a note open, known by its process or by its swap or lock file. One editor may show as both.
package struct OpenEditor: Equatable, Sendable {
    package enum Source: Hashable, Sendable {
        case process(Int32)
        /// By the place of its name in `SideFiles.locks`.
        case lock(Int)
    }

    package enum Family: Sendable {
        case vim, gtk, otherEditor
        /// It was started with the note's path, but may be no editor.
        case unknown
    }

    package let source: Source
    package var family: Family
    /// In uptime. It has had the note open at least since then.
    package var sinceMillis: Int64
    /// Whether it loaded the note at `sinceMillis`. Some editors make their lock only at the first keystroke.
    package var loadedThen: Bool
    /// Whether its lock file shows typing since the note was last saved.
    package var hasTyped: Bool = false
    /// Whether it is a process whose swap file is not beside the note, so that no lock there is its own.
    package var swapsElsewhere: Bool = false

    package init(_ source: Source, family: Family, sinceMillis: Int64, loadedThen: Bool) {
        (self.source, self.family) = (source, family)
        (self.sinceMillis, self.loadedThen) = (sinceMillis, loadedThen)
    }

    var isProcess: Bool { if case .process = source { true } else { false } }
}

extension [OpenEditor] {
    /// How many editors there must be, given that one may show both as a process and as a lock.
    package var leastCount: Int {
        let processes = filter { $0.isProcess && !$0.swapsElsewhere }
        let apart = count(where: \.swapsElsewhere)
        // An editor makes its swap file as it loads, so one that was made at another time is another editor's.
        let strays = count { lock in
            // nano's lock has the same name, but is made anew at the first keystroke.
            let isVims =
                lock.family == .vim && lock.sinceMillis > 0 && processes.allSatisfy { $0.family == .vim }
            return !lock.isProcess && (lock.loadedThen || isVims)
                && !processes.contains { (-20...1000).contains(lock.sinceMillis &- $0.sinceMillis) }
        }
        return apart + Swift.max(processes.count + strays, count - apart - processes.count)
    }

    /// Whether a save in this manner bears the mark of one of them.
    package func account(for manner: SaveManner) -> Bool {
        contains {
            ($0.hasTyped && manner.keepsBuffer) || ($0.family == .vim && manner == .withBackup)
                || ($0.family == .gtk && manner == .throughGIO)
        }
    }
}

/// What was seen around a save, apart from its bytes.
package struct SaveEvidence: Sendable {
    /// What an editor says that its buffer loaded.
    package struct Hint: Sendable {
        /// Names the buffer; never zero.
        package let token: UInt64
        package let loadedFingerprint: UInt64

        package init(token: UInt64, loadedFingerprint: UInt64) {
            self.token = token
            self.loadedFingerprint = loadedFingerprint
        }
    }

    package var fingerprint: UInt64
    package var manner: SaveManner = .inPlace
    /// When it was made, in uptime.
    package var timeMillis: Int64 = .max
    /// Whether the version on disk was read, on its own, in the second before the save.
    package var followsRead: Bool = false
    /// Whether a sweep read it in the instant before, as a script that rewrites many files would.
    package var followsSweep: Bool = false
    /// Whether the save starts with all the bytes that were on disk.
    package var extendsDisk: Bool = false
    /// Whether it was made while nothing was watching.
    package var wasUnwatched: Bool = false
    /// Whether it may be the last of several saves, by any programs, of which we have seen no other.
    package var mayBeSeveral: Bool = false
    /// Whether it was given a time from before that of the file it replaced, as a restored backup is.
    package var isBackdated: Bool = false
    /// Whether two editors were known to have the note open, before any fresh look.
    package var hasSeveralEditors: Bool = false
    /// Whether it is by the program that made the last save, which then cannot hold anything older.
    package var isByLastSaver: Bool = false
    package var hint: Hint?

    package init(fingerprint: UInt64) {
        self.fingerprint = fingerprint
    }
}
