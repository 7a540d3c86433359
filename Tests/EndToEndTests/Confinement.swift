import Basics
import Foundation
import Testing

extension Computer {
    /// From now on, runs this machine's commands in user, mount and network namespaces of their own, which
    /// last as long as the test. The network is shared with the test unless `ownNetwork` is set.
    func confine(ownNetwork: Bool = false) throws {
        let kinds = ["-U", "-m"] + (ownNetwork ? ["-n"] : [])
        let script = (ownNetwork ? "ip link set lo up; " : "") + "echo ready; exec sleep infinity"
        let holder = try world.spawn(["unshare", "-r"] + kinds + ["sh", "-ec", script])
        try holder.expectOutput("ready")
        prefix =
            ["nsenter", "--preserve-credentials", "--wd=\(folder.parent)", "-t", "\(holder.pid)"] + kinds
    }

    /// The same with only a mount namespace, for drivers that need the real root.
    func confineMounts() throws {
        let holder = try world.spawn(["unshare", "-m", "sh", "-ec", "echo ready; exec sleep infinity"])
        try holder.expectOutput("ready")
        prefix = ["nsenter", "--wd=\(folder.parent)", "-t", "\(holder.pid)", "-m"]
    }

    /// Runs a script in the home directory, inside the machine's namespaces. It must succeed.
    @discardableResult
    func inside(_ script: String) throws -> String {
        try spawn(["sh", "-ec", "cd; " + script]).finish().succeeding().output
    }

    /// Words before a command that make file permissions bind it, which they do not for root.
    static var unprivileged: [String] {
        geteuid() == 0 ? ["setpriv", "--bounding-set", "-all", "--inh-caps", "-all"] : []
    }

    var problems: String {
        ((try? json("status"))?["problems"] ?? .null).encoded().asText
    }

    func expectProblem(_ text: String) throws {
        try wait(for: "\(name) to have a problem with \"\(text)\": \(problems)") { problems.contains(text) }
    }

    func expectNoProblems() throws {
        try wait(for: "\(name) to have no problems: \(problems)") { problems == "[]" }
    }

    /// Replaces `config.json` with itself and these settings, as an editor would.
    func configure(_ settings: JSON) throws {
        var document = try JSON(parsing: Bytes(read(Computer.config)))
        for member in settings.members ?? [] { document[member.key.asText] = member.value }
        try write(Computer.config, document.encoded(indented: true))
    }

    static let config = ".notefolder/config.json"
}

extension Outcome {
    /// Whether it failed with one line that has these words, and printed nothing else.
    func isRefusal(_ words: String...) -> Bool {
        status == 1 && errors.split(separator: "\n").count == 1 && words.allSatisfy(errors.contains)
    }
}

extension Trait where Self == ConditionTrait {
    static var needsUserNamespaces: ConditionTrait {
        .enabled(if: mayUnshare, "User namespaces are not allowed here")
    }
}

private let mayUnshare: Bool = {
    let probe = Process()
    probe.executableURL = URL(filePath: "/bin/sh")
    probe.arguments = ["-c", "unshare -Urmn mount -t tmpfs none /tmp 2> /dev/null"]
    guard (try? probe.run()) != nil else { return false }
    probe.waitUntilExit()
    return probe.terminationStatus == 0
}()
