import Basics
import Foundation
import Posix
import SyncCore
import Testing

@testable import FolderIO

/// The two ways that `LocalDisk` resolves paths and reads events.
enum Flavour: CaseIterable { case usual, fallbacks }

/// A notes folder in a temporary directory, with room beside it.
final class Scratch {
    let outside: String = NSTemporaryDirectory() + "/folderio-\(UUID())"
    let disk: LocalDisk

    var folder: String { outside + "/notes" }

    init(_ flavour: Flavour = .usual, watching: Bool = true) throws {
        try FileManager.default.createDirectory(
            atPath: outside + "/notes/.notefolder", withIntermediateDirectories: true)
        let root = try Root(path: Path(Bytes(outside + "/notes")), walking: flavour == .fallbacks)
        let source = try !watching ? nil : flavour == .usual ? openEventSource() : PlainEventSource()
        disk = try LocalDisk(root: root, source: source)
    }

    deinit { try? FileManager.default.removeItem(atPath: outside) }

    /// Runs a shell script in the folder, as another program would.
    func run(_ script: String) throws {
        let shell = Process()
        shell.executableURL = URL(filePath: "/bin/sh")
        shell.arguments = ["-ec", "cd \"$0\"; " + script, folder]
        try shell.run()
        shell.waitUntilExit()
        try #require(shell.terminationStatus == 0, "\(script)")
    }

    /// Lists and watches a tree, and returns its files.
    @discardableResult
    func scan(_ directory: Path = .root) throws -> [Path] {
        try disk.list(directory, watching: true).flatMap { entry in
            let path = directory.appending(entry.name)
            return entry.status.kind == .directory ? try scan(path) : [path]
        }
    }

    func text(_ path: Path) throws -> String {
        String(decoding: try disk.read(path, atMost: 1 << 20).bytes, as: UTF8.self)
    }

    func paths(of kind: DiskEvent.Kind) -> [Path] {
        disk.takeEvents().filter { $0.kind == kind }.map(\.path)
    }
}

/// The code of the system error that `body` throws, if it does.
func errorCode(_ body: () throws -> Any) -> Int32? {
    do {
        _ = try body()
        return nil
    } catch {
        return (error as? SystemError)?.code
    }
}
