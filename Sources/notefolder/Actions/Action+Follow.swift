import Basics
import FolderAPI
import Glibc
import Posix

extension Action {
    /// `status --follow`. It draws on the ordinary screen and changes no mode of the terminal, so that there
    /// is nothing to put back, however it ends.
    func follow(_ request: StatusRequest, in place: Place) throws {
        for number in [SIGINT, SIGTERM] { signal(number) { _ in _exit(0) } }

        let redraws = console.isInteractive && !wantsJSON
        var lastReply = try place.perform(request)
        if redraws {
            try console.write(Bytes(repeating: 0x0A, count: Terminal.output.size?.rows ?? 24))
        } else {
            try report(lastReply, as: console.views.status(lastReply))
        }
        while !Terminal.output.isAbandoned {
            let reply = Result { try place.perform(request) }
            if redraws {
                try console.write(frame(of: reply))
            } else if let reply = try? reply.get(), reply.timeless != lastReply.timeless {
                try report(reply, as: [""] + console.views.status(reply))
                lastReply = reply
            }
            ThisProcess.sleep(millis: 500)
        }
    }

    /// A failure is shown and outlasted, since `watch` may only be restarting.
    private func frame(of reply: Result<Status, any Error>) -> Bytes {
        let size = Terminal.output.size ?? (80, 24)
        let lines: [Line] =
            switch reply {
            case .success(let status): console.views.status(status)
            case .failure(let error): Line.paragraph("\(error)", columns: size.columns)
            }
        // The last row stays empty for the cursor. Each row is placed by number, so none can scroll the screen.
        let rows = Line.fitting(lines, columns: size.columns, rows: size.rows - 1) + [""]
        let inColor = console.usesColor
        let drawn = rows.enumerated().map { index, row in
            "\u{1B}[\(index + 1);1H" + row.rendered(inColor: inColor)
                + (row.width < size.columns ? "\u{1B}[K" : "")
        }
        return Bytes(drawn.joined() + "\u{1B}[J\u{1B}[\(size.rows);1H")
    }
}

extension Status {
    /// A connected machine is seen anew every second, which is no news.
    fileprivate var timeless: Status {
        var status = self
        for index in peers.indices where peers[index].isConnected { status.peers[index].lastSeen = nil }
        return status
    }
}
