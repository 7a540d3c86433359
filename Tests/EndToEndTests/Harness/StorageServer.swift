import Basics
import Foundation
import MailboxStorage
import Posix
import Testing

/// A real WebDAV or S3 server on loopback, which ends with the test.
struct StorageServer {
    enum Kind: CaseIterable { case apache, rclone, minio }

    static let credentials = Credentials(user: Bytes("someone"), password: Bytes("pass wörd:1"))
    /// `Config/minio` prints it.
    static let minio = ProcessInfo.processInfo.environment["NOTEFOLDER_MINIO"]
    static let kinds = Kind.allCases.filter { $0 != .minio || minio != nil }

    let kind: Kind
    let port = Computer.freePort()
    /// Apache's, with a certificate of its own making.
    let securePort = Computer.freePort()
    let directory: Path
    private(set) var job: Job?

    var data: Path { directory / "data" }
    var certificate: Path { directory / "certificate.pem" }
    var origin: String { "http://127.0.0.1:\(port)" }

    /// Its path has spaces, accents, and characters that URLs and signatures treat specially.
    var place: String { (kind == .minio ? "s3+\(origin)/bucket" : origin) + "/Mes nötes/a+b=c&d (1)" }

    /// One line for each that Apache has answered: the method, the status and the bytes received.
    var requests: [[Substring]] {
        ((try? TestFiles.read(directory / "access.log")) ?? []).asText.split(separator: "\n").map {
            $0.split(separator: " ")
        }
    }

    init(_ kind: Kind, in world: World) throws {
        self.kind = kind
        directory = world.root / "server-\(port)"
        try Files.makeDirectories(data / "bucket")
        let (user, password) = (
            StorageServer.credentials.user.asText, StorageServer.credentials.password.asText
        )
        var environment = ["PATH": ProcessInfo.processInfo.environment["PATH"] ?? "", "HOME": "\(directory)"]
        let words: [any ByteSource]
        switch kind {
        case .rclone:
            words = [
                "rclone", "serve", "webdav", data, "--addr", "127.0.0.1:\(port)", "--user", user, "--pass",
                password, "--config", "/dev/null",
            ]
        case .minio:
            environment.merge([
                "MINIO_ROOT_USER": user, "MINIO_ROOT_PASSWORD": password, "MINIO_UPDATE": "off",
                "MINIO_BROWSER": "off",
                "MINIO_REGION": "elsewhere-1", "MINIO_CI_CD": "1",
            ]) { $1 }
            words = [
                try #require(StorageServer.minio), "server", "--quiet", "--address", "127.0.0.1:\(port)",
                data,
            ]
        case .apache:
            try configureApache(user: user, password: password, in: world)
            words = ["/usr/sbin/apache2", "-X", "-f", directory / "httpd.conf"]
        }
        let job = try world.spawn(words, environment: environment)
        self.job = job
        let probe =
            ["curl", "-s", "--noproxy", "*", "-o", "/dev/null"]
            + (kind == .minio ? ["-f", "\(origin)/minio/health/cluster"] : [origin])
        try wait(for: "\(kind) to answer: \(job.errors)") { try world.spawn(probe).finish().status == 0 }
    }

    func admit(_ machine: Computer) {
        machine.environment["NOTEFOLDER_MAILBOX_USER"] = StorageServer.credentials.user.asText
        machine.environment["NOTEFOLDER_MAILBOX_PASSWORD"] = StorageServer.credentials.password.asText
    }

    private func configureApache(user: String, password: String, in world: World) throws {
        let modules =
            "mpm_event authn_core authn_file authz_core authz_user auth_basic auth_digest alias headers dav dav_fs ssl"
        try Files.makeDirectories(data / "digest")
        try TestFiles.write(
            directory / "httpd.conf",
            Bytes(
                modules.split(separator: " ").map {
                    "LoadModule \($0)_module /usr/lib/apache2/modules/mod_\($0).so\n"
                }.joined() + """
                    ServerRoot \(directory)
                    ServerName 127.0.0.1
                    Listen 127.0.0.1:\(port)
                    Listen 127.0.0.1:\(securePort)
                    User #65534
                    Group #65534
                    PidFile pid
                    DefaultRuntimeDir .
                    ErrorLog error.log
                    CustomLog access.log "%m %>s %{Content-Length}i"
                    DocumentRoot \(data)
                    DavLockDB \(directory)/locks
                    Redirect 307 /moved /new
                    Redirect 507 /full
                    Redirect 503 /busy
                    Header always set Retry-After 100 "expr=%{REQUEST_STATUS} == 503"
                    <Directory \(data)>
                        Dav On
                        AuthType Basic
                        AuthName notes
                        AuthUserFile \(directory)/basic
                        Require valid-user
                    </Directory>
                    <Directory \(data)/digest>
                        AuthType Digest
                        AuthUserFile \(directory)/digest
                    </Directory>
                    <VirtualHost 127.0.0.1:\(securePort)>
                        SSLEngine on
                        SSLCertificateFile \(certificate)
                        SSLCertificateKeyFile \(directory)/key.pem
                        Redirect 307 /down \(origin)/down
                    </VirtualHost>

                    """))
        let script = """
            cd "$0"
            openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1
            echo "$1:{SHA}$(printf %s "$2" | openssl sha1 -binary | base64)" >basic
            echo "$1:notes:$(printf %s "$1:notes:$2" | md5sum | cut -c1-32)" >digest
            chmod -R a+rwX .
            """
        try world.execute("sh", "-ec", script, directory, user, password)
    }
}
