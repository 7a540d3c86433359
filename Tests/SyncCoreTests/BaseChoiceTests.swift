import Basics
import SyncCore
import Testing
import TextMerge

private let start = "milk\neggs\nbread\n"
private let peers = start + "call the plumber\n"
private let stale = "milk and tea\neggs\nbread\n"

struct BaseChoiceTests {
    /// What happens to a note, whose first version `start` has been loaded by an editor.
    enum Event {
        /// A version from elsewhere is written, perhaps while a swap file stands.
        case arrives(String, locked: Bool = false)
        case read
        case lockReleased
        case save(String, Manner = [], hint: (token: UInt64, loaded: String)? = nil)
    }

    struct Manner: OptionSet {
        let rawValue: Int

        static let justAfterRead = Manner(rawValue: 1)
        static let byRename = Manner(rawValue: 2)
        static let besideTwoLocks = Manner(rawValue: 4)
    }

    struct Story: CustomTestStringConvertible {
        let testDescription: String
        let events: [Event]
        /// For the last save.
        let base: String
        let isOverruled: Bool

        init(_ name: String, _ events: [Event], base: String, overruled: Bool = false) {
            (testDescription, self.events, self.base, isOverruled) = (name, events, base, overruled)
        }
    }

    static let steps: [Story] = [
        Story("one version leaves no choice", [.save("anything else\n")], base: start),
        Story("1: a version that nobody read is not the base", [.arrives(peers), .save(stale)], base: start),
        Story(
            "1: unless the save holds it verbatim", [.arrives(peers), .save(peers + "jam\n")], base: peers),
        Story(
            "1: a similar line is not that version", [.arrives(peers), .save(start + "call the dentist\n")],
            base: start),
        Story(
            "1: an append builds on the last of several unread versions",
            [.arrives(peers), .arrives(peers + "pay rent\n"), .save(peers + "pay rent\njam\n")],
            base: peers + "pay rent\n"),
        Story(
            "1: an unread deletion is not taken back", [.arrives("milk\neggs\n"), .save(stale)], base: start),
        Story(
            "2: the closest is the newest", [.arrives(peers), .read, .save(stale + "call the plumber\n")],
            base: peers),
        Story(
            "2: rewriting the peer's word does not show the old text",
            [.arrives("milk\nmarmalade\nbread\n"), .read, .save("milk\nham\nbread\n")],
            base: "milk\nmarmalade\nbread\n"),
        Story(
            "2: the closest may lie between",
            [
                .arrives(peers), .read, .arrives(peers + "pay rent\n"), .read,
                .save(stale + "call the plumber\n"),
            ], base: peers, overruled: true),
        Story(
            "3: the same bytes again, after another read",
            [
                .arrives(peers, locked: true), .read, .save(stale),
                .arrives(stale + "call the plumber\n", locked: true), .read, .save(stale),
            ], base: stale + "call the plumber\n"),
        Story(
            "3: but not without that read",
            [.arrives(peers), .save(stale), .arrives(stale + "call the plumber\n"), .save(stale)], base: stale
        ),
        Story(
            "4: a swap file outweighs a read just before",
            [.arrives(peers, locked: true), .read, .save(stale, .justAfterRead)], base: start, overruled: true
        ),
        Story(
            "4: and a lack of typing", [.arrives(peers, locked: true), .read, .save(start)], base: start,
            overruled: true),
        Story(
            "4: a swap file that has gone says nothing",
            [.arrives(peers, locked: true), .lockReleased, .read, .save(start)], base: peers),
        Story(
            "5: a save just after a read is deliberate",
            [.arrives(peers), .read, .save(stale, .justAfterRead)],
            base: peers),
        Story(
            "5: so is one that only removes the peer's line", [.arrives(peers), .read, .save(start)],
            base: peers),
        Story("5: white space is no typing", [.arrives(peers), .read, .save(start + "\n")], base: peers),
        Story(
            "6: otherwise the peer's text stays", [.arrives(peers), .read, .save(stale)], base: start,
            overruled: true),
        Story(
            "6: and so does the peer's deletion", [.arrives("milk\neggs\n"), .read, .save(stale)],
            base: start,
            overruled: true),
    ]

    static let editors: [Story] = [
        Story(
            "an editor's next save builds on its last, not on the merge",
            [.arrives(peers), .save(stale), .arrives(stale + "call the plumber\n"), .save(stale + "jam\n")],
            base: stale),
        Story(
            "a hint names the older version",
            [.arrives(peers), .read, .save(stale, .justAfterRead, hint: (1, start))], base: start),
        Story(
            "a hint names the newer version",
            [.arrives(peers, locked: true), .save(stale, hint: (1, peers))],
            base: peers),
        Story(
            "a hinted buffer builds on its own last save",
            [
                .save(stale, hint: (1, start)), .arrives(stale + "x\n"), .read,
                .save("tea\n", hint: (1, start)),
            ],
            base: stale),
        Story(
            "two hinted buffers each keep their base",
            [.read, .save(stale, hint: (1, start)), .save(peers, hint: (3, start))], base: start),
        Story(
            "a hint of unknown bytes is passed over", [.arrives(peers), .save(stale, hint: (1, "other"))],
            base: start),
        Story(
            "a second editor keeps the first one's save",
            [.read, .save(stale, .besideTwoLocks), .save(start + "jam\n", .besideTwoLocks)], base: start,
            overruled: true),
        Story(
            "a second editor without swap files, too", [.read, .save(stale), .save(start + "jam\n")],
            base: start, overruled: true),
        Story(
            "an append beside an open vim stays",
            [.save(stale, .byRename), .save(stale + "jam\n"), .save("rice\n" + stale, .byRename)],
            base: stale,
            overruled: true),
        Story("one editor may take its own save back", [.save(stale), .save(start)], base: stale),
        Story("and type something else instead", [.save(stale), .save(start + "jam\n")], base: stale),
        Story(
            "a script may take back the last save",
            [.read, .save(stale), .read, .save(start + "jam\n", [.justAfterRead, .byRename])], base: stale),
    ]

    @Test(arguments: steps + editors) func aSaveIsRecordedOnWhatItsEditorHad(story: Story) throws {
        var texts: [Version: String] = [:]
        var arrivals: [Version] = []
        func candidate(_ text: String) -> Lineage.Candidate {
            let next = version(texts.count)
            texts[next] = text
            return Lineage.Candidate(version: next, fingerprint: fingerprint(text), size: text.utf8.count)
        }
        var lineage = Lineage(candidate(start))
        lineage.noteReads(1)
        var outcome: (base: String?, isOverruled: Bool)?
        for event in story.events {
            switch event {
            case .arrives(let text, let locked):
                var written = candidate(text)
                written.isLocked = locked
                arrivals.append(written.version)
                lineage.wrote(written)
            case .read: lineage.noteReads(1)
            case .lockReleased: lineage.releaseLocks()
            case .save(let text, let manner, let hint):
                var evidence = SaveEvidence(fingerprint: fingerprint(text))
                evidence.extendsDisk = text.hasPrefix(texts[lineage.onDisk.version] ?? "")
                evidence.followsRead = manner.contains(.justAfterRead)
                evidence.isInPlace = !manner.contains(.byRename)
                evidence.hasTwoLocks = manner.contains(.besideTwoLocks)
                evidence.hint = hint.map { .init(token: $0.token, loadedFingerprint: fingerprint($0.loaded)) }
                let choice = try BaseChoice.make(
                    for: Bytes(text), lineage: lineage, evidence: evidence, text: { Bytes(texts[$0] ?? "") },
                    hasPeerChange: { older, newer in
                        arrivals.contains { older.heads[0] < $0.heads[0] && $0.heads[0] <= newer.heads[0] }
                    })
                outcome = (texts[lineage.all[choice.index].version], choice.isOverruled)
                var saved = candidate(text)
                saved.token = hint?.token ?? 0
                lineage.saved(saved, onCandidate: choice.index, inPlace: evidence.isInPlace)
            }
        }
        #expect(outcome?.base == story.base)
        #expect(outcome?.isOverruled == story.isOverruled)
    }

    @Test(arguments: [
        (peers, stale, true), (peers, start, true), (peers, stale + "call the plumber\n", false),
        (peers, start + "call the plumbers\n", false), (start, stale, false),
    ])
    func onlyASaveThatHadThePeersEditAndDropsItRemovesIt(base: String, save: String, removes: Bool) {
        #expect(
            BaseChoice.removes(from: Bytes(start), to: Bytes(peers), base: Bytes(base), save: Bytes(save))
                == removes)
    }

    private func fingerprint(_ text: String) -> UInt64 { ID(hashing: Bytes(text)).high }
}
