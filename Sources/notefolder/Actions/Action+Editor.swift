import Basics
import EditorPlugins
import FolderAPI

extension Action {
    func editor() throws {
        guard let editor = Editor(rawValue: subject.printable) else {
            preconditionFailure("the command table offers an editor that has no plugin")
        }
        switch (invocation.has(.install), invocation.has(.uninstall)) {
        case (true, true):
            throw UsageError("Give either --install or --uninstall.", in: invocation.command)
        case (true, false):
            let outcome = try editor.install()
            try report(outcome, as: outcome.files.map { "Installed \($0)" })
        case (false, true):
            let outcome = try editor.uninstall()
            let nothing: Line = "The plugin for \(editor.title) is not installed."
            try report(outcome, as: outcome.files.isEmpty ? [nothing] : outcome.files.map { "Removed \($0)" })
        case (false, false):
            guard let settings = EditorSettings.byEditor[editor.rawValue] else {
                throw Failure(
                    "There are no settings to print for \(editor.title). "
                        + "For live typing, run: notefolder editor \(editor.rawValue) --install")
            }
            try report(text: settings)
        }
    }

    private func report(_ outcome: Editor.Outcome, as lines: [Line]) throws {
        let json: JSON = [
            "files": .array(outcome.files.map { JSON($0) }),
            "advice": .array(outcome.advice.map { JSON($0) }),
        ]
        try report(json, as: lines + outcome.advice.map { Line($0) })
    }
}
