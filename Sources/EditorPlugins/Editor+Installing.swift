import Basics
import Posix

// Uninstalling removes the directories that installing made, and no others: even an empty ~/.emacs.d decides
// which configuration Emacs reads. A comment at the end of the installed plugin records how many there are.
extension Editor {
    /// Puts the plugin in place, or replaces an earlier version of it.
    package func install() throws -> Outcome {
        let directory = try directory()
        var outcome = Outcome()
        try explainingFailure {
            let missing = try upwards(from: directory).prefix { try Files.info($0) == nil }.count
            let made = max(missing, try directoriesMade(for: directory))
            let record = Bytes("\(commentMark) \(Editor.recordLabel)\(made)\n")
            try Files.makeDirectories(directory)
            for (index, file) in files.enumerated() {
                let path = directory.appending(file.name)
                try Files.write(file.content + (index == 0 ? record : []), to: path)
                outcome.files.append(path)
            }
        }
        if self == .gedit {
            outcome.advice.append(
                GeditSetting.setActive(true)
                    ? "It is switched on in gedit's Preferences > Plugins."
                    : "Could not switch it on. Tick \"notefolder live typing\" in gedit's Preferences > Plugins."
            )
        }
        outcome.advice.append("Restart \(title). Notes are then live while `notefolder watch` runs.")
        if self == .emacs, let autoloads = outcome.files.last {
            outcome.advice.append(
                "If your Emacs does not activate packages at start-up, `load` \(autoloads) from your init file."
            )
        }
        if !Editor.isProgramOnPath {
            outcome.advice.append("The plugin runs `notefolder`, which is not on your PATH. Add it there.")
        }
        return outcome
    }

    /// Removes what `install` made. That there is nothing is no error.
    package func uninstall() throws -> Outcome {
        var outcome = Outcome()
        try explainingFailure {
            for directory in [try? directory()].compactMap(\.self) + usualDirectories {
                let made = try directoriesMade(for: directory)
                for file in files.map({ directory.appending($0.name) }) where try Files.info(file) != nil {
                    try Files.remove(file)
                    outcome.files.append(file)
                }
                try removeCompiledPlugin(from: directory)
                // One that holds something else by now stays.
                for empty in upwards(from: directory).prefix(made) {
                    try? Directory.current.removeDirectory(empty)
                }
            }
        }
        if self == .gedit { GeditSetting.setActive(false) }
        if !outcome.files.isEmpty { outcome.advice.append("Restart \(title) if it is running.") }
        return outcome
    }

    private static let recordLabel: String = "Directories that `notefolder editor --install` made for this: "

    /// A directory and those above it, nearest first, without `/`.
    private func upwards(from directory: Path) -> [Path] {
        Array(sequence(first: directory) { $0.parent }.prefix(directory.components.count))
    }

    private func directoriesMade(for directory: Path) throws -> Int {
        let plugin = try Files.read(directory.appending(files[0].name)) ?? []
        let parts = plugin.split(separator: Bytes(Editor.recordLabel))
        return parts.count == 2 ? Int(UInt8(parts[1].dropLast().printable) ?? 0) : 0
    }

    /// Removes what Python or Emacs has made of the plugin.
    private func removeCompiledPlugin(from directory: Path) throws {
        if self == .emacs { try Files.remove(directory.appending(Bytes("notefolder-live.elc"))) }
        guard self == .gedit else { return }
        let cache = directory.appending(Bytes("__pycache__"))
        let ours = try Files.names(in: cache).filter { $0.starts(with: "notefolder_live.".utf8) }
        for name in ours { try Files.remove(cache.appending(name)) }
        if !ours.isEmpty { try? Directory.current.removeDirectory(cache) }
    }

    private static var isProgramOnPath: Bool {
        (ThisProcess.variable("PATH") ?? []).split(separator: UInt8(ascii: ":")).contains {
            (try? Files.info(Path(Bytes($0)).appending(Bytes("notefolder"))))?.isFile == true
        }
    }

    private func explainingFailure(_ body: () throws -> Void) throws {
        do {
            try body()
        } catch let error as SystemError {
            throw Failure(
                "Cannot change \(error.subject.printable): \(error.reason). "
                    + "Check that its directory is yours to write to, and run this again.")
        }
    }
}
