import Basics
import FolderAPI
import Posix

extension Action {
    func service() throws {
        let unit = ServiceUnit(folder: try locate().folder)
        let usual = ThisProcess.homeDirectory?.appending(Bytes(".config"))
        let files = [ThisProcess.directory(in: "XDG_CONFIG_HOME"), usual].compactMap {
            $0?.appending(Bytes("systemd/user/" + unit.name))
        }
        guard var file = files.first else {
            throw Failure("There is no home directory to keep the unit in. Set HOME or XDG_CONFIG_HOME.")
        }
        // The unit may have been installed before the variable was set.
        if subject != Bytes("install") { file = files.first { (try? Files.info($0)) != nil } ?? file }
        let isElsewhere = usual == nil || file != files.last
        // The link is what `systemctl enable` makes. Making it here works without a login session too.
        let link = file.parent.appending(Bytes("default.target.wants/" + unit.name))
        do {
            if subject == Bytes("install") {
                try install(unit, as: file, linkedFrom: link, isElsewhere: isElsewhere)
            } else {
                try uninstall(unit, at: file, linkedFrom: link, isElsewhere: isElsewhere)
            }
        } catch let error as SystemError {
            throw Failure("Cannot change \(error.subject.printable): \(error.reason). Check its permissions.")
        }
    }

    /// - Parameter isElsewhere: Whether `file` is outside ~/.config. systemd starts before the shell, and so does
    ///   not look there if only the shell's profile sets XDG_CONFIG_HOME.
    private func install(_ unit: ServiceUnit, as file: Path, linkedFrom link: Path, isElsewhere: Bool) throws
    {
        guard try Files.info(unit.folder)?.isDirectory == true else {
            throw Failure("\(unit.folder) is not a directory. Make it first, or check --folder.")
        }
        let options = [Option.name, .listen, .noDiscovery].flatMap { option in
            invocation[option].map { [Bytes(option.name)] + (option.value == nil ? [] : [$0]) } ?? []
        }
        // Without the first, the service would not find the key, and would start as a new machine. Without the
        // second, a hook such as git would not find its configuration.
        let environment = ["XDG_STATE_HOME", "XDG_CONFIG_HOME"].compactMap { name in
            ThisProcess.directory(in: name).map { Bytes(name + "=") + $0.bytes }
        }
        let text = unit.text(
            program: try ThisProcess.executable(), options: options, environment: environment)
        let wasWatching = (try? locate().perform(StatusRequest()))?.isWatching == true
        let isNew = try Files.info(file) == nil
        try Files.makeDirectories(link.parent)
        try Files.write(Bytes(text), to: file)
        try Files.remove(link)
        try Directory.current.makeLink(link, to: file)

        // Given a whole path, `enable` links the unit into the directory that systemd does read.
        let started =
            systemctl("daemon-reload") && (!isElsewhere || systemctl([Bytes("enable"), file.bytes]))
            && systemctl("restart", unit.name)
        var lines: [Line] = ["Installed \(file). It runs at every login."]
        if !started {
            let words = isElsewhere ? "enable --now \(file.bytes.shellWord)" : "start \(unit.name)"
            lines.append("systemd did not start it now. In a login session, run: systemctl --user \(words)")
        } else if wasWatching && isNew {
            lines.append("It takes over once you stop the `notefolder watch` that is running now.")
        }
        lines.append("To read its log:  journalctl --user -u \(unit.name)")
        lines.append("To keep it running while you are logged out:  loginctl enable-linger")
        try report(
            ["unit": JSON(unit.name), "path": JSON(file), "started": JSON(started)] as JSON, as: lines)
    }

    private func uninstall(_ unit: ServiceUnit, at file: Path, linkedFrom link: Path, isElsewhere: Bool)
        throws
    {
        guard try Files.info(file) != nil else {
            throw Failure(
                "No service is installed for \(unit.folder). Name another folder with --folder DIR.")
        }
        let stopped = systemctl("stop", unit.name)
        if stopped && isElsewhere { _ = systemctl("disable", unit.name) }
        for path in [link, file] { try Files.remove(path) }
        let isGone = stopped && systemctl("daemon-reload")
        let leftover: [Line] = isGone ? [] : ["If it is still running: systemctl --user stop \(unit.name)"]
        try report(
            ["unit": JSON(unit.name), "path": JSON(file), "stopped": JSON(stopped)] as JSON,
            as: ["Removed \(file). The notes and their history are untouched."] + leftover)
    }

    private func systemctl(_ words: String...) -> Bool {
        systemctl(words.map { Bytes($0) })
    }

    /// systemctl gives its own reasons on standard error.
    private func systemctl(_ words: [Bytes]) -> Bool {
        (try? Child([Bytes("systemctl"), Bytes("--user")] + words, output: .errors))?.wait()
            == .exited(status: 0)
    }
}
