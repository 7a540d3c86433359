import Basics
import FolderAPI
import FolderEngine
import Foundation
import Testing

@testable import NoteFolderKit

/// The rules of docs/architecture.md that the compiler does not keep by itself.
@Suite struct LayoutTests {
    private static let pure = ["Basics", "SyncCore", "TextMerge"]

    /// The package manager lets a target import whatever its dependencies can.
    static let imports: [String: [String]] = [
        "FolderAPI": pure,
        "FolderLive": pure + ["FolderAPI", "PeerLink", "Posix"],
        "FolderWeb": pure + [
            "COpenSSL", "CWeb", "FolderAPI", "FolderLive", "Glibc", "PeerLink", "Posix", "Synchronization",
            "WebPage",
        ],
        "FolderHistory": pure + ["FolderAPI", "NoteStore"],
        "MailboxCore": pure + ["CSodium"],
        "FolderSync": pure + ["FolderAPI", "FolderHistory", "MailboxCore", "NoteStore"],
        "FolderMirror": pure + ["FolderAPI", "FolderHistory", "FolderIO", "Glibc", "NoteStore", "Posix"],
        "FolderEngine": pure + [
            "FolderAPI", "FolderHistory", "FolderIO", "FolderMirror", "FolderSync", "MailboxCore",
            "NoteStore", "Posix",
        ],
    ]

    private func lines(of target: String) throws -> [Substring] {
        let directory = projectFile("Sources/\(target)").description
        return try FileManager.default.subpathsOfDirectory(atPath: directory).filter {
            $0.hasSuffix(".swift")
        }.flatMap {
            try String(contentsOfFile: "\(directory)/\($0)", encoding: .utf8).split(
                separator: "\n", omittingEmptySubsequences: false)
        }
    }

    @Test(arguments: imports) func aTargetImportsOnlyWhatItMayTouch(target: String, allowed: [String]) throws
    {
        let imported = Set(
            try lines(of: target).filter { $0.hasPrefix("import ") }.map { String($0.dropFirst(7)) })
        #expect(!imported.isEmpty && imported.subtracting(allowed) == [])
    }

    @Test func noTargetAboveTheEdgesHoldsOverASixthOfTheSource() throws {
        let all = try lines(of: "").count
        for target in LayoutTests.imports.keys + ["NoteFolderKit", "notefolder"] {
            #expect(try lines(of: target).count <= all / 6, "\(target)")
        }
    }

    @Test func everyRequestHasAHandler() {
        // The queue itself answers these, since they concern other requests or outlast the running folder.
        let unhandled = Requests.all.filter {
            !Engine.answers($0) && !($0 is any JobRequest.Type) && !($0 is any FolderRequest.Type)
        }
        #expect(unhandled.map { $0.command } == ["events", "answer", "web"])
    }
}
