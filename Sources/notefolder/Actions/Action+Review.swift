import Basics
import FolderAPI
import Posix

extension Action {
    func review(_ command: Command) throws {
        if invocation.has(.keep) && subject != Bytes("reverse") {
            throw UsageError("--keep goes with `review reverse ID`.", in: command)
        }
        if invocation.has(.step) && (wantsJSON || !subject.isEmpty) {
            throw UsageError(
                "--step goes through the whole list, so it takes no ID and no --json.", in: command)
        }
        if invocation.has(.step) && !Terminal.input.isTerminal {
            throw Failure(
                "--step asks questions, so it needs a terminal. Use `notefolder review accept ID` or "
                    + "`notefolder review reverse ID`.")
        }
        let place = try locate()
        let review = Review(
            views: console.views, list: { try place.perform(ReviewRequest()) },
            settle: { try place.perform($0) })
        if invocation.has(.step) {
            return try review.step(show: console.print) { question in
                try console.pose(question)
                return console.readAnswer()
            }
        }
        let (reply, lines) = try review.carryOut(request(in: place), id: invocation.operands.last)
        try report(reply.json, as: lines)
    }
}
