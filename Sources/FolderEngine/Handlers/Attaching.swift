import Basics
import FolderAPI
import FolderHistory
import FolderMirror
import NoteStore
import SyncCore
import TextMerge

extension Parts {
    /// The note that an editor opens for live typing, and the version that has the editor's text.
    func find(_ opening: LiveInput) throws -> (note: ID, version: Version) {
        try typing.checkRoom()
        if let version = opening.version {
            try recordTyping()
            let note = try history.finder.note(opening.path)
            try history.require(version, of: note)
            return (note.id, version)
        }
        try NoteVersion.check(content: opening.content)
        guard opening.content.isUTF8 else {
            throw Failure("The editor's text is not UTF-8. Save it as usual.")
        }
        guard let note = try mirror.note(openedAs: opening.path, holding: opening.content) else {
            throw Failure(
                "\(opening.path) is not a text that is synced. Save it first; `notefolder status --why` lists what stays behind."
            )
        }
        try noteOpenNotes()
        try recordTyping()
        return (
            note.id,
            try mirror.version(
                ofAttached: opening.content, in: note, isOpenElsewhere: typing.isOpen(note.number))
        )
    }
}
