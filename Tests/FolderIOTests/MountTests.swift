import Basics
import Testing

@testable import FolderIO

@Suite struct MountTests {
    @Test func theTableGivesTheMountsThatConcernTheFolder() {
        let table = #"""
            1 0 8:1 / / rw shared:1 - ext4 /dev/sda1 rw
            2 1 0:40 / /home rw shared:2 master:3 - nfs4 server:/home rw
            3 2 0:41 / /home/me/My\040Notes/a\134b rw - fuse.sshfs host: rw
            4 2 0:42 / /home/me/My\040Notes/stick rw - cifs //nas/x rw
            5 4 0:43 / /home/me/My\040Notes/stick rw - fuseblk /dev/sdb1 rw
            6 2 0:44 / /home/me/My\040Notes2 rw - tmpfs none rw
            7 cut short
            """#
        #expect(
            Mount.parse(Bytes(table), folder: "/home/me/My Notes") == [
                Mount(path: .root, number: 2, kind: .network), Mount(path: #"a\b"#, number: 3, kind: .served),
                Mount(path: "stick", number: 5, kind: .local),
            ])
    }

    @Test func aLeaseSaysLessOnADiskThatOthersReach() {
        let kinds: [Mount.Kind] = [.local, .served, .network]
        #expect(kinds.map { $0.writers(leaseWasGranted: true) } == [.absent, .unknown, .unknown])
        #expect(kinds.map { $0.writers(leaseWasGranted: false) } == [.present, .present, .unknown])
    }
}
