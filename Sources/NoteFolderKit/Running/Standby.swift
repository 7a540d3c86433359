import Basics
import PeerLink
import Posix

/// The time in which a folder cannot be opened, and is looked at again and again.
final class Standby {
    private static let retryMillis: Int64 = 1000

    /// What the person is told. Nil while the folder is merely being given time to come to rest.
    var reason: String?
    private var retryAtMillis: Int64
    private var survey: FolderSurvey?
    /// Holds the address that `watch` was given, and lets nobody in.
    private var doorman: Network?

    init(at now: Now) {
        retryAtMillis = now.uptimeMillis
    }

    var nextDeadline: Int64 { min(retryAtMillis, doorman?.nextDeadline ?? .max) }

    /// Whether it is time for another look.
    func turn(at now: Now) -> Bool {
        _ = doorman?.turn(at: now)
        guard now.uptimeMillis >= retryAtMillis else { return false }
        retryAtMillis = now.uptimeMillis + Standby.retryMillis
        return true
    }

    func postpone(millis: Int64) {
        retryAtMillis += millis
    }

    /// Whether the folder is as it was at the last look. One that is still being copied back would seem to
    /// have lost the notes that have yet to come.
    func findsAtRest(_ home: FolderHome) -> Bool {
        let earlier = survey
        survey = FolderSurvey(of: home.path)
        return survey == earlier
    }

    func hold(_ address: Address, poller: Poller) throws {
        guard doorman == nil else { return }
        let network = try Network(
            keys: .generate(), name: Bytes("notefolder"), poller: poller, listen: .exactly(address),
            discovery: false, visible: false)
        network.isPaused = true
        try network.startAccepting()
        doorman = network
    }

    func releaseAddress() {
        doorman?.shutDown()
        doorman = nil
    }
}
