import Basics

extension Action {
    func doctor() throws {
        var (checks, failures): ([JSON], Int) = ([], 0)
        for (name, check) in try Doctor(of: locate()).checks {
            if !wantsJSON { console.progress("Checking \(name)…") }
            for finding in Doctor.findings(of: check) {
                checks.append(finding.json(check: name))
                if finding.verdict == .failed { failures += 1 }
                if !wantsJSON { try console.print(finding.lines(check: name)) }
            }
        }
        if wantsJSON { try console.print(json: ["ok": JSON(failures == 0), "checks": .array(checks)]) }
        if failures > 0 {
            throw Failure("\(counted(failures, "check")) failed. Each says how to mend it.")
        }
    }
}
