" notefolder: live typing for vim. `notefolder editor vim --install` puts this file in place.
"
" For each notes folder the plugin runs `notefolder client`, and talks JSON-RPC with it. For each buffer in such
" a folder it keeps a `note`, whose `lines` are the text as the daemon was last told it, split at line feeds. A
" final newline makes a last, empty item, which the buffer does not show.
"
" A position is [line, byte], both from 0. A change is {from, to, text}: two positions, and the list of lines
" that replaces what is between them. Only messages count characters instead of bytes.
"
" The daemon does all the merging. It sends again any edit that we drop because typing overtook it.

if !has('patch-9.0.1000') || !has('job') || !has('channel') || !has('textprop') || !has('timers')
  finish
endif
" A minimal vim, such as Debian's `vi`, has no :finish. It alone runs this loop, which lets it read continued
" lines. It then skips the `if`, which spans the rest of the file.
silent! while 0
  set cpoptions-=C
silent! endwhile
if !exists('g:loaded_notefolder_live')
let g:loaded_notefolder_live = 1
let s:cpoptions = &cpoptions
set cpoptions&vim

let s:RETRY_MS = 2000
let s:SAVE_SECONDS = 5
let s:LAST_WRITE_SECONDS = 1
" After this pause in typing, the buffer stops counting as modified.
let s:PAUSE_MS = 1500
" A file that was saved a moment ago may not be a note yet.
let s:OPEN_TRIES = 3
let s:MAX_FILE_BYTES = 16 * 1024 * 1024
" A command that changes more places than this is sent in larger pieces, to keep it quick.
let s:MAX_CHANGES = 1000
let s:MAX_UNDO_STEPS = 1000
let s:MAX_CHANGES_TO_UNDO_PAST = 5000
let s:MAX_BLOCK_LINES = 16
let s:MAX_PAINTED_LINES = 300
let s:COLORS = [['Cyan', '#7fd4e0'], ['Magenta', '#e6a1e0'], ['Green', '#9bd88f'], ['Yellow', '#ecd477'],
      \ ['Red', '#f59a92'], ['Blue', '#9db8f5']]

" Notes by buffer number, clients by folder, and the numbers of colours by person.
let s:notes = {}
let s:clients = {}
let s:colors = {}

" Positions and changes {{{1

function! s:Before(one, other) abort
  return a:one[0] < a:other[0] || a:one[0] == a:other[0] && a:one[1] < a:other[1]
endfunction

function! s:Later(one, other) abort
  return s:Before(a:one, a:other) ? a:other : a:one
endfunction

function! s:Split(text) abort
  let lines = split(a:text, "\n", 1)
  if len(lines) == count(a:text, "\n") + 1 && join(lines, "\n") ==# a:text
    return lines
  endif
  " To a pattern, a line feed and a combining mark after it are one character. This way is slower.
  let [lines, start] = [[], 0]
  while start <= len(a:text)
    let end = stridx(a:text . "\n", "\n", start)
    call add(lines, strpart(a:text, start, end - start))
    let start = end + 1
  endwhile
  return lines
endfunction

" Where `text` ends if it starts at `from`.
function! s:End(from, text) abort
  return [a:from[0] + len(a:text) - 1, len(a:text[-1]) + (len(a:text) == 1 ? a:from[1] : 0)]
endfunction

" Where the character at `position` is after `change`.
function! s:Moved(position, change) abort
  if s:Before(a:position, a:change.to)
    return s:Before(a:position, a:change.from) ? a:position : a:change.from
  endif
  let [line, byte] = s:End(a:change.from, a:change.text)
  return a:position[0] == a:change.to[0] ? [line, byte + a:position[1] - a:change.to[1]]
        \ : [line + a:position[0] - a:change.to[0], a:position[1]]
endfunction

" Like s:Moved(), but for a place between characters where someone types. It stays with what they typed last,
" so that two people at one place do not mix their letters.
function! s:MovedCaret(position, change) abort
  let is_line_above = a:position[1] == 0 && a:change.text[-1] ==# ''
  return a:position == a:change.from && !is_line_above ? a:position : s:Moved(a:position, a:change)
endfunction

function! s:Encode(note, position) abort
  let line = min([a:position[0], len(a:note.lines) - 1])
  return {'line': line, 'character': strchars(strpart(a:note.lines[line], 0, a:position[1]))}
endfunction

function! s:Decode(note, position) abort
  let line = min([a:position.line, len(a:note.lines) - 1])
  let byte = line == a:position.line ? byteidxcomp(a:note.lines[line], a:position.character) : -1
  return [line, byte < 0 ? len(a:note.lines[line]) : byte]
endfunction

" Makes a change to the note's `lines`, and returns the change that takes it back.
function! s:Splice(note, change) abort
  let [from, to] = [a:change.from, a:change.to]
  let old = a:note.lines[from[0] : to[0]]
  let new = copy(a:change.text)
  let new[0] = strpart(old[0], 0, from[1]) . new[0]
  let new[-1] .= strpart(old[-1], to[1])
  if len(old) == len(new)
    let a:note.lines[from[0] : to[0]] = new
  else
    call remove(a:note.lines, from[0], to[0])
    call extend(a:note.lines, new, from[0])
  endif
  for person in values(a:note.people)
    call map(person.ranges, {_, ends -> [s:MovedCaret(ends[0], a:change), s:MovedCaret(ends[1], a:change)]})
  endfor
  let old[-1] = strpart(old[-1], 0, to[1])
  let old[0] = strpart(old[0], from[1])
  return {'from': from, 'to': s:End(from, a:change.text), 'text': old}
endfunction

" What the person changed {{{1

function! s:LineCount(note) abort
  return getbufinfo(a:note.buffer)[0].linecount
endfunction

" Takes the buffer and `lines` to be the same. From here on, `above` and `below` count the lines at either end
" that no change has touched, so that only those between need comparing.
function! s:MarkInStep(note) abort
  call listener_flush(a:note.buffer)
  let total = s:LineCount(a:note)
  call extend(a:note, {'total': total, 'above': total, 'below': total, 'is_touched': 0,
        \ 'tick': getbufvar(a:note.buffer, 'changedtick'), 'eol': getbufvar(a:note.buffer, '&endofline')})
endfunction

function! s:OnLines(note, buffer, start, end, added, changes) abort
  for change in a:changes
    let a:note.above = min([a:note.above, change.lnum - 1])
    let a:note.below = min([a:note.below, a:note.total - change.end + 1])
    let a:note.total += change.added
  endfor
  let a:note.is_touched = 1
  call s:StepSoon(a:note, 0)
endfunction

" How many bytes, up to `limit`, two strings share at their starts or at their ends.
function! s:Shared(old, new, limit, at_end) abort
  let [low, high] = [0, a:limit]
  while low < high
    let size = (low + high + 1) / 2
    if strpart(a:old, a:at_end ? len(a:old) - size : 0, size)
          \ ==# strpart(a:new, a:at_end ? len(a:new) - size : 0, size)
      let low = size
    else
      let high = size - 1
    endif
  endwhile
  " Stop short of the middle of a character.
  while low > 0 && and(char2nr(a:old[a:at_end ? len(a:old) - low : low]), 0xC0) == 0x80
    let low -= 1
  endwhile
  return low
endfunction

" The smallest change that turns the lines `old`, which start at line `first`, into `new`.
function! s:Narrow(note, first, old, new) abort
  if empty(a:old) || empty(a:new)
    let next = a:first + len(a:old)
    return next < len(a:note.lines) ? {'from': [a:first, 0], 'to': [next, 0], 'text': a:new + ['']}
          \ : {'from': [a:first - 1, len(a:note.lines[a:first - 1])], 'to': [next - 1, len(a:note.lines[-1])],
          \    'text': [''] + a:new}
  endif
  let [old, new] = [join(a:old, "\n"), join(a:new, "\n")]
  let limit = min([len(old), len(new)])
  " A letter typed beside its twin could be either of the two. The cursor tells which.
  let row = bufnr() == a:note.buffer ? line('.') - 1 - a:first : -1
  let after_cursor = row >= 0 && row < len(a:new) ? len(join(a:new[row :], "\n")) - col('.') + 1 : 0
  let head = s:Shared(old, new, limit - s:Shared(old, new, min([after_cursor, limit]), 1), 0)
  let tail = s:Shared(old, new, limit - head, 1)
  return {'from': s:End([a:first, 0], s:Split(strpart(old, 0, head))),
        \ 'to': s:End([a:first, 0], s:Split(strpart(old, 0, len(old) - tail))),
        \ 'text': s:Split(strpart(new, head, len(new) - head - tail))}
endfunction

" How many lines to skip in `old` and in `new` to reach the nearest line, not a blank one, that both have.
function! s:Resume(old, in_old, new, in_new) abort
  let [old_seen, new_seen, skip] = [{}, {}, 0]
  while a:in_old + skip < len(a:old) || a:in_new + skip < len(a:new)
    let [old_line, new_line] = [get(a:old, a:in_old + skip, ''), get(a:new, a:in_new + skip, '')]
    let old_seen[old_line] = get(old_seen, old_line, skip)
    let new_seen[new_line] = get(new_seen, new_line, skip)
    for line in [old_line, new_line]
      if line !=# '' && has_key(old_seen, line) && has_key(new_seen, line)
        return [old_seen[line], new_seen[line]]
      endif
    endfor
    let skip += 1
  endwhile
  return [len(a:old) - a:in_old, len(a:new) - a:in_new]
endfunction

" The changes, in order, that turn the lines `old`, which start at line `first`, into `new`.
function! s:Compare(note, first, old, new) abort
  let [changes, in_old, in_new] = [[], 0, 0]
  while !empty(a:old) && !empty(a:new) && len(a:old) != len(a:new) && a:old[-1] ==# a:new[-1]
    call remove(a:old, -1)
    call remove(a:new, -1)
  endwhile
  while in_old < len(a:old) || in_new < len(a:new)
    if get(a:old, in_old, 0) is# get(a:new, in_new, 1)
      let [in_old, in_new] += [1, 1]
      continue
    endif
    let is_too_many = len(changes) >= s:MAX_CHANGES
    let [gone, come] = is_too_many ? [len(a:old) - in_old, len(a:new) - in_new]
          \ : s:Resume(a:old, in_old, a:new, in_new)
    if gone == come && gone <= s:MAX_CHANGES && !is_too_many
      for row in filter(range(gone), 'a:old[in_old + v:val] !=# a:new[in_new + v:val]')
        call add(changes, s:Narrow(a:note, a:first + in_old + row, [a:old[in_old + row]], [a:new[in_new + row]]))
      endfor
    else
      call add(changes, s:Narrow(a:note, a:first + in_old,
            \ slice(a:old, in_old, in_old + gone), slice(a:new, in_new, in_new + come)))
    endif
    let [in_old, in_new] += [gone, come]
  endwhile
  return changes
endfunction

" The buffer in the form of `lines`. One empty line is an empty note, unless it is known to be a line feed.
function! s:WholeText(buffer, is_line_feed) abort
  let lines = getbufline(a:buffer, 1, '$')
  return getbufvar(a:buffer, '&endofline') && (lines !=# [''] || a:is_line_feed) ? add(lines, '') : lines
endfunction

" Sends what the person has changed, and keeps it for undo.
function! s:Flush(note) abort
  let note = a:note
  call listener_flush(note.buffer)
  let is_same_end = note.eol == getbufvar(note.buffer, '&endofline')
  if !note.is_touched && is_same_end && note.tick == getbufvar(note.buffer, 'changedtick')
    return
  endif
  let [total, old_total] = [s:LineCount(note), len(note.lines) - note.eol]
  if note.is_touched && is_same_end && note.total == total && min([total, old_total]) > 1
        \ && note.below >= 0 && note.above + note.below <= min([total, old_total])
    let [first, old] = [note.above, slice(note.lines, note.above, old_total - note.below)]
    let new = getbufline(note.buffer, first + 1, total - note.below)
  else
    let [first, old, new] = [0, copy(note.lines), s:WholeText(note.buffer, note.lines ==# ['', ''])]
  endif
  call s:MarkInStep(note)
  if old ==# new
    return
  endif
  " Vim's own undo brings back the highlights that the lines once had.
  call s:Unpaint(note, first, first + len(new))
  " Vim holds a NUL as a line feed. No note has one.
  if stridx(join(new), "\n") >= 0
    call s:Forget(note.buffer)
    return
  endif
  let changes = s:Compare(note, first, old, new)
  call s:SendEdit(note, changes)
  let number = bufnr() == note.buffer ? changenr() : -1
  if empty(note.undo) || number < 0 || note.undo[-1].number != number
    call s:BeginStep(note.undo, number)
  endif
  for change in reverse(changes)
    call s:Remember(note.undo, s:Splice(note, change))
  endfor
  let note.redo = []
endfunction

" Changing the buffer {{{1

" Puts `new` in place of the lines `old`, which start at line `first`, and touches no more of them than it must.
function! s:ReplaceLines(buffer, first, old, new) abort
  let [old, new] = [a:old, a:new]
  while len(old) != len(new) && !empty(old) && !empty(new) && old[-1] ==# new[-1]
    let [old, new] = [old[: -2], new[: -2]]
  endwhile
  let both = min([len(old), len(new)])
  for row in filter(range(both), 'old[v:val] !=# new[v:val]')
    keepjumps call setbufline(a:buffer, a:first + row + 1, new[row])
  endfor
  if len(new) > both
    keepjumps call appendbufline(a:buffer, a:first + both, new[both :])
  elseif len(old) > both
    silent keepjumps call deletebufline(a:buffer, a:first + both + 1, a:first + len(old))
  endif
endfunction

" Makes a change to both the buffer and `lines`, and returns the change that takes it back.
function! s:Change(note, change) abort
  let [lines, first] = [a:note.lines, a:change.from[0]]
  let is_at_end = a:change.to[0] == len(lines) - 1
  let has_hidden_line = is_at_end && s:LineCount(a:note) < len(lines)
  if has_hidden_line
    keepjumps call appendbufline(a:note.buffer, '$', '')
  endif
  let old = lines[first : a:change.to[0]]
  let reversal = s:Splice(a:note, a:change)
  call s:ReplaceLines(a:note.buffer, first, old, lines[first : reversal.to[0]])
  if is_at_end
    let eol = lines[-1] ==# '' && (has_hidden_line || len(lines) == 1 || len(a:change.text) > 1)
    call setbufvar(a:note.buffer, '&endofline', eol)
    if eol && len(lines) > 1
      keepjumps call deletebufline(a:note.buffer, '$')
    endif
  endif
  return reversal
endfunction

function! s:MovedByAll(position, changes, Move) abort
  let position = a:position
  for change in a:changes
    let position = a:Move(position, change)
  endfor
  return position
endfunction

" Puts the current window's cursor and scrolling, from before `changes`, back on the same text.
function! s:RestoreView(note, view, changes, is_typing) abort
  let [line, byte] = s:MovedByAll([a:view.lnum - 1, a:view.col], a:changes,
        \ function(a:is_typing ? 's:MovedCaret' : 's:Moved'))
  if line >= line('$')
    let [line, byte] = [line('$') - 1, len(getline('$'))]
  endif
  " A window that shows the start of the note goes on showing it.
  let top = a:view.topline == 1 ? 0 : s:MovedByAll([a:view.topline - 1, 0], a:changes, function('s:Moved'))[0]
  call winrestview(extend({'lnum': line + 1, 'col': byte, 'topline': top + 1}, a:view, 'keep'))
  if byte != a:view.col && a:view.curswant < v:maxcol
    call cursor(line + 1, byte + 1)
  endif
endfunction

" Makes `changes` one after the other, and keeps cursors, the selection and marks on the same text. `Each` is
" called with each change just before it is made. Returns the changes that take them back.
function! s:Apply(note, changes, Each) abort
  let buffer = a:note.buffer
  let views = {}
  for window in win_findbuf(buffer)
    call win_execute(window, 'let views[window] = winsaveview()')
  endfor
  let marks = filter(getmarklist(buffer) + getmarklist(),
        \ {_, mark -> mark.pos[0] == buffer && mark.mark =~# '[][a-zA-Z<>"]'})
  let anchor = bufnr() == buffer && mode() =~# "[vVsS\<C-V>\<C-S>]" ? [line('v') - 1, col('v') - 1] : []
  let options = map({'&modifiable': 0, '&readonly': 0, '&modified': 0}, {name -> getbufvar(buffer, name)})
  call s:UnpaintPeople(a:note)
  call setbufvar(buffer, '&modifiable', 1)
  call setbufvar(buffer, '&readonly', 0)
  let reversals = []
  for change in a:changes
    call a:Each(change)
    call add(reversals, s:Change(a:note, change))
  endfor
  for [name, value] in items(options)
    call setbufvar(buffer, name, value)
  endfor
  call s:MarkInStep(a:note)

  for mark in marks
    let [line, byte] = s:MovedByAll([mark.pos[1] - 1, mark.pos[2] - 1], a:changes, function('s:Moved'))
    let is_whole_line = mark.pos[2] < 1 || mark.pos[2] >= v:maxcol
    call setpos(mark.mark, [buffer, min([line + 1, a:note.total]), is_whole_line ? v:maxcol : byte + 1, 0])
  endfor
  if !empty(anchor)
    " Only the end with the cursor can be moved, and only in Visual mode, to which CTRL-G leads from Select mode.
    let swap_ends = 'noautocmd normal! ' . (mode() =~# "[sS\<C-S>]" ? "\<C-G>o\<C-G>" : 'o')
    let [line, byte] = s:MovedByAll(anchor, a:changes, function('s:Moved'))
    execute swap_ends
    call cursor(line + 1, byte + 1)
    execute swap_ends
    if mode() =~# "[sS\<C-S>]"
      " Otherwise vim would replace the selection with that CTRL-G instead of the next key.
      call feedkeys("\<Ignore>", 'ni')
    endif
  endif
  for [window, view] in items(views)
    let is_typing = window == win_getid() && mode() =~# '[iR]'
    call win_execute(str2nr(window), 'call s:RestoreView(a:note, view, a:changes, is_typing)')
  endfor
  let a:note.changed_unseen = empty(views)
  return reversals
endfunction

" Vim remembers a hidden buffer's cursor by its line number, but the mark " has followed the text.
function! s:OnShown(note) abort
  if a:note.changed_unseen && line("'\"") > 0
    call cursor(getpos("'\"")[1 : 2])
  endif
  let a:note.changed_unseen = 0
endfunction

function! s:TakeEdit(note, edit) abort
  if a:edit.revision != a:note.sent
    return
  endif
  let a:note.applied += 1
  " From the last to the first, each leaves the positions of the rest as they are.
  let changes = reverse(map(a:edit.delta, {_, part -> {'from': s:Decode(a:note, part.range.start),
        \ 'to': s:Decode(a:note, part.range.end), 'text': s:Split(part.replacement)}}))
  call s:Apply(a:note, changes, {change -> [s:Overtake(a:note.undo, change), s:Overtake(a:note.redo, change)]})
  let a:note.is_shared = 1
endfunction

" Undo {{{1
"
" Vim's undo would take back other people's typing too. So once there is any, u and CTRL-R use two stacks of our
" own. A step holds the `changes` that take it back, last first, and the changes by `others` that they have yet
" to be adjusted for.

" `change`, adjusted to come after `other` and to spare its text. Both were meant for the same text.
function! s:Adjust(change, other, wins_ties) abort
  let [from, to] = [a:change.from, a:change.to]
  " Most changes are in different lines. This is just the quick way for those.
  if to[0] < a:other.from[0] || from[0] > a:other.to[0]
    let added = to[0] < a:other.from[0] ? 0 : len(a:other.text) - 1 - a:other.to[0] + a:other.from[0]
    return [{'from': [from[0] + added, from[1]], 'to': [to[0] + added, to[1]], 'text': a:change.text}]
  endif
  let is_first = s:Before(from, a:other.from) || from == a:other.from && a:wins_ties
  let parts = [{'from': s:Moved(s:Later(from, a:other.to), a:other),
        \ 'to': s:Moved(s:Later(to, a:other.to), a:other), 'text': is_first ? [''] : a:change.text}]
  if is_first
    call add(parts, {'from': from, 'to': s:Before(to, a:other.from) ? to : a:other.from, 'text': a:change.text})
  endif
  return filter(parts, {_, part -> part.from != part.to || part.text !=# ['']})
endfunction

" Two series of changes to the same text, each adjusted to come after the other.
function! s:Cross(ours, theirs) abort
  if empty(a:ours) || empty(a:theirs)
    return [a:ours, a:theirs]
  elseif len(a:ours) > 1
    let [early, theirs] = s:Cross(slice(a:ours, 0, len(a:ours) / 2), a:theirs)
    let [late, theirs] = s:Cross(slice(a:ours, len(a:ours) / 2), theirs)
    return [early + late, theirs]
  elseif len(a:theirs) > 1
    let [ours, early] = s:Cross(a:ours, slice(a:theirs, 0, len(a:theirs) / 2))
    let [ours, late] = s:Cross(ours, slice(a:theirs, len(a:theirs) / 2))
    return [ours, early + late]
  endif
  return [s:Adjust(a:ours[0], a:theirs[0], 1), s:Adjust(a:theirs[0], a:ours[0], 0)]
endfunction

" Makes the top step fit the present text, and returns it.
function! s:TopStep(stack) abort
  let step = a:stack[-1]
  let [step.changes, others] = s:Cross(step.changes, step.others)
  let step.others = []
  for change in len(a:stack) > 1 ? others : []
    call s:AddOther(a:stack[-2], change)
  endfor
  return step
endfunction

" `number` is vim's own for the same step.
function! s:BeginStep(stack, number) abort
  if len(add(a:stack, {'number': a:number, 'changes': [], 'others': []})) > s:MAX_UNDO_STEPS
    call remove(a:stack, 0)
  endif
endfunction

" Adds to the top step. A run of typing becomes one change.
function! s:Remember(stack, reversal) abort
  let changes = s:TopStep(a:stack).changes
  if !empty(changes) && changes[0].to == s:End(a:reversal.from, a:reversal.text)
        \ && !s:Before(a:reversal.from, changes[0].from)
    let changes[0].to = a:reversal.to
  else
    call insert(changes, a:reversal)
  endif
endfunction

function! s:AddOther(step, change) abort
  let last = get(a:step.others, -1, {})
  if !empty(last) && a:change.from == a:change.to && a:change.from == s:End(last.from, last.text)
    let last.text = last.text[: -2] + [last.text[-1] . a:change.text[0]] + a:change.text[1 :]
  else
    call add(a:step.others, copy(a:change))
  endif
endfunction

" Tells a stack of someone else's change.
function! s:Overtake(stack, change) abort
  if !empty(a:stack)
    call s:AddOther(a:stack[-1], a:change)
    if len(a:stack[-1].others) > s:MAX_CHANGES_TO_UNDO_PAST
      call remove(a:stack, 0, -1)
    endif
  endif
endfunction

" Takes back steps of the stack named `source`, and puts their reversals on the one named `target`.
function! s:Undo(source, target, steps) abort
  let note = get(s:notes, bufnr(), {'is_shared': 0})
  if !note.is_shared || !&modifiable
    execute 'normal!' a:steps . (a:source ==# 'undo' ? 'u' : "\<C-R>")
    return
  endif
  call s:Flush(note)
  let left = a:steps
  while left > 0 && !empty(note[a:source])
    let changes = s:TopStep(note[a:source]).changes
    call remove(note[a:source], -1)
    if !empty(changes)
      let reversals = s:Apply(note, changes, {change -> s:SendEdit(note, [change])})
      call s:BeginStep(note[a:target], -1)
      let note[a:target][-1].changes = reverse(reversals)
      call cursor(changes[-1].from[0] + 1, changes[-1].from[1] + 1)
      setlocal modified
      let left -= 1
    endif
  endwhile
  echo left == a:steps ? 'Nothing of yours to ' . a:source : ''
  call s:StepSoon(note, 0)
endfunction

" Leaves alone a key that the person uses for something else.
function! s:MapUndo() abort
  for [key, action] in [['u', 'undo'], ['<C-R>', 'redo']]
    if maparg(key, 'n') =~? '^$\|' . action
      execute 'nmap <buffer>' key '<Plug>(notefolder-' . action . ')'
    endif
  endfor
endfunction

" Cursors {{{1

function! s:DefineColors() abort
  for number in range(len(s:COLORS))
    let name = 'NotefolderPerson' . (number + 1)
    execute 'highlight default' name 'ctermfg=Black guifg=Black'
          \ 'ctermbg=' . s:COLORS[number][0] 'guibg=' . s:COLORS[number][1]
    if empty(prop_type_get(name))
      call prop_type_add(name, {'highlight': name, 'combine': 0})
    endif
  endfor
endfunction

" The cursor or the selection, as pairs of positions. The second of a pair is the end that moves.
function! s:Selection() abort
  let [anchor, head] = [[line('v') - 1, col('v') - 1], [line('.') - 1, col('.') - 1]]
  let is_backward = s:Before(head, anchor)
  let [from, to] = is_backward ? [head, anchor] : [anchor, head]
  if mode() =~# '[VS]'
    let [from[1], to[1]] = [0, len(getline(to[0] + 1))]
  elseif mode() =~# '[vs]' && &selection !=# 'exclusive'
    let to[1] += len(matchstr(getline(to[0] + 1), '.', to[1]))
  elseif mode() =~# "[\<C-V>\<C-S>]"
    let columns = [virtcol('v'), virtcol('.')]
    let block = printf('\%%>%dv.*\%%<%dv.', min(columns) - 1, max(columns) + 1)
    let rows = slice(range(head[0], anchor[0], head[0] > anchor[0] ? -1 : 1), 0, s:MAX_BLOCK_LINES)
    call map(rows, {_, row -> [row] + matchstrpos(getline(row + 1), block)[1 :]})
    return map(rows, {_, row -> [[row[0], max([row[1], 0])], [row[0], max([row[2], 0])]]})
  endif
  return [[anchor, head]]
endfunction

function! s:SendCursor(note) abort
  let ranges = map(s:Selection(),
        \ {_, ends -> {'start': s:Encode(a:note, ends[0]), 'end': s:Encode(a:note, ends[1])}})
  if [a:note.buffer, ranges] != a:note.client.own_cursor
    let a:note.client.own_cursor = [a:note.buffer, ranges]
    call s:Request(a:note, 'cursor', {'ranges': ranges}, v:null)
  endif
endfunction

function! s:TakeCursor(note, cursor) abort
  call s:UnpaintPeople(a:note)
  let id = string(a:cursor.userid)
  let s:colors[id] = get(s:colors, id, len(s:colors) % len(s:COLORS) + 1)
  let name = get(a:cursor, 'name', v:null)
  let a:note.people[id] = {'type': 'NotefolderPerson' . s:colors[id],
        \ 'name': type(name) == v:t_string ? strcharpart(strtrans(name), 0, 40) : '?',
        \ 'ranges': map(copy(a:cursor.ranges), {_, ends -> [s:Decode(a:note, ends.start), s:Decode(a:note, ends.end)]})}
  call filter(a:note.people, {_, person -> !empty(person.ranges)})
endfunction

function! s:Unpaint(note, first, last) abort
  let total = s:LineCount(a:note)
  if !empty(s:colors)
    let types = map(range(len(s:COLORS)), {number -> 'NotefolderPerson' . (number + 1)})
    call prop_remove({'types': types, 'bufnr': a:note.buffer, 'all': 1},
          \ min([a:first + 1, total]), min([a:last + 1, total]))
    let a:note.is_painted = 0
  endif
endfunction

" Visits only the lines that have highlights, since a note may be long.
function! s:UnpaintPeople(note) abort
  for person in values(a:note.people)
    for [one, other] in person.ranges
      call s:Unpaint(a:note, min([one[0], other[0]]), max([one[0], other[0]]))
    endfor
  endfor
  let a:note.is_painted = 0
endfunction

" Colours each selection, or the character under each cursor, and puts the name at the end of that line.
function! s:Paint(note) abort
  call s:UnpaintPeople(a:note)
  let last = [a:note.total - 1, len(a:note.lines[a:note.total - 1])]
  for person in values(a:note.people)
    let style = {'type': person.type, 'bufnr': a:note.buffer}
    for ends in person.ranges
      let [from, to] = map(s:Before(ends[1], ends[0]) ? [ends[1], ends[0]] : copy(ends),
            \ {_, position -> s:Before(last, position) ? last : position})
      let to = from == to ? [to[0], to[1] + len(matchstr(a:note.lines[to[0]], '.', to[1]))] : to
      " Line by line, since vim loses track of a property that spans lines when they are moved or undone.
      let head = min([ends[1][0], last[0]])
      for line in range(max([from[0], head - s:MAX_PAINTED_LINES]), min([to[0], head + s:MAX_PAINTED_LINES]))
        let [start, end] = [line == from[0] ? from[1] : 0, line == to[0] ? to[1] : len(a:note.lines[line])]
        if start < end
          call prop_add(line + 1, start + 1, extend({'length': end - start}, style))
        endif
      endfor
    endfor
    call prop_add(min([person.ranges[0][1][0], last[0]]) + 1, 0, extend({'text': ' ' . person.name . ' '}, style))
  endfor
  let a:note.is_painted = 1
endfunction

" Keeping up {{{1

function! s:StepSoon(note, delay_ms) abort
  call timer_stop(a:note.step_timer)
  let a:note.step_timer = timer_start(a:delay_ms, {-> s:Step(a:note)})
endfunction

" Sends what is new here, and shows what is new elsewhere.
function! s:Step(note) abort
  let note = a:note
  if !s:IsTracked(note)
    return
  endif
  call s:Flush(note)
  " In the middle of a command or a completion, vim counts on the text staying as it is.
  if mode(1) =~# '^\%(no\|[iR].*[cx]\|[cr!]\)' || pumvisible() || !empty(state('m'))
    if !empty(note.inbox)
      call s:StepSoon(note, 50)
    endif
    return
  endif
  while !empty(note.inbox)
    let message = remove(note.inbox, 0)
    call call(message.method ==# 'edit' ? 's:TakeEdit' : 's:TakeCursor', [note, message.params])
  endwhile
  if note.state ==# 'live' && !note.is_painted
    call s:Paint(note)
  endif
  if note.state ==# 'live' && bufnr() == note.buffer
    call s:SendCursor(note)
  endif
endfunction

" The client {{{1

" The folder's client, started if need be. Empty if it cannot be.
function! s:Client(folder) abort
  if !has_key(s:clients, a:folder) && executable('notefolder') && isdirectory(a:folder)
    let client = {'folder': a:folder, 'received': '', 'last_id': 0, 'handlers': {}, 'is_stalled': 0,
          \ 'own_cursor': [], 'cursors': {}}
    " It ends when its input does, having passed on all that it was sent.
    let client.job = job_start(['notefolder', 'client'], {'cwd': a:folder, 'mode': 'raw', 'err_io': 'null',
          \ 'noblock': 1, 'stoponexit': '', 'out_cb': {_, bytes -> s:Receive(client, bytes)},
          \ 'close_cb': {-> s:OnClientEnd(client)}})
    if job_status(client.job) !=# 'fail'
      let s:clients[a:folder] = client
    endif
  endif
  return get(s:clients, a:folder, {})
endfunction

function! s:NotesOf(client) abort
  return filter(values(s:notes), {_, note -> note.client is a:client})
endfunction

function! s:OnClientEnd(client) abort
  call filter(s:clients, {_, client -> client isnot a:client})
  for note in s:NotesOf(a:client)
    call s:Detach(note)
    call s:AttachSoon(note, s:RETRY_MS)
  endfor
endfunction

" `Handler`, unless it is null, gets the note and the answer, provided that the note has stayed open.
function! s:Request(note, method, params, Handler) abort
  let client = a:note.client
  let client.last_id += 1
  if a:Handler isnot v:null
    let client.handlers[client.last_id] = [a:Handler, a:note, a:note.opening]
  endif
  let body = json_encode({'jsonrpc': '2.0', 'id': client.last_id, 'method': a:method,
        \ 'params': extend({'uri': a:note.uri}, a:params)})
  " If the client has ended, s:OnClientEnd() is about to be called.
  silent! call ch_sendraw(client.job, 'Content-Length: ' . len(body) . "\r\n\r\n" . body)
endfunction

function! s:Receive(client, bytes) abort
  let a:client.received .= a:bytes
  while 1
    let start = stridx(a:client.received, "\r\n\r\n") + 4
    let size = str2nr(matchstr(strpart(a:client.received, 0, start), '\ccontent-length: *\zs\d\+'))
    if start < 4 || len(a:client.received) < start + size
      return
    endif
    let message = json_decode(strpart(a:client.received, start, size))
    let a:client.received = strpart(a:client.received, start + size)
    let a:client.is_stalled = 0
    if has_key(message, 'method')
      call s:OnNotification(a:client, message)
    elseif has_key(a:client.handlers, string(message.id))
      let [Handler, note, opening] = remove(a:client.handlers, message.id)
      if note.client is a:client && note.opening == opening
        call Handler(note, message)
      endif
    endif
  endwhile
endfunction

function! s:OnNotification(client, message) abort
  let path = substitute(a:message.params.uri[len('file://') :], '%\(\x\x\)',
        \ {match -> printf('%c', str2nr(match[1], 16))}, 'g')
  " Each cursor is told once, even if its note is not open yet.
  if a:message.method ==# 'cursor'
    let a:client.cursors[path] = get(a:client.cursors, path, {})
    let a:client.cursors[path][string(a:message.params.userid)] = a:message
    call filter(a:client.cursors[path], {_, message -> !empty(message.params.ranges)})
  endif
  " Until `open` is answered, what comes is about an earlier opening.
  for note in filter(s:NotesOf(a:client), {_, note -> note.path ==# path && note.state ==# 'live'})
    if a:message.method ==# 'closed'
      call s:GiveUp(note, a:message.params.message)
    elseif a:message.method ==# 'edit' || a:message.method ==# 'cursor'
      call add(note.inbox, a:message)
      call s:StepSoon(note, 0)
    endif
  endfor
endfunction

function! s:SendEdit(note, changes) abort
  if a:note.state !=# 'plain'
    let delta = map(copy(a:changes), {_, change -> {'replacement': join(change.text, "\n"),
          \ 'range': {'start': s:Encode(a:note, change.from), 'end': s:Encode(a:note, change.to)}}})
    call s:Request(a:note, 'edit', {'revision': a:note.applied, 'delta': delta},
          \ {note, answer -> has_key(answer, 'error') && s:GiveUp(note, answer.error.message)})
    let a:note.sent += 1
    call setbufvar(a:note.buffer, '&modified', 1)
    call s:ConfirmSoon(a:note)
  endif
endfunction

" Attaching {{{1
"
" A note's `state` goes from 'plain', an ordinary buffer, by way of 'opening' to 'live', and back to 'plain'.

function! s:AttachSoon(note, delay_ms) abort
  call timer_stop(a:note.attach_timer)
  let a:note.attach_timer = timer_start(a:delay_ms, {-> s:Attach(a:note)})
endfunction

function! s:Attach(note) abort
  if s:IsTracked(a:note)
    call s:Flush(a:note)
  endif
  if !s:IsTracked(a:note) || a:note.state !=# 'plain'
    return
  endif
  let a:note.client = s:Client(a:note.folder)
  if empty(a:note.client)
    call s:AttachSoon(a:note, s:RETRY_MS)
    return
  endif
  call extend(a:note, {'state': 'opening', 'opening': a:note.opening + 1, 'sent': 0, 'applied': 0})
  call s:Request(a:note, 'open', {'content': join(a:note.lines, "\n")}, function('s:OnOpened'))
endfunction

function! s:OnOpened(note, answer) abort
  let [note, buffer] = [a:note, a:note.buffer]
  if has_key(a:answer, 'error')
    call s:Detach(note)
    let note.tries -= 1
    if note.tries > 0
      call s:AttachSoon(note, s:RETRY_MS)
    elseif note.left_at
      call s:GiveUp(note, a:answer.error.message)
    endif
    return
  endif
  let note.tries = s:OPEN_TRIES
  let [note.state, note.inbox] = ['live', values(get(note.client.cursors, note.path, {}))]
  let note.client.own_cursor = []
  if get(a:answer.result, 'readOnly', 0)
    call s:Override(note, '&readonly', 1)
    call s:Override(note, '&modifiable', 0)
  endif
  if !has_key(note, 'autoread')
    let note.autoread = getbufvar(buffer, '&autoread') != 0
    call setbufvar(buffer, '&autoread', 0)
    for [event, action] in [['BufWriteCmd', 's:Write'], ['FileChangedShell', 's:OnFileChanged']]
      execute printf('autocmd notefolder_live %s <buffer=%d> ++nested call %s(s:notes[%d])',
            \ event, buffer, action, buffer)
    endfor
  endif
  " The settings that `notefolder editor vim` prints would reload and save the buffer behind our back.
  if exists('#notefolder#FileChangedShell#<buffer=' . buffer . '>')
    execute 'autocmd! notefolder * <buffer=' . buffer . '>'
    call remove(getbufvar(buffer, ''), 'note')
  endif
  call s:ConfirmSoon(note)
  call s:StepSoon(note, 0)
endfunction

" Sets an option for as long as the note is live.
function! s:Override(note, option, value) abort
  let a:note.overridden[a:option] = getbufvar(a:note.buffer, a:option)
  call setbufvar(a:note.buffer, a:option, a:value)
endfunction

function! s:Detach(note) abort
  if a:note.state ==# 'live'
    let [a:note.stamp, a:note.left_at] = [s:Stamp(a:note), localtime()]
    call s:Unpaint(a:note, 0, s:LineCount(a:note))
  endif
  for [option, value] in items(a:note.overridden)
    call setbufvar(a:note.buffer, option, value)
  endfor
  let client = a:note.client
  call extend(a:note, {'state': 'plain', 'client': {}, 'inbox': [], 'people': {}, 'overridden': {}})
  if !empty(client) && empty(s:NotesOf(client))
    call filter(s:clients, {_, other -> other isnot client})
    silent! call ch_close_in(client.job)
  endif
endfunction

" The daemon has closed the note. It stays an ordinary buffer until it is saved or read again.
function! s:GiveUp(note, reason) abort
  call s:Detach(a:note)
  echohl WarningMsg
  echomsg 'notefolder: ' . a:reason
  echohl None
endfunction

" Saving {{{1

" Asks the daemon to write the file, and marks the buffer as saved when it has. The result gets an `answer` then.
function! s:AskToSave(note) abort
  let request = {'sent': a:note.sent}
  call s:Request(a:note, 'save', {}, function('s:OnSaved', [request]))
  return request
endfunction

function! s:OnSaved(request, note, answer) abort
  let a:request.answer = a:answer
  call s:Flush(a:note)
  if !has_key(a:answer, 'error') && a:note.state ==# 'live' && a:note.sent == a:request.sent
    call setbufvar(a:note.buffer, '&modified', 0)
  endif
endfunction

function! s:ConfirmSoon(note) abort
  call timer_stop(a:note.save_timer)
  let a:note.save_timer = timer_start(s:PAUSE_MS,
        \ {-> a:note.state ==# 'live' && getbufvar(a:note.buffer, '&modified') ? s:AskToSave(a:note) : 0})
endfunction

" Waits until the daemon has written all of the buffer to the file, and returns whether it has.
function! s:Confirm(note) abort
  call s:Flush(a:note)
  if a:note.state ==# 'plain'
    return 0
  endif
  let [client, request, started] = [a:note.client, s:AskToSave(a:note), reltime()]
  while !has_key(request, 'answer') && a:note.client is client && !client.is_stalled
        \ && ch_status(client.job, {'part': 'out'}) =~# 'open\|buffered'
    call s:Receive(client, ch_readraw(client.job, {'timeout': 20}))
    let client.is_stalled = reltimefloat(reltime(started)) > s:SAVE_SECONDS
  endwhile
  return has_key(get(request, 'answer', {}), 'result')
endfunction

function! s:Stamp(note) abort
  return [getftime(a:note.path), getfsize(a:note.path)]
endfunction

" Whether the daemon was the last to write the file, as far as we know. It writes once more as it stops.
function! s:IsDaemonsFile(note) abort
  return a:note.state !=# 'plain' || a:note.stamp == s:Stamp(a:note)
        \ || abs(getftime(a:note.path) - a:note.left_at) <= s:LAST_WRITE_SECONDS
endfunction

function! s:OnFileChanged(note) abort
  let v:fcs_choice = s:IsDaemonsFile(a:note) ? '' : a:note.autoread && v:fcs_reason ==# 'changed' ? 'reload' : 'ask'
endfunction

" Stands in for every write of the whole buffer, once it has been live.
function! s:Write(note) abort
  let [file, is_forced, arguments] = [expand('<amatch>'), v:cmdbang, v:cmdarg]
  if get(a:note, 'is_pretending') || file =~# '^\a\+://'
    return
  endif
  let is_own_file = resolve(file) ==# a:note.path
  if is_own_file && a:note.state !=# 'plain' && empty(arguments)
    silent doautocmd <nomodeline> BufWritePre
    if s:Confirm(a:note)
      setlocal nomodified
      echo printf('"%s" %dL written', expand('%:t'), line('$'))
      silent doautocmd <nomodeline> BufWritePost
      return
    endif
  endif
  let ignored = &eventignore
  try
    if is_own_file && s:IsDaemonsFile(a:note)
      " After a BufWriteCmd, even one that does nothing, vim takes the file as it finds it, and so does not ask.
      let a:note.is_pretending = 1
      silent write!
    endif
    set eventignore+=BufWriteCmd
    let target = is_own_file ? '' : fnameescape(fnamemodify(file, ':.'))
    execute (is_forced ? 'write!' : 'write') arguments target
  catch /^Vim(\a\+):/
    echohl ErrorMsg
    echomsg substitute(v:exception, '^Vim(\a\+):', '', '')
    echohl None
  finally
    let [&eventignore, a:note.is_pretending] = [ignored, 0]
  endtry
endfunction

function! s:OnQuit() abort
  for note in filter(values(s:notes), {_, note -> getbufvar(note.buffer, '&modified')})
    call s:Confirm(note)
  endfor
endfunction

" Buffers {{{1

function! s:IsTracked(note) abort
  return get(s:notes, a:note.buffer, {}) is a:note
endfunction

" Starts to follow the current buffer, if it holds just what a file in a notes folder does. One that is modified
" already has been decrypted, say, or recovered. The daemon may read mixed line endings and old encodings
" differently.
function! s:Track() abort
  let path = resolve(expand('%:p'))
  let folder = fnamemodify(path, ':h')
  while !isdirectory(folder . '/.notefolder') && folder !=# fnamemodify(folder, ':h')
    let folder = fnamemodify(folder, ':h')
  endwhile
  if !isdirectory(folder . '/.notefolder') || &encoding !=# 'utf-8' || &modified || &binary || !empty(&buftype)
        \ || !empty(getbufvar('%', '&key')) || !filereadable(path) || getfsize(path) > s:MAX_FILE_BYTES
        \ || &fileencoding !~# '^$\|^utf-[81]\|^ucs-2' || &fileformat ==# 'mac' || search('\%x00\|\r$', 'cnw') > 0
        \ || !empty(filter(values(s:notes), {_, note -> note.path ==# path}))
    return
  endif
  let escaped = map(range(len(path)),
        \ {at -> path[at] =~# '[-/._~0-9A-Za-z]' ? path[at] : printf('%%%02X', char2nr(path[at]))})
  let note = {'buffer': bufnr(), 'path': path, 'folder': folder, 'uri': 'file://' . join(escaped, ''),
        \ 'lines': s:WholeText(bufnr(), getfsize(path) > 3 * &bomb), 'state': 'plain', 'client': {}, 'opening': 0,
        \ 'tries': s:OPEN_TRIES, 'inbox': [], 'people': {}, 'overridden': {}, 'stamp': [], 'left_at': 0,
        \ 'undo': [], 'redo': [],
        \ 'is_shared': 0, 'is_painted': 0, 'changed_unseen': 0, 'step_timer': 0, 'attach_timer': 0, 'save_timer': 0}
  let s:notes[note.buffer] = note
  call s:MarkInStep(note)
  let note.listener = listener_add(function('s:OnLines', [note]))
  augroup notefolder_live
    autocmd CursorMoved,CursorMovedI,ModeChanged,BufEnter <buffer> call s:StepSoon(s:notes[bufnr()], 0)
    " Timers wait while keys come in a rush, which would blur separate changes into one.
    autocmd InsertEnter,InsertLeavePre <buffer> call s:Flush(s:notes[bufnr()])
    autocmd BufWinEnter <buffer> call s:OnShown(s:notes[bufnr()])
    autocmd BufUnload,BufFilePre,BufReadPre <buffer> call s:OnUnload(str2nr(expand('<abuf>')))
  augroup END
  call s:MapUndo()
  " Not at once: :vimgrep and its like load many buffers for an instant.
  call s:AttachSoon(note, 0)
endfunction

" Once the daemon has written the file, reading it again loses nothing.
function! s:OnUnload(buffer) abort
  if s:notes[a:buffer].state !=# 'plain'
    call s:Confirm(s:notes[a:buffer])
  endif
  call s:Forget(a:buffer)
endfunction

function! s:Forget(buffer) abort
  if !has_key(s:notes, a:buffer)
    return
  endif
  let note = remove(s:notes, a:buffer)
  if note.state !=# 'plain'
    call s:Request(note, 'close', {}, v:null)
  endif
  call s:Detach(note)
  call listener_remove(note.listener)
  execute 'autocmd! notefolder_live * <buffer=' . a:buffer . '>'
  if has_key(note, 'autoread')
    call setbufvar(a:buffer, '&autoread', note.autoread)
  endif
endfunction

function! s:OnWritten() abort
  let note = get(s:notes, bufnr(), {'state': 'plain'})
  if note.state !=# 'plain' || resolve(expand('<afile>:p')) !=# resolve(expand('%:p'))
    return
  endif
  if has_key(note, 'path')
    let note.tries = s:OPEN_TRIES
    call s:AttachSoon(note, 0)
  else
    call s:Track()
  endif
  " Vim has given the file a final newline, but does not say so.
  if has_key(s:notes, bufnr()) && &fixendofline
    setlocal endofline
  endif
endfunction

" }}}1

nnoremap <Plug>(notefolder-undo) <Cmd>call <SID>Undo('undo', 'redo', v:count1)<CR>
nnoremap <Plug>(notefolder-redo) <Cmd>call <SID>Undo('redo', 'undo', v:count1)<CR>
call s:DefineColors()
augroup notefolder_live
  autocmd!
  autocmd BufReadPost * call s:Track()
  autocmd BufWritePost * call s:OnWritten()
  autocmd QuitPre * call s:OnQuit()
  autocmd ColorScheme * call s:DefineColors()
augroup END

let &cpoptions = s:cpoptions
endif
