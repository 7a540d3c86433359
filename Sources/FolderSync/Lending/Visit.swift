import Basics
import FolderHistory
import NoteStore
import SyncCore

/// One share on one link, on a member's side: what the guest has been told of, and what it has asked.
final class Visit {
    /// What a file waits for, besides any change of access.
    enum Wait: Equatable {
        case note(ID?)
        case name(Path, heldBy: ID)
        case upload(ID)
    }

    let guest: ID
    /// What the last `welcome` said.
    var carriers: CarrierList?
    var hasToldEnd: Bool = false
    var survey: Survey?
    var claims: Claims?
    /// By file, once the guest has surveyed the share.
    private(set) var marks: [ID: ID]?
    private(set) var notes: [ID: ID] = [:]
    /// The entries that may have changed since their marks were made. Nil for all of them.
    private var stale: Set<Int>? = []
    private var waiting: [ID: Wait] = [:]
    /// The files to tell of again, whether or not they have changed.
    private var woken: Set<ID> = []
    private var noticesSent: Int = 0
    var noticesConfirmed: Int = 0

    init(guest: ID) {
        self.guest = guest
    }

    var hasWork: Bool {
        survey != nil || claims != nil || (marks != nil && (stale?.isEmpty != true || !woken.isEmpty))
    }

    var isLevel: Bool { marks != nil && !hasWork && noticesConfirmed == noticesSent }

    var isWaiting: Bool { !waiting.isEmpty }

    func follow(_ entry: Entry, in view: ShareView) throws {
        guard marks != nil else { return }
        try wake { wait in
            guard case .name(let path, entry.id) = wait else { return wait == .note(entry.id) }
            // A mere edit to a hidden file must not show.
            return try !entry.isLive || entry.wanted != path || view.path(of: entry) != nil
        }
        let isNear =
            try view.isSingleNote
            ? view.candidates().first?.id == entry.id
            : notes[view.file(of: entry)] != nil
                || entry.wanted.map { path in
                    view.ledger.borders.roots(of: view.share).contains { $0.contains(path) }
                } == true
        if isNear { stale?.insert(entry.number) }
    }

    func reconsiderAll() {
        stale = nil
        wake { _ in true }
    }

    func park(_ file: ID, for wait: Wait) {
        waiting[file] = wait
    }

    func wake(where matches: (Wait) throws -> Bool) rethrows {
        for (file, wait) in waiting where try matches(wait) {
            woken.insert(file)
            waiting[file] = nil
        }
    }

    /// The guest has been answered so, and needs no notice of it.
    func noteTold(_ file: ID, mark: ID, note: ID?) {
        marks?[file] = mark == .zero ? nil : mark
        notes[file] = mark == .zero ? nil : note
    }

    /// Nil if the guest need hear nothing.
    func takeNotices(from view: ShareView) throws -> Notices? {
        guard survey != nil || marks != nil else { return nil }
        let isWhole = survey != nil || stale == nil
        var entries = try isWhole ? view.candidates() : view.ledger.entries((stale ?? []).sorted())
        // A file that takes a name may give another a suffix.
        if !isWhole { entries += try entries.flatMap(view.ledger.rivals) }
        var changed = isWhole ? (marks ?? [:]).mapValues { _ in ID.zero } : [:]
        var present = marks ?? [:]
        for entry in entries {
            let (file, mark) = (view.file(of: entry), try view.mark(of: entry))
            changed[file] = mark
            if mark != .zero { notes[file] = entry.id }
        }
        marks = nil
        changed = changed.filter { $0.value != present[$0.key] ?? .zero }
        for (file, mark) in changed {
            present[file] = mark == .zero ? nil : mark
            if mark == .zero { notes[file] = nil }
        }
        var notices = Notices(marks: changed)
        if let survey {
            let buckets = Survey(of: present, like: survey).buckets(differingFrom: survey)
            let differing = Set(buckets)
            notices = Notices(
                marks: present.filter { differing.contains(survey.bucket(of: $0.key)) }, buckets: buckets)
        }
        for file in woken { notices.marks[file] = present[file] ?? .zero }
        (marks, stale, woken, survey) = (present, [], [], nil)
        guard notices.buckets != nil || !notices.marks.isEmpty else { return nil }
        noticesSent += 1
        return notices
    }
}
