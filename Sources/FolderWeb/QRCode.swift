import CWeb
import Glibc

package enum QRCode {
    /// Scanners need this many light modules on each side.
    private static let margin: Int = 4

    /// Lines of block characters, two rows of modules to each, in which ink is dark. Nil if libqrencode is missing.
    package static func lines(for text: String) -> [String]? {
        var size: Int32 = 0
        guard let modules = cweb_qr_code(text, &size) else { return nil }
        defer { free(modules) }
        let inside = 0..<Int(size)
        func bit(_ row: Int, _ column: Int) -> Int {
            inside.contains(row) && inside.contains(column)
                ? Int(modules[row * inside.count + column] & 1) : 0
        }
        return stride(from: -margin, to: inside.count + margin, by: 2).map { row in
            (-margin..<inside.count + margin).map {
                [" ", "▀", "▄", "█"][bit(row, $0) + 2 * bit(row + 1, $0)]
            }.joined()
        }
    }
}
