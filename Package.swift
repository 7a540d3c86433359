// swift-tools-version: 6.2
import PackageDescription

let package = Package(
    name: "notefolder",
    products: [
        .executable(name: "notefolder", targets: ["notefolder"]),
        .library(name: "TextMerge", targets: ["TextMerge"]),
        .library(name: "NoteFolderKit", targets: ["NoteFolderKit"]),
    ],
    traits: [
        .trait(
            name: "PlainInotify",
            description: "Read file events with system calls, leaving out the GPL-2-only libinotifytools.")
    ],
    targets: [
        .systemLibrary(name: "CInotifyTools"),
        .systemLibrary(name: "COpenSSL"),
        .systemLibrary(name: "CSQLite"),
        .systemLibrary(name: "CSodium"),
        .systemLibrary(name: "CZstd"),
        .target(name: "CLinux"),

        .target(name: "Basics", dependencies: ["CSodium", "CZstd"]),
        .testTarget(name: "BasicsTests", dependencies: ["Basics"]),

        .target(name: "Posix", dependencies: ["Basics", "CLinux"]),

        .target(name: "TextMerge", dependencies: ["Basics"]),
        .executableTarget(name: "merge-bench", dependencies: ["Basics", "TextMerge"]),
        .testTarget(name: "TextMergeTests", dependencies: ["Basics", "TextMerge", "merge-bench"]),

        .target(name: "SyncCore", dependencies: ["Basics", "TextMerge"]),
        .testTarget(name: "SyncCoreTests", dependencies: ["SyncCore"]),

        .target(name: "PeerLink", dependencies: ["Basics", "COpenSSL", "CSodium", "Posix", "SyncCore"]),
        .testTarget(name: "PeerLinkTests", dependencies: ["PeerLink"]),

        .target(name: "FolderIO", dependencies: ["Basics", "CInotifyTools", "Posix", "SyncCore"]),
        .testTarget(name: "FolderIOTests", dependencies: ["FolderIO"]),

        .target(
            name: "NoteStore",
            dependencies: ["Basics", "COpenSSL", "CSQLite", "CSodium", "Posix", "SyncCore", "TextMerge"]),
        .testTarget(name: "NoteStoreTests", dependencies: ["NoteStore"]),

        .target(
            name: "NoteFolderKit",
            dependencies: ["Basics", "FolderIO", "NoteStore", "PeerLink", "Posix", "SyncCore", "TextMerge"]),
        .testTarget(name: "NoteFolderKitTests", dependencies: ["NoteFolderKit"]),
        .testTarget(name: "SimulationTests", dependencies: ["NoteFolderKit"]),

        .executableTarget(
            name: "notefolder",
            dependencies: [
                "Basics", "NoteFolderKit", "NoteStore", "PeerLink", "Posix", "SyncCore", "TextMerge",
            ]),
        .testTarget(name: "CommandLineTests", dependencies: ["notefolder"]),
        .testTarget(name: "EndToEndTests", dependencies: ["Basics", "Posix", "notefolder"]),

        .target(name: "Fuzzing", dependencies: ["NoteFolderKit"], path: "Tests/Fuzzing"),
        .testTarget(name: "FuzzTests", dependencies: ["Fuzzing"], exclude: ["Failures"]),
    ],
    swiftLanguageModes: [.v6]
)
