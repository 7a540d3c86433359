import Basics

extension Document {
    /// The current content with a conflict settled for one of its versions.
    ///
    /// The document is not altered: save the result to make it so, and name the conflict as `settling` in that
    /// save, since keeping the version that stands alters no text. Throws if the conflict is no longer listed.
    /// - Parameter index: An index into `conflict.versions`.
    public func content(settling conflict: Conflict, keeping index: Int) throws -> [UInt8] {
        guard
            conflicts.contains(where: {
                $0 == conflict && $0.text == conflict.text && $0.versions == conflict.versions
            }),
            let format = history.clock(at: history.graph.heads)?.format
        else {
            throw DocumentError(
                "the text has changed since that conflict was listed: list the conflicts again")
        }
        guard conflict.versions.indices.contains(index) else {
            throw DocumentError("that conflict has only \(conflict.versions.count) versions")
        }
        if let standing = standingDisputes.first(where: {
            $0.dispute.id == conflict.disputeID && $0.lines == conflict.lines
        }),
            standing.dispute.choices.indices.contains(index)
        {
            guard let text = standing.text(keeping: standing.dispute.choices[index].content) else {
                throw DocumentError("the place that those lines were moved to has gone: move them by hand")
            }
            return format.file(of: text)
        }
        var text = storage.replica.tidied(at: history.graph.heads).text
        let lines = text.lineRanges(in: text.indices)[conflict.lines]
        text.replaceSubrange(
            lines.first!.lowerBound..<lines.last!.upperBound, with: conflict.versions[index].text)
        return format.file(of: text)
    }
}
