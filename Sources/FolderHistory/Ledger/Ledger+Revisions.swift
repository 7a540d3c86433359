import Basics
import NoteStore
import SyncCore
import TextMerge

/// Passing edits between two histories that share no id.
extension Ledger {
    /// What leads from a version to a later one. From the empty version, it is the whole text.
    package func revision(of note: Entry, from old: Version, to new: Version) throws -> Revision {
        let after = try content(of: note, at: new)
        guard old != .empty else { return Revision(whole: after) }
        let document = try document(of: note)
        let isTyped = document.changes(in: new, notIn: old).allSatisfy(\.isKeystroke)
        return try Revision(
            from: content(of: note, at: old), to: after,
            typing: isTyped ? Ledger.trusting { try document.delta(from: old, to: new) } : nil)
    }

    /// Records an edit that was made in another history. The changes follow from the arguments alone, so two machines
    /// that do this write the same.
    /// - Parameter typing: How it was typed, if it was.
    /// - Returns: The version that has exactly `content`.
    package func revise(
        _ note: Entry, to content: Bytes, typing: TextDelta?, on base: Version, by signature: Signature,
        rules: MergeRules
    ) throws -> Version {
        let (slot, author, time) = (try slot(of: note), signature.author.bytes, signature.timeMillis)
        var version = base
        func log(_ make: () throws -> [Change]) throws {
            let changes = try Ledger.trusting(make)
            try record(.edit(changes), about: note)
            version = Version(changes.suffix(1).map(\.id))
        }
        if let typing, rules == .format2, base != .empty {
            let delta = typing.fitted(
                from: try Ledger.trusting { try slot.document.text(at: base) }, to: content)
            try log { try slot.document.type(delta, on: base, author: author, timeMillis: time) }
            if try self.content(of: note, at: version) == content { return version }
        }
        try log {
            try slot.document.change(
                to: content, on: version, author: author, timeMillis: time,
                message: typing == nil ? [] : Bytes(Change.typingMessage), rules: rules)
        }
        return version
    }
}

extension TextDelta {
    /// Itself, if it leads from the text to the file's content. Two histories may differ in what no file shows, such as a
    /// last newline, and then it is found by comparing.
    fileprivate func fitted(from text: Bytes, to content: Bytes) -> TextDelta {
        let plain = NoteText.plain(content)
        if splices.fit(length: text.count),
            [plain, plain + [0x0A]].contains(NoteText.plain(splices.applied(to: text)))
        {
            return self
        }
        let isEnded = plain.last ?? 0x0A == 0x0A
        return TextDelta(Splice.between(text, and: plain + (isEnded ? [] : [0x0A])), hasFinalNewline: isEnded)
    }
}
