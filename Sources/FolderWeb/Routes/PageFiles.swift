import Basics
import CWeb
import WebPage

/// The page's own files, which are the same for everyone and need no sign-in.
struct PageFiles: Sendable {
    private struct File {
        let type: String
        let plain: Bytes
        let deflated: Bytes?
    }

    private static let policy: String =
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; "
        + "manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    private static let types: [Substring: String] = [
        "html": "text/html; charset=utf-8", "css": "text/css; charset=utf-8",
        "js": "text/javascript; charset=utf-8",
        "json": "application/json", "webmanifest": "application/manifest+json", "svg": "image/svg+xml",
        "png": "image/png",
        "crt": "application/x-x509-ca-cert",
    ]

    private var files: [Bytes: File] = [:]
    private let version: ID

    /// - Parameter authority: The certificate that a phone may install.
    init(authority: Bytes?) {
        var contents = Page.files
        let names = contents.keys.sorted()
        version = ID(
            hashing: names.flatMap { Bytes($0) + ID(hashing: contents[$0] ?? []).bytes } + (authority ?? []))
        let addresses = names.filter { $0 != "sw.js" }.map { JSON(PageFiles.address(of: $0)) }
        contents["page.json"] = (["version": JSON(version), "files": .array(addresses)] as JSON).encoded()
        // A browser installs the service worker afresh when its bytes have changed, and it then fetches the rest.
        contents["sw.js"]? += Bytes("// \(version)\n")
        contents["authority.crt"] = authority
        for (name, plain) in contents {
            let type =
                name.split(separator: ".").last.flatMap { PageFiles.types[$0] } ?? "application/octet-stream"
            files[Bytes(PageFiles.address(of: name))] = File(
                type: type, plain: plain, deflated: PageFiles.deflate(plain))
        }
    }

    func respond(to request: HTTPRequest) -> HTTPResponse {
        guard let file = files[request.path] else { return HTTPResponse(Gate.unknown) }
        let takesDeflate = request.header("Accept-Encoding")?.printable.contains("deflate") == true
        let deflated = takesDeflate ? file.deflated : nil
        let tag = "W/\"\(version)\""
        let isCurrent = request.header("If-None-Match") == Bytes(tag)
        var response = HTTPResponse(
            status: isCurrent ? 304 : 200, type: file.type, .whole(deflated ?? file.plain))
        response.headers["Content-Encoding"] = deflated.map { _ in "deflate" }
        response.headers.merge([
            "ETag": tag, "Cache-Control": "no-cache", "Vary": "Accept-Encoding",
            "Content-Security-Policy": PageFiles.policy,
        ]) { $1 }
        return response
    }

    private static func address(of name: String) -> String {
        name == "index.html" ? "/" : "/" + name
    }

    /// Nil if it comes out no smaller.
    private static func deflate(_ bytes: Bytes) -> Bytes? {
        var (result, length) = (bytes, UInt(bytes.count))
        return cweb_deflate(bytes, bytes.count, &result, &length) != 0 ? Bytes(result[..<Int(length)]) : nil
    }
}
