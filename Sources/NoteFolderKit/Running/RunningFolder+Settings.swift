import Basics
import FolderAPI
import FolderEngine
import PeerLink
import Posix
import SyncCore

extension RunningFolder {
    /// A new exclusion must hold for a file that is written just after it. Faults are left to a later look.
    func reloadConfigurationIfWhole() {
        if let found = try? home.configuration(), found.exists { adopt(found) }
    }

    /// Takes up an edited `config.json`. While the file is broken or missing, the last settings stay in force.
    func reloadConfiguration() {
        do {
            let found = try home.configuration()
            configurationProblem = nil
            if found.exists { adopt(found) }
        } catch {
            let problem = "\(error) The earlier settings stay in force."
            if problem != configurationProblem { events.append(Event(.problem, problem)) }
            configurationProblem = problem
        }
    }

    /// Changes settings, both in force and in the file.
    func updateConfiguration(_ change: (inout Settings) -> Void) throws {
        // A file that has been deleted comes back with what is in force.
        let kept = try home.configuration().exists ? nil : configuration.settings
        adopt(
            try Configuration.update(at: home.configPath) { settings in
                settings = kept ?? settings
                change(&settings)
            })
    }

    func setPaused(_ paused: Bool) throws {
        if paused { try Files.write([], to: home.pausePath) } else { try Files.remove(home.pausePath) }
        if paused != isPaused, plan.isWatch {
            events.append(Event(.notice, paused ? RunningFolder.pausedMessage : "Resumed."))
        }
        isPaused = paused
        network.isPaused = paused || plan.reach == .offline
        try postRoom.setPaused(paused, in: engine)
    }

    /// Keeps the port, and for commands that run without `watch`, its options. A full disk stops neither.
    func rememberListening() {
        if let port = network.port { try? updateConfiguration { $0.port = port } }
        guard plan.isWatch || identity.origin != .existing, var record = home.record else { return }
        (record.listen, record.discovery) = (plan.listen?.description, plan.discovery)
        if record != home.record { try? record.write(in: home.place) }
    }

    private func adopt(_ found: Configuration) {
        let (old, new) = (configuration.settings, found.settings)
        events += found.warnings.filter { !configuration.warnings.contains($0) }.map {
            Event(.problem, $0)
        }
        configuration = found
        guard new != old else { return }
        engine.adopt(new)
        network.setVisible(new.visible)
        requestTurn()
        let movesPort =
            plan.listen == nil && new.port != old.port && new.port != nil && new.port != network.port
        if plan.isWatch, movesPort || new.machineName != old.machineName || new.discovery != old.discovery {
            isOutdated = true
        }
    }

    var usesDiscovery: Bool { plan.discovery && configuration.settings.discovery }
}

extension Network {
    static func open(keys: KeyPair, settings: Settings, plan: RunPlan, home: FolderHome, poller: Poller)
        throws -> Network
    {
        func network(_ listen: Listen) throws -> Network {
            try Network(
                keys: keys, name: settings.machineName, poller: poller, listen: listen,
                discovery: plan.reach != .offline && plan.discovery && settings.discovery,
                visible: settings.visible)
        }
        guard plan.reach != .offline else { return try network(.none) }
        let listen: Listen = plan.listen.map { .exactly($0) } ?? .preferring(settings.port ?? home.firstPort)
        return try plan.reach == .listening ? network(listen) : (try? network(listen)) ?? network(.none)
    }
}

extension FolderHome {
    /// The default port, or the next that none of this user's other folders remembers.
    fileprivate var firstPort: UInt16 {
        let taken = Set(state.presentFolders.compactMap { try? $0.settings().port })
        return (Network.defaultPort...UInt16.max).first { !taken.contains($0) } ?? Network.defaultPort
    }
}
