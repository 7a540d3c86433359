import Basics
import FolderAPI

extension Views {
    static let nothingToReview: Line = "Nothing to review."

    /// Where the list cuts a text short.
    private static let excerptLines: Int = 10
    private static let excerptColumns: Int = 240

    func review(_ reply: ReviewList) -> [Line] {
        let items = reply.items
        guard !items.isEmpty else { return [Views.nothingToReview] }
        return items.flatMap { reviewItem($0, isWhole: false) + [""] }
            + ["\(counted(items.count, "item")) to review. `notefolder review --step` goes through the list."]
    }

    /// Who, when and why, the texts in question, and the commands that settle it.
    func reviewItem(_ item: ReviewItem, isWhole: Bool) -> [Line] {
        let (id, versions) = (item.id.printable, Views.versionCount(of: item))
        let who = item.authors.isEmpty ? "" : Line(names(item.authors), .cyan) + ", "
        var lines: [Line] = [
            Line(id, .yellow) + "  " + Line(path: item.path, .bold) + "  " + Line(item.kind.rawValue, .faint),
            "  " + who + Line(clock.shown(item.time)), "  " + Line(item.why),
        ]
        for (index, text) in item.texts.enumerated() {
            lines.append("  " + Line((versions > 0 ? "\(index + 1). " : "") + text.label, .bold))
            let (rows, isCut) = Views.quoted(text.text, isWhole: isWhole)
            lines += rows
            if isCut {
                lines.append("    " + Line("Cut short. `notefolder review \(id)` shows it all.", .faint))
            }
        }
        var commands: [(words: String, effect: Line)] = [
            ("accept \(id)", Line(item.accept)), ("reverse \(id)", Line(item.reverse)),
        ]
        if versions > 0 { commands.append(("reverse \(id) --keep N", "Keeps only version N.")) }
        return lines
            + commands.flatMap { ["  " + Line("notefolder review \($0.words)", .bold), "    " + $0.effect] }
    }

    func settled(_ reply: Settlement) -> [Line] {
        [Views.line(about: reply.path, saying: reply.message)]
    }

    /// How many versions `--keep` can choose from; 0 where it does not apply.
    static func versionCount(of item: ReviewItem) -> Int {
        item.kind == .text && item.texts.count > 1 ? item.texts.count : 0
    }

    /// A note's lines behind a bar, so that none can pass for our own words.
    private static func quoted(_ text: Bytes, isWhole: Bool) -> (rows: [Line], isCut: Bool) {
        guard !text.isEmpty else { return (["    " + Line("(nothing)", .faint)], false) }
        let body = text.last == 0x0A ? text.dropLast() : text[...]
        let pieces = body.split(
            separator: 0x0A, maxSplits: isWhole ? .max : excerptLines, omittingEmptySubsequences: false)
        let shown = pieces.prefix(isWhole ? pieces.count : excerptLines)
        var isCut = shown.count < pieces.count
        let rows = shown.map { piece -> Line in
            let bytes = piece.last == 0x0D ? piece.dropLast() : piece
            // Marks that combine take bytes and no columns, so both are bounded.
            let start = isWhole ? bytes : bytes.prefix(8 * excerptColumns)
            let line = Line(prose: start)
            isCut = isCut || start.count < bytes.count || (!isWhole && line.width > excerptColumns)
            return "    " + Line("| ", .faint) + (isWhole ? line : line.clipped(to: excerptColumns))
        }
        return (rows, isCut)
    }
}
