"""Live typing in notefolder's notes, for gedit. `notefolder editor gedit --install` puts this in place.

A `Client` is one `notefolder client` process, which speaks JSON-RPC for one notes folder. A `Note` is one
tab. While a note is attached, each change of its buffer goes to the daemon at once, and the daemon writes the
file. Nothing is merged here: an edit from the daemon that crossed one of ours is dropped, and the daemon
sends it again, adjusted. Without a daemon the tab is an ordinary one.
"""

from __future__ import annotations

import json
import os
import select
import shutil
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Callable, NamedTuple

from gi.repository import Gdk, Gedit, Gio, GLib, GObject, Gtk, GtkSource, Pango

Json = dict[str, Any]

RETRY_SECONDS = 2
OPEN_TRIES = 3  # The daemon may need a moment to find a new file.
SAVE_SECONDS = 5
FADE_SECONDS = 3
UNDO_STEPS = 2000
NAME_LENGTH = 24
COLOURS = ["#c2185b", "#00796b", "#7b1fa2", "#d84315", "#2e7d32", "#303f9f", "#795548", "#827717"]
BYTE_ORDER_MARK = "\ufeff"


class Client:
    """The connection to one folder's daemon. It lasts while it has notes."""

    running: dict[Path, Client] = {}

    def __init__(self, root: Path) -> None:
        # A gedit that the desktop started may lack the usual place of installation in its PATH.
        program = shutil.which("notefolder") or Path.home() / ".local/bin/notefolder"
        self.process = subprocess.Popen(
            [program, "client"], cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL, start_new_session=True)
        assert self.process.stdin and self.process.stdout
        self.pipes = self.process.stdin, self.process.stdout
        self.writer, self.reader = (pipe.fileno() for pipe in self.pipes)
        os.set_blocking(self.writer, False)
        os.set_blocking(self.reader, False)
        self.root = root
        self.notes: dict[Path, Note] = {}
        self.received, self.unsent = bytearray(), bytearray()
        self.last_id = 0
        self.awaited: dict[int, Callable[[Json], None]] = {}
        self.reading = GLib.io_add_watch(
            self.reader, GLib.PRIORITY_DEFAULT, GLib.IO_IN | GLib.IO_HUP | GLib.IO_ERR, self.read)
        self.writing = 0
        Client.running[root] = self

    @property
    def is_running(self) -> bool:
        return Client.running.get(self.root) is self

    def request(self, method: str, params: Json, on_answer: Callable[[Json], None] | None = None) -> None:
        self.last_id += 1
        if on_answer:
            self.awaited[self.last_id] = on_answer
        message = {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}
        body = json.dumps(message, ensure_ascii=False).encode()
        self.unsent += b"Content-Length: %d\r\n\r\n%s" % (len(body), body)
        self.write()

    def write(self, *_: object) -> bool:
        """Sends as much as the pipe takes, so that a daemon that hangs cannot freeze gedit."""
        try:
            del self.unsent[:os.write(self.writer, self.unsent)]
        except BlockingIOError:
            pass
        except OSError:
            self.unsent.clear()  # The process has ended, as `read` will find.
        if self.unsent and not self.writing:
            self.writing = GLib.io_add_watch(
                self.writer, GLib.PRIORITY_DEFAULT, GLib.IO_OUT | GLib.IO_ERR, self.write)
        elif self.writing and not self.unsent:
            GLib.source_remove(self.writing)
            self.writing = 0
        return True

    def read(self, *_: object) -> bool:
        try:
            data = os.read(self.reader, 1 << 16)
        except BlockingIOError:
            return True
        self.received += data
        try:
            while self.is_running and (message := self.next_message()) is not None:
                self.handle(message)
        except (ValueError, LookupError, TypeError):
            data = b""  # After a message that makes no sense, only a fresh start keeps the texts equal.
        if not data:
            self.stop()
        return True

    def next_message(self) -> Json | None:
        start = self.received.find(b"\r\n\r\n") + 4
        if start < 4:
            return None
        end = start + int(self.received[:start].lower().split(b"content-length:")[1].split()[0])
        if len(self.received) < end:
            return None
        message: Json = json.loads(self.received[start:end])
        del self.received[:end]
        return message

    def handle(self, message: Json) -> None:
        if "method" in message:
            path = Gio.File.new_for_uri(message["params"]["uri"]).get_path()
            if note := self.notes.get(Path(path)):
                note.handle(message["method"], message["params"])
        elif on_answer := self.awaited.pop(message["id"], None):
            on_answer(message)

    def wait(self, until: Callable[[], bool]) -> None:
        """Serves this client alone, and no other part of gedit, for SAVE_SECONDS at most."""
        deadline = time.monotonic() + SAVE_SECONDS
        while self.is_running and not until() and (left := deadline - time.monotonic()) > 0:
            select.select([self.reader], [self.writer] if self.unsent else [], [], left)
            self.write()
            self.read()

    def stop(self) -> None:
        if not self.is_running:
            return
        del Client.running[self.root]
        for source in filter(None, (self.reading, self.writing)):
            GLib.source_remove(source)
        for pipe in self.pipes:
            pipe.close()
        GLib.timeout_add_seconds(1, lambda: self.process.poll() is None)
        for note in list(self.notes.values()):
            note.detach()


class Change(NamedTuple):
    """An insertion of `text` or a deletion of `length` characters, never both."""

    offset: int
    length: int = 0
    text: str = ""

    def after(self, other: Change, goes_first: bool) -> list[Change]:
        """What has this change's effect once `other` has been made to the same text."""
        start, end = self.offset, self.offset + self.length
        if other.length:
            start, end = (at - min(max(at - other.offset, 0), other.length) for at in (start, end))
            return [Change(start, end - start, self.text)] if self.text or end > start else []
        if start < other.offset < end:
            return [Change(other.offset + len(other.text), end - other.offset),
                    Change(start, other.offset - start)]
        if other.offset < start or other.offset == start and not (self.text and goes_first):
            return [self._replace(offset=start + len(other.text))]
        return [self]

    def make(self, document: Gedit.Document) -> None:
        start = document.get_iter_at_offset(self.offset)
        if self.text:
            document.insert(start, self.text)
        else:
            document.delete(start, document.get_iter_at_offset(self.offset + self.length))


def cross(ours: list[Change], theirs: list[Change]) -> tuple[list[Change], list[Change]]:
    """Takes two series of changes to one text, and returns each as it is made after the other."""
    if not ours or not theirs:
        return ours, theirs
    if half := len(ours) // 2:
        early, theirs = cross(ours[:half], theirs)
        late, theirs = cross(ours[half:], theirs)
        return early + late, theirs
    if half := len(theirs) // 2:
        ours, early = cross(ours, theirs[:half])
        ours, late = cross(ours, theirs[half:])
        return ours, early + late
    return ours[0].after(theirs[0], True), theirs[0].after(ours[0], False)


@dataclass
class Step:
    """What one undo or redo does, and the changes by others that it has yet to be adjusted to."""

    changes: list[Change] = field(default_factory=list)
    foreign: list[Change] = field(default_factory=list)


def top_step(steps: list[Step]) -> Step | None:
    """The latest step that still does something, adjusted to the present text."""
    while steps:
        step = steps[-1]
        step.changes, foreign = cross(step.changes, step.foreign)
        step.foreign = []
        if len(steps) > 1:
            steps[-2].foreign += foreign
        if step.changes:
            return step
        steps.pop()
    return None


class History(GObject.Object, GtkSource.UndoManager):
    """Undo that takes back the person's own changes only. gedit's would take back everybody's."""

    __gtype_name__ = "NotefolderHistory"

    def __init__(self, document: Gedit.Document) -> None:
        super().__init__()
        self.document = document
        self.undos: list[Step] = []
        self.redos: list[Step] = []
        self.action: list[Change] | None = None  # Reverses the action under way, if read backwards.
        self.is_foreign = False  # Whether the changes being made are somebody else's.
        self.is_typing = False  # Whether the latest step was made by single keys, and may grow.
        self.announced = False, False

    def record(self, change: Change, reverse: Change) -> None:
        if self.is_foreign:
            for steps in filter(None, (self.undos, self.redos)):
                steps[-1].foreign.append(change)
        elif self.action is not None:
            self.action.append(reverse)
        else:
            self.add([reverse])

    def begin_action(self, *_: object) -> None:
        self.action = self.action or []

    def end_action(self, *_: object) -> None:
        action, self.action = self.action, None
        if action:
            self.add(action[::-1])

    def add(self, changes: list[Change]) -> None:
        was_typing = self.is_typing
        self.is_typing = len(changes) == 1 and changes[0].length + len(changes[0].text) == 1
        step = top_step(self.undos)
        if step and was_typing and self.is_typing and (joined := self.join(step.changes[0], changes[0])):
            step.changes[0] = joined
        else:
            self.undos.append(Step(changes))
            del self.undos[:-UNDO_STEPS]
        self.redos.clear()
        self.announce()

    def join(self, old: Change, new: Change) -> Change | None:
        """Makes one step of a word that is typed, or of a run of Backspace or of Delete."""
        if old.length and new.length and new.offset == old.offset + old.length:
            before = self.document.get_iter_at_offset(new.offset - 1).get_char()
            return None if before.isspace() else Change(old.offset, old.length + 1)
        if old.text and new.text and old.offset - new.offset in (0, 1):
            text = old.text + new.text if old.offset == new.offset else new.text + old.text
            return Change(new.offset, text=text)
        return None

    def replay(self, source: list[Step], target: list[Step]) -> None:
        if top_step(source):
            self.action = []
            for change in source.pop().changes:
                change.make(self.document)
                self.document.place_cursor(self.document.get_iter_at_offset(change.offset + len(change.text)))
            target.append(Step(self.action[::-1]))
        self.action, self.is_typing = None, False
        self.announce()

    def announce(self) -> None:
        if self.announced != (bool(self.undos), bool(self.redos)):
            self.announced = bool(self.undos), bool(self.redos)
            self.can_undo_changed()
            self.can_redo_changed()

    def do_can_undo(self) -> bool:
        return bool(self.undos)

    def do_can_redo(self) -> bool:
        return bool(self.redos)

    def do_undo(self) -> None:
        self.replay(self.undos, self.redos)

    def do_redo(self) -> None:
        self.replay(self.redos, self.undos)

    def do_begin_not_undoable_action(self) -> None:
        pass

    def do_end_not_undoable_action(self) -> None:
        self.undos, self.redos, self.action = [], [], None
        self.announce()


class Peer:
    """Another person's cursors in one tab. Each is a pair of marks, which move with the text."""

    def __init__(self, view: Gedit.View, colour: str) -> None:
        self.view, self.document, self.colour, self.name = view, view.get_buffer(), colour, ""
        self.ranges: list[tuple[Gtk.TextMark, Gtk.TextMark]] = []
        self.fading = 0
        self.tag = self.document.create_tag(None, background_rgba=self.shade(0.25))
        self.is_tagging = False
        self.guard = self.document.connect("apply-tag", self.keep_tag_from_pasted_text)

    def shade(self, alpha: float) -> Gdk.RGBA:
        shade = Gdk.RGBA()
        shade.parse(self.colour)
        shade.alpha = alpha
        return shade

    def keep_tag_from_pasted_text(self, document: Gedit.Document, tag: Gtk.TextTag, *_: object) -> None:
        if tag == self.tag and not self.is_tagging:
            document.stop_emission_by_name("apply-tag")

    def move(self, ranges: list[tuple[Gtk.TextIter, Gtk.TextIter]]) -> None:
        old = self.ranges
        self.ranges = [(self.document.create_mark(None, start, True),
                        self.document.create_mark(None, end, True)) for start, end in ranges]
        for pair in old:
            self.document.remove_tag(self.tag, *map(self.document.get_iter_at_mark, pair))
            for mark in pair:
                self.document.delete_mark(mark)
        self.is_tagging = True
        for pair in self.ranges:
            self.document.apply_tag(self.tag, *map(self.document.get_iter_at_mark, pair))
        self.is_tagging = False
        if self.fading:
            GLib.source_remove(self.fading)
        self.fading = GLib.timeout_add_seconds(FADE_SECONDS, self.fade) if ranges else 0
        self.view.queue_draw()

    def fade(self) -> bool:
        self.fading = 0
        self.view.queue_draw()
        return False

    def leave(self) -> None:
        self.move([])
        self.document.disconnect(self.guard)
        self.document.get_tag_table().remove(self.tag)

    def draw(self, cairo: Any) -> None:
        """Draws a bar at each cursor, with the name on a flag. A flag over text pales at rest."""
        name = self.view.create_pango_layout()
        name.set_markup(f'<span font="Sans Bold 8" color="white">{GLib.markup_escape_text(self.name)}</span>')
        width, height = name.get_pixel_size()
        width += 6
        visible = self.view.get_visible_rect()
        own = self.view.get_iter_location(self.document.get_iter_at_mark(self.document.get_insert()))
        for _, head in self.ranges:
            place = self.document.get_iter_at_mark(head)
            bar = self.view.get_iter_location(place)
            if not bar.y - visible.height < visible.y < bar.y + bar.height:
                continue
            x, y = self.view.buffer_to_window_coords(Gtk.TextWindowType.TEXT, bar.x, bar.y)
            Gdk.cairo_set_source_rgba(cairo, self.shade(1))
            cairo.rectangle(x - 1, y, 2, bar.height)
            cairo.fill()
            if place.ends_line() and x + width < visible.width:
                x, y = x + 1, y + (bar.height - height) // 2
            else:
                # The flag hangs below if above it would be cut off, or hide the line that the person is in.
                hangs = y < height or own.y < bar.y < own.y + own.height + height
                x, y = max(0, min(x - 1, visible.width - width)), y + bar.height if hangs else y - height
                Gdk.cairo_set_source_rgba(cairo, self.shade(1 if self.fading else 0.5))
            cairo.rectangle(x, y, width, height)
            cairo.fill()
            Gtk.render_layout(self.view.get_style_context(), cairo, x + 3, y, name)


class Note:
    """One tab, which attaches whenever it shows a file in a notes folder whose daemon runs.

    The note's text is the buffer's plus `tail`, the final newline that gedit hides. An attached buffer never
    counts as modified, so gedit asks nothing on closing. `is_unconfirmed` stands in for that flag.
    """

    def __init__(self, tab: Gedit.Tab, on_status: Callable[[], None]) -> None:
        self.tab, self.view, self.document = tab, tab.get_view(), tab.get_document()
        self.file = self.document.get_file()
        self.on_status = on_status
        self.path = Path()
        self.root: Path | None = None
        self.history: History | None = None
        self.peers: dict[object, Peer] = {}
        self.tail = ""
        self.refusals_left = 0  # How many more times to try `open` on a daemon that refuses it.
        self.client: Client | None = None
        self.session = object()  # New at each `close`, to tell late answers from present ones.
        self.was_live = False  # Whether the person may take it for live, and so must hear of a refusal.
        self.is_live = False  # Whether `open` has been answered.
        self.sent = self.applied = 0
        self.is_unconfirmed = self.had_mark = self.was_locked = self.has_odd_breaks = False
        self.cursor_task = self.clearing = 0
        self.muted: list[int] = []
        self.stamping = Gio.Cancellable()
        self.tracking: list[int] = []
        self.retrying = GLib.timeout_add_seconds(RETRY_SECONDS, self.retry)
        self.handlers = [(source, source.connect_after(signal, handler)) for source, signal, handler in [
            (self.document, "load", self.on_load), (self.document, "loaded", self.examine_file),
            (self.document, "save", self.on_save), (self.document, "saved", self.examine_file),
            (self.document, "notify::cursor-position", self.on_move), (self.view, "draw", self.on_draw),
            (self.document, "mark-set", self.on_move), (self.view, "focus-in-event", self.on_move)]]
        if tab.get_state() == Gedit.TabState.STATE_NORMAL:
            self.examine_file()

    def end(self) -> None:
        """The tab is closing, or moving to another window, or the plugin is being switched off."""
        was_live = self.is_live
        self.on_save()
        if was_live and self.is_unconfirmed:
            self.write_file()
        self.stop_tracking()
        GLib.source_remove(self.retrying)
        for source, handler in self.handlers:
            source.disconnect(handler)

    # Loading and saving

    def on_load(self, *_: object) -> None:
        self.release()
        self.stop_tracking()
        self.had_mark = False

    def on_save(self, *_: object) -> None:
        self.release()
        self.restore_mark()

    def restore_mark(self) -> None:
        """gedit keeps a byte order mark as a character, which is taken out for the daemon."""
        if self.had_mark:
            self.change_quietly(Change(0, text=BYTE_ORDER_MARK))
        self.had_mark = False

    def change_quietly(self, change: Change) -> None:
        """Makes a change that is not sent, not undone and no reason to save."""
        assert self.history
        was_modified, self.history.is_foreign = self.document.get_modified(), True
        change.make(self.document)
        self.history.is_foreign = False
        self.document.set_modified(was_modified)

    def examine_file(self, *_: object) -> None:
        """Learns what gedit does not tell about the file that it has just read or written, and attaches."""
        self.root, location = None, self.file.get_location()
        if not location or not location.is_native():
            return
        self.path = Path(location.get_path()).resolve()
        root = next((folder for folder in self.path.parents if os.path.isdir(folder / ".notefolder")), None)
        if not root or self.file.get_newline_type() == GtkSource.NewlineType.CR:
            return
        try:
            data = self.path.read_bytes()
            text = data.decode(self.charset())
            # If the daemon read these bytes as other letters, attaching would rewrite the note.
            if "\0" in text or not self.charset().startswith("UTF-") and text != data.decode("cp1252"):
                return
        except (OSError, ValueError, LookupError):
            return
        self.tail = "\n" if text.endswith("\n") and self.document.get_implicit_trailing_newline() else ""
        self.root, self.refusals_left = root, OPEN_TRIES
        self.start_tracking()
        self.attach()

    def charset(self) -> str:
        encoding = self.file.get_encoding()
        return str(encoding.get_charset()) if encoding else "UTF-8"

    def text(self) -> str:
        return str(self.document.get_slice(*self.document.get_bounds(), True))

    def save(self) -> bool:
        """Has the daemon save. If this returns False, the tab is an ordinary one, for gedit to save."""
        if self.is_live and self.view.get_editable() and self.document.get_implicit_trailing_newline():
            if not self.tail and self.document.get_char_count():
                end = self.document.get_end_iter()
                self.send_edit(end, end, "\n")
                self.tail = "\n"
        if self.confirm():
            return True
        self.release(confirming=False)
        return False

    def confirm(self) -> bool:
        """Waits until the daemon has stored all typing and written the file."""
        if not self.client or not self.is_live:
            return False
        answers: list[Json] = []
        self.client.request("save", {"uri": self.path.as_uri()}, answers.append)
        self.client.wait(until=lambda: bool(answers))
        if answers and "error" not in answers[0]:
            self.is_unconfirmed = False
            return True
        return False

    def release(self, confirming: bool = True) -> None:
        """Hands the file back to gedit, which is about to read it, write it or close it."""
        if confirming and self.is_unconfirmed:
            self.confirm()
        self.detach()
        self.stamping.cancel()

    def write_file(self) -> None:
        """The last resort for a closing tab whose daemon does not answer."""
        text = self.text() + self.tail
        if self.file.get_newline_type() == GtkSource.NewlineType.CR_LF:
            text = text.replace("\n", "\r\n")
        try:
            data = text.encode(self.charset())
        except UnicodeError:
            data = text.encode()
        self.file.get_location().replace_contents(data, None, False, Gio.FileCreateFlags.NONE, None)

    def forget_time_stamp(self) -> None:
        """Keeps gedit from finding that the file has changed on disk. It forgets at a "new" location."""
        self.stamping.cancel()
        self.file.set_location(self.file.get_location().dup())
        if self.tab.get_state() == Gedit.TabState.STATE_EXTERNALLY_MODIFIED_NOTIFICATION:
            for bar in self.tab.get_children():
                if isinstance(bar, Gtk.InfoBar):
                    bar.response(Gtk.ResponseType.CLOSE)

    def take_time_stamp(self, stamping: Gio.Cancellable) -> bool:
        """Lets gedit notice changes on disk again. Only a load does that, so load into a spare buffer."""
        def finish(loader: GtkSource.FileLoader, result: Gio.AsyncResult, _: GtkSource.Buffer) -> None:
            try:
                loader.load_finish(result)
            except GLib.Error:
                pass  # Cancelled, or the note is gone.

        if not stamping.is_cancelled():
            spare = GtkSource.Buffer()
            loader = GtkSource.FileLoader.new(spare, self.file)
            loader.load_async(GLib.PRIORITY_DEFAULT, stamping, None, None, finish, spare)
        return False

    # Attaching and detaching

    def retry(self) -> bool:
        self.attach()
        return True

    def attach(self) -> None:
        at_rest = Gedit.TabState.STATE_NORMAL, Gedit.TabState.STATE_EXTERNALLY_MODIFIED_NOTIFICATION
        if self.client or not self.root or not self.refusals_left or self.tab.get_state() not in at_rest:
            return
        try:
            client = Client.running.get(self.root) or Client(self.root)
        except OSError:
            return
        if self.path in client.notes:
            return  # Another window has this note.
        if self.document.get_start_iter().get_char() == BYTE_ORDER_MARK:
            self.had_mark = True
            self.change_quietly(Change(0, 1))
        self.client, client.notes[self.path] = client, self
        self.sent = self.applied = 0
        self.request("open", self.on_opened, content=self.text() + self.tail)

    def on_opened(self, answer: Json) -> None:
        if "error" in answer:
            self.refusals_left -= 1
            if self.was_live and not self.refusals_left:
                self.give_up(answer["error"]["message"])
            else:
                self.detach()
            return
        self.was_live, self.refusals_left = True, OPEN_TRIES
        self.is_live, self.is_unconfirmed = True, self.document.get_modified()
        self.was_locked = bool(answer["result"].get("readOnly")) and self.view.get_editable()
        if self.was_locked:
            self.view.set_editable(False)
        self.forget_time_stamp()
        self.hold_unmodified()
        self.on_move()
        self.on_status()

    def hold_unmodified(self) -> None:
        """Each change sets the flag, and we clear it. gedit is not told, as its title would flicker."""
        self.document.set_modified(False)
        match = GObject.SignalMatchType.ID | GObject.SignalMatchType.UNBLOCKED
        signal = GObject.signal_lookup("modified-changed", Gtk.TextBuffer)
        while handler := GObject.signal_handler_find(self.document, match, signal, 0, None, None, None):
            self.document.handler_block(handler)
            self.muted.append(handler)
        self.clearing = self.document.connect("modified-changed", Gtk.TextBuffer.set_modified, False)

    def show_modified(self) -> None:
        self.document.disconnect(self.clearing)
        for handler in filter(self.document.handler_is_connected, self.muted):
            self.document.handler_unblock(handler)
        self.muted = []
        self.document.set_modified(self.is_unconfirmed)

    def detach(self) -> None:
        if not self.client:
            return
        client, was_live = self.client, self.is_live
        self.client, self.is_live, self.session = None, False, object()
        del client.notes[self.path]
        if client.is_running:
            client.request("close", {"uri": self.path.as_uri()})
        if not client.notes:
            client.stop()
        while self.peers:
            self.peers.popitem()[1].leave()
        if was_live:
            self.show_modified()
            if self.was_locked:
                self.view.set_editable(True)
            # Not at once: the daemon may still write the last of the typing.
            self.stamping = Gio.Cancellable()
            GLib.timeout_add_seconds(RETRY_SECONDS, self.take_time_stamp, self.stamping)
            self.on_status()

    def give_up(self, reason: str) -> None:
        """The daemon has closed this note. The next ordinary save tries again."""
        self.refusals_left = 0
        self.detach()
        bar = Gtk.InfoBar(message_type=Gtk.MessageType.WARNING, show_close_button=True)
        bar.get_content_area().add(Gtk.Label(label=f"Live typing has stopped. {reason}", wrap=True))
        bar.connect("response", lambda *_: self.tab.set_info_bar(None))
        bar.show_all()
        self.tab.set_info_bar(bar)

    def request(self, method: str, on_answer: Callable[[Json], None], **params: object) -> None:
        def if_still_attached(answer: Json, session: object = self.session) -> None:
            if session is self.session:
                on_answer(answer)

        if self.client:
            self.client.request(method, {"uri": self.path.as_uri(), **params}, if_still_attached)

    # Positions

    def position(self, place: Gtk.TextIter) -> Json:
        if not self.has_odd_breaks:
            return {"line": place.get_line(), "character": place.get_line_offset()}
        before = self.document.get_slice(self.document.get_start_iter(), place, True)
        return {"line": before.count("\n"), "character": len(before) - before.rfind("\n") - 1}

    def offset(self, position: Json) -> int:
        """Counts characters from the start. The place after `tail` is one past the buffer's end."""
        line, character = position["line"], position["character"]
        if self.has_odd_breaks:
            return sum(len(text) + 1 for text in self.text().split("\n")[:line]) + int(character)
        if line >= self.document.get_line_count():
            return int(self.document.get_char_count()) + len(self.tail)
        return int(self.document.get_iter_at_line(line).get_offset() + character)

    def look_for_odd_breaks(self, text: str) -> None:
        """GTK starts a line after these too, and the protocol does not. Then lines are counted slowly."""
        self.has_odd_breaks = self.has_odd_breaks or "\r" in text or "\u2029" in text

    # From gedit to the daemon

    def start_tracking(self) -> None:
        if self.history:
            return
        if self.file.get_newline_type() == GtkSource.NewlineType.CR_LF:
            # gedit keeps the CRs that it loads, though it writes them at each line's end anyway.
            was_modified = self.document.get_modified()
            line = self.document.get_iter_at_mark(self.document.get_insert()).get_line()
            self.document.set_text(self.text().replace("\r\n", "\n"))
            self.document.place_cursor(self.document.get_iter_at_line(line))
            self.document.set_modified(was_modified)
        self.history = History(self.document)
        self.document.set_undo_manager(self.history)
        self.has_odd_breaks = False
        self.look_for_odd_breaks(self.text())
        self.tracking = [self.document.connect(signal, handler) for signal, handler in [
            ("insert-text", self.on_insert), ("delete-range", self.on_delete),
            ("begin-user-action", self.history.begin_action), ("end-user-action", self.history.end_action)]]

    def stop_tracking(self) -> None:
        while self.tracking:
            self.document.disconnect(self.tracking.pop())
        if self.history:
            self.document.set_undo_manager(None)
        self.history = self.root = None

    def on_insert(self, _: Gedit.Document, place: Gtk.TextIter, text: str, byte_count: int) -> None:
        text, offset = text.encode()[:byte_count].decode(), place.get_offset()
        self.on_change(place, place, Change(offset, text=text), Change(offset, len(text)))
        self.look_for_odd_breaks(text)

    def on_delete(self, _: Gedit.Document, start: Gtk.TextIter, end: Gtk.TextIter) -> None:
        text, offset = start.get_slice(end), start.get_offset()
        self.on_change(start, end, Change(offset, len(text)), Change(offset, text=text))

    def on_change(self, start: Gtk.TextIter, end: Gtk.TextIter, change: Change, reverse: Change) -> None:
        """Runs just before the buffer changes."""
        if self.history and (change.length or change.text):
            self.history.record(change, reverse)
            if self.client and not self.history.is_foreign:
                self.send_edit(start, end, change.text)

    def send_edit(self, start: Gtk.TextIter, end: Gtk.TextIter, text: str) -> None:
        span = {"start": self.position(start), "end": self.position(end)}
        self.request("edit", self.on_edited, revision=self.applied,
                     delta=[{"range": span, "replacement": text}])
        self.sent += 1
        self.is_unconfirmed = True

    def on_edited(self, answer: Json) -> None:
        if "error" in answer:
            self.give_up(answer["error"]["message"])

    def on_move(self, *_: object) -> None:
        """An editor has one cursor for all its notes, so only the tab in use may send it."""
        is_foreign = self.history and self.history.is_foreign
        if self.is_live and not self.cursor_task and not is_foreign and self.view.get_mapped():
            self.cursor_task = GLib.idle_add(self.send_cursor)

    def send_cursor(self) -> bool:
        self.cursor_task = 0
        if self.is_live:
            start, end = (self.position(self.document.get_iter_at_mark(mark))
                          for mark in (self.document.get_selection_bound(), self.document.get_insert()))
            self.request("cursor", lambda _: None, ranges=[{"start": start, "end": end}])
        return False

    # From the daemon to gedit

    def handle(self, method: str, params: Json) -> None:
        # Until `open` is answered, an `edit` or a `closed` can only be meant for an earlier attachment.
        if method == "cursor":
            self.show_cursor(params)
        elif method == "closed" and self.is_live:
            self.give_up(params["message"])
        elif method == "edit" and self.is_live and params["revision"] == self.sent:
            self.apply([(self.offset(edit["range"]["start"]), self.offset(edit["range"]["end"]),
                         edit["replacement"]) for edit in params["delta"]])
            self.applied += 1

    def apply(self, edits: list[tuple[int, int, str]]) -> None:
        """Makes others' replacements, which are in order and all refer to the text before the first."""
        assert self.history
        self.history.is_foreign = True
        try:
            size = self.document.get_char_count()
            reaches_end = bool(edits) and edits[-1][1] >= size + len(self.tail)
            if reaches_end and self.tail:
                self.replace(size, size, self.tail, is_tail=True)
                self.tail = ""
            for start, end, text in reversed(edits):
                self.replace(start, end, text)
            if reaches_end and self.document.get_implicit_trailing_newline():
                size = self.document.get_char_count()
                if size and self.document.get_iter_at_offset(size - 1).get_char() == "\n":
                    self.replace(size - 1, size, "")
                    self.tail = "\n"
        finally:
            self.history.is_foreign = False

    def replace(self, start: int, end: int, text: str, is_tail: bool = False) -> None:
        """Replaces text, and keeps the person's cursor and selection on the text that they were on."""
        document = self.document
        if text:
            marks = document.get_insert(), document.get_selection_bound()
            places = [document.get_iter_at_mark(mark) for mark in marks]
            offsets = [place.get_offset() for place in places]
            # GTK pushes a cursor along, which would put the person's next letter behind the other's. That
            # suits only the start of a selection, and a cursor at the start of a line that is pushed down.
            is_pushed = start < max(offsets) or (
                offsets[0] == offsets[1] and places[0].starts_line() and text.endswith("\n") and not is_tail)
            Change(start, text=text).make(document)
            if start in offsets and not is_pushed:
                document.select_range(*map(document.get_iter_at_offset, offsets))
        if end > start:
            Change(start + len(text), end - start).make(document)

    def show_cursor(self, params: Json) -> None:
        user = params["userid"]
        if params["ranges"]:
            if user not in self.peers:
                taken = [peer.colour for peer in self.peers.values()]
                self.peers[user] = Peer(self.view, min(COLOURS, key=taken.count))
            name = str(params.get("name") or "?")[:NAME_LENGTH]
            self.peers[user].name = "".join(letter if letter.isprintable() else "?" for letter in name)
            self.peers[user].move([
                (self.document.get_iter_at_offset(self.offset(span["start"])),
                 self.document.get_iter_at_offset(self.offset(span["end"]))) for span in params["ranges"]])
        elif user in self.peers:
            self.peers.pop(user).leave()
        self.on_status()

    def on_draw(self, view: Gedit.View, cairo: Any) -> bool:
        window = view.get_window(Gtk.TextWindowType.TEXT)
        if self.peers and Gtk.cairo_should_draw_window(cairo, window):
            cairo.save()
            Gtk.cairo_transform_to_window(cairo, view, window)
            cairo.rectangle(0, 0, window.get_width(), window.get_height())
            cairo.clip()
            for peer in self.peers.values():
                peer.draw(cairo)
            cairo.restore()
        return False


class LiveWindow(GObject.Object, Gedit.WindowActivatable):
    """What gedit makes for each window. It gives each tab a `Note`, and takes over Save and Save All."""

    __gtype_name__ = "NotefolderLiveWindow"
    window = GObject.Property(type=Gedit.Window)

    def do_activate(self) -> None:
        self.notes: dict[Gedit.Tab, Note] = {}
        self.status = Gtk.Label(margin_start=12, margin_end=12, ellipsize=Pango.EllipsizeMode.END)
        self.window.get_statusbar().pack_end(self.status, False, False, 0)
        self.own_actions = {name: self.window.lookup_action(name) for name in ("save", "save-all")}
        for name, own in self.own_actions.items():
            action = Gio.SimpleAction(name=name, enabled=own.get_enabled())
            action.connect("activate", self.on_save)
            self.window.add_action(action)
        self.handlers = [
            self.window.connect("tab-added", self.on_tab_added),
            self.window.connect("tab-removed", self.on_tab_removed),
            self.window.connect("active-tab-changed", self.show_status)]
        for document in self.window.get_documents():
            self.on_tab_added(self.window, Gedit.Tab.get_from_document(document))

    def do_deactivate(self) -> None:
        for handler in self.handlers:
            self.window.disconnect(handler)
        for tab in list(self.notes):
            self.on_tab_removed(self.window, tab)
        for name, own in self.own_actions.items():
            own.set_enabled(self.window.get_action_enabled(name))
            self.window.add_action(own)
        self.status.destroy()

    def on_tab_added(self, _: Gedit.Window, tab: Gedit.Tab) -> None:
        self.notes[tab] = Note(tab, self.show_status)

    def on_tab_removed(self, _: Gedit.Window, tab: Gedit.Tab) -> None:
        if note := self.notes.pop(tab, None):
            note.end()

    def on_save(self, action: Gio.SimpleAction, _: object) -> None:
        if action.get_name() == "save-all":
            for note in list(self.notes.values()):
                if note.is_live and note.is_unconfirmed:
                    note.save()
        elif (active := self.notes.get(self.window.get_active_tab())) and active.is_live and active.save():
            return
        own = self.own_actions[action.get_name()]
        own.set_enabled(True)
        own.activate(None)

    def show_status(self, *_: object) -> None:
        note = self.notes.get(self.window.get_active_tab())
        self.status.set_visible(bool(note and note.is_live))
        if note:
            names = [f'<span foreground="{peer.colour}">●</span> {GLib.markup_escape_text(peer.name)}'
                     for peer in note.peers.values()]
            self.status.set_markup("   ".join(["Live, read-only" if note.was_locked else "Live"] + names))
