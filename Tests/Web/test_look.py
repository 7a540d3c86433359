"""Every screen is accessible, fits its window, and can be used with a thumb. The page is small."""

import urllib.request

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from situations import collide, nearby
from tabs import DESKTOP, PHONE

PLAN = ("# Plan\n\nSee [[door]], [[nothing]] and `code`.\n\n> Quoted\n\n- [ ] Open\n- [x] Done\n\n"
        "| a | b |\n|---|---|\n| 1 | 2 |\n\n```\n" + "wide " * 40 + "\n```\n")

# Links within a sentence are as high as its lines. A note's link covers its row, and a checkbox has a label.
MISFITS = """() => [...document.querySelectorAll("a, button, input, select, summary")]
    .filter((control) => control.checkVisibility({ visibilityProperty: true }))
    .filter((control) => !control.closest(".prose p"))
    .map((control) => control.closest("label, .note") ?? control)
    .filter((control) => {
        const { width, height, right } = control.getBoundingClientRect();
        return width < 44 || height < 44 || right > innerWidth;
    })
    .map((control) => control.outerHTML)"""


@pytest.mark.parametrize("device", [PHONE, DESKTOP], ids=["phone", "desktop"])
def test_every_screen_in_both_themes(pair, visit, device):
    desk, laptop = pair({
        "work/plan.md": PLAN, "door.txt": "It is green.\n", "old.txt": "Old.\n", "long" * 30 + ".txt": "x",
    })
    collide(desk, laptop, "door.txt", "It is red.\n", "It is blue.\n")
    (desk.folder / "old.txt").unlink()
    desk.save("work/plan.md", PLAN.replace("Quoted", "Cited"))
    url = desk.run("web")["url"]
    tab = visit(desk, device, url=url.split("#")[0])
    tab.answer(nearby=nearby("studio"))
    axe = Axe()

    def check(text):
        tab.sees(text)
        assert tab.page.evaluate(MISFITS) == [], text
        for theme in ("light", "dark"):
            tab.page.emulate_media(color_scheme=theme)
            found = axe.run(tab.page).response["violations"]
            serious = [each for each in found if each["impact"] in ("serious", "critical")]
            assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == [], (text, theme)

    def to_list():
        tab.page.goto(tab.origin + "#/")

    check("Sign in to your notes")
    tab.page.goto(url)
    check("Cited")
    tab.button("New note").click()
    check("Folder")
    tab.confirm("Cancel")
    tab.open("plan")
    check("Saved")
    tab.button("Preview").click()
    expect(tab.page.get_by_role("table")).to_be_visible()
    check("Open")
    tab.button("More").click()
    check("Rename or move")
    tab.confirm("History")
    check("Restore version")
    tab.link("Back to the note").click()
    tab.button("Preview").click()
    tab.choose("Sharing")
    check("studio")
    tab.button("Share with a code").click()
    check("Whoever has the code")
    screens = {"Machines": "studio", "Review": "Keep only this", "Trash": "Erase", "Settings": "Sign out"}
    for screen, text in screens.items():
        to_list()
        tab.go(screen)
        check(text)
    to_list()
    tab.open("plan")
    desk.stop()
    tab.type("More.", at="End")
    check("Not sent")
    to_list()
    check("are sent when the machine is back")


def test_the_page_can_be_installed_and_is_under_150_kb(start, visit):
    tab = visit(start({"trip.txt": "Go.\n"}), worker=True)
    tab.ready_for_offline(notes=1)
    browser = tab.context.new_cdp_session(tab.page)
    assert browser.send("Page.getAppManifest")["errors"] == []
    errors = browser.send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert [error for error in errors if error["errorId"] != "in-incognito"] == []

    # The service worker fetches every file, so the first load is all of them, with their headers.
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    total = 0
    for path in tab.context.request.get(tab.origin + "page.json").json()["files"]:
        request = urllib.request.Request(tab.origin + path[1:], headers={"Accept-Encoding": "gzip, deflate"})
        with direct.open(request, timeout=20) as reply:
            total += len(str(reply.headers)) + len(reply.read())
    print(f"The first load is {total} bytes.")
    assert total < 150_000
