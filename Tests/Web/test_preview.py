from pathlib import Path

from playwright.sync_api import expect

from tabs import DESKTOP

PICTURE = (Path(__file__).parents[2] / "Sources/WebPage/Files/icon-192.png").read_bytes()
ATTACK = '<img src=x onerror="window.isBreached=1">'


def width(picture):
    return picture.evaluate("(picture) => picture.naturalWidth")


def test_pictures_links_and_checkboxes(start, visit):
    plan = (
        "# Plan 😀\n\n![The view](../photos/a%20view.png)\n\n"
        "[Costs](../budget.md), [[packing list|what to pack]], `[[code]]` and [[Ideas]].\n\n"
        "- [ ] Zażółć [ ] first\n  - [x] Nested\n\n1. [ ] Numbered\n"
    )
    desk = start({
        "trips/plan.md": plan, "photos/a view.png": PICTURE, "budget.md": "# Money\n",
        "lists/Packing list.md": "# Socks\n",
    })
    tab = visit(desk).open_live("plan")
    tab.button("Preview").click()
    tab.until(lambda: width(tab.page.get_by_role("img", name="The view")) == 192)
    expect(tab.page.locator("article code")).to_have_text("[[code]]")
    tab.page.get_by_role("checkbox", name="first").check()
    tab.page.get_by_role("checkbox", name="Nested").uncheck()
    tab.page.get_by_role("checkbox", name="Numbered").check()
    ticked = plan.replace("- [x]", "- [ ]").replace("[ ] Za", "[x] Za").replace("[ ] Nu", "[x] Nu")
    tab.until(lambda: desk.text("trips/plan.md") == ticked)
    desk.write("trips/plan.md", ticked + "\n## Later\n")
    expect(tab.page.get_by_role("heading", name="Later")).to_be_visible()

    for link, heading in (("Costs", "Money"), ("what to pack", "Socks")):
        tab.link(link).click()
        expect(tab.page.get_by_role("heading", name=heading)).to_be_visible()
        tab.page.go_back()
    tab.button("Ideas").click()
    tab.confirm("Create")
    tab.until(lambda: "trips/Ideas.md" in desk.paths())


def test_a_photo_and_a_file_are_added_beside_the_note(start, visit):
    desk = start({"trips/plan.md": "Plan"})
    tab = visit(desk).open_live("plan")
    tab.field.press("Control+End")
    with tab.page.expect_file_chooser() as chooser:
        tab.button("Add a photo or file").click()
    chooser.value.set_files([
        {"name": "view (1).png", "mimeType": "image/png", "buffer": PICTURE},
        {"name": "ticket.pdf", "mimeType": "application/pdf", "buffer": b"%PDF-1.4\0"},
    ])
    tab.holds(desk, "trips/plan.md", "Plan\n![view (1).png](view%20%281%29.png)\n[ticket.pdf](ticket.pdf)\n")
    assert desk.bytes("trips/view (1).png") == PICTURE
    tab.button("Preview").click()
    tab.until(lambda: width(tab.page.get_by_role("img", name="view")) == 192)
    with tab.page.expect_download() as download:
        tab.button("ticket.pdf").click()
    assert Path(download.value.path()).read_bytes() == b"%PDF-1.4\0"


def test_hostile_names_markdown_and_svg_stay_inert_without_the_policy(start, visit):
    svg = ('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">'
           "<script>window.isBreached = localStorage.isBreached = 1</script></svg>")
    desk = start({f"{ATTACK}/{ATTACK}.md": "", "drawing.svg": svg})
    url = desk.run("web")["url"]
    remote = url.split("#")[0] + "tracker.png"
    desk.save(f"{ATTACK}/{ATTACK}.md", (
        f"{ATTACK}\n\n<script>window.isBreached=1</script>\n\n[one](javascript:window.isBreached=1) "
        f"[two](data:text/html,x) [[{ATTACK}]] ![far]({remote}) ![drawing](../drawing.svg)\n"))
    tab = visit(desk, DESKTOP, url=url, bypass_csp=True)
    requests = []
    tab.page.on("request", lambda request: requests.append(request.url))
    tab.open(ATTACK).button("Preview").click()
    drawing = tab.page.get_by_role("img", name="drawing")
    tab.until(lambda: width(drawing) == 9)
    assert drawing.get_attribute("src").startswith("data:")
    assert tab.page.locator("article a").evaluate_all("(links) => links.map((link) => link.href)") == [remote]
    expect(tab.page.locator("img")).to_have_count(1)

    # The page's own filter holds even if the Markdown library lets something through.
    html = (f'<p onclick="x()" style="color:red">Kept{ATTACK}</p><script>window.isBreached=1</script>'
            f'<iframe src="{remote}"></iframe><a href=" javascript:x()">link</a>{svg}<form></form>')
    tab.page.route("**/api/preview", lambda route: route.fulfill(json={"html": html}))
    tab.button("Preview").click()
    tab.button("Preview").click()
    tab.sees("Kept")
    expect(tab.page.locator("article :is(script, iframe, a, svg, form, [onclick], [style])")).to_have_count(0)

    tab.choose("History")
    expect(tab.page.locator("ins").first).to_contain_text(ATTACK)
    tab.link("Back to the note").click()
    tab.choose("Delete")
    tab.sees("is in the trash")
    tab.go("Trash")
    expect(tab.button(f"Restore {ATTACK}")).to_be_visible()
    expect(tab.page.locator("img")).to_have_count(0)
    assert tab.page.evaluate("window.isBreached ?? localStorage.isBreached") is None
    assert remote not in requests
