"""Typed text arrives, and arrives once, whatever fails on the way."""

import pytest
from playwright.sync_api import expect

from tabs import DESKTOP

TRIP = "We take the train.\n\nThe hotel is booked.\n"

FULL_DATABASE = """
    IDBObjectStore.prototype.put = () => { throw new DOMException("Full", "QuotaExceededError"); };
"""
FULL_STORAGE = """
    Storage.prototype.setItem = () => { throw new DOMException("Full", "QuotaExceededError"); };
"""


@pytest.fixture
def desk(start):
    return start({"trip.txt": TRIP})


@pytest.mark.parametrize("arrives", [True, False])
def test_a_lost_live_edit_is_saved_once(desk, visit, arrives):
    tab = visit(desk).open_live("trip")
    tab.type("One. ", at="End")
    lost = tab.lose("live", having="T", arrives=arrives)
    tab.type("Two. Three.")
    tab.holds(desk, "trip.txt", TRIP + "One. Two. Three.")
    assert lost
    tab.type(" Four.")
    tab.holds(desk, "trip.txt", TRIP + "One. Two. Three. Four.")


@pytest.mark.parametrize("arrives", [True, False])
def test_a_lost_save_is_not_doubled_by_more_typing_and_a_reload(desk, visit, arrives):
    tab = visit(desk).open_live("trip")
    desk.stop()
    tab.type("One. ", at="End")
    desk.write("trip.txt", TRIP.replace("train", "bus"))
    # The page tries again at any news, so every save after the first is kept from the machine too.
    tab.page.route("**/api/save", lambda route: route.abort())
    lost = tab.lose("save", arrives=arrives)
    desk.start()
    tab.until(lambda: lost)
    expect(tab.delivery).to_contain_text("Not sent")
    tab.type("Two.")
    tab.page.reload()
    tab.page.unroute("**/api/save")
    tab.holds(desk, "trip.txt", TRIP.replace("train", "bus") + "One. Two.")


def test_a_new_note_whose_answer_is_lost_is_made_once(start, visit):
    desk = start()
    tab = visit(desk)
    lost = tab.lose("call", having='"new"')
    tab.create("Idea")
    tab.type("Bottle the fog.")
    tab.holds(desk, "Idea.txt", "Bottle the fog.")
    assert lost and desk.paths() == ["Idea.txt"]


def test_typing_outlives_reloads_and_crashes(desk, visit):
    tab = visit(desk)
    tab.open_live("trip")
    text = TRIP
    for word in ("alpha ", "beta ", "gamma ", "delta "):
        tab.type(word, at="End")
        text += word
        if word in ("alpha ", "gamma "):
            tab.page.reload()
            expect(tab.field).to_have_value(text)
        else:
            desk.crash()
            desk.start()
            tab.holds(desk, "trip.txt", text)
    tab.until(lambda: tab.stored("drafts") == [])


def test_the_app_opens_reads_searches_and_edits_offline(pair, visit):
    desk, laptop = pair({"trip.txt": TRIP, "soup.txt": "Leeks and butter.\n"})
    first = visit(desk, worker=True)
    first.ready_for_offline(notes=2)
    desk.stop()
    tab = first.another()
    first.page.close()
    tab.is_offline()
    tab.page.get_by_role("searchbox").fill("butter")
    tab.until(lambda: tab.titles() == ["soup"])
    tab.page.get_by_role("searchbox").fill("")
    tab.open("trip").type("Bring a map.", at="End")
    expect(tab.delivery).to_contain_text("Not sent")
    tab.button("Preview").click()
    tab.sees("Formatting needs the machine")
    tab.back()
    tab.create("Idea")
    tab.type("Bottle the fog.")
    tab.page.reload()
    expect(tab.field).to_have_value("Bottle the fog.")
    tab.back()
    for title in ("trip", "Idea"):
        expect(tab.row(title)).to_contain_text("Not sent")

    laptop.save("trip.txt", TRIP.replace("train", "bus"))
    desk.start()
    tab.until(lambda: laptop.text("trip.txt") == TRIP.replace("train", "bus") + "Bring a map.")
    tab.until(lambda: laptop.text("Idea.txt") == "Bottle the fog.")
    expect(tab.page.get_by_text("Not sent")).to_have_count(0)
    assert sorted(tab.titles()) == ["Idea", "soup", "trip"]


def test_two_tabs_on_one_note_both_deliver_though_one_is_closed(desk, visit):
    one = visit(desk, DESKTOP).open_live("trip")
    other = one.another().open_live("trip")
    one.type("Live. ", at="Home")
    other.holds(desk, "trip.txt", "Live. " + TRIP)
    desk.stop()
    one.type("First. ", at="Home")
    other.sees("Another tab has unsent edits")
    other.type("Second.", at="End")
    other.page.close()
    desk.start()
    one.holds(desk, "trip.txt", "First. Live. " + TRIP + "Second.")
    one.until(lambda: one.stored("drafts") == [])


def test_a_note_without_a_copy_opens_when_the_machine_is_back(desk, visit):
    tab = visit(desk, script=FULL_DATABASE)
    expect(tab.link("trip")).to_be_visible()
    desk.stop()
    tab.link("trip").click()
    tab.sees("no copy of this note")
    desk.start()
    expect(tab.field).to_have_value(TRIP)


def test_text_for_a_purged_note_becomes_a_new_note(desk, visit):
    tab = visit(desk).open_live("trip")
    desk.stop()
    tab.type("Keep this.", at="End")
    desk.run("purge", "trip.txt", "--yes")
    desk.start()
    tab.sees("kept in a new one")
    [path] = tab.until(desk.paths)
    tab.holds(desk, path, TRIP + "Keep this.")


def test_a_full_database_loses_nothing_in_a_reload(desk, visit):
    tab = visit(desk, worker=True, script=FULL_DATABASE).open_live("trip")
    tab.until(lambda: tab.page.evaluate("navigator.serviceWorker.controller !== null"))
    desk.stop()
    tab.type("Keep this.", at="End")
    tab.page.reload()
    expect(tab.field).to_have_value(TRIP + "Keep this.")
    desk.start()
    tab.holds(desk, "trip.txt", TRIP + "Keep this.")
    tab.until(lambda: tab.page.evaluate("Object.keys(localStorage)") == ["token"])


def test_without_any_storage_the_page_warns_and_still_delivers(desk, visit):
    tab = visit(desk, script=FULL_DATABASE + FULL_STORAGE).open_live("trip")
    desk.stop()
    tab.type("Keep this.", at="End")
    tab.sees("Keep this tab open")
    desk.start()
    tab.holds(desk, "trip.txt", TRIP + "Keep this.")


def test_a_hidden_tab_lets_go_of_its_stream_and_catches_up(desk, visit):
    tab = visit(desk).open_live("trip")
    hide = """(value) => {
        Object.defineProperty(document, "hidden", { value, configurable: true });
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    tab.type("Last words.", at="End")
    with tab.page.expect_event("requestfailed", lambda request: request.url.endswith("/api/stream")):
        tab.page.evaluate(hide, True)
    tab.until(lambda: desk.text("trip.txt") == TRIP + "Last words.")
    desk.save("trip.txt", "Meanwhile.\n" + TRIP + "Last words.")
    tab.page.evaluate(hide, False)
    tab.holds(desk, "trip.txt", "Meanwhile.\n" + TRIP + "Last words.")


def test_the_page_says_when_it_cannot_open_offline(desk, visit):
    refusal = "if (navigator.serviceWorker) navigator.serviceWorker.register = () => Promise.reject(Error())"
    tab = visit(desk, worker=True, script=refusal)
    expect(tab.link("trip")).to_be_visible()
    # Only a machine that serves the local network has a certificate to offer.
    tab.page.evaluate("async () => { (await import('/stream.js')).stream.hello.authority = true; }")
    tab.page.get_by_role("link", name="will not open offline").click()
    expect(tab.link("Get the certificate")).to_have_attribute("href", "/authority.crt")
