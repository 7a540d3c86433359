import Basics
import TextMerge

/// Sorts files into text that merges, content that is carried whole, and litter that never travels.
package enum FileKinds {
    /// Endings of prose, which `new` may give a note.
    private static let prose: Set<Bytes> = endings("txt md markdown org rst adoc tex typ wiki gmi norg")
    /// Formats that may look like text, but that a merge of lines would break; and common ones that never are text,
    /// which spares reading them twice.
    private static let whole: Set<Bytes> = endings(
        "xml svg xhtml xsl xsd rss atom opml kml gpx plist drawio mm fodt fods fodp fodg rtf ps eps pdf "
            + "pem asc gpg age jpg jpeg png gif webp heic avif bmp tif tiff mp3 m4a aac ogg oga opus flac wav "
            + "mp4 mkv mov webm zip gz xz zst 7z tar iso docx xlsx pptx odt ods odp odg epub")
    private static let wholeOpenings: [Bytes] = ["<?xml", "<svg", "%PDF", "%!PS", "{\\rtf", "-----BEGIN "].map
    { Bytes($0) }
    /// Editors' side files, and partial downloads.
    private static let litter: Set<Bytes> = endings(
        "swp swo swn swx kate-swp crswap tmp temp part partial crdownload download opdownload aria2 !qb notefolder"
    )
    private static let litterNames: Set<Bytes> = Set(
        ["4913", ".ds_store", "thumbs.db", "desktop.ini"].map { Bytes($0) })
    private static let litterStarts: [Bytes] = [".#", ".~lock.", ".goutputstream", ".nfs", ".fuse_hidden"].map
    { Bytes($0) }
    private static let litterEnds: [Bytes] = ["~", "___jb_tmp___", "___jb_old___"].map { Bytes($0) }
    private static let journalEnds: [Bytes] = ["-journal", "-wal", "-shm"].map { Bytes($0) }

    package static func isProse(_ name: Bytes) -> Bool {
        prose.contains(Names.fileExtension(of: name))
    }

    package static func isLitter(_ name: Bytes) -> Bool {
        let ending = Names.fileExtension(of: name)
        return litterStarts.contains { name.starts(with: $0) } || litterEnds.contains(where: name.ends)
            || litter.contains(ending) || journalEnds.contains(where: ending.ends)
            || litterNames.contains(name.asciiLowercased)
            || (name.count > 2 && name.first == 0x23 && name.last == 0x23)
            // sed's names are random, and so seldom a word such as "sedations".
            || (SideFiles.manner(ofTemporary: Path(name)) == .bySed && name.contains { $0 < 0x61 })
    }

    /// Whether a file of this name is worth reading as text.
    package static func mayBeText(_ name: Bytes) -> Bool {
        !whole.contains(Names.fileExtension(of: name))
    }

    /// Whether a file that is no note yet becomes one. A name of prose vouches for anything without a NUL; with any
    /// other, a wrong merge costs more than none, so the bytes must look like lines that a person could edit.
    package static func isText(_ bytes: Bytes, named name: Bytes) -> Bool {
        guard NoteText.isText(bytes) else { return false }
        guard !isProse(name) else { return true }
        let start = NoteText.plain(Bytes(bytes.prefix(8192)))
        let opening = start.drop { $0 <= 0x20 }
        return !wholeOpenings.contains { opening.starts(with: $0) }
            && !start.contains { $0 < 0x07 || (0x0E..<0x1A).contains($0) }
    }

    /// Whether a text is what an app keeps for itself, and writes whole from memory: JSON, or a dot file.
    package static func isAppState(_ bytes: Bytes, at path: Path) -> Bool {
        !isProse(path.name) && (Names.isHidden(path) || [0x7B, 0x5B].contains(bytes.first { $0 > 0x20 }))
    }

    /// Whether `name` is what a program calls its copy of `original`, as in `n.txt.bak` or `n.orig`.
    package static func isBackup(_ name: Bytes, of original: Bytes) -> Bool {
        (name.count > original.count && name.starts(with: original))
            || (Names.stem(of: name) == Names.stem(of: original)
                && endings("bak old orig").contains(Names.fileExtension(of: name)))
    }

    private static func endings(_ words: String) -> Set<Bytes> {
        Set(words.utf8.split(separator: 0x20).map { Bytes($0) })
    }
}
