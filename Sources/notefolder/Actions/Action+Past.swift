import Basics
import FolderAPI
import NoteFolderKit
import Posix

extension Action {
    /// Shows what taking the changes back comes to, and does it if the person agrees.
    func rewind(_ request: RewindRequest, in place: Place) throws {
        var request = request
        if !wantsJSON { console.progress("Going through the history…") }
        if !invocation.has(.yes) {
            request.isDryRun = true
            let plan = try place.perform(request)
            guard !plan.changes.isEmpty else { return try report(plan, as: console.views.rewinding(plan)) }
            let lines = console.views.rewinding(plan)
            if wantsJSON {
                try Terminal.errors.write(Bytes(lines.map { $0.rendered(inColor: false) + "\n" }.joined()))
            } else {
                try console.page(console.bytes(of: lines))
            }
            guard let answer = try console.ask("Go ahead, on every machine? [y/N]") else {
                throw Failure("Nothing was changed. Add --yes to do what is listed.")
            }
            guard ["y", "yes"].contains(answer.lowercased()) else { throw Failure("Nothing was changed.") }
            (request.isDryRun, request.plan) = (false, plan.plan)
        }
        let started = Now.current().wallMillis
        let reply = try place.perform(request)
        let time =
            CalendarTime(wallMillis: started).rfc3339.dropLast()
            + ".\(String(1000 + started % 1000).dropFirst())Z"
        let redo: [Line] =
            reply.changes.isEmpty
            ? []
            : [
                "To take this back in turn: notefolder undo --since \(time) --by \(try place.perform(StatusRequest()).name.shellWord)"
            ]
        try report(reply, as: console.views.rewinding(reply, listing: invocation.has(.yes)) + redo)
    }

    /// A path may name a note or a directory, and either may be gone from the disk.
    func restore(_ request: RestoreRequest, in place: Place) throws {
        let isDirectory = (try? Files.info(place.folder.appending(request.note)))?.isDirectory == true
        guard let moment = request.at.wallMillis else {
            guard !isDirectory || request.at.typed == nil else {
                throw UsageError(
                    "For a directory, --at takes a time such as 2h or 2026-12-01.", in: invocation.command)
            }
            try performAndReport(request, in: place)
            return
        }
        var rewinding = RewindRequest { ($0.path, $0.afterMillis) = (request.note, moment) }
        guard !isDirectory else { return try rewind(rewinding, in: place) }
        do {
            try performAndReport(request, in: place)
        } catch let failure as Failure {
            rewinding.isDryRun = true
            guard let plan = try? place.perform(rewinding), !plan.changes.isEmpty,
                !plan.changes.contains(where: { $0.path == request.note })
            else { throw failure }
            rewinding.isDryRun = false
            try rewind(rewinding, in: place)
        }
    }

    func export() throws {
        let place = try locate()
        var shownMillis: Int64 = 0
        let reply = try GitExport.write(place.home, to: place.absolute(subject)) { done, total in
            guard !wantsJSON, case let now = Now.current().uptimeMillis, now - shownMillis >= 100 else {
                return
            }
            shownMillis = now
            console.progress("Exporting \(grouped(done)) of \(counted(total, "file"))…")
        }
        try report(reply, as: console.views.exported(reply))
    }
}
