extension Option {
    static let folder: Option = Option(
        "--folder", Operand("DIR", .directory),
        "The notes folder. By default the one you are in, or else your only one")
    static let json: Option = Option("--json", nil, "Print JSON instead of text for people")
    static let help: Option = Option("--help", short: "-h", nil, "Explain the command")
    static let version: Option = Option("--version", nil, "Print the version")

    /// Every command takes these.
    static let common: [Option] = [folder, json, help]

    static let name: Option = Option(
        "--name", Operand("NAME", .machineName),
        "What other machines call this one. By default the host's name")
    static let listen: Option = Option(
        "--listen", Operand("HOST:PORT", .address), "Accept connections only at this address")
    static let noDiscovery: Option = Option(
        "--no-discovery", nil, "Neither announce this machine nor look for others by multicast")

    /// For commands that reach other machines by themselves while no `watch` runs.
    static let network: [Option] = [listen, noDiscovery]

    static let address: Option = Option(
        "--address", Operand("HOST:PORT", .address), "Where the machine that showed the code is")
    static let relay: Option = Option(
        "--relay", Operand("ADDRESS", .relayAddress), "The relay of the machine that showed the code")
    static let publicHost: Option = Option(
        "--public", Operand("HOST[:PORT]", .address), "With serve, where other machines reach the relay")
    static let guest: Option = Option(
        "--guest", nil, "Join for one note or subfolder, and refuse a code that is for a whole folder")
    static let step: Option = Option("--step", nil, "Go through the items one by one, on a terminal")
    static let keep: Option = Option(
        "--keep", Operand("N", .count), "With reverse, keep the Nth version of a text conflict")
    static let follow: Option = Option("--follow", short: "-f", nil, "Keep the view up to date until Ctrl-C")
    static let why: Option = Option("--why", nil, "List the files that are not synced, with reasons")
    static let timeout: Option = Option(
        "--timeout", Operand("SECONDS", .seconds), "Fail if the machines are not in sync by then")
    static let limit: Option = Option(
        "--limit", short: "-n", Operand("N", .count), "Show at most N")
    static let at: Option = Option(
        "--at", Operand("V", .version), "A version's id, the start of one, or a time such as 2h or 2026-12-01"
    )
    static let since: Option = Option(
        "--since", Operand("T", .time), "From this time on, such as 2h, 14:00 or yesterday")
    static let by: Option = Option("--by", Operand("NAME", .peer), "Only what this machine did")
    static let history: Option = Option("--history", nil, "Also look in old versions and deleted notes")
    static let words: Option = Option("--words", nil, "Compare by words even when the output is piped")
    static let yes: Option = Option("--yes", short: "-y", nil, "Do not ask first")
    static let readOnly: Option = Option("--read-only", nil, "Let the guest read the note but not change it")
    static let install: Option = Option("--install", nil, "Put the plugin for live typing in place")
    static let uninstall: Option = Option("--uninstall", nil, "Remove that plugin")
    static let lan: Option = Option(
        "--lan", nil, "Serve the local network too, under TLS, and show a QR code")
    static let port: Option = Option(
        "--port", Operand("N", .count), "Use this port on loopback, and the next on the network")
    static let url: Option = Option(
        "--url", Operand("URL"), "The https address of your own proxy or certificate")
    static let certificate: Option = Option(
        "--certificate", Operand("FILE"), "Your own certificate and its chain, in PEM")
    static let key: Option = Option("--key", Operand("FILE"), "That certificate's private key, in PEM")
    static let trim: Option = Option(
        "--trim", nil, "Free spare copies, abandoned transfers and slack in the history")
}
