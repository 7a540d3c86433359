/// What `notefolder editor` prints.
///
/// Before each save of `DIR/NAME`, the settings write `DIR/.NAME.notefolder`, holding a word that is new for
/// each load of the buffer and the SHA-256 of the bytes that were loaded. If the file changed during the
/// load, they cannot know those bytes and write no hint.
enum EditorSettings {
    static let byEditor: [String: String] = [
        "vim": heading(comment: "\"", steps: vimSteps) + guardedVimScript,
        "nvim": heading(comment: "\"", steps: neovimSteps) + guardedVimScript,
        "emacs": heading(comment: ";;", steps: emacsSteps) + emacsLisp,
    ]

    private static func heading(comment mark: String, steps: String) -> String {
        let lines =
            ["notefolder: live reload and autosave for notes. To set it up, run this in sh, bash or zsh:"]
            + steps.split(separator: "\n").map { "  " + $0 }
        return lines.map { "\(mark) \($0)\n" }.joined()
    }

    // Each editor reads only the first start-up file that it finds, so making one can hide another. These steps
    // ask the editor for the directory that it uses, and add a plugin or a package there.
    private static let vimSteps: String = #"""
        dir=$(vim -es -i NONE +'put =&runtimepath' +print +'quit!' </dev/null) && dir=${dir%%,*}/plugin &&
        mkdir -p "$dir" && notefolder editor vim > "$dir/notefolder.vim"
        """#

    private static let neovimSteps: String = #"""
        dir=$(nvim --clean --headless +'echo stdpath("config")' +quit 2>&1)/plugin &&
        mkdir -p "$dir" && notefolder editor nvim > "$dir/notefolder.vim"
        """#

    private static let emacsSteps: String = #"""
        dir=$(emacs -Q --batch --eval '(princ (expand-file-name package-user-dir))')/notefolder-1 &&
        mkdir -p "$dir" && notefolder editor emacs > "$dir/notefolder-autoloads.el" &&
        echo '(define-package "notefolder" "1" "Live reload and autosave")' > "$dir/notefolder-pkg.el"
        """#

    // A minimal build, such as Debian's `vi`, reads plugins too, and skips whatever is inside an `if`.
    private static let guardedVimScript: String = "if has('timers')\n" + vimScript + "endif\n"

    // Vim cannot be kept from asking before it overwrites a changed file, hence the rename. Its own sha256()
    // stops at a NUL, which UTF-16 is full of.
    private static let vimScript = #"""
        function! s:NoteHash() abort
          let file = expand('<afile>:p')
          if empty(finddir('.notefolder', escape(fnamemodify(resolve(file), ':h'), ' ,;') . ';')) | return '' | endif
          silent return filereadable(file) ? system('sha256sum <' . shellescape(file))[:63] : sha256('')
        endfunction
        function! s:NoteLoaded(before) abort
          let hash = s:NoteHash()
          if empty(hash) | return | endif
          let b:note = {'stale': 0, 'tick': 0, 'hint': hash ==# a:before ? [getpid() . '-' . join(reltime(), '-') . ' ' . hash] : []}
          setlocal autoread
          autocmd! notefolder * <buffer>
          autocmd notefolder BufWritePre <buffer> call s:NoteHint(resolve(expand('<afile>:p')))
          autocmd notefolder FileChangedShell <buffer> let v:fcs_choice = '' | call extend(getbufvar(+expand('<abuf>'), 'note'), {'stale': 1})
        endfunction
        function! s:NoteHint(file) abort
          let hint = fnamemodify(a:file, ':h') . '/.' . fnamemodify(a:file, ':t') . '.notefolder'
          if !empty(b:note.hint) && a:file ==# resolve(expand('%:p')) | silent! call writefile(b:note.hint, hint) | endif
        endfunction
        function! s:NoteTick(timer) abort
          if mode() !~# '[niR]' || pumvisible() || !empty(getcmdwintype()) | return | endif
          for buffer in filter(getbufinfo({'bufloaded': 1}), 'has_key(v:val.variables, "note")')
            execute 'silent! checktime' buffer.bufnr
          endfor
          if !exists('b:note') || !&modified || &readonly | return | endif
          if b:note.tick != b:changedtick | let b:note.tick = b:changedtick | return | endif
          if !b:note.stale | silent! lockmarks update | return | endif
          let file = resolve(expand('%:p'))
          let copy = fnamemodify(file, ':h') . '/.notefolder-' . getpid()
          try | execute 'silent noautocmd keepalt lockmarks write!' fnameescape(copy) | catch | return | endtry
          silent! call setfperm(copy, getfperm(file))
          call s:NoteHint(file)
          if rename(copy, file) == 0 | setlocal nomodified | endif
        endfunction
        augroup notefolder
          autocmd!
          autocmd BufReadPre *.txt,*.md,*.org,*.rst,*.adoc,*.tex let b:note_before = s:NoteHash()
          autocmd BufReadPost,BufNewFile *.txt,*.md,*.org,*.rst,*.adoc,*.tex call s:NoteLoaded(get(b:, 'note_before', sha256('')))
        augroup END
        call timer_start(500, function('s:NoteTick'), {'repeat': -1})

        """#

    private static let emacsLisp = #"""
        (defvar-local notefolder-hint nil)
        (put 'notefolder-hint 'permanent-local t)
        (defun notefolder-loaded ()
          (let ((file buffer-file-truename) (case-fold-search t))
            (when (and file (string-match-p "\\.\\(txt\\|md\\|org\\|rst\\|adoc\\|tex\\)\\'" file) (not (file-remote-p file))
                       (locate-dominating-file file ".notefolder"))
              (let ((hash (with-temp-buffer
                            (set-buffer-multibyte nil)
                            (ignore-errors (insert-file-contents-literally file))
                            (secure-hash 'sha256 (current-buffer)))))
                (setq notefolder-hint (and (verify-visited-file-modtime)
                                           (format "%d-%s %s\n" (emacs-pid) (format-time-string "%s%N") hash))))
              (setq-local auto-revert-verbose nil)
              (auto-revert-mode 1))))
        (defun notefolder-saving (&rest _)
          (when (and notefolder-hint (buffer-modified-p))
            (let ((file buffer-file-truename) (coding-system-for-write 'binary) (create-lockfiles nil))
              (ignore-errors
                (write-region notefolder-hint nil
                              (format "%s.%s.notefolder" (file-name-directory file) (file-name-nondirectory file))
                              nil 'quiet)))
            (set-visited-file-modtime)))
        (defun notefolder-autosave ()
          (save-some-buffers t (lambda () notefolder-hint)))
        (add-hook 'find-file-hook #'notefolder-loaded)
        (add-hook 'after-revert-hook #'notefolder-loaded)
        (add-hook 'after-set-visited-file-name-hook (lambda () (setq notefolder-hint nil)))
        (advice-add 'basic-save-buffer :before #'notefolder-saving)
        (advice-add 'ask-user-about-supersession-threat :before-until (lambda (_) notefolder-hint))
        (customize-set-variable 'auto-revert-interval 1)
        (run-with-idle-timer 1 t #'notefolder-autosave)

        """#
}
