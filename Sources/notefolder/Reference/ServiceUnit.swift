import Basics

/// The systemd user unit that runs `watch` on one folder.
struct ServiceUnit {
    let folder: Path

    /// Readable, and different for every folder.
    var name: String {
        let words = folder.name.prefix(40).split { !$0.isLetterOrDigit }.map(\.printable)
        let tag = String(ID(hashing: folder.bytes).description.prefix(8))
        return (["notefolder"] + words + [tag]).joined(separator: "-") + ".service"
    }

    /// - Parameter environment: Entries of the form `NAME=value`.
    func text(program: Path, options: [Bytes], environment: [Bytes]) -> String {
        // systemd refuses quotes, backslashes and the like in a program's path, but not in its arguments.
        let isPlain = program.bytes.allSatisfy { $0 < 0x80 && $0.isPlainInShell || $0 == 0x20 }
        let words =
            (isPlain ? [] : [Bytes("/usr/bin/env")]) + [program.bytes, Bytes("watch"), folder.bytes] + options
        let command = words.map { ServiceUnit.quoted($0, doubling: "%$") }.joined(separator: " ")
        let variables = environment.map { "Environment=\(ServiceUnit.quoted($0, doubling: "%"))\n" }.joined()
        let title = folder.name.printable.map { $0 == "%" ? "%%" : $0 == "\\" ? "/" : String($0) }.joined()
        return """
            [Unit]
            Description=notefolder (\(title))
            Documentation=man:notefolder(1)
            StartLimitIntervalSec=0

            [Service]
            ExecStart=\(command)
            \(variables)Restart=on-failure
            RestartSec=10
            RestartPreventExitStatus=2
            SyslogIdentifier=notefolder

            [Install]
            WantedBy=default.target

            """
    }

    private static func quoted(_ word: Bytes, doubling special: String) -> String {
        let escaped = word.flatMap { byte -> Bytes in
            special.utf8.contains(byte)
                ? [byte, byte] : byte == 0x22 || byte == 0x5C ? [0x5C, byte] : [byte]
        }
        // `printable` writes the bytes that a unit cannot hold as \xNN, which systemd reads back.
        return word.allSatisfy { $0 < 0x80 && $0.isPlainInShell }
            ? word.printable : "\"\(escaped.printable)\""
    }
}
