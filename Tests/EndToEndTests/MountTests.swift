import Basics
import Foundation
import Testing

/// Disks that are mounted inside the folder. Each machine `a` has a mount namespace of its own.
@Suite(.needsUserNamespaces) struct MountTests {
    private static let files = ["k.txt": "keep\n", "d/vault/n.txt": trip]
    private static let mount = "mount --bind disk Notes/d/vault"

    /// `d/vault` on `a` shows `disk`, which is in its home.
    private func prepare(_ world: World, mount: String = mount) throws -> (Computer, Computer) {
        let (a, b) = (try world.machine("a", start: false), try world.machine("b", Self.files))
        try a.confine()
        try a.inside("mkdir -p disk Notes/d/vault; mount -t tmpfs none disk; \(mount)")
        try a.start()
        try a.pair(with: b)
        try expect(trip, in: "disk/n.txt", on: a)
        return (a, b)
    }

    private func expect(_ text: String, in path: String, on machine: Computer) throws {
        try wait(for: "\(path) to hold \(text)") {
            try machine.inside("cat \(path) 2> /dev/null || true") == text
        }
    }

    /// The file that `status` says to remove.
    private func marker(on machine: Computer) throws -> Substring {
        try #require(machine.problems.firstMatch(of: /\.notefolder\/mount-[0-9a-f]+/)).output
    }

    @Test(arguments: ["umount", "umount --lazy", "stopped", "removed", "history lost"])
    func aSubtreeWaitsForItsDisk(how: String) async throws {
        try await World.run { world in
            let (a, b) = try prepare(world)
            try a.run("sync")
            if how.hasPrefix("umount") {
                try a.inside("\(how) Notes/d/vault")
            } else {
                try a.stop()
                try a.inside("umount Notes/d/vault")
                if how == "removed" { try a.inside("rmdir Notes/d/vault") }
                if how == "history lost" { try a.inside("rm Notes/.notefolder/history.db*") }
                try a.start()
            }
            try b.append("d/vault/n.txt", "More.\n")
            try b.write("d/vault/new.txt", "new\n")
            try b.run("sync")
            #expect(try a.attempt("sync").isRefusal("d/vault/ waits"))
            #expect(try a.inside("find Notes/d -mindepth 2") == "" && b.tree.count == 3)
            try a.inside("mkdir -p Notes/d/vault; \(Self.mount)")
            try expect("new\n", in: "disk/new.txt", on: a)
            try expect(trip + "More.\n", in: "disk/n.txt", on: a)
            try a.expectNoProblems()
            try a.inside("echo live > Notes/d/vault/new.txt")
            try b.expectArrival("d/vault/new.txt", "live\n")
        }
    }

    @Test(arguments: [false, true]) func aDeletionOnAMountedDiskTravels(whileStopped: Bool) async throws {
        try await World.run { world in
            let (a, b) = try prepare(world)
            try a.run("sync")
            if whileStopped { try a.stop() }
            try a.inside("rm Notes/d/vault/n.txt")
            if whileStopped { try a.start() }
            try world.expect(["k.txt": "keep\n"], on: [b])
        }
    }

    @Test(arguments: [
        "umount Notes/d/vault", "mount -t tmpfs none Notes/d/vault", "mount -t tmpfs none Notes/d",
    ])
    func aDiskThatIsGivenUpHasItsFilesWrittenAgain(change: String) async throws {
        try await World.run { world in
            let (a, b) = try prepare(world)
            try a.run("sync")
            try a.inside(change)
            try a.expectProblem("waits")
            try wait(for: "every disk to be given up") {
                guard a.problems != "[]" else { return true }
                try a.inside("rm -f Notes/\(marker(on: a))")
                return false
            }
            try expect(trip, in: "Notes/d/vault/n.txt", on: a)
            try a.run("sync")
            try world.expect(Self.files, on: [b])
        }
    }

    @Test func renamingTheDirectoryAboveAnAbsentDiskDeletesNothing() async throws {
        try await World.run { world in
            let (a, b) = try prepare(world)
            try b.write("d/beside.txt", "beside\n")
            try b.run("sync")
            try a.inside("umount Notes/d/vault; mv Notes/d Notes/e")
            try a.expectProblem("e/vault/ waits")
            #expect(try a.attempt("sync").isRefusal("e/vault/ waits"))
            try world.expect(["k.txt": "keep\n", "e/beside.txt": "beside\n", "e/vault/n.txt": trip], on: [b])
        }
    }

    @Test func notesAndAttachmentsMoveOntoAndOffADisk() async throws {
        try await World.run { world in
            let (a, b) = try prepare(world)
            try b.write("d/vault/p.png", "picture")
            try expect("picture", in: "disk/p.png", on: a)
            try a.inside("chmod 600 Notes/k.txt")
            try b.rename("k.txt", to: "d/vault/k.txt")
            try b.rename("d/vault/p.png", to: "p.png")
            try expect("keep\n", in: "disk/k.txt", on: a)
            try expect("picture", in: "Notes/p.png", on: a)
            try wait(for: "the old files to go") {
                try a.inside("ls -A disk; ls Notes") == "k.txt\nn.txt\nd\np.png\n"
            }
            #expect(try a.inside("stat -c %a disk/k.txt") == "600\n")
        }
    }

    @Test(.needs("bindfs"), .needsFUSE) func aDiskThatGivesNoEventsIsPolled() async throws {
        try await World.run { world in
            let (a, b) = try prepare(world, mount: "bindfs --no-allow-other disk Notes/d/vault")
            defer { _ = try? a.inside("umount --lazy Notes/d/vault") }
            try a.inside("echo More. >> disk/n.txt; echo new > disk/new.txt")
            try world.expect(
                ["k.txt": "keep\n", "d/vault/n.txt": trip + "More.\n", "d/vault/new.txt": "new\n"], on: [b])
            try a.expectNoProblems()
        }
    }
}

extension Trait where Self == ConditionTrait {
    static var needsFUSE: ConditionTrait {
        .enabled(if: access("/dev/fuse", R_OK | W_OK) == 0, "FUSE is not allowed here")
    }
}
