"""History, the trash and review."""

import shutil

from playwright.sync_api import expect

from situations import collide


def test_history_shows_words_by_author_and_restores(pair, visit):
    desk, laptop = pair({"trip.txt": "We take the train.\n"})
    laptop.write("trip.txt", "We take the bus.\n")
    tab = visit(desk).open("trip")
    expect(tab.field).to_have_value("We take the bus.\n")
    tab.choose("History")
    latest = tab.page.locator("details").first
    expect(latest.locator("summary")).to_contain_text("laptop")
    expect(latest.locator("del")).to_have_text("train")
    expect(latest.locator("ins")).to_have_text("bus")
    tab.page.get_by_label("Author").select_option("desk")
    expect(tab.page.locator("details")).to_have_count(1)
    tab.button("Restore version").click()
    tab.holds(laptop, "trip.txt", "We take the train.\n")

    tab.choose("History")
    latest.get_by_role("button", name="Undo change").click()
    tab.holds(laptop, "trip.txt", "We take the bus.\n")


def test_the_trash_restores_erases_and_empties(start, visit):
    names = ("ash", "birch", "cedar", "doum")
    desk = start({f"{name}.txt": f"About the {name}.\n" for name in names})
    tab = visit(desk)
    expect(tab.link("ash")).to_be_visible()
    tab.go("Trash")
    tab.sees("The trash is empty")
    for name in names:
        (desk.folder / f"{name}.txt").unlink()
    expect(tab.page.get_by_role("button", name="Restore")).to_have_count(4)
    tab.button("Restore ash").click()
    tab.until(lambda: desk.text("ash.txt") == "About the ash.\n")
    tab.button("Erase birch").click()
    tab.confirm("Erase")
    expect(tab.button("Erase birch")).to_be_hidden()
    assert len(desk.run("trash")["notes"]) == 2

    tab.button("Empty the trash").click()
    desk.run("restore", "cedar.txt")
    tab.confirm("Erase all")
    expect(tab.dialog).to_be_hidden()
    assert desk.run("trash")["notes"] == [] and desk.paths() == ["ash.txt", "cedar.txt"]


def test_review_shows_versions_side_by_side_and_settles(pair, visit):
    desk, laptop = pair({"one.txt": "We meet at the station.\n", "two.txt": "The door is green.\n"})
    collide(desk, laptop, "one.txt", "We meet at the harbour.\n", "We meet at the museum.\n")
    collide(desk, laptop, "two.txt", "The door is red.\n", "The door is blue.\n")
    both = desk.text("two.txt")
    tab = visit(desk)
    expect(tab.page.locator(".badge")).to_have_text("2")
    tab.go("Review")
    sides = [tab.page.locator(".side", has_text=word) for word in ("harbour", "museum")]
    assert sides[0].bounding_box()["y"] == sides[1].bounding_box()["y"]
    sides[0].get_by_role("button").click()
    tab.until(lambda: laptop.text("one.txt") == "We meet at the harbour.\n")
    expect(tab.button("Accept")).to_have_count(1)
    tab.button("Accept").click()
    tab.sees("Nothing to review")
    assert desk.text("two.txt") == both

    desk.run("pause")
    desk.run("title", "one.txt", "Harbour")
    laptop.run("title", "one.txt", "Museum")
    desk.run("resume")
    expect(tab.button("Reverse")).to_be_visible()
    standing = desk.run("title", "one.txt")["title"]
    tab.button("Reverse").click()
    tab.sees("Nothing to review")
    assert {standing, desk.run("title", "one.txt")["title"]} == {"Harbour", "Museum"}


def test_a_held_deletion_is_taken_back(pair, visit):
    files = {f"old/{number}.txt": f"Note number {number}.\n" for number in range(60)}
    desk, _ = pair(files)
    tab = visit(desk)
    tab.go("Review")
    shutil.rmtree(desk.folder / "old")
    tab.button("Bring them back").click()
    tab.until(lambda: all(desk.text(path) == text for path, text in files.items()))
    expect(tab.button("Bring them back")).to_be_hidden()


def test_a_problem_is_listed(start, visit):
    desk = start()
    tab = visit(desk)
    tab.go("Review")
    tab.sees("Nothing to review")
    desk.write(".notefolder/config.json", "{")
    [problem] = tab.until(lambda: desk.run("status")["problems"])
    tab.sees(problem["message"])
