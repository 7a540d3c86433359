import Basics
import FolderAPI
import FolderEngine
import PeerLink
import SyncCore

/// What the joining person wants checked before an offer is taken up. A member's code looks like a guest's,
/// and only the terms, which arrive once the code is proved, tell them apart.
enum Screening {
    /// `--guest`: an offer of the whole folder is refused.
    case guestOnly
    /// An offer of the whole folder is put to the person, if this folder has anything to give away.
    case askBeforeMerging

    /// Nil if the request takes any offer.
    init?(isGuestOnly: Bool, canAsk: Bool) {
        guard isGuestOnly || canAsk else { return nil }
        self = isGuestOnly ? .guestOnly : .askBeforeMerging
    }

    /// Nil if the person has to decide.
    func decision(on proposal: Proposal, in folder: RunningFolder, at now: Now) -> Proposal.Decision? {
        // Terms that cannot be read are refused when they come to be stored.
        guard case .folder = try? Terms(decoding: proposal.terms) else { return .agree }
        guard self == .guestOnly else { return Screening.hasContent(folder, at: now) ? nil : .agree }
        let text =
            "That code is for the whole folder of \(proposal.machine.name.printable), which would also get all of "
            + "your notes, so nothing was paired or sent. Ask for a code from `notefolder share PATH`. If both "
            + "machines are yours, get a new code and leave --guest out."
        return .refuse(
            Failure(text),
            telling: "it joins only as a guest, and this code was for the whole folder. "
                + "Run `notefolder share PATH` to give it a note or a subfolder.")
    }

    static func decision(answering isAgreed: Bool) -> Proposal.Decision {
        isAgreed
            ? .agree
            : .refuse(
                Failure(
                    "Nothing was paired or sent. To get just a note or a subfolder, ask for a code from `notefolder share PATH`."
                ),
                telling: "the person there chose not to merge the folders. "
                    + "Run `notefolder share PATH` to give them a note or a subfolder.")
    }

    /// Deleted notes count, since their history travels too. The disk is looked at as well as the history,
    /// because the first scan may not be over.
    static func hasContent(_ folder: RunningFolder, at now: Now) -> Bool {
        guard let status = try? folder.engine.perform(StatusRequest(), at: now),
            status.notes == 0, status.attachments == 0,
            let trash = try? folder.engine.perform(TrashRequest(), at: now), trash.notes.isEmpty
        else { return true }
        return FolderSurvey(of: folder.home.path).holdsFiles
    }
}
