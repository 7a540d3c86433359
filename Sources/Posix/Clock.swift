import Basics
import Glibc

extension Now {
    /// Reads the system's clocks.
    package static func current() -> Now {
        Now(uptimeMillis: millis(of: CLOCK_BOOTTIME), wallMillis: millis(of: CLOCK_REALTIME))
    }

    private static func millis(of clock: clockid_t) -> Int64 {
        var time = timespec()
        clock_gettime(clock, &time)
        return Int64(time.tv_sec) * 1000 + Int64(time.tv_nsec) / 1_000_000
    }
}
