import Basics
import NoteStore
import SyncCore
import TextMerge

/// In format 1, takes out the letters that a merge with this machine's typing has doubled. In a note that is open,
/// `LiveNote` does that along with its next save. This is for those whose editors have gone by the time of the merge.
/// In either, it lists the lines whose doubled letters cannot safely be taken out.
enum EchoRemover {
    /// Of the lines of one merge or save. Typing touches few.
    static let mostListed: Int = 32

    /// - Parameter millis: See `Document.contentWithoutEchoes`.
    /// - Returns: Nil if there is nothing to take out.
    static func content(of note: Entry, in ledger: Ledger, typedSince millis: Int64) throws -> Bytes? {
        let document = try ledger.document(of: note)
        // On a base that was only guessed, letters may be alike by chance.
        guard
            !document.version.heads.contains(where: {
                document.change($0)?.message == Bytes(SaveMark.revival)
            })
        else { return nil }
        return document.contentWithoutEchoes(ofTypingBy: ledger.context.machine.id.bytes, since: millis)
    }

    /// - Parameter since: For a note that is open, from when a save counts as typing.
    static func work(on note: Entry, in ledger: Ledger, openSince since: Int64?) throws {
        if let content = try content(of: note, in: ledger, typedSince: since ?? .max) {
            if since == nil { try ledger.edit(note, to: content, message: Change.typingMessage) }
        } else {
            try list(in: note, of: ledger, typedSince: since ?? .max)
        }
    }

    private static func list(in note: Entry, of ledger: Ledger, typedSince millis: Int64) throws {
        let lines = try ledger.document(of: note).linesWithEchoes(
            ofTypingBy: ledger.context.machine.id.bytes, since: millis)
        guard !lines.isEmpty else { return }
        // A guess points into the text of a save.
        let save = try ledger.edit(note, to: ledger.content(of: note), message: Change.typingMessage)
        try ledger.listEchoes(inLines: lines, of: save, in: note)
    }
}

extension Ledger {
    /// Lists the lines that a save has changed, whose letters some keystrokes may repeat.
    package func listEchoes(inLinesOf save: Change, in note: Entry) throws {
        let old = NoteText.plain(try content(of: note, at: save.parents))
        let new = NoteText.plain(try content(of: note, at: Version([save.id])))
        let lines = TextDiff.lines(from: old, to: new).prefix(EchoRemover.mostListed).flatMap {
            CrossedLines.lines($0.new, of: new)
        }
        try listEchoes(inLines: lines, of: save, in: note)
    }

    func listEchoes(inLines lines: [Int], of save: Change, in note: Entry) throws {
        for line in lines.prefix(EchoRemover.mostListed) {
            let subject = Guess.Subject.echo(save: save.id, line: line)
            try add(Guess(note: note.id, subject: subject, signature: context.signature))
        }
    }
}
