import Basics
import CWeb
import Glibc
import Synchronization

enum Markdown {
    private static let mostSeconds: UInt32 = 10
    private static let turn: Mutex<Void> = Mutex(())

    /// Raw HTML and links that could run a script are left out.
    static func html(of text: Bytes) throws -> Bytes {
        try turn.withLock { _ in
            // cmark-gfm takes quadratic time on some texts, and cannot be interrupted. The alarm then ends this
            // process, which `watch` starts again.
            alarm(mostSeconds)
            defer { alarm(0) }
            guard let html = cweb_markdown(text.map { CChar(truncatingIfNeeded: $0) }, text.count) else {
                throw Failure("A preview needs cmark-gfm. Install the package libcmark-gfm-extensions-dev.")
            }
            defer { free(html) }
            return Bytes(UnsafeRawBufferPointer(start: html, count: strlen(html)))
        }
    }
}
