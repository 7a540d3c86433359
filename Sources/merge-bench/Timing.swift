import Basics
import Glibc

/// The processor time that `action` takes.
func millis(_ action: () throws -> Void) rethrows -> Double {
    func now() -> Double {
        var time = timespec()
        clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time)
        return Double(time.tv_sec) * 1e3 + Double(time.tv_nsec) / 1e6
    }
    let start = now()
    try action()
    return now() - start
}

/// The median of 15 runs, each on a state made outside the timing.
func medianMillis<State>(given setUp: () throws -> State, _ action: (inout State) throws -> Void) throws
    -> Double
{
    try (0..<15).map { _ in
        var state = try setUp()
        return try millis { try action(&state) }
    }.median
}

func medianMillis(_ action: () throws -> Void) throws -> Double {
    try (0..<15).map { _ in try millis(action) }.median
}

/// The most memory that this process has had resident.
func peakMebibytes() -> Int {
    var usage = rusage()
    getrusage(RUSAGE_SELF.rawValue, &usage)
    return usage.ru_maxrss / 1024
}

func check(_ condition: Bool, _ what: String) throws {
    guard condition else { throw Failure("Wrong result: \(what).") }
}

extension [Double] {
    var median: Double { sorted()[count / 2] }
}

extension Double {
    var twoPlaces: String {
        let hundredths = Int((self * 100).rounded())
        return "\(hundredths / 100).\(hundredths / 10 % 10)\(hundredths % 10)"
    }
}

extension String {
    /// Padded on the left, or for a negative width on the right.
    func padded(_ width: Int) -> String {
        let padding = String(repeating: " ", count: max(0, abs(width) - count))
        return width < 0 ? self + padding : padding + self
    }
}
