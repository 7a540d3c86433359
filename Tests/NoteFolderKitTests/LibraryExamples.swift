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
