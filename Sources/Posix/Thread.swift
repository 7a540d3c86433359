import Glibc

/// A thread that runs one job. It takes no signals, so those keep going to whoever expects them.
struct Thread {
    private final class Job {
        let run: () -> Void

        init(run: @escaping () -> Void) {
            self.run = run
        }
    }

    private var handle: pthread_t = pthread_t()

    /// The caller must `join` or `detach` it.
    init(running run: @escaping () -> Void) throws {
        var (all, previous) = (sigset_t(), sigset_t())
        sigfillset(&all)
        pthread_sigmask(SIG_SETMASK, &all, &previous)
        defer { pthread_sigmask(SIG_SETMASK, &previous, nil) }
        let job = Unmanaged.passRetained(Job(run: run))
        let code = pthread_create(
            &handle, nil,
            { pointer in
                Unmanaged<Job>.fromOpaque(pointer!).takeRetainedValue().run()
                return nil
            }, job.toOpaque())
        guard code == 0 else {
            job.release()
            throw SystemError(call: "pthread_create", code: code)
        }
    }

    func join() {
        pthread_join(handle, nil)
    }

    func detach() {
        pthread_detach(handle)
    }
}

/// Runs a job on a thread of its own, which nobody waits for.
package func runInBackground(_ job: @escaping () -> Void) throws {
    try Thread(running: job).detach()
}

/// A job that runs on a thread of its own until somebody needs its outcome.
package final class SideJob {
    private final class Outcome {
        var job: (() throws -> Void)?
        var error: (any Error)?
    }

    private let outcome: Outcome = Outcome()
    private var thread: Thread?

    package init(_ job: @escaping () throws -> Void) throws {
        outcome.job = job
        thread = try Thread { [outcome] in
            do { try outcome.job?() } catch { outcome.error = error }
        }
    }

    deinit { thread?.join() }

    /// Throws what the job threw. What the job holds is let go here, on the caller's thread.
    package func wait() throws {
        thread.take()?.join()
        outcome.job = nil
        if let error = outcome.error { throw error }
    }
}

extension Array where Element: Sendable {
    /// Gives each half to `transform` on a core of its own, and joins the results in order. Starting the thread
    /// costs about 0.1 ms. Dispatch would keep a pool, whose timer wakes an idle process every second.
    package func mapHalves<Result: Sendable>(
        _ transform: @escaping @Sendable (ArraySlice<Element>) -> [Result]
    )
        -> [Result]
    {
        var second: [Result] = []
        guard count > 1, let thread = try? Thread(running: { second = transform(self[(count / 2)...]) })
        else {
            return transform(self[...])
        }
        let first = transform(self[..<(count / 2)])
        thread.join()
        return first + second
    }
}
