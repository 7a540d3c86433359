import Basics
import Posix

/// gedit's list of the plugins that are switched on.
enum GeditSetting {
    private static let plugin: String = "notefolder_live"

    /// Adds our plugin or takes it out, keeping the others, and returns whether the list is now as wanted.
    @discardableResult
    static func setActive(_ isActive: Bool) -> Bool {
        guard let names = activePlugins else { return false }
        if names.contains(plugin) == isActive { return true }
        let wanted = names.filter { $0 != plugin } + (isActive ? [plugin] : [])
        _ = gsettings("set", "[" + wanted.map { "'\($0)'" }.joined(separator: ", ") + "]")
        // Without a session bus, as over ssh, gsettings changes nothing and still succeeds.
        return activePlugins == wanted
    }

    /// gsettings prints `['docinfo', 'sort']`, or `@as []`.
    private static var activePlugins: [String]? {
        gsettings("get").map { output in
            output.split(separator: UInt8(ascii: "'"), omittingEmptySubsequences: false).enumerated()
                .filter { !$0.offset.isMultiple(of: 2) }.map { String(decoding: $0.element, as: UTF8.self) }
        }
    }

    private static func gsettings(_ action: String, _ values: String...) -> Bytes? {
        let words = ["gsettings", action, "org.gnome.gedit.plugins", "active-plugins"] + values
        return try? Child.output(of: words.map { Bytes($0) })
    }
}
