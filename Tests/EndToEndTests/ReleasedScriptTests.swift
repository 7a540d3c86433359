import Basics
import Foundation
import Testing

/// `Config/released`, in a copy of the scripts that has no history to build from.
struct ReleasedScriptTests {
    private static func machine(in world: World) throws -> Computer {
        let machine = try world.machine("a", start: false)
        try world.execute("cp", "-r", Path(Bytes(#filePath)).parent / "../../Config", machine.folder)
        return machine
    }

    @Test(arguments: ["", "relative", "/my cache"]) func aKeptBinaryIsFound(value: String) async throws {
        try await World.run { world in
            let a = try Self.machine(in: world)
            let base = a.home / (value.hasPrefix("/") ? "my cache" : ".cache")
            a.environment["XDG_CACHE_HOME"] = value.hasPrefix("/") ? "\(base)" : value
            let kept = base / "notefolder/released-b4aa785/notefolder"
            try TestFiles.write(kept, Bytes("#!/bin/sh\n"), mode: 0o755)
            #expect(try a.shell("Config/released").succeeding().output == "\(kept)\n")
        }
    }

    @Test(.needs("git")) func aShallowCloneIsToldWhatToFetch() async throws {
        try await World.run { world in
            let outcome = try Self.machine(in: world).shell(
                """
                git init -q; git add Config
                for n in 1 2; do git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m $n; done
                git clone -q --depth 1 "file://$PWD" ../shallow; ../shallow/Config/released
                """)
            #expect(
                outcome.status == 1 && outcome.bytes.isEmpty
                    && outcome.errors.contains("git fetch --unshallow"))
        }
    }
}
