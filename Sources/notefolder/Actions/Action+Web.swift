import Basics
import FolderAPI
import FolderWeb
import NoteFolderKit
import Posix

extension Action {
    /// The first word of the command line by which `watch` starts the server. People never type it.
    static let webServerWord: Bytes = Bytes("__web")

    /// Writes one line for `watch`: an empty one once it listens, or else why it cannot.
    static func serveWeb(for folder: Bytes) throws {
        do {
            let home = try FolderHome(path: Path(folder))
            try WebServer(
                root: home.path, store: WebStore(directory: home.webDirectory), sockets: home.socketPaths
            ).run {
                try Terminal.output.write([0x0A])
            }
        } catch {
            try Terminal.output.write(Bytes("\(error)\n"))
        }
    }

    func web() throws {
        let action = invocation.operand(0)?.printable
        try checkWebWords(for: action)
        let place = try locate()
        guard place.home.isSetUp else {
            throw Failure("\(place.folder) is not a notes folder. Start it with `notefolder watch` first.")
        }
        let store = WebStore(directory: place.home.webDirectory)
        switch action {
        case "devices": try listBrowsers(store.doorman().devices)
        case "revoke":
            let name = try store.changeDoorman { try $0.revoke(invocation.operand(1) ?? []) }.name
            try report(["name": .string(name)] as JSON, as: ["\(name.printable) is signed out."])
        case "off":
            try Files.remove(place.home.webSwitchPath)
            if place.home.isWatched { _ = try place.perform(WebRequest { $0.restarts = true }) }
            if try store.settings() != nil {
                try store.changeDoorman { $0.forgetLinks() }
                _ = try store.changeSettings {
                    ($0.servesNetwork, $0.ownAddress, $0.ownCertificate, $0.ownKey) = (false, nil, nil, nil)
                }
            }
            try report(
                ["serving": false] as JSON,
                as: ["The web app is off. Its browsers stay signed in, for when it is on again."])
        default: try turnWebOn(in: place, store: store)
        }
    }

    private func checkWebWords(for action: String?) throws(UsageError) {
        func require(_ holds: Bool, _ cause: String) throws(UsageError) {
            if !holds { throw UsageError(cause, in: invocation.command) }
        }
        let given = invocation.command?.options.first(where: invocation.has)
        try require(
            action == nil || given == nil, "`web \(action ?? "")` has no option \(given?.name ?? "").")
        try require(
            (action == "revoke") == (invocation.operand(1) != nil),
            "A NAME goes with `web revoke`, which needs one.")
        let hasCertificate = invocation.has(.certificate)
        try require(
            hasCertificate == invocation.has(.key)
                && hasCertificate == (invocation.has(.lan) && invocation.has(.url)),
            "A certificate of your own takes all of --lan, --url, --certificate and --key. A proxy takes --url alone."
        )
        try require(
            invocation[.url].map { WebSettings.origin(typed: $0) != nil } ?? true,
            "--url takes https://HOST or https://HOST:PORT.")
        try require(
            invocation[.port].map { WebSettings.ports.contains(Int($0.printable) ?? 0) } ?? true,
            "--port takes a number up to \(WebSettings.ports.upperBound).")
    }

    private func turnWebOn(in place: Place, store: WebStore) throws {
        let (before, wasOn) = (try store.settings(), try Files.info(place.home.webSwitchPath) != nil)
        let settings = try store.changeSettings { settings in
            settings.port = invocation[.port].flatMap { Int($0.printable) } ?? settings.port
            guard invocation.has(.lan) || invocation.has(.url) else { return }
            settings.servesNetwork = invocation.has(.lan)
            // Another `--lan` is for another phone, and keeps the certificate that the first has.
            guard invocation.has(.url) || settings.ownCertificate == nil else { return }
            settings.ownAddress = invocation[.url].flatMap(WebSettings.origin)
            (settings.ownCertificate, settings.ownKey) = (
                invocation[.certificate].map(place.absolute), invocation[.key].map(place.absolute)
            )
        }
        try Files.write([], to: place.home.webSwitchPath)
        if place.home.isWatched {
            do {
                _ = try place.perform(WebRequest { $0.restarts = settings != before })
            } catch {
                // What was being served goes on being served.
                if let before { _ = try store.changeSettings { $0 = before } }
                if !wasOn { try Files.remove(place.home.webSwitchPath) }
                _ = try? place.perform(WebRequest { $0.restarts = true })
                throw error
            }
        } else {
            console.complain(
                "Nothing is watching \(place.folder). The link works once `notefolder watch` runs.")
        }
        let fragment = "/#key=" + (try store.changeDoorman { $0.makeLink(at: Now.current().wallMillis) })
        let isForPhone = invocation.has(.lan) || invocation.has(.url)
        let link = (isForPhone ? settings.outsideAddress : settings.loopbackAddress) + fragment
        guard !wantsJSON else { return try console.print(json: ["url": JSON(link)]) }
        if isForPhone { try printQRCode(of: link) }
        var lines: [Line] = [Line(link, .bold), "This link signs one browser in, once, within ten minutes."]
        if isForPhone, settings.usesAuthority {
            lines += advice(for: settings, in: store, fragment: fragment)
        }
        try console.print(lines)
    }

    private func printQRCode(of link: String) throws {
        guard let lines = QRCode.lines(for: link) else {
            return console.complain(
                "A QR code needs the package libqrencode4. Install it, or send the link to your phone.")
        }
        // Black on white whatever the terminal's colours are, since not every camera reads the reverse.
        let (start, end) = console.usesColor ? ("\u{1B}[38;5;16;48;5;231m", "\u{1B}[0m") : ("", "")
        try console.write(Bytes(lines.map { start + $0 + end + "\n" }.joined()))
    }

    private func advice(for settings: WebSettings, in store: WebStore, fragment: String) -> [Line] {
        let addresses = ((try? NetworkInterface.all()) ?? []).filter { !$0.isLoopback }.flatMap(\.addresses)
        var lines: [Line] = [
            "",
            "The phone warns about the certificate at first. Go on, and the app offers one to install, which ends",
            "the warnings and lets it open offline.",
        ]
        if let fingerprint = Authority.fingerprint(in: store, settings: settings) {
            lines += ["Before you trust it, check that its SHA-256 fingerprint is", Line("  " + fingerprint)]
        }
        if let ip = addresses.first(where: { !$0.isIPv6 })?.host {
            lines += [
                "If the phone cannot find the name, this works online:",
                Line("  https://\(ip):\(settings.networkPort)\(fragment)"),
            ]
        }
        return lines
    }

    private func listBrowsers(_ devices: [Doorman.Device]) throws {
        let views = console.views
        let json = devices.map {
            ["name": .string($0.name), "signedIn": $0.signedIn.json, "lastSeen": $0.lastSeen.json] as JSON
        }
        try report(
            ["devices": .array(json)] as JSON,
            as: views.listing(
                ["BROWSER", "SIGNED IN", "LAST SEEN"],
                devices.map {
                    [
                        Line($0.name), Line(views.clock.shown($0.signedIn)),
                        Line(views.clock.shown($0.lastSeen)),
                    ]
                },
                orElse: "No browser is signed in. `notefolder web` prints a link for one."))
    }
}
