/// The completion scripts. Each knows the commands, and asks the program for all that follows one. None lets
/// the shell evaluate an answer.
enum ShellScripts {
    /// The word that the scripts put in place of a command.
    static let request: String = "__complete"

    static let byShell: [String: String] = ["bash": bash, "zsh": zsh, "fish": fish]

    private static let names = Command.all.map(\.name.rawValue).joined(separator: " ")

    /// A quoted word for each command. Summaries hold nothing that is special within double quotes.
    private static func described(between separator: String, joinedBy gap: String) -> String {
        Command.all.map { "\"\($0.name)\"\(separator)\"\($0.summary)\"" }.joined(separator: gap)
    }

    private static let bash = #"""
        # bash completion for notefolder
        _notefolder() {
            local answer program=notefolder word=${2-${COMP_WORDS[COMP_CWORD]}} line=${COMP_WORDS[*]:0:COMP_CWORD+1}
            if [[ $COMP_CWORD == 1 && $word != -* ]]; then
                mapfile -t COMPREPLY < <(compgen -W '\#(names)' -- "$word")
                return
            fi
            if [[ ${COMP_WORDS[0]} == */* ]]; then program=${COMP_WORDS[0]/#\~\//$HOME/}; fi
            if [[ ${COMP_LINE-} ]]; then line=${COMP_LINE:0:COMP_POINT}; fi
            mapfile -t answer < <("$program" \#(request) bash "$line" "$word" 2>/dev/null)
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
            if [[ $CURRENT == 2 && $PREFIX != -* ]]; then
                answer=(words
                    \#(described(between: ":", joinedBy: "\n            ")))
            else
                answer=("${(@f)$($program \#(request) zsh "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
            fi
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
            if test (count $words) -eq 1; and not string match -q -- '-*' "$current"
                printf '%s\t%s\n' \
                    \#(described(between: " ", joinedBy: " \\\n            "))
                return
            end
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
