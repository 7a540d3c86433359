import Basics
import MailboxCore
import Testing

@testable import MailboxStorage

private func response(_ status: Int, _ headers: [String] = [], code: String? = nil) -> HTTPResponse {
    var response = HTTPResponse()
    response.status = status
    for line in headers { response.add(header: Bytes(line + "\r\n")) }
    response.body = Bytes(
        code.map { "<Error><Code>\($0)</Code><Endpoint>b.s3.example</Endpoint></Error>" } ?? "")
    return response
}

struct ProtocolTests {
    /// The listing example of the S3 API reference, "Signature Calculations for the Authorization Header".
    @Test func aSignatureMatchesThePublishedExample() {
        let credentials = Credentials(
            user: Bytes("AKIAIOSFODNN7EXAMPLE"), password: Bytes("wJalrXUtnFEMI/K7MDENG/bPxRfiCYEXAMPLEKEY"))
        let moment = CalendarTime(year: 2013, month: 5, day: 24).wallMillis
        let headers = SignatureV4(credentials: credentials, region: "us-east-1", wallMillis: moment).headers(
            method: "GET", host: "examplebucket.s3.amazonaws.com", path: "/",
            query: SignatureV4.query(["prefix": Bytes("J"), "max-keys": Bytes("2")]), body: [])
        #expect(
            headers.last?.hasSuffix(
                "Signature=34b48302e7b5fa45bde8084f4b7868a86f0a534bc59db6670ed5711ef69dc6f7") == true)
    }

    @Test(arguments: [
        ("/media//stick/", "/media/stick"),
        ("HTTPS://Cloud.Example/dav/a%20b/", "https://cloud.example/dav/a b"),
        ("http://[::1]:8080", "http://[::1]:8080/"),
        ("s3+https://h/b/café 100%/", "s3+https://h/b/café 100%25"),
    ]) func aPlaceHasOneSpelling(typed: String, spelling: String) throws {
        #expect(try MailboxPlace(parsing: Bytes(typed)).spelling == Bytes(spelling))
    }

    @Test(arguments: [
        "stick", "ftp://h/x", "https://u:secret@h/x", "s3+https://h", "https:///x", "https://h/a/../b",
        "https://h/x?y", "https://h\r\nX: y/",
    ])
    func aWrongPlaceIsRefusedWithoutShowingAPassword(typed: String) {
        let failure = #expect(throws: Failure.self) { try MailboxPlace(parsing: Bytes(typed)) }
        #expect(failure?.description.contains("secret") == false)
    }

    @Test func retryAfterIsSecondsOrADateOnTheServersClock() {
        let date = "Date: Sun, 06 Nov 1994 08:49:37 GMT"
        let waits = [
            "120", "Sun, 06 Nov 1994 08:50:07 GMT", "Sat, 05 Nov 1994 08:50:07 GMT", "999999999", "soon",
        ].map {
            response(503, [date, "retry-AFTER: \($0)"]).fault.retryAfterMillis
        }
        #expect(waits == [120_000, 30_000, 0, 3_600_000, 0])
    }

    @Test(arguments: [
        (404, "NoSuchBucket", "no such bucket", false), (403, "SignatureDoesNotMatch", "secret", false),
        (403, "RequestTimeTooSkewed", "by 20 minutes", false),
        (400, "XMinioAdminBucketQuotaExceeded", "quota", false),
        (301, "PermanentRedirect", "b.s3.example", false), (403, "AccessDenied", "denied", false),
        (503, "SlowDown", "busy", true), (400, "RequestTimeout", "cut short", true),
        (500, "InternalError", "failing", true),
    ]) func anS3ErrorNamesItsCause(status: Int, code: String, words: String, mayPass: Bool) throws {
        let fault = try S3Error(response(status, ["Date: Thu, 01 Jan 1970 00:20:00 GMT"], code: code)).fault(
            at: 0)
        #expect(fault.message.contains(words) && fault.mayPass == mayPass)
    }

    @Test func aMultistatusIsReadByNamespaceAndWithoutEntities() throws {
        func document(_ prefix: String = "") -> Bytes {
            Bytes(
                prefix + """
                    <multistatus xmlns="DAV:" xmlns:o="other"><response><href>/log/</href>
                    <propstat><prop><getcontentlength/></prop><status>HTTP/1.1 404 Not Found</status></propstat></response>
                    <response><href>
                      https://h/a%20b/log/x%2Dy </href><propstat><prop><getcontentlength>7</getcontentlength>
                    <o:getcontentlength>9</o:getcontentlength></prop></propstat><propstat><prop><getetag/></prop></propstat>
                    </response></multistatus>
                    """)
        }
        #expect(
            try StoredObject.list(inMultistatus: document()) == [
                StoredObject(name: Bytes("x-y"), size: 7, stamp: nil)
            ])
        for wrong in [
            document("<!DOCTYPE multistatus [<!ENTITY a \"b\">]>"), document().dropLast(3), Bytes("<html/>"),
        ] {
            #expect(try StoredObject.list(inMultistatus: wrong) == nil)
        }
    }
}
