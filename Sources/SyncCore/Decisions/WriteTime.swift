/// The time of modification for a file that replaces another.
package enum WriteTime {
    /// The author's time, unless an editor that has the old file open might then miss the change. Some editors notice
    /// nothing finer than a second, so the time then moves into a later one.
    /// - Parameter mayBeLoaded: Whether anything may have read the old file. If not, a burst of changes need not run
    ///   ahead of the clock by a second each.
    package static func millis(authored: Int64, replacing old: Int64, now: Int64, mayBeLoaded: Bool) -> Int64
    {
        let isLater = authored / 1000 > old / 1000
        if isLater || (!mayBeLoaded && authored < old - 2000 && old <= now) { return authored }
        guard old / 1000 >= now / 1000, old - now < 3_600_000 else { return now }
        return mayBeLoaded || old - now < 1000 ? (old / 1000 + 1) * 1000 : old + 1
    }
}
