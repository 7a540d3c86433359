import Basics
import Foundation
import Testing

/// File systems and limits that get in the way.
struct AwkwardDiskTests {
    @Test(.needsUserNamespaces, arguments: ["watches 4", "instances 0"])
    func withTooLittleInotifyTheFolderIsPolled(limit: String) async throws {
        try await World.run { world in
            var files = Dictionary(uniqueKeysWithValues: (0..<12).map { ("d\($0)/n.txt", "Note \($0)\n") })
            let (a, b) = (try world.machine("a", files, start: false), try world.machine("b"))
            try a.confine()
            // These limits belong to the user namespace, not to the computer.
            let words = limit.split(separator: " ")
            try a.inside("echo \(words[1]) > /proc/sys/user/max_inotify_\(words[0])")
            try a.start()
            try a.pair(with: b)
            try a.expectProblem("max_user_watches")
            for path in files.keys {
                try a.append(path, "More.\n")
                files[path]? += "More.\n"
            }
            try world.expect(files)
        }
    }

    @Test func aReadOnlyDirectoryHoldsChangesBackUntilItOpens() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["d/n.txt": trip])
            let b = try world.machine("b", prefix: Computer.unprivileged)
            try a.pair(with: b)
            try world.expect(["d/n.txt": trip])
            try b.inside("chmod 555 Notes/d")
            try a.append("d/n.txt", "More.\n")
            try a.write("d/new.txt", "new\n")
            try b.expectProblem("d/n")
            try a.write("top.txt", "top\n")
            try world.expect(["d/n.txt": trip, "top.txt": "top\n"], on: [b])
            try b.inside("chmod 755 Notes/d")
            try world.expect(["d/n.txt": trip + "More.\n", "d/new.txt": "new\n", "top.txt": "top\n"])
            try b.expectNoProblems()
        }
    }

    @Test(arguments: ["000", "444"]) func anUnreadableDirectoryDeletesNothing(mode: String) async throws {
        try await World.run { world in
            let a = try world.machine("a", ["private/n.txt": trip], prefix: Computer.unprivileged)
            let b = try world.machine("b")
            try a.pair(with: b)
            try world.expect(["private/n.txt": trip])
            try a.inside("chmod \(mode) Notes/private")
            try a.expectProblem("private")
            try a.stop()
            try a.start()
            #expect(try a.attempt("sync").isRefusal("private/"))
            #expect(b.tree == ["private/n.txt": Bytes(trip)])
            try b.append("private/n.txt", "More.\n")
            try a.inside("chmod 755 Notes/private")
            try world.expect(["private/n.txt": trip + "More.\n"])
            try a.expectNoProblems()
        }
    }

    @Test func syncFindsASaveThroughAHardLinkAndNamesWhatItCannotWrite() async throws {
        try await World.run { world in
            let a = try world.machine("a", ["d/n.txt": trip], prefix: Computer.unprivileged)
            let b = try world.machine("b")
            try a.inside("ln Notes/d/n.txt link")
            try a.pair(with: b)
            try a.run("sync")
            try a.inside("echo More. >> link")
            try a.run("sync")
            #expect(b.tree == ["d/n.txt": Bytes(trip + "More.\n")])

            try a.inside("chmod 555 Notes/d")
            try b.write("d/new.txt", "new\n")
            #expect(try a.attempt("sync").isRefusal("Cannot write d/new.txt"))
            try a.inside("chmod 755 Notes/d")
            try a.run("sync")
            #expect(try a.read("d/new.txt") == "new\n")
        }
    }

    @Test func syncWaitsForANewNoteThatIsEmpty() async throws {
        try await World.run { world in
            let (a, b) = (try world.machine("a", ["n.txt": trip]), try world.machine("b"))
            try a.pair(with: b)
            try a.write("empty.txt", "")
            try a.run("sync")
            #expect(b.tree == ["n.txt": Bytes(trip), "empty.txt": []])
        }
    }

    @Test(.needs("setfacl")) func anIncomingFileGetsWhatItsDirectoryPassesOn() async throws {
        try await World.run { world in
            let (a, b) = (try world.machine("a", ["own.txt": "own\n"]), try world.machine("b", start: false))
            // Any group but the user's first, if there is one to be had.
            let group = geteuid() == 0 ? "12345" : "$(id -G | tr ' ' '\\n' | tail -n 1)"
            try b.inside(
                """
                cd Notes; setfacl -d -m u:4242:rw .; mkdir team plain; setfacl -k plain
                chgrp \(group) team; chmod g+s team; setfacl -d -m g:4343:r team
                """)
            try b.start()
            try a.pair(with: b)
            let paths = ["team/n.txt", "team/p.png", "team/deep/n.txt", "plain/n.txt", "plain/p.png"]
            for path in paths { try a.write(path, path) }
            try a.run("sync")
            func access(_ path: String) throws -> String {
                try b.inside("getfacl -n Notes/\(path) | tail -n +2")
            }
            for path in paths {
                try b.inside("touch Notes/\(path).made")
                #expect(try access(path) == access(path + ".made"), "\(path)")
            }
            try b.inside("setfacl -b Notes/own.txt")
            let before = try access("own.txt")
            try a.append("own.txt", "More.\n")
            try b.expectArrival("own.txt", "own\nMore.\n")
            #expect(try access("own.txt") == before)
        }
    }

    @Test(
        .needsUserNamespaces, .needsFUSE, .needs("lowntfs-3g", "mkntfs"),
        .enabled(if: geteuid() == 0, "The NTFS driver needs root"))
    func aWindowsDiskHoldsBackWhatItCannotName() async throws {
        try await World.run { world in
            var files = ["Work/Plan.txt": trip]
            let (a, b) = (try world.machine("a", files), try world.machine("b", start: false))
            try b.confineMounts()
            try b.inside(
                "truncate -s 64M disk; mkntfs -FfQ disk; lowntfs-3g -o ignore_case,windows_names disk Notes")
            defer { _ = try? b.inside("umount --lazy Notes") }
            try b.start()
            try a.pair(with: b)
            try b.run("sync")
            files.merge(["Work/plan.txt": "like\n", "work/n.txt": "beside\n", "10:30.txt": "refused\n"]) {
                $1
            }
            for (path, text) in files where text != trip { try a.write(path, text) }
            try a.run("sync")
            try b.inside("echo More. >> Notes/WORK/plan.txt; echo new > Notes/work/new.txt")
            #expect(
                try b.attempt("sync").isRefusal("Work/plan.txt", "work/n.txt", "10:30.txt: this disk refuses")
            )
            files.merge(["Work/Plan.txt": trip + "More.\n", "Work/new.txt": "new\n"]) { $1 }
            try world.expect(files, on: [a])
            #expect(try b.inside("ls Notes/work") == "new.txt\nplan.txt\n")
        }
    }

    @Test func aLinkWhereADirectoryIsExpectedIsNeverFollowed() async throws {
        try await World.run { world in
            let (a, b) = try world.couple()
            try b.inside("mkdir outside; echo secret > outside/s.txt; ln -s ../outside Notes/work")
            try a.write("work/n.txt", trip)
            try b.expectProblem("work")
            #expect(try b.inside("ls outside") == "s.txt\n" && a.tree == ["work/n.txt": Bytes(trip)])
            try b.remove("work")
            try world.expect(["work/n.txt": trip])
        }
    }

    @Test(.needsUserNamespaces) func anUnmountedFolderWaitsForItsDisk() async throws {
        try await World.run { world in
            let (a, b) = (try world.machine("a", ["n.txt": trip]), try world.machine("b", start: false))
            try b.confine()
            try b.inside("mkdir disk; mount -t tmpfs none disk; mount --bind disk Notes")
            try b.start()
            try a.pair(with: b)
            try b.run("sync")
            try b.inside("umount --lazy Notes")
            try b.expectLog("deletes nothing")
            try b.expectProblem("deletes nothing")
            try a.append("n.txt", "Meanwhile.\n")
            #expect(try b.inside("ls -A Notes") == "")
            try b.inside("mount --bind disk Notes")
            try wait(for: "the edit") { try b.inside("cat Notes/n.txt") == trip + "Meanwhile.\n" }
            #expect(a.tree == ["n.txt": Bytes(trip + "Meanwhile.\n")])
        }
    }

    @Test(.needsUserNamespaces) func aFullDiskLosesNothingEvenAcrossARestart() async throws {
        try await World.run { world in
            let (a, b) = (try world.machine("a", ["n.txt": trip]), try world.machine("b", start: false))
            try b.confine()
            try b.inside("mount -t tmpfs -o size=32m none Notes; echo mine > Notes/own.txt")
            try b.start()
            try a.pair(with: b)
            try b.run("sync")
            let fill = "cat /dev/zero >> Notes/.filler 2> /dev/null || true"
            try b.inside(fill + "; echo saved while full >> Notes/own.txt")
            let more = (0..<5000).map { "line \($0)\n" }.joined()
            try a.append("n.txt", more)
            try wait(for: "the full disk to show") {
                b.problems.contains("full") || b.problems.contains("space")
            }
            #expect(try b.attempt("sync").isRefusal("Free some space"))
            #expect(try b.stop()?.status == 0)
            try b.inside(fill)
            try b.start()
            #expect(try b.inside("cat Notes/n.txt") == trip)
            try b.inside("rm Notes/.filler")
            try wait(for: "the edit") { try b.inside("cat Notes/n.txt") == trip + more }
            try world.expect(["n.txt": trip + more, "own.txt": "mine\nsaved while full\n"], on: [a])
        }
    }

    @Test(.needs("cc"), arguments: ["", "-DNO_LINKS"])
    func withoutExchangeOrLeasesNotesStillMerge(option: String) async throws {
        try await World.run { world in
            let launcher = world.root / "plain-disk"
            try TestFiles.write(world.root / "plain-disk.c", Bytes(AwkwardDiskTests.plainDiskSource))
            try world.execute("sh", "-c", "cc \(option) -o plain-disk plain-disk.c")
            let a = try world.machine("a", ["d/n.txt": trip, "old.txt": "old\n"], prefix: ["\(launcher)"])
            let b = try world.machine("b", prefix: ["\(launcher)"])
            try a.pair(with: b)
            try world.expect(["d/n.txt": trip, "old.txt": "old\n"])
            try world.apart {
                try a.edit("d/n.txt", "train", "bus")
                try b.edit("d/n.txt", "two", "three")
                try b.rename("old.txt", to: "e/new.txt")
            }
            let merged = trip.replacing("train", with: "bus").replacing("two", with: "three")
            try world.expect(["d/n.txt": merged, "e/new.txt": "old\n"])
            try a.remove("e/new.txt")
            try b.append("d/n.txt", "Live.\n")
            try world.expect(["d/n.txt": merged + "Live.\n"])
            for machine in [a, b] { try machine.expectNoProblems() }
        }
    }

    /// Runs a program for which the kernel answers as an old one with a simple file system would.
    private static let plainDiskSource = """
        #define _GNU_SOURCE
        #include <errno.h>
        #include <fcntl.h>
        #include <linux/filter.h>
        #include <linux/seccomp.h>
        #include <stddef.h>
        #include <sys/prctl.h>
        #include <sys/syscall.h>
        #include <unistd.h>

        #define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
        #define SKIP_UNLESS(test, value, count) BPF_JUMP(BPF_JMP | test | BPF_K, value, 0, count)
        #define FAIL(code) BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | code)

        int main(int count, char **words) {
            struct sock_filter steps[] = {
                LOAD(nr), SKIP_UNLESS(BPF_JEQ, SYS_openat2, 1), FAIL(ENOSYS),
        #ifdef NO_LINKS
                SKIP_UNLESS(BPF_JEQ, SYS_linkat, 1), FAIL(EPERM),
        #endif
                SKIP_UNLESS(BPF_JEQ, SYS_renameat2, 3), LOAD(args[4]), SKIP_UNLESS(BPF_JGT, 0, 1), FAIL(EINVAL),
                LOAD(nr), SKIP_UNLESS(BPF_JEQ, SYS_fcntl, 3),
                LOAD(args[1]), SKIP_UNLESS(BPF_JEQ, F_SETLEASE, 1), FAIL(EINVAL),
                BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
            };
            struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
            if (count < 2 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)) return 125;
            if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program)) return 125;
            execvp(words[1], words + 1);
            return 127;
        }
        """
}
