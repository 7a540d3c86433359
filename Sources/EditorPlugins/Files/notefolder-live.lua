-- notefolder: live typing for Neovim. `notefolder editor nvim --install` puts this file in place.
--
-- For each notes folder the plugin runs `notefolder client`, and talks JSON-RPC with it. For each buffer in
-- such a folder it keeps a `Note`, whose `lines` are the text as the daemon was last told it, split at line
-- feeds. A final newline makes a last, empty item, which the buffer does not show.
--
-- The daemon does all the merging. It sends again any edit that we drop because typing overtook it.

if vim.g.loaded_notefolder_live or vim.fn.has("nvim-0.7") == 0 then
  return
end
vim.g.loaded_notefolder_live = 1

local api, fn = vim.api, vim.fn

local RETRY_MS = 2000
local SAVE_MS = 5000
local LAST_WRITE_SECONDS = 1
-- After this pause in typing, the buffer stops counting as modified.
local PAUSE_MS = 1500
-- A file that was saved a moment ago may not be a note yet.
local OPEN_TRIES = 3
local MAX_FILE_BYTES = 16 * 1024 * 1024
-- A command that changes more places than this is sent in larger pieces, to keep it quick.
local MAX_CHANGES = 1000
local MAX_UNDO_STEPS = 1000
local MAX_CHANGES_TO_UNDO_PAST = 5000
local MAX_BLOCK_LINES = 16
local END_OF_LINE = 2147483647
local COLORS = {
  { "Cyan", "#7fd4e0" }, { "Magenta", "#e6a1e0" }, { "Green", "#9bd88f" },
  { "Yellow", "#ecd477" }, { "Red", "#f59a92" }, { "Blue", "#9db8f5" },
}

---@alias Position {line: integer, byte: integer} Both from 0. Only messages count characters instead.
---@alias Change {from: Position, to: Position, text: string[]} `text` is the lines that replace the range.
---@alias Person {name: string, color: string, ranges: Position[][]}
---@alias Handler fun(answer: table)

---@class Step
---@field number integer Neovim's own for the same step
---@field changes Change[] What takes the step back, last first
---@field others Change[] Other people's changes, which `changes` have yet to be adjusted for

---@class Client
---@field folder string
---@field job integer
---@field received string The start of a message
---@field last_id integer
---@field handlers table<integer, Handler>
---@field own_cursor table? The buffer and the ranges that were sent last
---@field cursors table<string, table<any, table>> The latest `cursor` messages, by path and person
---@field is_stalled boolean Whether a save has timed out, with no message since

---@class Note
---@field buffer integer
---@field path string
---@field folder string
---@field lines string[]
---@field state "plain"|"opening"|"live" A plain note is an ordinary buffer
---@field client Client?
---@field opening integer How often the note has been opened
---@field tries integer How many more refusals of `open` to put up with
---@field sent integer Edits since `open`
---@field applied integer The daemon's edits since `open`
---@field inbox table[] Notifications that wait for a safe moment
---@field people table<any, Person>
---@field total integer The buffer's lines, by the changes that were reported
---@field above integer Lines at the start that no change has touched since `lines` was in step
---@field below integer The same at the end
---@field is_touched boolean
---@field tick integer b:changedtick when `lines` was in step
---@field eol boolean 'endofline' then
---@field undo Step[]
---@field redo Step[]
---@field is_shared boolean Whether someone else has changed the buffer
---@field changed_unseen boolean Whether the buffer was changed while hidden
---@field overridden table<string, any> Options to put back when the note stops being live
---@field autoread boolean? The option as it was before the note was first live
---@field stamp string? The file's time and size when the note stopped being live
---@field left_at integer? When that was, in seconds
---@field is_pretending boolean Whether a write is under way that must do nothing
---@field timers table<string, integer>

---@type table<integer, Note> By buffer
local notes = {}
---@type table<string, Client> By folder
local clients = {}
---@type table<any, string> Highlight groups by person
local colors = {}
local group = api.nvim_create_augroup("notefolder_live", {})
local namespace = api.nvim_create_namespace("notefolder_live")

local attach, keep_up, send_edit

-- Positions and changes ---------------------------------------------------------------------------------

---@type fun(line: integer, byte: integer): Position
local function at(line, byte)
  return { line = line, byte = byte }
end

---@type fun(one: Position, other: Position): boolean
local function before(one, other)
  return one.line < other.line or one.line == other.line and one.byte < other.byte
end

---@type fun(one: Position, other: Position): boolean
local function same(one, other)
  return one.line == other.line and one.byte == other.byte
end

---@type fun(one: Position, other: Position): Position, Position
local function in_order(one, other)
  if before(other, one) then
    return other, one
  end
  return one, other
end

---@type fun(text: string): string[]
local function split(text)
  return vim.split(text, "\n", { plain = true })
end

--- Where `text` ends if it starts at `from`.
---@type fun(from: Position, text: string[]): Position
local function end_of(from, text)
  return at(from.line + #text - 1, #text[#text] + (#text == 1 and from.byte or 0))
end

--- Where the character at `position` is after `change`.
---@type fun(position: Position, change: Change): Position
local function moved(position, change)
  if before(position, change.to) then
    return (in_order(position, change.from))
  end
  local last = end_of(change.from, change.text)
  if position.line == change.to.line then
    return at(last.line, last.byte + position.byte - change.to.byte)
  end
  return at(last.line + position.line - change.to.line, position.byte)
end

--- Like `moved`, but for a place between characters where someone types. It stays with what they typed last,
--- so that two people at one place do not mix their letters.
---@type fun(position: Position, change: Change): Position
local function moved_caret(position, change)
  local is_line_above = position.byte == 0 and change.text[#change.text] == ""
  return same(position, change.from) and not is_line_above and position or moved(position, change)
end

--- Whether the byte at `index`, from 1, is in the middle of a character.
---@type fun(text: string, index: integer): boolean
local function continues(text, index)
  local byte = text:byte(index) or 0
  return byte >= 0x80 and byte < 0xC0
end

---@type fun(note: Note, position: Position): table
local function encode(note, position)
  local line = math.min(position.line, #note.lines - 1)
  local _, count = note.lines[line + 1]:sub(1, position.byte):gsub("[^\128-\191]", "")
  return { line = line, character = count }
end

---@type fun(note: Note, position: table): Position
local function decode(note, position)
  local line = math.min(position.line, #note.lines - 1)
  local text, byte, left = note.lines[line + 1], 0, line == position.line and position.character or math.huge
  while left > 0 and byte < #text do
    byte = byte + 1
    left = left - (continues(text, byte + 1) and 0 or 1)
  end
  return at(line, byte)
end

--- Makes a change to the note's `lines`, and returns the change that takes it back.
---@type fun(note: Note, change: Change): Change
local function splice(note, change)
  local lines, from, to = note.lines, change.from, change.to
  local old, new = vim.list_slice(lines, from.line + 1, to.line + 1), vim.list_slice(change.text)
  new[1] = old[1]:sub(1, from.byte) .. new[1]
  new[#new] = new[#new] .. old[#old]:sub(to.byte + 1)
  if #new ~= #old then
    local rest = vim.list_slice(lines, to.line + 2)
    for index = #lines, from.line + 1, -1 do
      lines[index] = nil
    end
    vim.list_extend(vim.list_extend(lines, new), rest)
  end
  for index, line in ipairs(new) do
    lines[from.line + index] = line
  end
  for _, person in pairs(note.people) do
    for _, ends in ipairs(person.ranges) do
      ends[1], ends[2] = moved_caret(ends[1], change), moved_caret(ends[2], change)
    end
  end
  old[#old] = old[#old]:sub(1, to.byte)
  old[1] = old[1]:sub(from.byte + 1)
  return { from = from, to = end_of(from, change.text), text = old }
end

--- Runs `action` after a delay, in place of whatever was waiting under the same name.
---@type fun(note: Note, name: string, delay_ms: integer, action: fun(note: Note))
local function soon(note, name, delay_ms, action)
  fn.timer_stop(note.timers[name] or 0)
  note.timers[name] = fn.timer_start(delay_ms, function()
    if notes[note.buffer] == note then
      action(note)
    end
  end)
end

-- The stacks for undo -----------------------------------------------------------------------------------
--
-- Neovim's undo would take back other people's typing too. So once there is any, u and CTRL-R use two stacks
-- of our own.

--- `change`, adjusted to come after `other` and to spare its text. Both were meant for the same text.
---@type fun(change: Change, other: Change, wins_ties: boolean): Change[]
local function adjust(change, other, wins_ties)
  local is_first = before(change.from, other.from) or same(change.from, other.from) and wins_ties
  local function past_other(position)
    return moved(before(position, other.to) and other.to or position, other)
  end
  local parts = {
    { from = past_other(change.from), to = past_other(change.to), text = is_first and { "" } or change.text },
    is_first and { from = change.from, to = (in_order(change.to, other.from)), text = change.text } or nil,
  }
  return vim.tbl_filter(function(part)
    return not same(part.from, part.to) or #part.text > 1 or part.text[1] ~= ""
  end, parts)
end

--- Two series of changes to the same text, each adjusted to come after the other.
---@type fun(ours: Change[], theirs: Change[], wins_ties: boolean): Change[], Change[]
local function cross(ours, theirs, wins_ties)
  if #ours == 0 or #theirs == 0 then
    return ours, theirs
  elseif #ours > 1 then
    local half = math.floor(#ours / 2)
    local early, halfway = cross(vim.list_slice(ours, 1, half), theirs, wins_ties)
    local late, adjusted = cross(vim.list_slice(ours, half + 1), halfway, wins_ties)
    return vim.list_extend(early, late), adjusted
  elseif #theirs > 1 then
    theirs, ours = cross(theirs, ours, not wins_ties)
    return ours, theirs
  end
  return adjust(ours[1], theirs[1], wins_ties), adjust(theirs[1], ours[1], not wins_ties)
end

--- A run of someone's typing becomes one change.
---@type fun(step: Step, change: Change)
local function add_other(step, change)
  local last = step.others[#step.others]
  if last and same(change.from, change.to) and same(change.from, end_of(last.from, last.text)) then
    last.text[#last.text] = last.text[#last.text] .. change.text[1]
    vim.list_extend(last.text, change.text, 2)
  else
    table.insert(step.others, vim.deepcopy(change))
  end
end

--- Makes the top step fit the present text, and returns it.
---@type fun(stack: Step[]): Step
local function top_step(stack)
  local step = stack[#stack]
  local changes, others = cross(step.changes, step.others, true)
  step.changes, step.others = changes, {}
  for _, change in ipairs(#stack > 1 and others or {}) do
    add_other(stack[#stack - 1], change)
  end
  return step
end

---@type fun(stack: Step[], number: integer)
local function begin_step(stack, number)
  table.insert(stack, { number = number, changes = {}, others = {} })
  if #stack > MAX_UNDO_STEPS then
    table.remove(stack, 1)
  end
end

--- Adds to the top step. A run of typing becomes one change.
---@type fun(stack: Step[], reversal: Change)
local function remember(stack, reversal)
  local changes = top_step(stack).changes
  local last = changes[1]
  if last and same(last.to, end_of(reversal.from, reversal.text)) and not before(reversal.from, last.from) then
    last.to = reversal.to
  else
    table.insert(changes, 1, reversal)
  end
end

--- Tells both stacks of someone else's change.
---@type fun(note: Note, change: Change)
local function overtake(note, change)
  for _, name in ipairs({ "undo", "redo" }) do
    local step = note[name][#note[name]]
    if step then
      add_other(step, change)
      note[name] = #step.others > MAX_CHANGES_TO_UNDO_PAST and {} or note[name]
    end
  end
end

-- What the person changed -------------------------------------------------------------------------------

--- Takes the buffer and `lines` to be the same.
---@type fun(note: Note)
local function mark_in_step(note)
  local total = api.nvim_buf_line_count(note.buffer)
  note.total, note.above, note.below, note.is_touched = total, total, total, false
  note.tick, note.eol = api.nvim_buf_get_changedtick(note.buffer), vim.bo[note.buffer].endofline
end

--- How many bytes, up to `limit`, two strings share at their starts or at their ends, in whole characters.
---@type fun(old: string, new: string, limit: integer, at_end: boolean): integer
local function shared(old, new, limit, at_end)
  local size, sign = 0, at_end and -1 or 1
  while size < limit and old:byte(sign * (size + 1)) == new:byte(sign * (size + 1)) do
    size = size + 1
  end
  while size > 0 and continues(old, at_end and -size or size + 1) do
    size = size - 1
  end
  return size
end

--- The smallest change that turns `old_lines`, which start at line `first`, into `new_lines`.
---@type fun(note: Note, first: integer, old_lines: string[], new_lines: string[]): Change
local function narrow(note, first, old_lines, new_lines)
  local lines, next_line = note.lines, first + #old_lines
  if #old_lines == 0 or #new_lines == 0 then
    if next_line < #lines then
      return { from = at(first, 0), to = at(next_line, 0), text = vim.list_extend(new_lines, { "" }) }
    end
    local text = vim.list_extend({ "" }, new_lines)
    return { from = at(first - 1, #lines[first]), to = end_of(at(0, 0), lines), text = text }
  end
  local old, new = table.concat(old_lines, "\n"), table.concat(new_lines, "\n")
  local limit = math.min(#old, #new)
  -- A letter typed beside its twin could be either of the two. The cursor tells which.
  local row = fn.bufnr() == note.buffer and fn.line(".") - first or 0
  local after_cursor = new_lines[row] and #table.concat(new_lines, "\n", row) - fn.col(".") + 1 or 0
  local head = shared(old, new, limit - shared(old, new, math.min(after_cursor, limit), true), false)
  local tail = shared(old, new, limit - head, true)
  return {
    from = end_of(at(first, 0), split(old:sub(1, head))),
    to = end_of(at(first, 0), split(old:sub(1, #old - tail))),
    text = split(new:sub(head + 1, #new - tail)),
  }
end

--- The changes, in order, that turn the lines `old`, which start at line `first`, into `new`.
---@type fun(note: Note, first: integer, old: string[], new: string[]): Change[]
local function compare(note, first, old, new)
  local function text(lines)
    return #lines == 0 and "" or table.concat(lines, "\n") .. "\n"
  end
  local changes, diff = {}, vim.text and vim.text.diff or vim.diff
  for _, hunk in ipairs(diff(text(old), text(new), { result_type = "indices" })) do
    local in_old, gone, in_new, come = hunk[1], hunk[2], hunk[3], hunk[4]
    -- A side that has no lines has the number of the line before it.
    in_old, in_new = in_old + (gone == 0 and 1 or 0), in_new + (come == 0 and 1 or 0)
    local is_too_many = #changes >= MAX_CHANGES
    if is_too_many then
      gone, come = #old - in_old + 1, #new - in_new + 1
    end
    if gone == come and gone <= MAX_CHANGES and not is_too_many then
      for row = 0, gone - 1 do
        table.insert(changes, narrow(note, first + in_old + row - 1, { old[in_old + row] }, { new[in_new + row] }))
      end
    else
      table.insert(changes, narrow(note, first + in_old - 1,
        vim.list_slice(old, in_old, in_old + gone - 1), vim.list_slice(new, in_new, in_new + come - 1)))
    end
    if is_too_many then
      break
    end
  end
  return changes
end

--- The buffer in the form of `lines`. One empty line is an empty note, unless it is known to be a line feed.
---@type fun(buffer: integer, is_line_feed: boolean): string[]
local function whole_text(buffer, is_line_feed)
  local lines = api.nvim_buf_get_lines(buffer, 0, -1, true)
  if vim.bo[buffer].endofline and (#lines > 1 or lines[1] ~= "" or is_line_feed) then
    table.insert(lines, "")
  end
  return lines
end

--- Sends what the person has changed, and keeps it for undo.
---@type fun(note: Note)
local function flush(note)
  local is_same_end = note.eol == vim.bo[note.buffer].endofline
  if not note.is_touched and is_same_end and note.tick == api.nvim_buf_get_changedtick(note.buffer) then
    return
  end
  local total, old_total = api.nvim_buf_line_count(note.buffer), #note.lines - (note.eol and 1 or 0)
  local fewest, first, old, new = math.min(total, old_total), 0, note.lines, nil
  if note.is_touched and is_same_end and note.total == total and fewest > 1
    and note.below >= 0 and note.above + note.below <= fewest then
    first, old = note.above, vim.list_slice(old, note.above + 1, old_total - note.below)
    new = api.nvim_buf_get_lines(note.buffer, first, total - note.below, true)
  end
  local changes = compare(note, first, old, new or whole_text(note.buffer, vim.deep_equal(old, { "", "" })))
  mark_in_step(note)
  if #changes == 0 then
    return
  end
  send_edit(note, changes)
  local number = fn.bufnr() == note.buffer and fn.changenr() or -1
  if #note.undo == 0 or number < 0 or note.undo[#note.undo].number ~= number then
    begin_step(note.undo, number)
  end
  for index = #changes, 1, -1 do
    remember(note.undo, splice(note, changes[index]))
  end
  note.redo = {}
end

-- Changing the buffer -----------------------------------------------------------------------------------

--- Makes a change to both the buffer and `lines`, and returns the change that takes it back.
---@type fun(note: Note, change: Change): Change
local function make(note, change)
  local buffer, lines, from, to, text = note.buffer, note.lines, change.from, change.to, change.text
  local is_at_end = to.line == #lines - 1
  local has_hidden_line = is_at_end and api.nvim_buf_line_count(buffer) < #lines
  if has_hidden_line then
    api.nvim_buf_set_lines(buffer, -1, -1, true, { "" })
  end
  local reversal = splice(note, change)
  if from.byte == 0 and to.byte == 0 and text[#text] == "" then
    api.nvim_buf_set_lines(buffer, from.line, to.line, true, vim.list_slice(text, 1, #text - 1))
  elseif from.line == to.line then
    api.nvim_buf_set_text(buffer, from.line, from.byte, to.line, to.byte, text)
  else
    -- In Neovim 0.7, nvim_buf_set_text() can garble a range of several lines.
    local new = vim.list_slice(lines, from.line + 1, reversal.to.line + 1)
    api.nvim_buf_set_lines(buffer, from.line, to.line + 1, true, new)
  end
  if is_at_end then
    local eol = lines[#lines] == "" and (has_hidden_line or #lines == 1 or #text > 1)
    vim.bo[buffer].endofline = eol
    if eol and #lines > 1 then
      api.nvim_buf_set_lines(buffer, -2, -1, true, {})
    end
  end
  return reversal
end

--- Moves the end of the selection that has no cursor.
---@type fun(position: Position)
local function set_anchor(position)
  -- Only the end with the cursor can be moved, and only in Visual mode, to which CTRL-G leads from Select mode.
  local swap_ends = "noautocmd normal! " .. (fn.mode():find("[sS\19]") and "\7o\7" or "o")
  vim.cmd(swap_ends)
  fn.cursor(position.line + 1, position.byte + 1)
  vim.cmd(swap_ends)
end

--- Makes `changes` one after the other, and keeps cursors, the selection and marks on the same text. `each` is
--- called with each change just before it is made. Returns the changes that take them back, last first.
---@type fun(note: Note, changes: Change[], each: fun(change: Change)): Change[]
local function apply(note, changes, each)
  local buffer, options, views, reversals = note.buffer, vim.bo[note.buffer], {}, {}
  for _, window in ipairs(fn.win_findbuf(buffer)) do
    views[window] = api.nvim_win_call(window, fn.winsaveview)
  end
  local marks = vim.tbl_filter(function(mark)
    return mark.pos[1] == buffer and mark.mark:find('[][a-zA-Z<>"]') ~= nil
  end, vim.list_extend(fn.getmarklist(buffer), fn.getmarklist()))
  local mode, anchor = fn.mode(), at(fn.line("v") - 1, fn.col("v") - 1)
  local modifiable, readonly, modified = options.modifiable, options.readonly, options.modified
  options.modifiable, options.readonly = true, false
  for index, change in ipairs(changes) do
    each(change)
    reversals[#changes + 1 - index] = make(note, change)
  end
  options.modifiable, options.readonly, options.modified = modifiable, readonly, modified
  mark_in_step(note)

  local last = at(note.total - 1, #note.lines[note.total])
  local function follow(position, move)
    for _, change in ipairs(changes) do
      position = move(position, change)
    end
    return (in_order(position, last))
  end
  for _, mark in ipairs(marks) do
    local column = mark.pos[3]
    local now = follow(at(mark.pos[2] - 1, column - 1), moved)
    local is_whole_line = column < 1 or column >= END_OF_LINE
    fn.setpos(mark.mark, { buffer, now.line + 1, is_whole_line and END_OF_LINE or now.byte + 1, 0 })
  end
  if fn.bufnr() == buffer and mode:find("[vVsS\22\19]") then
    set_anchor(follow(anchor, moved))
  end
  for window, view in pairs(views) do
    local is_typing = window == fn.win_getid() and mode:find("[iR]")
    local cursor = follow(at(view.lnum - 1, view.col), is_typing and moved_caret or moved)
    local keeps_column = cursor.byte == view.col or view.curswant >= END_OF_LINE
    view.lnum, view.col = cursor.line + 1, cursor.byte
    -- A window that shows the start of the note goes on showing it.
    view.topline = view.topline == 1 and 1 or follow(at(view.topline - 1, 0), moved).line + 1
    api.nvim_win_call(window, function()
      fn.winrestview(view)
      if not keeps_column then
        fn.cursor(view.lnum, view.col + 1)
      end
    end)
  end
  note.changed_unseen = next(views) == nil
  return reversals
end

---@type fun(note: Note, edit: table)
local function take_edit(note, edit)
  if edit.revision ~= note.sent then
    return
  end
  note.applied, note.is_shared = note.applied + 1, true
  -- From the last to the first, each leaves the positions of the rest as they are.
  local changes = {}
  for index, part in ipairs(edit.delta) do
    changes[#edit.delta + 1 - index] =
      { from = decode(note, part.range.start), to = decode(note, part.range["end"]), text = split(part.replacement) }
  end
  apply(note, changes, function(change)
    overtake(note, change)
  end)
end

--- Takes back steps of the stack named `source`, and puts their reversals on the one named `target`.
---@type fun(source: "undo"|"redo", target: "undo"|"redo", steps: integer)
local function take_back(source, target, steps)
  local note, left = notes[fn.bufnr()], steps
  if not (note and note.is_shared and vim.bo.modifiable) then
    return api.nvim_feedkeys(steps .. (source == "undo" and "u" or "\18"), "ni", false)
  end
  flush(note)
  while left > 0 and #note[source] > 0 do
    local changes = top_step(note[source]).changes
    table.remove(note[source])
    if #changes > 0 then
      begin_step(note[target], -1)
      note[target][#note[target]].changes = apply(note, changes, function(change)
        send_edit(note, { change })
      end)
      fn.cursor(changes[#changes].from.line + 1, changes[#changes].from.byte + 1)
      vim.bo.modified, left = true, left - 1
    end
  end
  api.nvim_echo({ { left == steps and "Nothing of yours to " .. source or "" } }, false, {})
  soon(note, "keep up", 0, keep_up)
end

-- Requests ----------------------------------------------------------------------------------------------

--- `handler` gets the answer, provided that the note has stayed open.
---@type fun(note: Note, method: string, params: table, handler: Handler?)
local function request(note, method, params, handler)
  local client, opening = assert(note.client), note.opening
  client.last_id = client.last_id + 1
  client.handlers[client.last_id] = handler and function(answer)
    if note.client == client and note.opening == opening then
      handler(answer)
    end
  end
  params.uri = vim.uri_from_fname(note.path)
  local body = vim.json.encode({ jsonrpc = "2.0", id = client.last_id, method = method, params = params })
  -- If the client has ended, we are about to be told.
  pcall(fn.chansend, client.job, "Content-Length: " .. #body .. "\r\n\r\n" .. body)
end

-- Cursors -----------------------------------------------------------------------------------------------

local function define_colors()
  for number, color in ipairs(COLORS) do
    vim.cmd(("highlight default NotefolderPerson%d ctermfg=Black guifg=Black ctermbg=%s guibg=%s")
      :format(number, color[1], color[2]))
  end
end

--- The end of the character at `position`, with its combining marks.
---@type fun(note: Note, position: Position): Position
local function past(note, position)
  local start = note.lines[position.line + 1]:sub(position.byte + 1, position.byte + 64):gsub("%z", " ")
  return at(position.line, position.byte + #fn.matchstr(start, "."))
end

--- The cursor or the selection, as pairs of positions. The second of a pair is the end that moves.
---@type fun(note: Note): Position[][]
local function selection(note)
  local anchor, head = at(fn.line("v") - 1, fn.col("v") - 1), at(fn.line(".") - 1, fn.col(".") - 1)
  local from, to = in_order(anchor, head)
  if fn.mode():find("[VS]") then
    from.byte, to.byte = 0, #note.lines[to.line + 1]
  elseif fn.mode():find("[vs]") and vim.o.selection ~= "exclusive" then
    to.byte = past(note, to).byte
  elseif fn.mode():find("[\22\19]") then
    local one, other, ranges = fn.virtcol("v"), fn.virtcol("."), {}
    local block = ("\\%%>%dv.*\\%%<%dv."):format(math.min(one, other) - 1, math.max(one, other) + 1)
    for row = 0, math.min(to.line - from.line, MAX_BLOCK_LINES - 1) do
      local line = head.line + (head == from and row or -row)
      local span = fn.matchstrpos(fn.getline(line + 1), block)
      table.insert(ranges, { at(line, math.max(span[2], 0)), at(line, math.max(span[3], 0)) })
    end
    return ranges
  end
  return { { anchor, head } }
end

---@type fun(note: Note)
local function send_cursor(note)
  local ranges = vim.tbl_map(function(ends)
    return { start = encode(note, ends[1]), ["end"] = encode(note, ends[2]) }
  end, selection(note))
  if not vim.deep_equal({ note.buffer, ranges }, note.client.own_cursor) then
    note.client.own_cursor = { note.buffer, ranges }
    request(note, "cursor", { ranges = ranges })
  end
end

---@type fun(note: Note, cursor: table)
local function take_cursor(note, cursor)
  local id = cursor.userid
  colors[id] = colors[id] or "NotefolderPerson" .. vim.tbl_count(colors) % #COLORS + 1
  note.people[id] = #cursor.ranges > 0 and {
    name = type(cursor.name) == "string" and fn.strcharpart((cursor.name:gsub("%c", " ")), 0, 40) or "?",
    color = colors[id],
    ranges = vim.tbl_map(function(range)
      return { decode(note, range.start), decode(note, range["end"]) }
    end, cursor.ranges),
  } or nil
end

--- Colours each selection, or the character under each cursor, and puts the name at the end of that line.
---@type fun(note: Note)
local function paint(note)
  api.nvim_buf_clear_namespace(note.buffer, namespace, 0, -1)
  for _, person in pairs(note.people) do
    local last = at(note.total - 1, #note.lines[note.total])
    for _, ends in ipairs(person.ranges) do
      local from, to = in_order((in_order(ends[1], last)), (in_order(ends[2], last)))
      to = same(from, to) and past(note, to) or to
      -- At the end of a line there is no character to colour.
      local block = same(from, to) and { { " ", person.color } } or nil
      api.nvim_buf_set_extmark(note.buffer, namespace, from.line, from.byte,
        block and { virt_text = block, virt_text_pos = "overlay" }
        or { end_row = to.line, end_col = to.byte, hl_group = person.color })
    end
    api.nvim_buf_set_extmark(note.buffer, namespace, math.min(person.ranges[1][2].line, last.line), 0,
      { virt_text = { { " " .. person.name .. " ", person.color } } })
  end
end

--- Sends what is new here, and shows what is new elsewhere.
---@type fun(note: Note)
function keep_up(note)
  -- In the middle of a command, its preview or a completion, Neovim counts on the text staying as it is.
  local mode = fn.mode(1)
  if mode:find("^[cr!]") or mode:find("^no") then
    return soon(note, "keep up", 50, keep_up)
  end
  flush(note)
  if #note.inbox > 0 and (mode:find("^[iR].*[cx]") or fn.pumvisible() == 1) then
    return soon(note, "keep up", 50, keep_up)
  end
  while #note.inbox > 0 do
    local message = table.remove(note.inbox, 1)
    local take = message.method == "edit" and take_edit or take_cursor
    take(note, message.params)
  end
  paint(note)
  if note.state == "live" and fn.bufnr() == note.buffer then
    send_cursor(note)
  end
end

-- Saving ------------------------------------------------------------------------------------------------

--- Asks the daemon to write the file, and marks the buffer as saved when it has.
---@type fun(note: Note): {is_saved: boolean?} Filled in when the answer comes
local function ask_to_save(note)
  local sent, outcome = note.sent, {}
  request(note, "save", {}, function(answer)
    outcome.is_saved = not answer.error
    if outcome.is_saved and note.sent == sent and not note.is_touched then
      vim.bo[note.buffer].modified = false
    end
  end)
  return outcome
end

---@type fun(note: Note)
local function confirm_soon(note)
  soon(note, "save", PAUSE_MS, function()
    if note.state == "live" and vim.bo[note.buffer].modified then
      ask_to_save(note)
    end
  end)
end

--- Waits until the daemon has written all of the buffer to the file, and returns whether it has.
---@type fun(note: Note): boolean
local function confirm(note)
  local client = note.client
  if not client then
    return false
  end
  flush(note)
  local outcome = ask_to_save(note)
  client.is_stalled = client.is_stalled or not vim.wait(SAVE_MS, function()
    return outcome.is_saved ~= nil or note.client ~= client
  end, 10)
  return outcome.is_saved == true
end

---@type fun(note: Note): string
local function stamp(note)
  return fn.getftime(note.path) .. " " .. fn.getfsize(note.path)
end

--- Whether the daemon was the last to write the file, as far as we know. It writes once more as it stops.
---@type fun(note: Note): boolean
local function is_daemons_file(note)
  return note.state ~= "plain" or note.stamp == stamp(note)
    or math.abs(fn.getftime(note.path) - (note.left_at or 0)) <= LAST_WRITE_SECONDS
end

--- Stands in for every write of the whole buffer, once it has been live.
---@type fun(note: Note, file: string)
local function write(note, file)
  local command = (vim.v.cmdbang == 1 and "write! " or "write ") .. vim.v.cmdarg
  if note.is_pretending or file:find("^%a+://") then
    return
  end
  local is_own_file = fn.resolve(file) == note.path
  if is_own_file and note.state ~= "plain" and vim.v.cmdarg == "" then
    vim.cmd("silent doautocmd <nomodeline> BufWritePre")
    if confirm(note) then
      vim.bo.modified = false
      api.nvim_echo({ { ('"%s" %dL written'):format(fn.expand("%:t"), fn.line("$")) } }, false, {})
      return vim.cmd("silent doautocmd <nomodeline> BufWritePost")
    end
  end
  if is_own_file and is_daemons_file(note) then
    -- After a BufWriteCmd, even one that does nothing, Neovim takes the file as it finds it, and so does not ask.
    note.is_pretending = true
    pcall(vim.cmd, "silent write!")
    note.is_pretending = false
  end
  local ignored = vim.o.eventignore
  vim.cmd("set eventignore+=BufWriteCmd")
  local is_written, problem =
    pcall(vim.cmd, is_own_file and command or command .. " " .. fn.fnameescape(fn.fnamemodify(file, ":.")))
  vim.o.eventignore = ignored
  if not is_written then
    api.nvim_echo({ { tostring(problem):match("E%d+:.*") or tostring(problem), "ErrorMsg" } }, true, {})
  end
end

-- Attaching ---------------------------------------------------------------------------------------------

---@type fun(client: Client): Note[]
local function notes_of(client)
  return vim.tbl_filter(function(note)
    return note.client == client
  end, vim.tbl_values(notes))
end

---@type fun(note: Note)
local function detach(note)
  local client = note.client
  if note.state == "live" then
    note.stamp, note.left_at = stamp(note), os.time()
  end
  for option, value in pairs(note.overridden) do
    vim.bo[note.buffer][option] = value
  end
  note.state, note.client, note.inbox, note.people, note.overridden = "plain", nil, {}, {}, {}
  paint(note)
  if client and clients[client.folder] == client and #notes_of(client) == 0 then
    clients[client.folder] = nil
    -- It ends when its input does, having passed on all that it was sent.
    pcall(fn.chanclose, client.job, "stdin")
  end
end

--- The daemon has closed the note. It stays an ordinary buffer until it is saved or read again.
---@type fun(note: Note, reason: string)
local function give_up(note, reason)
  detach(note)
  api.nvim_echo({ { "notefolder: " .. reason, "WarningMsg" } }, true, {})
end

---@type fun(note: Note, changes: Change[])
function send_edit(note, changes)
  if note.state == "plain" then
    return
  end
  local delta = vim.tbl_map(function(change)
    local range = { start = encode(note, change.from), ["end"] = encode(note, change.to) }
    return { range = range, replacement = table.concat(change.text, "\n") }
  end, changes)
  request(note, "edit", { revision = note.applied, delta = delta }, function(answer)
    if answer.error then
      give_up(note, answer.error.message)
    end
  end)
  note.sent, vim.bo[note.buffer].modified = note.sent + 1, true
  confirm_soon(note)
end

---@type fun(client: Client, message: table)
local function on_notification(client, message)
  local path = vim.uri_to_fname(message.params.uri)
  -- Each cursor is told once, even if its note is not open yet.
  if message.method == "cursor" then
    client.cursors[path] = client.cursors[path] or {}
    client.cursors[path][message.params.userid] = #message.params.ranges > 0 and message or nil
  end
  for _, note in ipairs(notes_of(client)) do
    -- Until `open` is answered, what comes is about an earlier opening.
    if note.path == path and note.state == "live" then
      if message.method == "closed" then
        give_up(note, message.params.message)
      elseif message.method == "edit" or message.method == "cursor" then
        table.insert(note.inbox, message)
        soon(note, "keep up", 0, keep_up)
      end
    end
  end
end

---@type fun(client: Client, bytes: string)
local function receive(client, bytes)
  client.received = client.received .. bytes
  while true do
    local _, header_end = client.received:find("\r\n\r\n", 1, true)
    local size = header_end and tonumber(client.received:sub(1, header_end):lower():match("content%-length: *(%d+)"))
    if not size or #client.received < header_end + size then
      return
    end
    local message = vim.json.decode(client.received:sub(header_end + 1, header_end + size))
    client.received, client.is_stalled = client.received:sub(header_end + size + 1), false
    local handler = client.handlers[message.id]
    if message.method then
      on_notification(client, message)
    elseif handler then
      client.handlers[message.id] = nil
      handler(message)
    end
  end
end

--- The folder's client, started if need be.
---@type fun(folder: string): Client?
local function client_for(folder)
  if not clients[folder] and fn.executable("notefolder") == 1 and fn.isdirectory(folder) == 1 then
    local client = { folder = folder, received = "", last_id = 0, handlers = {}, cursors = {}, is_stalled = false }
    client.job = fn.jobstart({ "notefolder", "client" }, {
      cwd = folder,
      on_stdout = function(_, pieces)
        receive(client, table.concat(pieces, "\n"))
      end,
      on_exit = function()
        for _, note in ipairs(notes_of(client)) do
          detach(note)
          soon(note, "attach", RETRY_MS, attach)
        end
      end,
    })
    clients[folder] = client.job > 0 and client or nil
  end
  return clients[folder]
end

---@type fun(note: Note, events: string|string[], action: fun(event: table))
local function on(note, events, action)
  api.nvim_create_autocmd(events, { group = group, buffer = note.buffer, nested = true, callback = action })
end

---@type fun(note: Note, is_read_only: boolean)
local function go_live(note, is_read_only)
  local options = vim.bo[note.buffer]
  note.state, note.client.own_cursor = "live", nil
  note.inbox = vim.tbl_values(note.client.cursors[note.path] or {})
  if is_read_only then
    note.overridden = { readonly = options.readonly, modifiable = options.modifiable }
    options.readonly, options.modifiable = true, false
  end
  if note.autoread == nil then
    note.autoread = fn.getbufvar(note.buffer, "&autoread") ~= 0
    fn.setbufvar(note.buffer, "&autoread", 0)
    on(note, "BufWriteCmd", function(event)
      write(note, event.match)
    end)
    on(note, "FileChangedShell", function()
      local may_reload = note.autoread and vim.v.fcs_reason == "changed"
      vim.v.fcs_choice = is_daemons_file(note) and "" or may_reload and "reload" or "ask"
    end)
  end
  -- The settings that `notefolder editor nvim` prints would reload and save the buffer behind our back.
  if fn.exists(("#notefolder#FileChangedShell#<buffer=%d>"):format(note.buffer)) == 1 then
    vim.cmd(("autocmd! notefolder * <buffer=%d>"):format(note.buffer))
    vim.b[note.buffer].note = nil
  end
  confirm_soon(note)
  soon(note, "keep up", 0, keep_up)
end

---@type fun(note: Note)
function attach(note)
  if note.state ~= "plain" then
    return
  end
  flush(note)
  note.client = client_for(note.folder)
  if not note.client then
    return soon(note, "attach", RETRY_MS, attach)
  end
  note.state, note.opening, note.sent, note.applied = "opening", note.opening + 1, 0, 0
  request(note, "open", { content = table.concat(note.lines, "\n") }, function(answer)
    if not answer.error then
      note.tries = OPEN_TRIES
      return go_live(note, answer.result.readOnly == true)
    end
    note.tries = note.tries - 1
    if note.tries <= 0 and note.left_at then
      return give_up(note, answer.error.message)
    end
    detach(note)
    if note.tries > 0 then
      soon(note, "attach", RETRY_MS, attach)
    end
  end)
end

-- Buffers -----------------------------------------------------------------------------------------------

--- Once the daemon has written the file, reading it again loses nothing.
---@type fun(note: Note)
local function forget(note)
  confirm(note)
  if note.client then
    request(note, "close", {})
  end
  detach(note)
  notes[note.buffer] = nil
  vim.cmd(("autocmd! notefolder_live * <buffer=%d>"):format(note.buffer))
  if note.autoread then
    fn.setbufvar(note.buffer, "&autoread", 1)
  end
end

--- The notes folder of the current buffer, if that holds just what its file does. One that is modified already
--- has been decrypted, say, or recovered. The daemon may read mixed line endings and old encodings differently.
---@type fun(path: string): string?
local function folder_of(path)
  local folder = fn.fnamemodify(path, ":h")
  while fn.isdirectory(folder .. "/.notefolder") == 0 do
    if folder == fn.fnamemodify(folder, ":h") then
      return nil
    end
    folder = fn.fnamemodify(folder, ":h")
  end
  for _, note in pairs(notes) do
    if note.path == path then
      return nil
    end
  end
  local is_plain_text = not vim.bo.modified and not vim.bo.binary and vim.bo.buftype == ""
    and fn.filereadable(path) == 1 and fn.getfsize(path) <= MAX_FILE_BYTES
    and fn.match(vim.bo.fileencoding, [[^$\|^utf-[81]\|^ucs-2]]) == 0
    and vim.bo.fileformat ~= "mac" and fn.search([[\%x00\|\r$]], "cnw") == 0
  return is_plain_text and folder or nil
end

--- Starts to follow the current buffer, if it is in a notes folder.
local function track()
  local buffer, path = fn.bufnr(), fn.resolve(fn.expand("%:p"))
  local folder = folder_of(path)
  if not folder then
    return
  end
  local note = {
    buffer = buffer, path = path, folder = folder, state = "plain", opening = 0, tries = OPEN_TRIES,
    lines = whole_text(buffer, fn.getfsize(path) > (vim.bo.bomb and 3 or 0)),
    inbox = {}, people = {}, overridden = {}, undo = {}, redo = {}, timers = {},
  }
  notes[buffer] = note
  mark_in_step(note)
  api.nvim_buf_attach(buffer, false, {
    on_lines = function(_, _, _, first, old_end, new_end)
      note.above, note.below = math.min(note.above, first), math.min(note.below, note.total - old_end)
      note.total, note.is_touched = note.total + new_end - old_end, true
      soon(note, "keep up", 0, keep_up)
      return notes[buffer] ~= note
    end,
  })
  on(note, { "CursorMoved", "CursorMovedI", "ModeChanged", "BufEnter" }, function()
    soon(note, "keep up", 0, keep_up)
  end)
  -- Timers wait while keys come in a rush, which would blur separate changes into one.
  on(note, { "InsertEnter", "InsertLeavePre" }, function()
    flush(note)
  end)
  -- Neovim remembers a hidden buffer's cursor by its line number, but the mark " has followed the text.
  on(note, "BufWinEnter", function()
    if note.changed_unseen and fn.line([['"]]) > 0 then
      fn.cursor(fn.line([['"]]), fn.col([['"]]))
    end
    note.changed_unseen = false
  end)
  on(note, { "BufUnload", "BufFilePre", "BufReadPre" }, function()
    forget(note)
  end)
  for key, action in pairs({ u = "undo", ["<C-R>"] = "redo" }) do
    -- Leave alone a key that the person uses for something else.
    if fn.maparg(key, "n") == "" or fn.maparg(key, "n"):lower():find(action) then
      api.nvim_buf_set_keymap(buffer, "n", key, "<Plug>(notefolder-" .. action .. ")", {})
    end
  end
  -- Not at once: :vimgrep and its like load many buffers for an instant.
  soon(note, "attach", 0, attach)
end

---@type fun(event: table)
local function on_written(event)
  local note = notes[fn.bufnr()]
  if note and note.state ~= "plain" or fn.resolve(event.match) ~= fn.resolve(fn.expand("%:p")) then
    return
  elseif note then
    note.tries = OPEN_TRIES
    soon(note, "attach", 0, attach)
  else
    track()
  end
  -- Neovim has given the file a final newline, but does not say so.
  if notes[fn.bufnr()] and vim.bo.fixendofline then
    vim.bo.endofline = true
  end
end

local function on_quit()
  for _, note in pairs(notes) do
    if vim.bo[note.buffer].modified then
      confirm(note)
    end
  end
end

for source, target in pairs({ undo = "redo", redo = "undo" }) do
  vim.keymap.set("n", "<Plug>(notefolder-" .. source .. ")", function()
    take_back(source, target, vim.v.count1)
  end)
end
define_colors()
local actions = { BufReadPost = track, BufWritePost = on_written, QuitPre = on_quit, ColorScheme = define_colors }
for event, action in pairs(actions) do
  api.nvim_create_autocmd(event, { group = group, callback = action })
end
