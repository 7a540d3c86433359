// swift-tools-version: 6.2
import PackageDescription

/// What `Sources/WebPage/Files` holds.
let pageFiles: [String] = [
    "api.js", "app.css", "app.js", "cache.js", "catalog.js", "courier.js", "database.js", "dom.js",
    "draft-store.js", "draft.js", "editor.js", "format.js", "gate.js", "history-screen.js", "icon-192.png",
    "icon-512.png", "icon.svg", "index.html", "install.js", "machines-screen.js", "manifest.webmanifest",
    "markup.js", "new-note.js", "note-actions.js", "note-list.js", "note-screen.js", "outbox.js",
    "pairing.js", "paths.js", "preview.js", "review-screen.js", "search.js", "settings-screen.js",
    "sharing-screen.js", "sidebar.js", "signal.js", "status.js", "stream.js", "sw.js", "text.js",
    "trash-screen.js", "undo.js", "widgets.js", "windowed-list.js", "word-diff.js",
]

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
        .target(name: "CMailbox"),
        .target(name: "CWeb"),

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

        .target(name: "MailboxCore", dependencies: ["Basics", "CSodium", "SyncCore"]),
        .target(
            name: "MailboxStorage", dependencies: ["Basics", "CMailbox", "CSodium", "MailboxCore", "Posix"]),
        .testTarget(name: "MailboxTests", dependencies: ["MailboxCore", "MailboxStorage"]),

        .target(name: "FolderIO", dependencies: ["Basics", "CInotifyTools", "Posix", "SyncCore"]),
        .testTarget(name: "FolderIOTests", dependencies: ["FolderIO"]),

        .target(
            name: "NoteStore",
            dependencies: [
                "Basics", "CLinux", "COpenSSL", "CSQLite", "CSodium", "Posix", "SyncCore", "TextMerge",
            ]),
        .testTarget(name: "NoteStoreTests", dependencies: ["NoteStore"]),

        .target(name: "FolderAPI", dependencies: ["Basics", "SyncCore", "TextMerge"]),
        .testTarget(name: "FolderAPITests", dependencies: ["FolderAPI"]),

        .target(
            name: "FolderHistory",
            dependencies: ["Basics", "FolderAPI", "NoteStore", "SyncCore", "TextMerge"]),
        .testTarget(name: "FolderHistoryTests", dependencies: ["FolderHistory"]),

        .target(
            name: "FolderMirror",
            dependencies: [
                "Basics", "FolderAPI", "FolderHistory", "FolderIO", "NoteStore", "Posix", "SyncCore",
                "TextMerge",
            ]),

        .target(
            name: "FolderSync",
            dependencies: [
                "Basics", "FolderAPI", "FolderHistory", "MailboxCore", "NoteStore", "SyncCore", "TextMerge",
            ]),

        .target(
            name: "FolderEngine",
            dependencies: [
                "Basics", "FolderAPI", "FolderHistory", "FolderIO", "FolderMirror", "FolderSync",
                "MailboxCore", "NoteStore",
                "Posix", "SyncCore", "TextMerge",
            ]),

        .target(
            name: "FolderLive",
            dependencies: ["Basics", "FolderAPI", "PeerLink", "Posix", "SyncCore", "TextMerge"]),

        .target(name: "WebPage", resources: pageFiles.map { .embedInCode("Files/" + $0) }),
        .target(
            name: "FolderWeb",
            dependencies: [
                "Basics", "COpenSSL", "CWeb", "FolderAPI", "FolderLive", "PeerLink", "Posix", "SyncCore",
                "TextMerge", "WebPage",
            ]),

        .testTarget(name: "FolderWebTests", dependencies: ["FolderWeb"]),

        .target(
            name: "NoteFolderKit",
            dependencies: [
                "Basics", "FolderAPI", "FolderEngine", "FolderHistory", "FolderIO", "FolderMirror",
                "FolderSync", "MailboxCore", "MailboxStorage", "NoteStore", "PeerLink", "Posix", "SyncCore",
                "TextMerge",
            ]),
        .testTarget(name: "NoteFolderKitTests", dependencies: ["NoteFolderKit"]),
        .testTarget(name: "SimulationTests", dependencies: ["FolderEngine", "FolderLive"]),

        .target(
            name: "EditorPlugins", dependencies: ["Basics", "Posix"],
            resources: [
                .embedInCode("Files/notefolder-live.vim"), .embedInCode("Files/notefolder-live.lua"),
                .embedInCode("Files/notefolder-live.el"), .embedInCode("Files/notefolder_live.py"),
                .embedInCode("Files/notefolder_live.plugin"),
            ]),

        .executableTarget(
            name: "notefolder",
            dependencies: [
                "Basics", "EditorPlugins", "FolderAPI", "FolderLive", "FolderWeb", "MailboxCore",
                "MailboxStorage",
                "NoteFolderKit", "NoteStore", "PeerLink",
                "Posix", "SyncCore", "TextMerge",
            ]),
        .testTarget(name: "CommandLineTests", dependencies: ["notefolder"]),
        .testTarget(
            name: "EndToEndTests",
            dependencies: ["Basics", "FolderLive", "MailboxStorage", "Posix", "notefolder"]),

        .target(
            name: "Fuzzing", dependencies: ["FolderLive", "MailboxStorage", "NoteFolderKit"],
            path: "Tests/Fuzzing"),
        .testTarget(name: "FuzzTests", dependencies: ["Fuzzing"], exclude: ["Failures"]),
    ],
    swiftLanguageModes: [.v6]
)
