import Basics
import Posix

extension Action {
    func service() throws {
        let unit = ServiceUnit(folder: try locate().folder)
        let fallback = ThisProcess.homeDirectory?.appending(Bytes(".config"))
        guard let base = ThisProcess.directory(in: "XDG_CONFIG_HOME") ?? fallback else {
            throw Failure("There is no home directory to keep the unit in. Set HOME or XDG_CONFIG_HOME.")
        }
        let file = base.appending(Bytes("systemd/user/" + unit.name))
        // The link is what `systemctl enable` makes. Making it here works without a login session too.
        let link = file.parent.appending(Bytes("default.target.wants/" + unit.name))
        do {
            if subject == Bytes("install") {
                try install(unit, as: file, linkedFrom: link)
            } else {
                try uninstall(unit, at: file, linkedFrom: link)
            }
        } catch let error as SystemError {
            throw Failure("Cannot change \(error.subject.printable): \(error.reason). Check its permissions.")
        }
    }

    private func install(_ unit: ServiceUnit, as file: Path, linkedFrom link: Path) throws {
        guard try Files.info(unit.folder)?.isDirectory == true else {
            throw Failure("\(unit.folder) is not a directory. Make it first, or check --folder.")
        }
        let options = [Option.name, .listen, .noDiscovery].flatMap { option in
            invocation[option].map { [Bytes(option.name)] + (option.value == nil ? [] : [$0]) } ?? []
        }
        // Without this, the service would not find the key, and would start as a new machine.
        let state = ThisProcess.directory(in: "XDG_STATE_HOME").map { [Bytes("XDG_STATE_HOME=") + $0.bytes] }
        let text = unit.text(
            program: try ThisProcess.executable(), options: options, environment: state ?? [])
        let wasWatching = (try? locate().perform(["command": "status"]))?["watching"] == true
        let isNew = try Files.info(file) == nil
        try Files.makeDirectories(link.parent)
        try Files.write(Bytes(text), to: file)
        try Files.remove(link)
        try Directory.current.makeLink(link, to: file)

        let started = systemctl("daemon-reload") && systemctl("restart", unit.name)
        var lines: [Line] = ["Installed \(file). It runs at every login."]
        if !started {
            lines.append(
                "systemd did not start it now. In a login session, run: systemctl --user start \(unit.name)")
        } else if wasWatching && isNew {
            lines.append("It takes over once you stop the `notefolder watch` that is running now.")
        }
        lines.append("To read its log:  journalctl --user -u \(unit.name)")
        lines.append("To keep it running while you are logged out:  loginctl enable-linger")
        try report(["unit": JSON(unit.name), "path": JSON(file), "started": JSON(started)], as: lines)
    }

    private func uninstall(_ unit: ServiceUnit, at file: Path, linkedFrom link: Path) throws {
        guard try Files.info(file) != nil else {
            throw Failure(
                "No service is installed for \(unit.folder). Name another folder with --folder DIR.")
        }
        let stopped = systemctl("stop", unit.name)
        for path in [link, file] { try Files.remove(path) }
        let isGone = stopped && systemctl("daemon-reload")
        let leftover: [Line] = isGone ? [] : ["If it is still running: systemctl --user stop \(unit.name)"]
        try report(
            ["unit": JSON(unit.name), "path": JSON(file), "stopped": JSON(stopped)],
            as: ["Removed \(file). The notes and their history are untouched."] + leftover)
    }

    /// systemctl gives its own reasons on standard error.
    private func systemctl(_ words: String...) -> Bool {
        (try? Child((["systemctl", "--user"] + words).map { Bytes($0) }, output: .errors))?.wait()
            == .exited(status: 0)
    }
}
