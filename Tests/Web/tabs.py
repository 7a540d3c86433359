"""The app in a browser tab, as a person uses it."""

import json
import shutil

from playwright.sync_api import expect

from daemons import PATIENCE_SECONDS, until

PHONE = {"viewport": {"width": 360, "height": 740}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1200, "height": 760}}

expect.set_options(timeout=PATIENCE_SECONDS * 1000)


def launch(playwright):
    return playwright.chromium.launch(executable_path=shutil.which("chromium"))


class Tab:
    def __init__(self, context, url):
        self.context = context
        self.page = context.new_page()
        self.page.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.field = self.page.get_by_role("textbox", name="Note text")
        self.delivery = self.page.locator("#delivery")
        self.dialog = self.page.get_by_role("dialog")
        self.origin = url.split("#")[0]
        self.page.goto(url)

    def another(self):
        """A second tab of the same browser."""
        return Tab(self.context, self.origin)

    def until(self, condition):
        """Waits in a way that lets routes and listeners run."""
        return until(condition, lambda seconds: self.page.wait_for_timeout(seconds * 1000))

    def link(self, name):
        return self.page.get_by_role("link", name=name, exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def confirm(self, verb):
        self.dialog.get_by_role("button", name=verb, exact=True).click()

    def sees(self, text):
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()

    def row(self, title):
        return self.page.get_by_role("listitem").filter(has=self.link(title))

    def titles(self):
        return self.page.locator("#notes a").all_inner_texts()

    def open(self, title):
        self.link(title).click()
        expect(self.page.locator("#screen h1")).to_have_text(title)
        expect(self.delivery).to_be_visible()
        return self

    def open_live(self, title):
        """The page first sends its cursor once the machine has opened the note."""
        with self.page.expect_response(lambda reply: '"type":"cursor"' in (reply.request.post_data or "")):
            return self.open(title)

    def go(self, screen):
        self.page.get_by_role("navigation").get_by_role("link", name=screen).click()

    def back(self):
        self.link("Back to notes").click()

    def choose(self, item):
        self.button("More").click()
        self.confirm(item)

    def create(self, title, folder=""):
        self.button("New note").click()
        self.page.get_by_label("Title").fill(title)
        self.page.get_by_label("Folder").fill(folder)
        self.confirm("Create")
        expect(self.field).to_be_focused()

    def type(self, text, at=None):
        """`at` is "Home" or "End" of the note. Without it, the caret stays where it is."""
        if at:
            self.field.press(f"Control+{at}")
        self.page.keyboard.type(text)

    def holds(self, daemon, path, text):
        """Waits until the page says that all is saved, and both it and the file have `text`."""
        expect(self.field).to_have_value(text)
        expect(self.delivery).to_have_text("Saved")
        try:
            self.until(lambda: daemon.text(path) == text)
        finally:
            assert daemon.text(path) == text

    def is_offline(self):
        expect(self.page.locator("#link")).to_have_text("Offline")

    def stored(self, store):
        """The values in one of the page's IndexedDB stores."""
        return self.page.evaluate("""(store) => new Promise((resolve) => {
            const opening = indexedDB.open("notefolder");
            opening.onsuccess = () => {
                const request = opening.result.transaction(store).objectStore(store).getAll();
                request.onsuccess = () => resolve(request.result);
                opening.result.close();
            };
        })""", store)

    def ready_for_offline(self, notes):
        self.until(lambda: self.page.evaluate("navigator.serviceWorker.controller !== null"))
        self.until(lambda: len(self.stored("texts")) == notes and self.stored("list"))

    def answer(self, **answers):
        """Stands in for commands that need a local network. Returns the list of their requests.

        Each answer is a function from the request to the lines of the reply, or to None to pass it on.
        """
        asked = []

        def handle(route):
            request = route.request.post_data_json
            lines = answers.get(request["command"], lambda _: None)(request)
            if lines is None:
                return route.fallback()
            asked.append(request)
            route.fulfill(body="".join(json.dumps(line) + "\n" for line in lines))

        self.page.route("**/api/call", handle)
        return asked

    def lose(self, route_name, having="", arrives=True):
        """Loses the answer to the next request that has some text, or the request itself.

        Returns a list that gets the request's body.
        """
        lost = []

        def handle(route):
            if lost or having not in route.request.post_data:
                return route.fallback()
            lost.append(route.request.post_data)
            if arrives:
                route.fetch()
            route.abort()

        self.page.route(f"**/api/{route_name}", handle)
        return lost
