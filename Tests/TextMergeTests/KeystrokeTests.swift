import Basics
import Testing

@testable import TextMerge

struct KeystrokeTests {
    private func start(_ text: String) throws -> Document {
        var document = Document()
        try document.change(to: Bytes(text), author: [], timeMillis: 0)
        return document
    }

    private func type(_ letters: String, at offset: Int, in document: inout Document, by author: String)
        throws
    {
        for (index, letter) in letters.utf8.enumerated() {
            let delta = TextDelta([Splice(offset + index..<offset + index, [letter])], hasFinalNewline: true)
            _ = try document.type(delta, on: document.version, author: Bytes(author), timeMillis: 1)
        }
    }

    @Test(arguments: 0..<60) func aDiffByLettersErasesNoMoreThanWasErased(seed: Int) {
        var random = SeededRandom(seed: seed)
        let start: [Character] = "Grüße aus dem Süden, 你好 and 𐐀 more".map { $0 }
        var (typed, erasedBytes) = (start, 0)
        for _ in 0..<6 {
            let offset = Int.random(in: 0..<typed.count, using: &random)
            if Int.random(in: 0..<3, using: &random) == 0 {
                erasedBytes += typed.remove(at: offset).utf8.count
            } else {
                typed.insert("xyQ \nλ".randomElement(using: &random)!, at: offset)
            }
        }
        let (old, new) = (Bytes("top\n\(String(start))\nend\n"), Bytes("top\n\(String(typed))\nend\n"))
        let splices = TextDiff.letters(from: old, to: new)
        #expect(splices.applied(to: old) == new)
        #expect(splices.reduce(0) { $0 + $1.range.count } <= erasedBytes)
    }

    /// Keystrokes by three authors, and now and then a save, each on whatever its author has heard of.
    @Test(arguments: 0..<150) func deltasLeadFromAnyVersionToALaterOne(seed: Int) throws {
        var random = SeededRandom(seed: seed)
        var copies = Array(repeating: try start("one two\nthree four\nfive six\n"), count: 3)
        var earlier = copies.map { [$0.version] }
        for step in 0..<50 {
            let (own, other) = (Int.random(in: 0..<3, using: &random), Int.random(in: 0..<3, using: &random))
            let text = try copies[own].text(at: copies[own].version)
            let offset = Int.random(in: 0..<text.count, using: &random)
            switch Int.random(in: 0..<12, using: &random) {
            case 0...3: try copies[own].merge(copies[other])
            case 4 where seed % 2 == 0:
                let saved = [Splice(offset..<offset, Bytes(" w\(step) "))].applied(to: text)
                try copies[own].change(to: saved, author: [UInt8(own)], timeMillis: 0, rules: .format2)
            default:
                let splice =
                    step % 4 == 0 && offset < text.count - 1
                    ? Splice(offset..<offset + 1) : Splice(offset..<offset, [Bytes("ab \n")[step % 4]])
                _ = try copies[own].type(
                    TextDelta([splice], hasFinalNewline: true), on: copies[own].version, author: [UInt8(own)],
                    timeMillis: 1)
                #expect(copies[own].content == [splice].applied(to: text))
            }
            let (document, old) = (copies[own], try #require(earlier[own].randomElement(using: &random)))
            #expect(
                try document.delta(from: old, to: document.version).splices.applied(
                    to: document.text(at: old)) == document.content)
            earlier[own].append(document.version)
        }
        var (forwards, backwards) = (Document(), Document())
        for copy in copies { try forwards.merge(copy) }
        for copy in copies.reversed() {
            let packed = PackedChanges(copy.changes(since: .empty)).encoded()
            for change in try PackedChanges(decoding: packed).changes {
                try backwards.apply(Change(decoding: change.encoded()))
            }
        }
        #expect(forwards.version == backwards.version && forwards.content == backwards.content)
        #expect(try Document(loading: forwards.saved()).content == forwards.content)
        if seed % 2 == 1 { #expect(forwards.content == forwards.rawText && forwards.conflicts.isEmpty) }
    }

    /// Each keystroke is made on one of the latest few versions, and the tail is cut again whenever it can be.
    @Test(arguments: 0..<40) func aTailReadsAsTheWholeHistoryDoes(seed: Int) throws {
        var random = SeededRandom(seed: seed)
        var whole = try start("one two\r\nthree four\r\n")
        var (tail, recent, cuts) = (whole, [whole.version], 0)
        for step in 0..<200 {
            let base = try #require(recent.suffix(step % 16 < 8 ? 1 : 4).randomElement(using: &random))
            let offset = Int.random(in: 0..<(try whole.length(at: base)), using: &random)
            let splice =
                step % 3 == 0 ? Splice(offset..<offset + 1) : Splice(offset..<offset, Bytes("\(step)"))
            let changes = try whole.type(
                TextDelta([splice], hasFinalNewline: step % 7 > 0), on: base, author: [UInt8(step % 3)],
                timeMillis: 1)
            try #require(tail.canTake(changes))
            for change in changes { try tail.apply(change) }
            #expect(tail.version == whole.version && tail.content == whole.content)
            #expect(
                try tail.delta(from: base, to: tail.version).splices.applied(to: tail.text(at: base))
                    == whole.rawText)
            recent = recent.suffix(3) + [whole.version]
            if let shorter = tail.tail(holding: recent, andLatest: 2) { (tail, cuts) = (shorter, cuts + 1) }
        }
        #expect(cuts > 3 && tail.changeCount < 60)
    }

    @Test func aTailRefusesWhatNeedsThePast() throws {
        var whole = try start("\n")
        let root = whole.version
        try type("a long line of typing", at: 0, in: &whole, by: "a")
        let tail = try #require(whole.tail(holding: [], andLatest: 2))
        #expect(whole.tail(holding: [root], andLatest: 2) == nil && !tail.holds(root) && !tail.holds(.empty))
        var other = whole
        let late = try other.type(
            TextDelta([Splice(0..<0, [0x78])], hasFinalNewline: true), on: root, author: [], timeMillis: 2)
        let save = try whole.change(to: Bytes("saved\n"), author: [], timeMillis: 3)
        #expect(!tail.canTake(late) && !tail.canTake(save) && whole.tail(holding: [], andLatest: 2) == nil)
    }

    @Test func aTypedLetterPacksIntoTwoBytes() throws {
        var document = try start("\n")
        let root = document.version
        try type(String(repeating: "ab ", count: 300), at: 0, in: &document, by: "a")
        #expect(PackedChanges(document.changes(since: root)).encoded().count < 2 * 900 + 40)
    }

    @Test func aSaveElsewhereLeavesTwoTypistsTheirOneLine() throws {
        var left = try start("cat\nrest\n")
        var (right, saver) = (left, left)
        try type("s", at: 3, in: &left, by: "a")
        try type("bob", at: 0, in: &right, by: "b")
        try saver.change(to: Bytes("cat\nrest\nmore\n"), author: Bytes("c"), timeMillis: 2, rules: .format2)
        for other in [right, saver] { try left.merge(other) }
        #expect(left.content == Bytes("bobcats\nrest\nmore\n") && left.conflicts.isEmpty)
    }

    /// The save outlasted a power cut, and its first keystrokes came back from a peer.
    @Test(arguments: [("Sw ", "a", true), ("Sw ", "b", false), ("Tw ", "a", false)])
    func aLineThatOneMachineBeganByTypingAndByASaveIsListed(typed: String, saver: String, isListed: Bool)
        throws
    {
        var typist = try start("first\nlast\n")
        var other = typist
        try type("\n" + typed, at: 5, in: &typist, by: "a")
        try other.change(
            to: Bytes("first\nSell the goat\nlast\n"), author: Bytes(saver), timeMillis: 2, rules: .format2)
        try typist.merge(other)
        #expect(typist.content.count == "first\nSell the goat\nlast\n".count + typed.count + 1)
        #expect(typist.conflicts.isEmpty != isListed)
    }

    @Test func typingFollowsASectionThatASaveHasMoved() throws {
        let (first, second) = ("## Roof\nMend the slates.\n\n", "## Hay\nCut it in June.\nDry it well.\n\n")
        var typist = try start(first + second)
        var saver = typist
        try type("old ", at: 17, in: &typist, by: "a")
        try saver.change(to: Bytes(second + first), author: Bytes("b"), timeMillis: 2, rules: .format2)
        try typist.merge(saver)
        #expect(
            typist.content == Bytes(second + "## Roof\nMend the old slates.\n\n") && typist.conflicts.isEmpty)
    }

    @Test func anEditThatDoesNotFitAltersNothing() throws {
        var document = try start("abc\n")
        let version = document.version
        for splices in [[Splice(3..<5)], [Splice(2..<3), Splice(0..<1)]] {
            #expect(throws: DocumentError.self) {
                try document.type(
                    TextDelta(splices, hasFinalNewline: true), on: version, author: [], timeMillis: 0)
            }
        }
        #expect(document.version == version)
    }
}
