/// Decides when sidecars are written. They wait for a pause in the work, so that they never delay a save.
struct SidecarPace {
    private static let pauseMillis: Int64 = 40
    /// The pause where many are due, since bulk work comes in batches with gaps between them.
    private static let many: (count: Int, pauseMillis: Int64) = (256, 500)
    /// They wait no longer than this.
    private static let latestMillis: Int64 = 2000

    /// When a record was last added or a file last written.
    private(set) var activeMillis: Int64
    /// When a turn last did bulk work.
    private var bulkMillis: Int64 = .min / 2
    private var waitingSinceMillis: Int64?

    init(at now: Int64) {
        activeMillis = now
    }

    mutating func noteWork(records: Int, files: Int, at now: Int64) {
        if records != 0 || files > 0 { activeMillis = now }
        if max(records, files) > 16 { bulkMillis = now }
    }

    mutating func noteWaiting(_ isWaiting: Bool, at now: Int64) {
        waitingSinceMillis = isWaiting ? waitingSinceMillis ?? now : nil
    }

    /// When to write `count` sidecars, the first of which is ready at `due`.
    func deadline(for count: Int, due: Int64, isBulk: Bool, at now: Int64) -> Int64 {
        guard !isBulk else { return max(due, activeMillis + SidecarPace.latestMillis) }
        if count > SidecarPace.many.count, bulkMillis + SidecarPace.many.pauseMillis > now {
            return bulkMillis + SidecarPace.many.pauseMillis
        }
        let pause = activeMillis + SidecarPace.pauseMillis
        return max(due, min(pause, (waitingSinceMillis ?? pause) + SidecarPace.latestMillis))
    }
}
