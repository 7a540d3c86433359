import Basics
import MailboxCore
import Posix

/// A mailbox in a bucket of S3 or its kin, addressed by path. Credentials are only ever those that the person gave.
///
/// A signature holds for one host, so no redirect is followed.
final class S3Storage: ObjectStorage {
    private let server: MailboxPlace.Server
    private let bucket: Bytes
    private let prefix: Path
    private let credentials: Credentials?
    private let client: HTTPClient
    /// A first guess. A server in another region says which.
    private var region: String

    init(
        server: MailboxPlace.Server, bucket: Bytes, prefix: Path, credentials: Credentials?,
        client: HTTPClient
    ) {
        (self.server, self.bucket, self.prefix) = (server, bucket, prefix)
        (self.credentials, self.client) = (credentials, client)
        // Many hosts are named s3.REGION.PROVIDER.
        let labels = server.host.split(separator: ".")
        region = labels.count > 3 && labels[0] == "s3" ? String(labels[1]) : "us-east-1"
    }

    /// A bucket has no directories, and is for its owner to create.
    func prepare() {}

    func list(_ shelf: Shelf) throws(StorageFault) -> [StoredObject]? {
        var query = [
            "list-type": Bytes("2"), "encoding-type": Bytes("url"), "delimiter": [Path.separator],
            "prefix": key(shelf).bytes + [Path.separator],
        ]
        var objects: [StoredObject] = []
        // A page may hold fewer than 1,000 objects, or none.
        for _ in 0..<StorageOperation.mostListed / 100 {
            guard let response = try send("GET", .root, query: query),
                let page = try S3Page(reading: response.body),
                page.token == nil || page.token != query["continuation-token"]
            else { throw StorageFault("It does not answer as S3 does. Check the host and the port.") }
            objects += page.objects
            guard objects.count <= StorageOperation.mostListed else { break }
            guard let token = page.token else { return objects }
            query["continuation-token"] = token
        }
        throw .crowded
    }

    func get(_ name: String, from shelf: Shelf) throws(StorageFault) -> Bytes? {
        try send("GET", key(shelf, name))?.body
    }

    func put(_ bytes: Bytes, as name: String, on shelf: Shelf) throws(StorageFault) -> UInt64? {
        HTTPResponse.stamp(ofETag: try send("PUT", key(shelf, name), body: bytes)?["etag"])
    }

    func delete(_ name: String, from shelf: Shelf) throws(StorageFault) {
        _ = try send("DELETE", key(shelf, name))
    }

    private func key(_ shelf: Shelf, _ name: String = "") -> Path {
        prefix.appending(Bytes(shelf.rawValue)).appending(Bytes(name))
    }

    /// Nil if there is no such key.
    private func send(
        _ method: String, _ key: Path, query parameters: [String: Bytes] = [:], body: Bytes? = nil,
        mayChangeRegion: Bool = true
    ) throws(StorageFault) -> HTTPResponse? {
        let path = "/" + Path(bucket).appending(key).bytes.percentEncoded().printable
        let (query, wallMillis) = (SignatureV4.query(parameters), Now.current().wallMillis)
        let signed = credentials.map {
            SignatureV4(credentials: $0, region: region, wallMillis: wallMillis)
                .headers(method: method, host: server.host, path: path, query: query, body: body ?? [])
        }
        let response = try client.send(
            HTTPClient.Request(
                method: method, url: server.origin + path + (query.isEmpty ? "" : "?" + query),
                headers: (signed ?? []) + (body == nil ? [] : ["Content-Type: application/octet-stream"]),
                body: body))
        if response.isSuccess { return response }
        let error = try S3Error(response)
        if error.code == "NoSuchKey", body == nil { return nil }
        guard mayChangeRegion, let named = error.region, named != region else {
            throw error.fault(at: wallMillis)
        }
        region = named
        return try send(method, key, query: parameters, body: body, mayChangeRegion: false)
    }
}
