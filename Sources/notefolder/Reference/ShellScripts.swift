/// The completion scripts. Each asks the program, which answers from the command table, and none lets the
/// shell evaluate an answer.
enum ShellScripts {
    /// The word that the scripts put in place of a command.
    static let request: String = "__complete"

    static let byShell: [String: String] = ["bash": bash, "zsh": zsh, "fish": fish]

    private static let bash = #"""
        # bash completion for notefolder
        _notefolder() {
            local answer program=${1/#\~\//$HOME/}
            mapfile -t answer < <("$program" \#(request) bash "${COMP_LINE:0:COMP_POINT}" "$2" 2>/dev/null)
            COMPREPLY=("${answer[@]:1}")
            if [[ ${answer[0]-} == directories ]]; then compopt -o dirnames; fi
        }
        complete -F _notefolder notefolder

        """#

    private static let zsh = #"""
        #compdef notefolder
        _notefolder() {
            local -a answer
            local program=${${(Q)words[1]}/#\~\//$HOME/}
            answer=("${(@f)$($program \#(request) zsh "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
            if [[ $answer[1] == directories ]]; then
                compset -P '--*='
                _directories
            else
                shift answer
                _describe -V notefolder answer
            fi
        }
        if [[ $funcstack[1] == _notefolder ]]; then _notefolder "$@"; else compdef _notefolder notefolder; fi

        """#

    private static let fish = #"""
        # fish completion for notefolder
        function __notefolder_complete
            set -l words (commandline -opc)
            set -l current (commandline -ct)
            set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
            set -l answer ($program \#(request) fish $words[2..] "$current" 2>/dev/null)
            if test "$answer[1]" = directories
                __fish_complete_directories "$current"
            else
                string join -- \n $answer[2..]
            end
        end
        complete -c notefolder -f -k -a '(__notefolder_complete)'

        """#
}
