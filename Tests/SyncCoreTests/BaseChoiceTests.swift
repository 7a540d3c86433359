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
        /// A version from elsewhere is written.
        case arrives(String)
        case read, swept, unwatched
        /// A known editor opens the note. The first event of a story stands for the one that loaded `start`.
        case opens(OpenEditor.Family)
        case closes
        case save(
            String, SaveManner = .inPlace, justAfterRead: Bool = false,
            hint: (token: UInt64, loaded: String)? = nil)
    }

    struct Story: CustomTestStringConvertible {
        let testDescription: String
        let events: [Event]
        /// For the last save: its base, and the other version if that is a guess.
        let base: String
        let other: String?

        init(_ name: String, _ events: [Event], base: String, or other: String? = nil) {
            (testDescription, self.events, self.base, self.other) = (name, events, base, other)
        }
    }

    static let unknownEditors: [Story] = [
        Story("one version leaves no choice", [.save("anything else\n")], base: start),
        Story("a version that nobody read is not the base", [.arrives(peers), .save(stale)], base: start),
        Story("unless the save holds it verbatim", [.arrives(peers), .save(peers + "jam\n")], base: peers),
        Story(
            "a similar line is not that version", [.arrives(peers), .save(start + "call the dentist\n")],
            base: start),
        Story(
            "an append builds on the last of several unread versions",
            [.arrives(peers), .arrives(peers + "pay rent\n"), .save(peers + "pay rent\njam\n")],
            base: peers + "pay rent\n"),
        Story("an unread deletion is not taken back", [.arrives("milk\neggs\n"), .save(stale)], base: start),
        Story(
            "the save holds the newest", [.arrives(peers), .read, .save(stale + "call the plumber\n")],
            base: peers),
        Story(
            "it holds one line of the newest, and removes the other",
            [.arrives(peers + "pay rent\n"), .read, .save(stale + "pay rent\n")], base: peers + "pay rent\n"),
        Story(
            "a line that recurs in the note is no sign of the newest",
            [.arrives(start + "call the plumber\neggs\n"), .read, .save(start + "jam\neggs\n")],
            base: start, or: start + "call the plumber\neggs\n"),
        Story(
            "it rewords the peer's line", [.arrives(peers), .read, .save(start + "call the electrician\n")],
            base: peers),
        Story(
            "it replaces the peer's replacement",
            [.arrives("milk\nmarmalade\nbread\n"), .read, .save("milk\nham\nbread\n")],
            base: "milk\nmarmalade\nbread\n", or: start),
        Story(
            "the base may lie between",
            [
                .arrives(peers), .read, .arrives(peers + "pay rent\n"), .read,
                .save(stale + "call the plumber\n"),
            ],
            base: peers, or: peers + "pay rent\n"),
        Story(
            "the same bytes again, after another read",
            [
                .arrives(peers), .read, .save(stale), .arrives(stale + "call the plumber\n"), .read,
                .save(stale),
            ],
            base: stale + "call the plumber\n", or: stale),
        Story(
            "but not without that read",
            [.arrives(peers), .save(stale), .arrives(stale + "call the plumber\n"), .save(stale)], base: stale
        ),
        Story(
            "nor after a sweep",
            [.arrives(peers), .save(stale), .arrives(stale + "call the plumber\n"), .swept, .save(stale)],
            base: stale, or: stale + "call the plumber\n"),
        Story(
            "a save just after a read counts", [.arrives(peers), .read, .save(stale, justAfterRead: true)],
            base: peers, or: start),
        Story(
            "so does one that only removes the peer's line", [.arrives(peers), .read, .save(start)],
            base: peers, or: start),
        Story(
            "white space is no typing", [.arrives(peers), .read, .save(start + "\n")], base: peers, or: start),
        Story(
            "otherwise the peer's text stays", [.arrives(peers), .read, .save(stale)], base: start, or: peers),
        Story(
            "and so does the peer's deletion", [.arrives("milk\neggs\n"), .read, .save(stale)], base: start,
            or: "milk\neggs\n"),
        Story(
            "a gap in watching is as good as a read", [.arrives(peers), .unwatched, .save(stale)],
            base: start, or: peers),
        Story("a sweep is no load", [.arrives(peers), .swept, .save(start)], base: start),
        Story(
            "a similar line after a sweep may come from a file picker",
            [.arrives(peers), .swept, .save(start + "call the baker\n")], base: start, or: peers),
        Story("sed has read what it rewrites", [.arrives(peers), .read, .save(stale, .bySed)], base: peers),
        Story("git means what it writes", [.arrives(peers), .save(start, .byGit)], base: peers),
        Story(
            "the version that an editor holds outlasts many that were read",
            [.arrives(peers), .read]
                + (1...40).flatMap {
                    [Event.arrives(peers + (1...$0).map { "item \($0)\n" }.joined()), .read]
                }
                + [.save("tea\n" + peers)], base: peers, or: peers + "item 1\n"),
    ]

    static let knownEditors: [Story] = [
        Story(
            "an editor that is older than a version outranks the time since a read",
            [.opens(.vim), .arrives(peers), .read, .save(stale, .withBackup, justAfterRead: true)],
            base: start, or: peers),
        Story(
            "and a lack of typing", [.opens(.vim), .arrives(peers), .read, .save(start, .withBackup)],
            base: start, or: peers),
        Story(
            "and a repeat of the same bytes",
            [
                .opens(.vim), .arrives(peers), .save(stale, .withBackup),
                .arrives(stale + "call the plumber\n"), .swept,
                .save(stale, .withBackup),
            ], base: stale),
        Story(
            "and a restart", [.opens(.vim), .arrives(peers), .unwatched, .save(start, .withBackup)],
            base: start),
        Story(
            "and a similar line after a sweep",
            [.opens(.vim), .arrives(peers), .swept, .save(start + "call the baker\n", .withBackup)],
            base: start),
        Story(
            "its copy of a backup is no load",
            [.opens(.vim), .arrives(peers), .read, .save(stale, justAfterRead: true)],
            base: start),
        Story(
            "a line that both typed is no sign of a reload",
            [
                .opens(.vim), .arrives(start + "Decision:\nrepair the roof\n"), .swept,
                .save(start + "Decision:\nwait\n", .withBackup),
            ],
            base: start),
        Story(
            "an editor that reloads by itself shows it in its text",
            [
                .opens(.vim), .arrives(peers + "jam\n"), .read,
                .save(stale + "call the plumber\n", .withBackup),
            ],
            base: peers + "jam\n"),
        Story(
            "an editor that started after a version holds it",
            [.arrives(peers), .opens(.vim), .read, .save(stale, .withBackup)], base: peers),
        Story(
            "also if its load looked like a sweep",
            [.arrives(peers), .opens(.gtk), .swept, .save(start, .throughGIO)], base: peers),
        Story(
            "but no later one",
            [
                .arrives(peers), .opens(.vim), .read, .arrives(peers + "jam\n"), .swept,
                .save(stale, .withBackup),
            ], base: peers),
        Story(
            "a save without its mark may be another program's",
            [.arrives(peers), .opens(.vim), .read, .save(stale)],
            base: peers, or: start),
        Story(
            "an old and a new editor leave a doubt",
            [.opens(.vim), .arrives(peers), .opens(.vim), .read, .save(stale, .withBackup)], base: start,
            or: peers),
        Story(
            "an editor that was closed says nothing",
            [.opens(.vim), .arrives(peers), .closes, .opens(.vim), .read, .save(start, .withBackup)],
            base: peers),
    ]

    static let ownSaves: [Story] = [
        Story(
            "an editor's next save builds on its last, not on the merge",
            [.arrives(peers), .save(stale), .arrives(stale + "call the plumber\n"), .save(stale + "jam\n")],
            base: stale),
        Story(
            "a hint names the older version",
            [.arrives(peers), .read, .save(stale, justAfterRead: true, hint: (1, start))],
            base: start),
        Story(
            "a hint names the newer version",
            [.opens(.vim), .arrives(peers), .save(stale, hint: (1, peers))], base: peers),
        Story(
            "a hinted buffer builds on its own last save",
            [
                .save(stale, hint: (1, start)), .arrives(stale + "x\n"), .read,
                .save("tea\n", hint: (1, start)),
            ], base: stale),
        Story(
            "two hinted buffers each keep their base",
            [.read, .save(stale, hint: (1, start)), .save(peers, hint: (3, start))], base: start),
        Story(
            "a hint of unknown bytes is passed over", [.arrives(peers), .save(stale, hint: (1, "other"))],
            base: start),
        Story(
            "a second editor keeps the first one's save",
            [
                .opens(.vim), .opens(.vim), .read, .save(stale, .withBackup),
                .save(start + "jam\n", .withBackup),
            ],
            base: start, or: stale),
        Story(
            "a second editor that is not known, too", [.read, .save(stale), .save(start + "jam\n")],
            base: start, or: stale),
        Story(
            "an append beside an open vim stays",
            [
                .opens(.vim), .save(stale, .withBackup), .save(stale + "jam\n", .append),
                .save("rice\n" + stale, .withBackup),
            ],
            base: stale),
        Story(
            "beside an editor that is not known, that is a guess",
            [.save(stale), .save(stale + "jam\n", .append), .save("rice\n" + stale)], base: stale,
            or: stale + "jam\n"),
        Story(
            "other text replaces an append too", [.save(peers, .append), .save("# Sunday\n")], base: peers),
        Story("one editor may take its own save back", [.save(stale), .save(start)], base: stale),
        Story("and type something else instead", [.save(stale), .save(start + "jam\n")], base: stale),
        Story(
            "a known one may, whoever else has read the note",
            [.opens(.vim), .read, .save(stale, .withBackup), .save(start + "jam\n", .withBackup)], base: stale
        ),
        Story(
            "a script may take back the last save",
            [.read, .save(stale), .read, .save(start + "jam\n", .replacing, justAfterRead: true)],
            base: stale, or: start),
    ]

    @Test(arguments: unknownEditors + knownEditors + ownSaves)
    func aSaveIsRecordedOnWhatItsEditorHad(story: Story) throws {
        var texts: [Version: String] = [:]
        var (arrivals, editors, now) = ([Version](), [OpenEditor](), Int64(0))
        func candidate(_ text: String) -> Lineage.Candidate {
            let next = version(texts.count)
            texts[next] = text
            var candidate = Lineage.Candidate(
                version: next, fingerprint: fingerprint(text), size: text.utf8.count)
            candidate.sinceMillis = now
            return candidate
        }
        var lineage = Lineage(candidate(start))
        lineage.noteReads(1)
        var outcome: (base: String?, other: String?)?
        for event in story.events {
            now += 1000
            switch event {
            case .arrives(let text):
                lineage.wrote(candidate(text))
                arrivals.append(lineage.onDisk.version)
            case .read: lineage.noteReads(1)
            case .swept: lineage.onDisk.wasSwept = true
            case .unwatched: lineage.onDisk.wasUnwatched = true
            case .opens(let family):
                editors.append(
                    OpenEditor(.process(Int32(now)), family: family, sinceMillis: now, loadedThen: true))
            case .closes: editors.removeFirst()
            case .save(let text, let manner, let justAfterRead, let hint):
                var evidence = SaveEvidence(fingerprint: fingerprint(text))
                evidence.extendsDisk = text.hasPrefix(texts[lineage.onDisk.version] ?? "")
                (evidence.manner, evidence.followsRead) = (manner, justAfterRead)
                evidence.hasSeveralEditors = editors.count > 1
                evidence.hint = hint.map { .init(token: $0.token, loadedFingerprint: fingerprint($0.loaded)) }
                let (all, known) = (lineage.all, texts)
                let choice = try BaseChoice.make(
                    for: Bytes(text), lineage: lineage, evidence: evidence, editors: { editors },
                    text: { Bytes(known[$0] ?? "") },
                    hasPeerChange: { older, newer in
                        arrivals.contains { older.heads[0] < $0.heads[0] && $0.heads[0] <= newer.heads[0] }
                    })
                outcome = (texts[all[choice.index].version], choice.other.flatMap { texts[all[$0].version] })
                var (saved, save) = (
                    candidate(text), Lineage.Save(base: all[choice.index].version, manner: manner)
                )
                saved.token = hint?.token ?? 0
                saved.isBySoleEditor = editors.count == 1 && editors.account(for: manner)
                save.isCertain = choice.other == nil
                lineage.saved(saved, as: save, onCandidate: choice.index)
            }
        }
        #expect(outcome?.base == story.base)
        #expect(outcome?.other == story.other)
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

struct RollbackTests {
    private func ruling(
        _ manner: SaveManner = .inPlace, _ evidence: [WritableKeyPath<SaveEvidence, Bool>] = [],
        _ facts: WritableKeyPath<Rollback.Facts, Bool>...
    ) -> Rollback {
        var (seen, known) = (SaveEvidence(fingerprint: 0), Rollback.Facts())
        seen.manner = manner
        for key in evidence { seen[keyPath: key] = true }
        for key in facts { known[keyPath: key] = true }
        return Rollback(seen, known)
    }

    @Test func anUndoIsApplied() {
        #expect(ruling(.inPlace, [], \.isStepBack) == .apply)
        #expect(ruling(.inPlace, [], \.isByOpenEditor, \.isOneOfSeveral) == .apply)
    }

    @Test func aRestoredBackupChangesNothing() {
        #expect(ruling(.replacing, [\.isBackdated], \.isStepBack) == .keepAndList)
        #expect(ruling(.inPlace, [], \.isStepBack, \.isOneOfSeveral) == .keepAndList)
    }

    @Test func aLongerOrUnseenWayBackIsListed() {
        #expect(ruling() == .applyAndList)
        #expect(ruling(.inPlace, [\.wasUnwatched], \.isStepBack) == .applyAndList)
    }

    @Test func gitIsNeverOverruled() {
        #expect(ruling(.byGit, [], \.isOneOfSeveral) == .apply)
        #expect(ruling(.byGit, [], \.takesPeersWork) == .applyAndList)
    }
}

struct LikenessTests {
    private let form = "# Weekly meeting\n## What went well\n## What is in the way\n"

    @Test func theBestPairsAreTakenWhateverTheOrder() {
        let old = [form + "monday\n", form + "tuesday\n", "Quite another.\n"].map { Bytes($0) }
        let new = [form + "x\n", form + "tuesday\ny\n", form + "monday\nz\n"].map { Bytes($0) }
        #expect(bestMatches(of: old, among: new) == [1: 1, 2: 0])
    }

    @Test(arguments: [
        ("Ship the parser.\n", "Raise the salary.\n", true),
        ("Ship the parser.\n", "Ship the lexer.\n", false),
        ("Ship the parser.\n", "", false), ("", "Raise the salary.\n", false),
    ])
    func onlyDroppingALineAndBringingAnotherReplacesLines(old: String, new: String, replaces: Bool) {
        #expect(replacesLines(of: Bytes(form + old), with: Bytes(form + new)) == replaces)
    }
}
