import Basics

/// An editor that has a plugin for live typing. The plugins' sources are in `Files`, and are built in.
package enum Editor: String, Sendable {
    case vim, nvim, emacs, gedit

    /// What installing or uninstalling did.
    package struct Outcome: Sendable {
        /// Written or removed.
        package var files: [Path] = []
        /// Sentences about what else changed, and what is left for the person to do.
        package var advice: [String] = []
    }

    package var title: String {
        switch self {
        case .vim: "vim"
        case .nvim: "Neovim"
        case .emacs: "Emacs"
        case .gedit: "gedit"
        }
    }

    /// What goes in the plugin's directory. The plugin itself comes first.
    var files: [(name: Path, content: Bytes)] {
        switch self {
        case .vim: [("notefolder-live.vim", PackageResources.notefolder_live_vim)]
        case .nvim: [("notefolder-live.lua", PackageResources.notefolder_live_lua)]
        case .emacs:
            [
                ("notefolder-live.el", PackageResources.notefolder_live_el),
                ("notefolder-live-pkg.el", Bytes(Editor.emacsPackage)),
                ("notefolder-live-autoloads.el", Bytes(Editor.emacsAutoloads)),
            ]
        case .gedit:
            [
                ("notefolder_live.py", PackageResources.notefolder_live_py),
                ("notefolder_live.plugin", PackageResources.notefolder_live_plugin),
            ]
        }
    }

    /// What starts a comment in the plugin's language.
    var commentMark: String {
        switch self {
        case .vim: "\""
        case .nvim: "--"
        case .emacs: ";;"
        case .gedit: "#"
        }
    }

    private static let emacsPackage: String = """
        (define-package "notefolder-live" "1" "Live typing in notes")

        """

    private static let emacsAutoloads: String = """
        ;; -*- lexical-binding: t -*-
        (load (expand-file-name "notefolder-live" (file-name-directory load-file-name)) nil t)
        (notefolder-live-mode 1)

        """
}
