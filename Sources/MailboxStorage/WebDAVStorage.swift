import Basics
import MailboxCore

/// A mailbox on a WebDAV server (RFC 4918). It uses MKCOL, PROPFIND, GET, PUT and DELETE, and no locks.
final class WebDAVStorage: ObjectStorage {
    private static let query: Bytes = Bytes(
        #"<?xml version="1.0" encoding="utf-8"?><propfind xmlns="DAV:"><prop><getcontentlength/><getetag/></prop></propfind>"#
    )
    private static let notWebDAV: StorageFault = StorageFault(
        "It does not answer as WebDAV does. Check the address: Nextcloud's is https://HOST/remote.php/dav/files/USER/DIRECTORY."
    )

    private let server: MailboxPlace.Server
    private let root: Path
    private let credentials: Credentials?
    private let client: HTTPClient
    /// Basic is sent unasked, which saves a request each time. This is set if the server wants Digest instead.
    private var usesDigest: Bool = false

    init(server: MailboxPlace.Server, root: Path, credentials: Credentials?, client: HTTPClient) {
        (self.server, self.root, self.credentials, self.client) = (server, root, credentials, client)
    }

    func prepare() throws(StorageFault) {
        for shelf in Shelf.allCases { try makeCollection(path(of: shelf)) }
    }

    func list(_ shelf: Shelf) throws(StorageFault) -> [StoredObject]? {
        let response = try send(
            "PROPFIND", path(of: shelf), isCollection: true,
            headers: ["Depth: 1", "Content-Type: application/xml; charset=utf-8"], body: WebDAVStorage.query)
        if [404, 410].contains(response.status) { return nil }
        guard !response.isTooLarge else { throw .crowded }
        guard response.status == 207 else {
            throw response.isSuccess || [405, 501].contains(response.status)
                ? WebDAVStorage.notWebDAV : response.fault
        }
        guard let objects = try StoredObject.list(inMultistatus: response.body) else {
            throw WebDAVStorage.notWebDAV
        }
        return objects
    }

    func get(_ name: String, from shelf: Shelf) throws(StorageFault) -> Bytes? {
        let response = try send("GET", path(of: shelf, name))
        if [404, 410].contains(response.status) { return nil }
        guard response.status == 200 else { throw response.fault }
        return response.body
    }

    func put(_ bytes: Bytes, as name: String, on shelf: Shelf) throws(StorageFault) -> UInt64? {
        let response = try send(
            "PUT", path(of: shelf, name), headers: ["Content-Type: application/octet-stream"], body: bytes)
        if [404, 409].contains(response.status) {
            throw StorageFault("Its directory has gone. It is looked for again by itself.", mayPass: true)
        }
        guard response.isSuccess else { throw response.fault }
        return HTTPResponse.stamp(ofETag: response["etag"])
    }

    func delete(_ name: String, from shelf: Shelf) throws(StorageFault) {
        let response = try send("DELETE", path(of: shelf, name))
        guard response.isSuccess || [404, 410].contains(response.status) else { throw response.fault }
    }

    /// 405 says that it is there already, and 409 that its parent is not.
    private func makeCollection(_ path: Path) throws(StorageFault) {
        var response = try send("MKCOL", path, isCollection: true)
        if [404, 409].contains(response.status), !path.parent.isRoot {
            try makeCollection(path.parent)
            response = try send("MKCOL", path, isCollection: true)
        }
        guard response.isSuccess || response.status == 405 else {
            throw [404, 409, 501].contains(response.status) ? WebDAVStorage.notWebDAV : response.fault
        }
    }

    private func path(of shelf: Shelf, _ name: String = "") -> Path {
        root.appending(Bytes(shelf.rawValue)).appending(Bytes(name))
    }

    private func send(
        _ method: String, _ path: Path, isCollection: Bool = false, headers: [String] = [], body: Bytes? = nil
    ) throws(StorageFault) -> HTTPResponse {
        let url = "\(server.origin)/\(path.bytes.percentEncoded().printable)\(isCollection ? "/" : "")"
        let response = try client.send(
            HTTPClient.Request(
                method: method, url: url, headers: headers, body: body, credentials: credentials,
                usesDigest: usesDigest, followsRedirects: true))
        guard response.status == 401, !usesDigest,
            response["www-authenticate"]?.asciiLowercased.starts(with: "digest".utf8) == true
        else { return response }
        usesDigest = true
        return try send(method, path, isCollection: isCollection, headers: headers, body: body)
    }
}

extension StoredObject {
    /// The files in the answer to a PROPFIND. Nil if it is no such answer.
    package static func list(inMultistatus document: Bytes) throws(StorageFault) -> [StoredObject]? {
        var (objects, isMultistatus) = ([StoredObject](), false)
        var (address, size, tag): (Bytes, Int?, Bytes?) = ([], nil, nil)
        let isWellFormed = try XMLReader.read(document, namespace: "DAV:") { names, text in
            // A property that a resource lacks comes back empty, so the status beside it need not be read.
            switch (names.count, names.last) {
            case (3, "href"): address = text
            case (5, "getcontentlength"): size = UInt32(text.printable).map(Int.init) ?? size
            case (5, "getetag"): tag = text.isEmpty ? tag : text
            case (2, "response"):
                if let size, case let name = Path(address).name.percentDecoded, !name.isEmpty {
                    objects.append(
                        StoredObject(name: name, size: size, stamp: HTTPResponse.stamp(ofETag: tag)))
                }
                (address, size, tag) = ([], nil, nil)
            case (1, "multistatus"): isMultistatus = true
            default: break
            }
        }
        return isWellFormed && isMultistatus ? objects : nil
    }
}
