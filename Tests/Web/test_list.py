import os

from playwright.sync_api import expect

from tabs import DESKTOP


def test_the_list_is_live_with_excerpts_folders_and_times(start, visit):
    desk = start()
    tab = visit(desk)
    tab.sees("No notes yet")
    desk.write("work/budget.md", "# Budget\n\nThe **lighthouse** needs paint.\n")
    expect(tab.row("budget").locator("p").first).to_have_text("The lighthouse needs paint.")
    expect(tab.row("budget")).to_contain_text("work")
    expect(tab.row("budget").locator("time")).to_have_attribute(
        "datetime", desk.run("list")["notes"][0]["modified"])
    desk.write("work/budget.md", "Paint is bought.\n")
    expect(tab.row("budget")).to_contain_text("Paint is bought.")
    desk.write("home.txt", "Water the fern.\n")
    expect(tab.link("home")).to_be_visible()
    tab.page.get_by_label("Show").select_option(label="work")
    tab.until(lambda: tab.titles() == ["budget"])
    (desk.folder / "work/budget.md").unlink()
    tab.until(lambda: tab.titles() == ["home"])


def test_search_finds_titles_paths_and_lines(start, visit):
    tab = visit(start({
        "trip.txt": "Pack.\n" * 60 + "See the Lighthouse at dusk.\n", "work/budget.md": "Paint.\n",
    }))
    search = tab.page.get_by_role("searchbox")
    for words, titles in [("BUDG", ["budget"]), ("dusk lighth", ["trip"]), ("work/", ["budget"])]:
        search.fill(words)
        tab.until(lambda: tab.titles() == titles)
    search.fill("lighthouse")
    expect(tab.row("trip")).to_contain_text("See the Lighthouse at dusk.")
    search.fill("zebra")
    tab.sees("Nothing found")
    search.fill("")
    tab.until(lambda: len(tab.titles()) == 2)


def test_a_long_list_has_few_elements_and_reaches_its_end(start, visit):
    desk = start()
    desk.stop()
    for number in range(400):
        desk.write(f"note {number}.txt", f"Text {number}.\n")
        os.utime(desk.folder / f"note {number}.txt", (1.7e9 - 60 * number,) * 2)
    desk.start()
    tab = visit(desk, DESKTOP)
    tab.until(lambda: tab.stored("list") and len(tab.stored("list")[0]) == 400)
    tab.link("note 0").press("End")
    expect(tab.link("note 399")).to_be_focused()
    expect(tab.row("note 399")).to_contain_text("Text 399.")
    assert len(tab.titles()) < 40

    place = tab.link("note 399").bounding_box()
    desk.write("newest.txt", "On top.\n")
    tab.until(lambda: len(tab.stored("list")[0]) == 401)
    assert tab.link("note 399").bounding_box() == place


def test_create_retitle_rename_and_delete(start, visit):
    desk = start()
    tab = visit(desk)
    tab.create("Trip to Lisbon", folder="trips")
    tab.type("Take the tram.")
    [path] = tab.until(desk.paths)
    assert path.startswith("trips/")
    tab.holds(desk, path, "Take the tram.")

    tab.choose("Change title")
    tab.page.get_by_role("textbox", name="Title").fill("Porto")
    tab.confirm("Change")
    expect(tab.page.get_by_role("heading", name="Porto", level=1)).to_be_visible()
    assert desk.run("title", path)["title"] == "Porto"

    tab.choose("Rename or move")
    tab.page.get_by_label("Path").fill("../outside.txt")
    tab.confirm("Rename")
    expect(tab.dialog.get_by_role("alert")).not_to_be_empty()
    tab.page.get_by_label("Path").fill("porto.md")
    tab.confirm("Rename")
    expect(tab.dialog).to_be_hidden()
    tab.type(" Or walk.", at="End")
    tab.choose("Delete")
    tab.sees("No notes yet")
    assert desk.paths() == []
    tab.page.locator("#toast").get_by_role("button", name="Undo").click()
    tab.holds(desk, "porto.md", "Take the tram. Or walk.")


def test_the_keyboard_reaches_everything(start, visit):
    tab = visit(start({"apples.md": "# Red\n", "pears.md": "# Green\n"}), DESKTOP)
    keys = tab.page.keyboard
    tab.until(lambda: len(tab.titles()) == 2)
    keys.press("/")
    keys.type("pear")
    tab.until(lambda: tab.titles() == ["pears"])
    keys.press("Enter")
    expect(tab.field).to_be_focused()
    keys.press("Control+e")
    expect(tab.page.get_by_role("heading", name="Green")).to_be_visible()
    keys.press("Control+k")
    keys.press("Backspace")
    tab.until(lambda: len(tab.titles()) == 2)
    keys.press("ArrowDown")
    keys.press("ArrowDown")
    expect(tab.link(tab.titles()[1])).to_be_focused()
    keys.press("Escape")
    expect(tab.link("pears")).to_be_focused()
    keys.press("n")
    expect(tab.page.get_by_label("Title")).to_be_focused()
