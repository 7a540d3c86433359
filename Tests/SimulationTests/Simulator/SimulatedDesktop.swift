import Basics
import FolderIO
import SyncCore

/// The processes on one simulated machine.
final class SimulatedDesktop: Desktop {
    var boot: UInt32 = 1
    /// False for a disk that is mounted with `noatime`.
    var showsReads = true
    var processes: [(note: Path, editor: OpenEditor)] = []
    var gitWork: ClosedRange<Int64>?
    var files: () -> SimulatedFiles = { SimulatedFiles() }
    private var lastID: Int32 = 0

    /// Starts an editor on a note, and returns its process.
    @discardableResult
    func start(_ family: OpenEditor.Family, on note: Path, at uptime: Int64, swapsElsewhere: Bool = false)
        -> OpenEditor.Source
    {
        lastID += 1
        var editor = OpenEditor(.process(lastID), family: family, sinceMillis: uptime, loadedThen: true)
        editor.swapsElsewhere = swapsElsewhere
        processes.append((note, editor))
        return .process(lastID)
    }

    func editors(at now: Now) -> [(note: Path, editor: OpenEditor)] { processes }
    func keepsAccessTimes(in directory: Path) -> Bool { showsReads }
    func latestGitWork(in directory: Path) -> ClosedRange<Int64>? { gitWork }
    func countWrites(to path: Path) { files().countWrites(to: path) }
}
