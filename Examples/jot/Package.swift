// swift-tools-version: 6.2
import PackageDescription

let package = Package(
    name: "jot",
    dependencies: [.package(name: "notefolder", path: "../..")],
    targets: [
        .executableTarget(name: "jot", dependencies: [.product(name: "NoteFolderKit", package: "notefolder")])
    ]
)
