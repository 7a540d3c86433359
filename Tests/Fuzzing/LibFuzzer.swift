import Basics
import Glibc
import Posix

/// The target that `Config/fuzz` names in the environment.
private let chosen: FuzzTarget = {
    let name = getenv("FUZZ_TARGET").map { String(cString: $0) }
    guard let target = FuzzTarget.all.first(where: { $0.description == name }) else {
        print("Name one of these targets: \(FuzzTarget.all.map(\.description).joined(separator: ", ")).")
        exit(2)
    }
    return target
}()

/// Puts the seeds into `corpus/` of the current directory, before libFuzzer reads it.
@_cdecl("LLVMFuzzerInitialize")
public func initializeFuzzer(_ count: UnsafeMutableRawPointer, _ arguments: UnsafeMutableRawPointer) -> Int32
{
    stopOnError {
        for (index, seed) in try chosen.seeds().enumerated() {
            try Files.write(seed, to: Path(Bytes("corpus/seed-\(index)")))
        }
    }
}

@_cdecl("LLVMFuzzerTestOneInput")
public func runFuzzer(_ start: UnsafePointer<UInt8>?, _ count: Int) -> Int32 {
    stopOnError { _ = try chosen.run(Bytes(UnsafeBufferPointer(start: start, count: count))) }
}

private func stopOnError(_ work: () throws -> Void) -> Int32 {
    do {
        try work()
        return 0
    } catch {
        fatalError("\(error)")
    }
}
