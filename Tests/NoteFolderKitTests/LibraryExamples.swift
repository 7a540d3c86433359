// The examples of docs/library.md. A test checks that the page shows each of them as it stands here.

// MARK: Example
import NoteFolderKit
import TextMerge

// MARK: Example
func mergeTwoEdits() throws -> Document {
    var desk = Document()
    try desk.change(
        to: Array("We meet on Monday in the small room.\n".utf8), author: Array("desk".utf8), timeMillis: 0)
    let first = desk.version

    var laptop = desk.fork()
    try laptop.change(
        to: Array("We meet on Friday in the small room.\n".utf8), author: Array("laptop".utf8),
        timeMillis: 1000,
        message: Array("Move the day".utf8))
    try desk.change(
        to: Array("We meet on Monday in the large room.\n".utf8), author: Array("desk".utf8), timeMillis: 2000
    )

    // Changes travel as bytes. Within one program, `try desk.merge(laptop)` does the same.
    for bytes in laptop.changes(since: first).map({ $0.encoded() }) {
        try desk.apply(Change(decoding: bytes))
    }
    assert(desk.content == Array("We meet on Friday in the large room.\n".utf8))

    let loaded = try Document(loading: desk.saved())
    let original = try loaded.content(at: first)
    assert(original == Array("We meet on Monday in the small room.\n".utf8))
    return loaded
}

// MARK: Example
/// Runs a folder until a note is saved in it, and returns that note's path.
func waitForSave(in directory: String, whenReady ready: () -> Void) throws -> [UInt8]? {
    let options = NoteFolder.Options(name: Array("kiosk".utf8), listen: "127.0.0.1:0", discovery: false)
    let folder = NoteFolder(path: Array(directory.utf8), options: options)
    var saved: [UInt8]?
    try folder.run { event in
        print(event.message)
        if event.kind == .scanned { ready() }
        if event.kind == .saved {
            saved = event.path
            folder.stop()
        }
    }
    return saved
}
