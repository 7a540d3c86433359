import pytest
from playwright.sync_api import expect

from tabs import DESKTOP

TRIP = "We take the train.\nThe hotel is booked.\n"


def test_a_peers_edit_leaves_the_selection_and_the_view_in_place(pair, visit):
    lines = "".join(f"Line {number} 😀\n" for number in range(200))
    desk, laptop = pair({"long.txt": lines})
    tab = visit(desk).open_live("long")
    tab.field.evaluate("""(field) => {
        const start = field.value.indexOf("Line 100");
        field.focus();
        field.setSelectionRange(start, start + 8, "backward");
        field.scrollTop = 2600;
    }""")
    view = """(field) => [
        field.value.slice(field.selectionStart, field.selectionEnd), field.selectionDirection,
        field.scrollHeight - field.scrollTop,
    ]"""
    before = tab.field.evaluate(view)
    lines = "A new line that is long enough to wrap on the screen of a phone.\nAnd another.\n" + lines
    laptop.write("long.txt", lines)
    expect(tab.field).to_have_value(lines)
    assert tab.field.evaluate(view) == before
    tab.type("Here")
    tab.holds(laptop, "long.txt", lines.replace("Line 100", "Here"))


def test_two_browsers_type_at_once_and_see_each_other(pair, visit):
    desk, laptop = pair({"trip.txt": TRIP})
    one, other = visit(desk).open_live("trip"), visit(laptop, DESKTOP).open_live("trip")
    one.field.press("Control+Home")
    other.field.press("Control+End")
    for tab in (one, other):
        expect(tab.page.locator(".others")).to_contain_text("is here")
        expect(tab.page.locator(".caret")).to_have_count(1)
    ours, theirs = "On Monday, or else on Tuesday: ", "Bring 🥾 and a map of the town."
    for first, second in zip(ours, theirs.ljust(len(ours))):
        one.type(first)
        other.type(second)
    for tab, daemon in ((one, desk), (other, laptop)):
        tab.holds(daemon, "trip.txt", ours + TRIP + theirs.ljust(len(ours)))
    other.go("Trash")
    expect(one.page.locator(".others")).to_be_hidden()


def test_composition_is_not_broken_by_a_peers_edit(start, visit):
    desk = start({"trip.txt": TRIP})
    tab = visit(desk).open_live("trip")
    tab.field.press("Control+End")
    tab.page.evaluate("""async () => {
        const { stream } = await import("/stream.js");
        stream.messages.listen(({ type }) => (window.hasEdit ||= type === "edit"));
    }""")
    keyboard = tab.context.new_cdp_session(tab.page)

    def compose(text):
        keyboard.send("Input.imeSetComposition", {"text": text, "selectionStart": 1, "selectionEnd": 1})

    compose("に")
    tab.until(lambda: desk.text("trip.txt") == TRIP + "に")
    desk.write("trip.txt", "First.\n" + TRIP + "に")
    tab.until(lambda: tab.page.evaluate("window.hasEdit"))
    assert tab.field.input_value() == TRIP + "に"
    compose("にほん")
    keyboard.send("Input.insertText", {"text": "日本"})
    tab.holds(desk, "trip.txt", "First.\n" + TRIP + "日本")


def test_undo_takes_back_own_typing_and_not_a_peers(start, visit):
    desk = start({"trip.txt": TRIP})
    tab = visit(desk, DESKTOP).open_live("trip")
    tab.field.press("Control+End")
    tab.page.keyboard.insert_text("Mine.")
    tab.holds(desk, "trip.txt", TRIP + "Mine.")
    desk.write("trip.txt", "Theirs.\n" + TRIP + "Mine.")
    expect(tab.field).to_have_value("Theirs.\n" + TRIP + "Mine.")
    tab.field.press("Control+z")
    tab.field.press("Control+z")
    tab.holds(desk, "trip.txt", "Theirs.\n" + TRIP)
    tab.button("Redo").click()
    tab.holds(desk, "trip.txt", "Theirs.\n" + TRIP + "Mine.")


@pytest.mark.parametrize("is_offline", [False, True])
def test_files_keep_their_encoding_and_line_ends(start, visit, is_offline):
    forms = {
        "crlf.txt": lambda text: text.replace("\n", "\r\n").encode(),
        "wide.txt": lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode("utf-16-le"),
        "lone.txt": lambda text: text.replace("one\n", "one\r").encode(),
    }
    desk = start({path: form("one\nżółw 😀\nend\n") for path, form in forms.items()})
    tab = visit(desk, DESKTOP)
    if is_offline:
        tab.until(lambda: len(tab.stored("texts")) == len(forms))
        desk.stop()
    for path in forms:
        tab.open(path.removesuffix(".txt"))
        expect(tab.field).to_have_value("one\nżółw 😀\nend\n")
        tab.type("é\nmore", at="End")
    if is_offline:
        desk.start()
    for path, form in forms.items():
        tab.until(lambda: desk.bytes(path) == form("one\nżółw 😀\nend\né\nmore"))


def test_typing_in_a_megabyte_sends_and_fetches_only_the_edit(start, visit):
    text = "".join(f"Line {number:05} of a long note, with some more words.\n" for number in range(22_000))
    assert len(text) > 1_000_000
    desk = start({"long.txt": text})
    tab = visit(desk).open_live("long")
    requests = []
    tab.page.on("request", lambda request: requests.append(request))
    tab.type("Hello", at="End")
    tab.until(lambda: desk.text("long.txt") == text + "Hello")
    expect(tab.delivery).to_have_text("Saved")
    assert sum(len(request.post_data or "") for request in requests) < 5000
    assert not any(request.url.endswith("/api/read") for request in requests)


def test_typing_revives_a_note_that_was_deleted_meanwhile(start, visit):
    desk = start({"trip.txt": TRIP})
    tab = visit(desk).open_live("trip")
    (desk.folder / "trip.txt").unlink()
    tab.sees("This note was deleted")
    tab.type("Still on.", at="End")
    tab.holds(desk, "trip.txt", TRIP + "Still on.")
