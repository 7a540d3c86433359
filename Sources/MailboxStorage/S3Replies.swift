import Basics
import MailboxCore

/// One page of the answer to ListObjectsV2, asked for with `encoding-type=url`.
package struct S3Page {
    package private(set) var objects: [StoredObject] = []
    /// What to ask for the next page with. Nil on the last.
    package private(set) var token: Bytes?

    /// Nil if the document is no such page.
    package init?(reading document: Bytes) throws(StorageFault) {
        var (objects, token, isTruncated, isPage) = ([StoredObject](), Bytes(), false, false)
        var fields: [String: Bytes] = [:]
        let isWellFormed = try XMLReader.read(document) { names, text in
            switch (names.count, names.last) {
            case (3, let name?) where ["Key", "Size", "ETag"].contains(name): fields[name] = text
            case (2, "Contents"):
                if let key = fields["Key"], let size = UInt32(fields["Size"]?.printable ?? "") {
                    objects.append(
                        StoredObject(
                            name: Path(key.percentDecoded).name, size: Int(size),
                            stamp: HTTPResponse.stamp(ofETag: fields["ETag"])))
                }
                fields = [:]
            case (2, "NextContinuationToken"): token = text
            case (2, "IsTruncated"): isTruncated = text == Bytes("true")
            case (1, "ListBucketResult"): isPage = true
            default: break
            }
        }
        guard isWellFormed, isPage, !isTruncated || !token.isEmpty else { return nil }
        (self.objects, self.token) = (objects, isTruncated ? token : nil)
    }
}

/// What S3 says of a request that failed. The code tells more than the status does.
package struct S3Error {
    private let response: HTTPResponse
    private let fields: [String: String]

    package init(_ response: HTTPResponse) throws(StorageFault) {
        var fields: [String: String] = [:]
        _ = try XMLReader.read(Bytes(response.body.prefix(64 << 10))) { names, text in
            if names.count == 2, names[0] == "Error" { fields[names[1]] = text.prefix(200).printable }
        }
        (self.response, self.fields) = (response, fields)
    }

    var code: String? { fields["Code"] }

    /// Where the server says that the bucket is.
    var region: String? {
        (fields["Region"] ?? response["x-amz-bucket-region"]?.printable).flatMap { name in
            (1...64).contains(name.count) && name.utf8.allSatisfy { $0.isLetterOrDigit || $0 == 0x2D }
                ? name : nil
        }
    }

    package func fault(at wallMillis: Int64) -> StorageFault {
        switch code ?? "" {
        case "NoSuchBucket", "InvalidBucketName":
            return StorageFault("There is no such bucket. Create it, or check its name.")
        case "InvalidAccessKeyId", "SignatureDoesNotMatch", "ExpiredToken", "InvalidToken":
            return StorageFault(
                "The access key or its secret, given as the user and password, is wrong. Run `notefolder mailbox add` for it again, with the right ones."
            )
        case "RequestTimeTooSkewed":
            let minutes = response.dateMillis.map { Int(abs($0 - wallMillis) / 60_000) }
            let amount = minutes.map { "by \(counted($0, "minute"))" } ?? "too much"
            return StorageFault("This machine's clock and the server's differ \(amount). Set the clock.")
        case "PermanentRedirect", "TemporaryRedirect":
            let host = fields["Endpoint"].map { ": \($0)" } ?? ""
            return StorageFault(
                "The bucket is served by another host\(host). Add it by the host of its region, as s3+https://HOST/BUCKET/PREFIX."
            )
        case "RequestTimeout", "OperationAborted", "IncompleteBody", "XAmzContentSHA256Mismatch":
            return StorageFault("A request was cut short. It is tried again by itself.", mayPass: true)
        case let code where code.contains("Quota") || code.contains("StorageFull"): return .overQuota
        case let code where !code.isEmpty && [400, 404, 409, 501].contains(response.status):
            return StorageFault("The server answered \(code): \(fields["Message"] ?? "") Check the address.")
        default: return response.fault
        }
    }
}
