import Basics

/// Which directory each inotify watch stands for.
///
/// A watch follows its directory, so a rename changes the path of every watch beneath it. The kernel reports
/// a rename in two halves, and only the first when the directory has left the folder. Between the halves the
/// watches have no path, and their events are dropped.
struct WatchTable {
    private var paths: [Int32: Path] = [:]
    private var watches: [Path: Int32] = [:]
    /// By cookie, the watches that moved away, with their paths relative to the directory that moved.
    private var moving: [UInt32: [(watch: Int32, tail: Path)]] = [:]
    /// Watches that lost their paths since the last call of `takeAbandoned`, and before it.
    private var recentlyLost: [Int32] = []
    private var lostEarlier: [Int32] = []

    var entries: [Int32: Path] { paths }

    func path(of watch: Int32) -> Path? { paths[watch] }

    mutating func assign(_ watch: Int32, to path: Path) {
        guard paths[watch] != path else { return }
        forget(watch)
        if let displaced = watches[path] { abandon(displaced) }
        paths[watch] = path
        watches[path] = watch
    }

    /// The watch has ended.
    mutating func forget(_ watch: Int32) {
        if let path = paths.removeValue(forKey: watch) { watches[path] = nil }
    }

    /// The watch goes on, but its directory is no longer where the table says.
    mutating func abandon(_ watch: Int32) {
        forget(watch)
        recentlyLost.append(watch)
    }

    /// - Complexity: O(n) in the watches.
    mutating func moveAway(_ directory: Path, cookie: UInt32) {
        let moved = paths.compactMap { watch, path in path.relative(to: directory).map { (watch, $0) } }
        for (watch, _) in moved { abandon(watch) }
        moving[cookie] = moved
    }

    mutating func moveHere(_ directory: Path, cookie: UInt32) {
        for (watch, tail) in moving.removeValue(forKey: cookie) ?? [] {
            assign(watch, to: directory.appending(tail))
        }
    }

    /// The watches to end: those that have had no path since before the previous call.
    mutating func takeAbandoned() -> [Int32] {
        guard !lostEarlier.isEmpty || !recentlyLost.isEmpty || !moving.isEmpty else { return [] }
        let recent = Set(recentlyLost)
        let abandoned = lostEarlier.filter { paths[$0] == nil && !recent.contains($0) }
        moving = moving.filter { $0.value.contains { recent.contains($0.watch) } }
        (lostEarlier, recentlyLost) = (recentlyLost, [])
        return abandoned
    }
}
