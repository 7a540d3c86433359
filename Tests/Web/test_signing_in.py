from playwright.sync_api import expect

from tabs import DESKTOP

FILES = {"diary.txt": "Dear diary.\n"}


def test_a_link_works_once_and_leaves_the_address(start, visit):
    desk = start(FILES)
    url = desk.run("web")["url"]
    first = visit(desk, url=url)
    expect(first.link("diary")).to_be_visible()
    assert "key" not in first.page.url

    second = visit(desk, url=url)
    expect(second.page.get_by_role("alert")).not_to_be_empty()
    second.sees("notefolder web")
    assert "diary" not in second.page.content() and "key" not in second.page.url

    second.page.evaluate("(url) => { window.isSamePage = true; location = url; }", desk.run("web")["url"])
    expect(second.link("diary")).to_be_visible()
    assert second.page.evaluate("window.isSamePage") and "key" not in second.page.url


def test_signing_out_revokes_the_token_and_clears_every_tab(start, visit):
    desk = start(FILES)
    tab = visit(desk, DESKTOP).open("diary")
    other = tab.another().open("diary")
    tab.until(lambda: tab.stored("texts"))
    headers = {"Authorization": "Bearer " + tab.page.evaluate("localStorage.token")}
    tab.go("Settings")
    tab.button("Sign out").click()
    with tab.page.expect_response("**/api/sign-out"):
        tab.confirm("Sign out")
    for each in (tab, other):
        each.sees("Sign in to your notes")
        each.until(lambda: "diary" not in each.page.content())
    tab.until(lambda: tab.stored("texts") == [] and tab.stored("list") == [])
    assert tab.context.request.get(tab.origin + "api/file?path=x", headers=headers).status == 401


def test_a_revoked_browser_keeps_only_its_unsent_text(start, visit):
    desk = start({**FILES, "secret.txt": "The key is under the mat.\n"})
    tab = visit(desk, DESKTOP)
    tab.go("Settings")
    device = tab.page.get_by_text("Signed in to desk as").inner_text().split(" as ")[1].removesuffix(".")
    tab.until(lambda: len(tab.stored("texts")) == 2)
    tab.open("diary")
    desk.stop()
    tab.type("Unsent.", at="End")
    desk.run("web", "revoke", device)
    desk.start()
    tab.sees("Not sent yet")
    tab.until(lambda: tab.stored("texts") == [])
    tab.page.reload()
    tab.page.locator("summary").click()
    tab.sees("Unsent.")
    assert "secret" not in tab.page.content()

    tab.page.get_by_label("Or paste the link here").fill(desk.run("web")["url"])
    tab.button("Sign in").click()
    tab.holds(desk, "diary.txt", "Dear diary.\nUnsent.")
