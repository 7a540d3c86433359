;;; notefolder-live.el --- Live typing in notefolder's notes  -*- lexical-binding: t -*-

;; Package-Requires: ((emacs "27.1"))

;;; Commentary:

;; `notefolder editor emacs --install' puts this in place and turns on `notefolder-live-mode'.
;;
;; One `notefolder client' process speaks JSON-RPC for each notes folder.  While a buffer is
;; attached, each change goes to the daemon at once, and the daemon writes the file.  Nothing is
;; merged here: an edit from the daemon that crossed one of ours is dropped, and the daemon sends it
;; again, adjusted.  Without a daemon the buffer is an ordinary one.
;;
;; Each attached buffer has a hidden "shadow" with the text that the daemon has been told of.  Edits
;; are found by comparing the two, since Emacs's change hooks often report more than has changed,
;; and sometimes nothing.

;;; Code:

(require 'cl-lib)
(require 'json)
(require 'subr-x)
(require 'url-util)

(defconst notefolder-live--retry-seconds 2)
(defconst notefolder-live--save-seconds 5)
(defconst notefolder-live--open-tries 3 "The daemon may need a moment to find a new file.")
(defconst notefolder-live--name-columns 24)

(defconst notefolder-live--colours
  '(("#c2185b" "#ffd7df" "#5f0037") ("#00796b" "#afffd7" "#005f5f") ("#7b1fa2" "#d7d7ff" "#5f0087")
    ("#d84315" "#ffd7af" "#873f00") ("#2e7d32" "#d7ffaf" "#005f00") ("#303f9f" "#afd7ff" "#000087"))
  "Colours of a cursor, and of its selection on light and on dark.")

(cl-defstruct (notefolder-live--note (:constructor notefolder-live--make-note) (:copier nil)
                                     (:conc-name notefolder-live--))
  "One attachment of a buffer, from `open' to `close'."
  buffer uri client
  awaited       ; An alist of request ids and the functions that take their answers.
  shadow        ; Its point is at the start of a line,
  (line 0)      ; which has this number.
  tick          ; The buffer's `buffer-chars-modified-tick' when it last equalled the shadow.
  live          ; Whether `open' has been answered.
  (sent 0) (applied 0)
  unconfirmed   ; Whether there is typing that no `save' has confirmed.
  locked        ; Whether we made the buffer read-only.
  peers)        ; An alist of user ids and `notefolder-live--peer's.

(cl-defstruct (notefolder-live--peer (:constructor notefolder-live--make-peer) (:copier nil))
  "Another person in a note.  Each of the ranges is a pair of markers."
  name colours ranges overlays)

(defvar notefolder-live--notes nil "All attachments.")
(defvar notefolder-live--clients nil "An alist of notes folders and their processes.")
(defvar notefolder-live--last-id 0)
(defvar notefolder-live--timer nil)
(defvar notefolder-live--cursor nil "The shadow, mark and point last sent.")
(defvar notefolder-live--busy nil "Whether a command runs, or a message is being handled.")
(defvar notefolder-live--applying nil "Whether the change being made is somebody else's.")
(defvar notefolder-hint)                ; From the settings that `notefolder editor emacs' prints.

(defvar-local notefolder-live--root nil "The notes folder, if this buffer may attach.")
(defvar-local notefolder-live--refusals-left 0 "How often to try a daemon that refuses `open'.")
(defvar-local notefolder-live--was-live nil "Whether the person must hear of a refusal.")
(put 'notefolder-live--root 'permanent-local t)
(put 'notefolder-live--refusals-left 'permanent-local t)
(put 'notefolder-live--after-change 'permanent-local-hook t)

(defun notefolder-live--current ()
  "Return the attachment of the current buffer, which may be an indirect one."
  (cl-find (or (buffer-base-buffer) (current-buffer)) notefolder-live--notes
           :key #'notefolder-live--buffer))

(defmacro notefolder-live--in (note &rest body)
  "In the whole of NOTE's buffer, run BODY without disturbing the person."
  (declare (indent 1) (debug t))
  `(with-current-buffer (notefolder-live--buffer ,note)
     (let ((deactivate-mark nil) (case-fold-search nil) (inhibit-field-text-motion t))
       (save-match-data (save-restriction (widen) ,@body)))))

;;;; The connection

(defun notefolder-live--connect (root)
  "Return the process for the notes folder ROOT, starting it if need be, or nil."
  (or (cdr (assoc root notefolder-live--clients))
      (when-let* ((default-directory (and (file-accessible-directory-p root) root))
                  ;; An Emacs that the desktop started may lack the usual place in its PATH.
                  (program (or (executable-find "notefolder")
                               (executable-find (expand-file-name "~/.local/bin/notefolder"))))
                  (client (make-process
                           :name "notefolder" :noquery t :connection-type 'pipe :coding 'binary
                           :command (list "/bin/sh" "-c" "exec \"$0\" client 2>/dev/null" program)
                           :buffer (notefolder-live--hidden-buffer nil)
                           :filter #'notefolder-live--receive
                           :sentinel #'notefolder-live--ended)))
        (push (cons root client) notefolder-live--clients)
        client)))

(defun notefolder-live--hidden-buffer (multibyte)
  "Return a new buffer without undo, for characters if MULTIBYTE, else bytes."
  (with-current-buffer (generate-new-buffer " *notefolder*")
    (set-buffer-multibyte multibyte)
    (current-buffer)))

(defun notefolder-live--stop (client)
  "Let CLIENT end, and make its buffers ordinary ones."
  (when (rassq client notefolder-live--clients)
    (setq notefolder-live--clients (rassq-delete-all client notefolder-live--clients))
    (dolist (note notefolder-live--notes)
      (when (eq (notefolder-live--client note) client) (notefolder-live--detach note)))
    (ignore-errors (process-send-eof client))))

(defun notefolder-live--ended (client _event)
  "Tidy up if CLIENT has ended."
  (unless (process-live-p client)
    (notefolder-live--stop client)
    (kill-buffer (process-buffer client))))

(defun notefolder-live--request (note method params &optional on-answer)
  "For NOTE, send METHOD with the alist PARAMS.
Pass the answer to ON-ANSWER if still attached."
  (let* ((client (notefolder-live--client note))
         (id (cl-incf notefolder-live--last-id))
         (json-encoding-pretty-print nil)
         (body (encode-coding-string
                (json-encode `((jsonrpc . "2.0") (id . ,id) (method . ,method)
                               (params (uri . ,(notefolder-live--uri note)) ,@params)))
                'utf-8-unix))
         ;; Emacs reads from processes while it waits to write.  This puts off handling that.
         (inhibit-modification-hooks t))
    (when on-answer (push (cons id on-answer) (notefolder-live--awaited note)))
    ;; If the process has ended, its sentinel follows.
    (ignore-errors
      (process-send-string client (format "Content-Length: %d\r\n\r\n%s" (length body) body)))))

(defun notefolder-live--receive (client bytes)
  "Keep BYTES from CLIENT, and handle them as soon as that is safe."
  (when (buffer-live-p (process-buffer client))
    (with-current-buffer (process-buffer client)
      (goto-char (point-max))
      (insert bytes))
    (notefolder-live--handle-when-safe client)))

(defun notefolder-live--handle-when-safe (client)
  "Handle CLIENT's messages, now or soon.
Text must not move under code that holds positions, such as `query-replace'."
  (cond ((not (or notefolder-live--busy inhibit-modification-hooks))
         (notefolder-live--handle-all client))
        ((not (process-get client 'put-off))
         (process-put client 'put-off t)
         (run-at-time 0.02 nil (lambda ()
                                 (process-put client 'put-off nil)
                                 (notefolder-live--handle-when-safe client))))))

(defun notefolder-live--handle-all (client)
  "Handle each whole message that CLIENT has sent."
  (condition-case failure
      (while (when-let* ((message (notefolder-live--next-message client)))
               (let ((notefolder-live--busy t)) (notefolder-live--handle client message))
               t))
    ;; Only a fresh start keeps the texts equal now.
    (error (notefolder-live--stop client)
           (message "notefolder: %s" (error-message-string failure)))))

(defun notefolder-live--next-message (client)
  "Remove and return CLIENT's next message, or nil if it has not all come."
  (when (rassq client notefolder-live--clients)
    (with-current-buffer (process-buffer client)
      (goto-char (point-min))
      (when-let* ((end (save-match-data
                         (and (re-search-forward "Content-Length: *\\([0-9]+\\)\r\n\r\n" nil t)
                              (+ (point) (string-to-number (match-string 1))))))
                  ((<= end (point-max))))
        (let ((body (buffer-substring (point) end))
              (json-object-type 'alist) (json-array-type 'list) (json-key-type 'symbol)
              (json-false nil) (json-null nil))
          (delete-region (point-min) end)
          (save-match-data (json-read-from-string (decode-coding-string body 'utf-8-unix))))))))

(defun notefolder-live--handle (client message)
  "Act on MESSAGE from CLIENT."
  (let-alist message
    (dolist (note notefolder-live--notes)
      (cond ((not (eq (notefolder-live--client note) client)))
            ((not .method)
             (when-let* ((entry (assq .id (notefolder-live--awaited note))))
               (cl-callf2 delq entry (notefolder-live--awaited note))
               (funcall (cdr entry) message)))
            ((not (equal (url-unhex-string .params.uri t)
                         (url-unhex-string (notefolder-live--uri note) t))))
            ((equal .method "cursor")
             (notefolder-live--show-cursor note .params.userid .params.name .params.ranges))
            ;; Until `open' is answered, the rest can only be meant for an earlier attachment.
            ((not (notefolder-live--live note)))
            ((equal .method "edit") (notefolder-live--apply note .params.revision .params.delta))
            ((equal .method "closed") (notefolder-live--give-up note .params.message))))))

;;;; Attaching and detaching

(defun notefolder-live--file-visited ()
  "Attach the current buffer, just read or written, if it shows a note."
  (unless (notefolder-live--current)
    (setq notefolder-live--refusals-left notefolder-live--open-tries
          notefolder-live--root
          (and buffer-file-name
               (not (find-file-name-handler buffer-file-name 'insert-file-contents))
               (when-let* ((root (locate-dominating-file (file-truename buffer-file-name)
                                                         ".notefolder/"))
                           ((notefolder-live--decoded-as-by-daemon-p)))
                 (expand-file-name root))))
    (notefolder-live--attach)))

(defun notefolder-live--decoded-as-by-daemon-p ()
  "Whether the daemon reads the file as Emacs did.
If not, attaching would rewrite the note."
  (let ((coding (or buffer-file-coding-system 'utf-8)))
    (and (not (eq (coding-system-eol-type coding) 2))
         (or (memq (coding-system-type coding) '(utf-8 utf-16 undecided))
             (let ((text (save-restriction (widen) (buffer-string))))
               (equal text (decode-coding-string (encode-coding-string text coding) 'cp1252)))))))

(defun notefolder-live--unicode-p (text)
  "Whether TEXT has only Unicode scalars, and no raw bytes."
  (not (string-match-p "[\xd800-\xdfff\x110000-\x3fffff]" text)))

(defun notefolder-live--wants-to-attach-p ()
  "Whether the current buffer should attach now."
  (and notefolder-live--root (> notefolder-live--refusals-left 0) buffer-file-name
       (not (notefolder-live--current))
       ;; These buffers hold something other than the file's text.
       enable-multibyte-characters (not buffer-file-format) (not write-contents-functions)))

(defun notefolder-live--attach ()
  "Send `open' for the current buffer, if it should attach."
  (when-let* (((notefolder-live--wants-to-attach-p))
              (text (save-restriction (widen) (buffer-substring-no-properties 1 (point-max))))
              ((notefolder-live--unicode-p text))
              (client (notefolder-live--connect notefolder-live--root))
              (path (split-string (file-truename buffer-file-name) "/"))
              (note (notefolder-live--make-note
                     :buffer (current-buffer) :client client :tick (buffer-chars-modified-tick)
                     :uri (concat "file://" (mapconcat #'url-hexify-string path "/"))
                     :shadow (notefolder-live--hidden-buffer t))))
    (with-current-buffer (notefolder-live--shadow note) (save-excursion (insert text)))
    (push note notefolder-live--notes)
    (add-hook 'after-change-functions #'notefolder-live--after-change nil t)
    (notefolder-live--request note "open" `((content . ,text))
                              (lambda (answer) (notefolder-live--opened note answer)))))

(defun notefolder-live--retry ()
  "Attach the buffers that wait for a daemon.
Their text is sent only if the client stays up."
  (when-let* ((buffers (cl-remove-if-not (lambda (buffer)
                                           (with-current-buffer buffer
                                             (notefolder-live--wants-to-attach-p)))
                                         (buffer-list))))
    (dolist (buffer buffers)
      (notefolder-live--connect (buffer-local-value 'notefolder-live--root buffer)))
    (run-at-time 0.2 nil (lambda ()
                           (dolist (buffer (cl-remove-if-not #'buffer-live-p buffers))
                             (with-current-buffer buffer
                               (when (assoc notefolder-live--root notefolder-live--clients)
                                 (notefolder-live--attach))))))))

(defun notefolder-live--opened (note answer)
  "Take the daemon's ANSWER to NOTE's `open'."
  (with-current-buffer (notefolder-live--buffer note)
    (let-alist answer
      (if .error
          (if (and (<= (cl-decf notefolder-live--refusals-left) 0) notefolder-live--was-live)
              (notefolder-live--give-up note .error.message)
            (notefolder-live--detach note))
        (setf (notefolder-live--live note) t
              notefolder-live--was-live t
              notefolder-live--refusals-left notefolder-live--open-tries
              (notefolder-live--unconfirmed note) (buffer-modified-p)
              (notefolder-live--locked note) (and .result.readOnly (not buffer-read-only)))
        (when (notefolder-live--locked note) (setq buffer-read-only t))
        ;; The hint names the version that was loaded, which this buffer now leaves behind.
        (when (bound-and-true-p notefolder-hint) (setq notefolder-hint nil))
        (unlock-buffer)
        (notefolder-live--silence-questions)
        ;; An editor has one cursor for all its notes, so only the buffer in use may send it.
        (when (eq (current-buffer) (window-buffer)) (notefolder-live--send-cursor note))
        (force-mode-line-update)))))

(defun notefolder-live--silence-questions ()
  "If the current buffer is attached, keep Emacs from asking about its file."
  (when (notefolder-live--live-p)
    (clear-visited-file-modtime)
    (setq-local create-lockfiles nil)
    (setq buffer-save-without-query t)))

(defun notefolder-live--live-p ()
  "Return the current buffer's attachment if the daemon has accepted it."
  (when-let* ((note (notefolder-live--current)))
    (and (notefolder-live--live note) note)))

(defun notefolder-live--detach (note)
  "Make NOTE's buffer an ordinary one."
  (when (memq note notefolder-live--notes)
    (setq notefolder-live--notes (remq note notefolder-live--notes))
    (mapc #'notefolder-live--erase-peer (mapcar #'cdr (notefolder-live--peers note)))
    (kill-buffer (notefolder-live--shadow note))
    (when (buffer-live-p (notefolder-live--buffer note))
      (with-current-buffer (notefolder-live--buffer note)
        (remove-hook 'after-change-functions #'notefolder-live--after-change t)
        (when (notefolder-live--live note)
          (kill-local-variable 'create-lockfiles)
          (kill-local-variable 'buffer-save-without-query)
          (when (notefolder-live--locked note) (setq buffer-read-only nil))
          ;; Not at once: the daemon may still write the last of the typing.
          (run-at-time notefolder-live--retry-seconds nil #'notefolder-live--stamp (current-buffer))
          (force-mode-line-update))))
    (let ((client (notefolder-live--client note)))
      (when (process-live-p client) (notefolder-live--request note "close" nil))
      (unless (cl-find client notefolder-live--notes :key #'notefolder-live--client)
        (notefolder-live--stop client)))))

(defun notefolder-live--stamp (buffer)
  "Let Emacs notice again when BUFFER's file changes, unless it is attached."
  (when (buffer-live-p buffer)
    (with-current-buffer buffer
      (when (and buffer-file-name (eql (visited-file-modtime) 0) (not (notefolder-live--live-p)))
        (set-visited-file-modtime)))))

(defun notefolder-live--give-up (note reason)
  "Detach NOTE until its next ordinary save, and show REASON."
  (with-current-buffer (notefolder-live--buffer note)
    (setq notefolder-live--refusals-left 0)
    (notefolder-live--detach note)
    (message "Live typing in %s has stopped. %s" (buffer-name) reason)))

;;;; Saving

(defun notefolder-live--confirm (note)
  "Wait until the daemon has stored NOTE's typing and written the file.
Return whether it has."
  (notefolder-live--flush note)
  (let ((client (notefolder-live--client note))
        (deadline (+ (float-time) notefolder-live--save-seconds))
        answer)
    (notefolder-live--request note "save" nil (lambda (message) (setq answer message)))
    (while (and (not answer) (memq note notefolder-live--notes) (< (float-time) deadline))
      ;; Waiting for the client by name never returns if it ends during a hang-up.
      (accept-process-output nil 0.02)
      (notefolder-live--handle-all client))
    (when (and answer (not (alist-get 'error answer)))
      (setf (notefolder-live--unconfirmed note) nil)
      (with-current-buffer (notefolder-live--buffer note) (set-buffer-modified-p nil))
      t)))

(defun notefolder-live--write ()
  "Have the daemon save the current buffer.
If it does not, return nil, and Emacs writes the file."
  (when-let* ((note (notefolder-live--live-p)))
    (if (not (notefolder-live--confirm note))
        (progn (notefolder-live--detach note) nil)
      (setq last-coding-system-used buffer-file-coding-system)
      (unless save-silently (message "Saved %s" buffer-file-name))
      t)))

(defun notefolder-live--save-before-kill ()
  "Save the current buffer if attached, so that Emacs need not ask.  Return t."
  (when (and (notefolder-live--live-p) (not (buffer-base-buffer)) (buffer-modified-p))
    (save-buffer))
  t)

(defun notefolder-live--release (&rest _)
  "Detach the current buffer, which is to be killed, reloaded or renamed."
  (unless (buffer-base-buffer)
    (when-let* ((note (notefolder-live--current)))
      (when (and (notefolder-live--live note) (notefolder-live--unconfirmed note))
        (let ((modified (buffer-modified-p)))
          (notefolder-live--confirm note)
          (restore-buffer-modified-p modified)))
      (notefolder-live--detach note))
    (setq notefolder-live--root nil)))

(defun notefolder-live--release-buffer (buffer &rest _)
  "Detach BUFFER, which is to be filled from its file again."
  (with-current-buffer buffer (notefolder-live--release)))

(defun notefolder-live--release-all ()
  "Detach every buffer."
  (dolist (buffer (buffer-list))
    (when (buffer-live-p buffer) (notefolder-live--release-buffer buffer))))

;;;; Positions
;; Lines are counted from the place last looked at, so typing costs the same in a note of any size.

(defun notefolder-live--position (note point)
  "Return the protocol's position for POINT in NOTE's shadow."
  (with-current-buffer (notefolder-live--shadow note)
    (let ((from (point)))
      (goto-char point)
      (forward-line 0)
      (cl-incf (notefolder-live--line note) (* (if (< (point) from) -1 1) (count-lines from (point))))
      `((line . ,(notefolder-live--line note)) (character . ,(- point (point)))))))

(defun notefolder-live--point (note position)
  "Return the point in NOTE's shadow that is nearest to the protocol's POSITION."
  (with-current-buffer (notefolder-live--shadow note)
    (let-alist position
      (let ((point (save-excursion
                     (forward-line (- .line (notefolder-live--line note)))
                     (min (+ (point) .character) (line-end-position)))))
        (notefolder-live--position note point)
        point))))

(defun notefolder-live--change-shadow (note start end text)
  "In NOTE's shadow, replace START to END with TEXT."
  (notefolder-live--position note start)
  (with-current-buffer (notefolder-live--shadow note)
    (save-excursion (delete-region start end) (goto-char start) (insert text))))

;;;; From Emacs to the daemon

(defun notefolder-live--after-change (start end old-length)
  "Send the change that put START to END in place of OLD-LENGTH characters."
  (when-let* (((not notefolder-live--applying))
              (note (notefolder-live--current)))
    (if (= (- (buffer-size) (- end start))
           (- (buffer-size (notefolder-live--shadow note)) old-length))
        (notefolder-live--send-difference note start (- (buffer-size) end -1))
      (notefolder-live--send-difference note 1 0))))

(defun notefolder-live--flush (note)
  "Send any change in NOTE's buffer that the change hooks did not report."
  (let ((buffer (notefolder-live--buffer note)))
    (cond ((not (memq note notefolder-live--notes)))
          ((not (buffer-live-p buffer)) (notefolder-live--detach note))
          ((not (eql (notefolder-live--tick note) (buffer-chars-modified-tick buffer)))
           (notefolder-live--send-difference note 1 0)))))

(defun notefolder-live--send-difference (note start suffix)
  "Send how NOTE's buffer differs from its shadow.
They are known to be equal before START and in the last SUFFIX characters."
  (notefolder-live--in note
    (let* ((shadow (notefolder-live--shadow note))
           (end (- (point-max) suffix))
           (old-end (- (1+ (buffer-size shadow)) suffix))
           (order (compare-buffer-substrings nil start end shadow start old-end)))
      (setf (notefolder-live--tick note) (buffer-chars-modified-tick))
      (unless (zerop order)
        (cl-incf start (1- (abs order)))
        ;; Leave out the common ending too, in ever smaller strides.
        (let ((stride (- (min end old-end) start)))
          (while (> stride 0)
            (if (and (<= stride (- (min end old-end) start))
                     (zerop (compare-buffer-substrings nil (- end stride) end
                                                       shadow (- old-end stride) old-end)))
                (setq end (- end stride) old-end (- old-end stride))
              (setq stride (/ stride 2)))))
        (notefolder-live--send-edit note start old-end (buffer-substring-no-properties start end))))))

(defun notefolder-live--send-edit (note start end text)
  "Tell the daemon that in NOTE, TEXT has replaced START to END."
  (if (not (and enable-multibyte-characters (notefolder-live--unicode-p text)))
      (notefolder-live--give-up note "It holds raw bytes.")
    (let ((range (notefolder-live--range note start end)))
      (notefolder-live--change-shadow note start end text)
      (cl-incf (notefolder-live--sent note))
      (setf (notefolder-live--unconfirmed note) t notefolder-live--cursor nil)
      (notefolder-live--request
       note "edit" `((revision . ,(notefolder-live--applied note))
                     (delta . [((range . ,range) (replacement . ,text))]))
       (lambda (answer)
         (let-alist answer (when .error (notefolder-live--give-up note .error.message))))))))

(defun notefolder-live--range (note start end)
  "Return the protocol's range for START to END in NOTE's shadow."
  `((start . ,(notefolder-live--position note start)) (end . ,(notefolder-live--position note end))))

(defun notefolder-live--send-cursor (note)
  "Send the current buffer's point and region for NOTE, if they have moved."
  (notefolder-live--flush note)
  (let* ((anchor (or (and (region-active-p) (mark t)) (point)))
         (cursor (list (notefolder-live--shadow note) anchor (point))))
    (when (and (memq note notefolder-live--notes) (not (equal cursor notefolder-live--cursor)))
      (setq notefolder-live--cursor cursor)
      (notefolder-live--request
       note "cursor" `((ranges . [,(notefolder-live--range note anchor (point))]))))))

(defun notefolder-live--before-command ()
  "Keep others' edits waiting until this command is done."
  (setq notefolder-live--busy t))

(defun notefolder-live--after-command ()
  "Send what the last command did."
  (setq notefolder-live--busy nil)
  (mapc #'notefolder-live--flush notefolder-live--notes)
  (when-let* ((note (notefolder-live--live-p)))
    ;; Undoing back to the saved text clears the flag, though the daemon sees more typing.
    (when (notefolder-live--unconfirmed note) (restore-buffer-modified-p t))
    (notefolder-live--draw-peers note)
    (notefolder-live--send-cursor note)))

;;;; From the daemon to Emacs

(defun notefolder-live--apply (note revision delta)
  "Change NOTE by DELTA, unless REVISION shows that it crossed an edit of ours."
  (notefolder-live--flush note)
  (when (and (memq note notefolder-live--notes) (eql revision (notefolder-live--sent note)))
    (notefolder-live--in note
      (let ((modified (buffer-modified-p)))
        (dolist (edit (reverse delta))
          (let-alist edit
            (let ((start (notefolder-live--point note .range.start))
                  (end (notefolder-live--point note .range.end)))
              (notefolder-live--change-shadow note start end .replacement)
              (notefolder-live--replace start end .replacement))))
        (restore-buffer-modified-p modified))
      (cl-incf (notefolder-live--applied note))
      ;; If another hook has answered with a change of its own, the next flush finds it.
      (when (= (buffer-size) (buffer-size (notefolder-live--shadow note)))
        (setf (notefolder-live--tick note) (buffer-chars-modified-tick)))
      (notefolder-live--draw-peers note))))

(defun notefolder-live--replace (start end text)
  "Replace START to END with another's TEXT.  Point and mark stay on their text."
  (let* ((other (if (region-active-p) (mark t) (point)))
         ;; Point stays before text that arrives at it, or two people's letters would alternate.
         ;; That does not suit the start of a region, or of a line that is pushed down.
         (pushed (and (= start end (min (point) other))
                      (or (/= (point) other)
                          (and (bolp) (not (eobp)) (string-suffix-p "\n" text))))))
    (let ((notefolder-live--applying t) (inhibit-read-only t) (buffer-undo-list t))
      (save-excursion
        (goto-char start)
        (insert text)
        (delete-region (point) (+ (point) (- end start)))))
    (cond ((not pushed))
          ((= (point) start) (forward-char (length text)))
          (t (set-marker (mark-marker) (+ start (length text))))))
  (when (consp buffer-undo-list)
    ;; Undo in a region works from a copy of the records, so it must start afresh.
    (when (and undo-in-region (eq last-command 'undo)) (setq last-command nil))
    (when (nthcdr 300 buffer-undo-list) (notefolder-live--speed-up-undo))
    (notefolder-live--adjust-undo buffer-undo-list start (length text))
    (notefolder-live--adjust-undo buffer-undo-list (+ start (length text)) (- start end))))

;;;; Undo
;; Others' changes are not recorded.  The person's own records are rewritten instead, as if the
;; other's change had come before them all.

(defun notefolder-live--speed-up-undo ()
  "Compile the rewriting, once.  This file is installed as source."
  (unless (get 'notefolder-live--adjust-undo 'compiled)
    (put 'notefolder-live--adjust-undo 'compiled t)
    (let ((inhibit-message t))
      (mapc #'byte-compile '(notefolder-live--shift notefolder-live--adjust-undo)))))

(defun notefolder-live--shift (point at size)
  "Return where POINT goes if SIZE characters are inserted AT.
A negative SIZE stands for a deletion that starts there."
  (if (<= point at) point (max at (+ point size))))

(defun notefolder-live--adjust-undo (records at size)
  "Rewrite the undo RECORDS in place for an insertion AT of SIZE characters.
A negative SIZE stands for a deletion.  Going back through the records,
AT and SIZE describe the change in ever older text."
  (let (links)
    (while (and records (/= size 0))
      ;; Consecutive undos jump between records that stand for equal texts.  Such a link holds only
      ;; if the change is the same at both its ends.
      (let ((target (gethash records undo-equiv-table)))
        (when (consp target) (push (list target records at size) links)))
      (let ((record (car records)))
        (cond
         ((integerp record) (setcar records (notefolder-live--shift record at size)))
         ((atom record))
         ((integerp (car record))       ; The person inserted from BEG to END.
          (let* ((beg (car record)) (end (cdr record)) (length (- end beg)))
            (cond ((< size 0)
                   (setcar record (notefolder-live--shift beg at size))
                   (setcdr record (notefolder-live--shift end at size))
                   (let ((stop (notefolder-live--shift (- at size) beg (- length))))
                     (setq at (notefolder-live--shift at beg (- length)) size (- at stop))))
                  ((<= at beg) (setcar record (+ beg size)) (setcdr record (+ end size)))
                  ((>= at end) (cl-decf at length))
                  (t (setcar records (cons (+ at size) (+ end size)))
                     (push (cons beg at) (cdr records))
                     (setq at beg records (cdr records))))))
         ((stringp (car record))        ; The person deleted text at POINT.
          (let ((point (abs (cdr record))) (length (length (car record))))
            (setcdr record (* (if (< (cdr record) 0) -1 1) (notefolder-live--shift point at size)))
            (cond ((<= point at) (cl-incf at length))
                  ((< point (- at size)) ; It comes back inside the other's deletion, and splits it.
                   (notefolder-live--adjust-undo (cdr records) (+ point length) (+ (- point at) size))
                   (dolist (link links) (remhash (nth 1 link) undo-equiv-table))
                   (setq size (- at point))))))
         ((null (car record))           ; A text property changed.
          (let ((span (nthcdr 3 record)))
            (setcar span (notefolder-live--shift (car span) at size))
            (setcdr span (notefolder-live--shift (cdr span) at size))))
         ((and (eq (car record) 'apply) (integerp (nth 1 record)))
          ;; `combine-change-calls' wraps ordinary records.  History ends at any other function.
          (setcar records nil)
          (if (not (eq (nth 4 record) 'undo--wrap-and-run-primitive-undo))
              (setcdr records nil)
            (setcar records (nth 2 record))
            (setcdr records (append (nth 7 record) (cdr records)))))))
      (setq records (cdr records))
      (let (link)
        (while (setq link (assq records links))
          (setq links (delq link links))
          (unless (equal (cddr link) (list at size)) (remhash (nth 1 link) undo-equiv-table)))))
    (dolist (link links) (remhash (nth 1 link) undo-equiv-table))))

;;;; Other people's cursors

(defun notefolder-live--show-cursor (note user name ranges)
  "Show that in NOTE, the person with the id USER and the name NAME is at RANGES."
  (notefolder-live--flush note)
  (when (memq note notefolder-live--notes)
    (notefolder-live--in note
      (let* ((old (alist-get user (notefolder-live--peers note) nil nil #'equal))
             (others (rassq-delete-all old (notefolder-live--peers note)))
             (taken (mapcar (lambda (entry) (notefolder-live--peer-colours (cdr entry))) others)))
        (when old (notefolder-live--erase-peer old))
        (when ranges
          (push (cons user
                      (notefolder-live--make-peer
                       :name (truncate-string-to-width
                              (replace-regexp-in-string "[^[:graph:] ]" "?" (or name "?"))
                              notefolder-live--name-columns)
                       :colours (or (and old (notefolder-live--peer-colours old))
                                    (cl-find-if-not (lambda (colours) (memq colours taken))
                                                    notefolder-live--colours)
                                    (nth (% (length taken) (length notefolder-live--colours))
                                         notefolder-live--colours))
                       :ranges (mapcar (lambda (range)
                                         (let-alist range
                                           (cons (copy-marker (notefolder-live--point note .start))
                                                 (copy-marker (notefolder-live--point note .end)))))
                                       ranges)))
                others))
        (setf (notefolder-live--peers note) others)
        (notefolder-live--draw-peers note)))))

(defun notefolder-live--erase-peer (peer)
  "Remove PEER's overlays and markers."
  (mapc #'delete-overlay (notefolder-live--peer-overlays peer))
  (dolist (range (notefolder-live--peer-ranges peer))
    (set-marker (car range) nil)
    (set-marker (cdr range) nil)))

(defun notefolder-live--draw-peers (note)
  "Colour each other person's cursor and selection in NOTE.
Names go where they move no text."
  (notefolder-live--in note
    (pcase-dolist (`(,_ . ,peer) (notefolder-live--peers note))
      (mapc #'delete-overlay (notefolder-live--peer-overlays peer))
      (setf (notefolder-live--peer-overlays peer) nil)
      (pcase-let* ((`(,strong ,light ,dark) (notefolder-live--peer-colours peer))
                   (face (list :background strong :foreground "#ffffff"))
                   (tint (if (eq (frame-parameter nil 'background-mode) 'dark) dark light)))
        (cl-flet ((add (start end property value)
                    (push (make-overlay start end) (notefolder-live--peer-overlays peer))
                    (overlay-put (car (notefolder-live--peer-overlays peer)) property value)))
          (pcase-dolist (`(,anchor . ,head) (notefolder-live--peer-ranges peer))
            (let* ((line-end (save-excursion (goto-char head) (line-end-position)))
                   (label (concat (if (= head line-end) (propertize " " 'face face) "") " "
                                  (propertize (notefolder-live--peer-name peer) 'face face))))
              ;; The person's own cursor at the end of this line is drawn before the label.
              (put-text-property 0 1 'cursor t label)
              (add anchor head 'face (list :background tint))
              (add head (min (1+ head) line-end) 'face face)
              (add line-end line-end 'after-string label))))))))

;;;; The mode

(defconst notefolder-live--hooks
  '((find-file-hook . notefolder-live--file-visited)
    (after-revert-hook . notefolder-live--file-visited)
    (after-save-hook . notefolder-live--file-visited)
    (after-change-major-mode-hook . notefolder-live--silence-questions)
    (pre-command-hook . notefolder-live--before-command)
    (post-command-hook . notefolder-live--after-command)
    (write-file-functions . notefolder-live--write)
    (kill-buffer-query-functions . notefolder-live--save-before-kill)
    (kill-buffer-hook . notefolder-live--release)
    (before-revert-hook . notefolder-live--release)
    (after-set-visited-file-name-hook . notefolder-live--release)
    (kill-emacs-hook . notefolder-live--release-all)))

(defconst notefolder-live--advice
  '((hexlify-buffer . notefolder-live--release)
    (find-file-noselect-1 . notefolder-live--release-buffer))
  "Other ways to look at a note, in hex or literally, are no edits to send.")

;;;###autoload
(define-minor-mode notefolder-live-mode
  "Type in notefolder's notes together with other people, and see their cursors.
The mode line says \"Live\" while a buffer is attached to its folder's daemon."
  :global t :group 'files :lighter (:eval (and (notefolder-live--live-p) " Live"))
  (when notefolder-live--timer (cancel-timer notefolder-live--timer))
  (pcase-dolist (`(,hook . ,function) notefolder-live--hooks)
    (if notefolder-live-mode (add-hook hook function 50) (remove-hook hook function)))
  (pcase-dolist (`(,advised . ,function) notefolder-live--advice)
    (if notefolder-live-mode (advice-add advised :before function) (advice-remove advised function)))
  (if (not notefolder-live-mode)
      (notefolder-live--release-all)
    (setq notefolder-live--timer
          (run-at-time notefolder-live--retry-seconds notefolder-live--retry-seconds
                       #'notefolder-live--retry))
    (dolist (buffer (buffer-list))
      (with-current-buffer buffer (notefolder-live--file-visited)))))

(provide 'notefolder-live)

;;; notefolder-live.el ends here
