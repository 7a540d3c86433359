/// Entry numbers that need work, now or after a wait. The one added last is taken first, so that a live
/// edit passes a backlog.
final class WorkQueue {
    private var ready: [Int] = []
    private var members: Set<Int> = []
    private var waiting: [Int: Int64] = [:]
    private var attempts: [Int: Int] = [:]

    var isEmpty: Bool { ready.isEmpty }

    var count: Int { ready.count }

    var nextDeadline: Int64? { ready.isEmpty ? waiting.values.min() : 0 }

    /// Those that are set to be tried again later.
    var postponed: [Int] { waiting.keys.sorted() }

    func add(_ number: Int) {
        if !waiting.isEmpty { waiting[number] = nil }
        if members.insert(number).inserted { ready.append(number) }
    }

    /// Makes a number the next, if it is ready. Returns whether it is.
    func hurry(_ number: Int) -> Bool {
        guard members.contains(number), let index = ready.lastIndex(of: number) else { return false }
        ready.append(ready.remove(at: index))
        return true
    }

    /// Waits twice as long after each attempt in a row, from 4 ms up to `longestMillis`.
    func retry(_ number: Int, at now: Int64, longestMillis: Int64) {
        let count = attempts(of: number)
        attempts[number] = count + 1
        waiting[number] = now + min(4 << min(count, 20), longestMillis)
    }

    func attempts(of number: Int) -> Int {
        attempts[number] ?? 0
    }

    func finish(_ number: Int) {
        if !attempts.isEmpty { attempts[number] = nil }
    }

    func admitDue(at now: Int64) {
        for number in waiting.filter({ $0.value <= now }).keys.sorted() { add(number) }
    }

    func next() -> Int? {
        guard let number = ready.popLast() else { return nil }
        members.remove(number)
        if ready.isEmpty, ready.capacity > 1024 { (ready, members) = ([], []) }
        return number
    }
}
