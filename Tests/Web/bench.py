"""Times the list with 100 and with 10,000 notes, scrolling, and typing. Run by `Config/test-web --bench`."""

import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from daemons import Daemon, until
from tabs import PHONE, Tab, launch

ROUNDS = 7

# Usable means that a note's link has been drawn, counted from the start of navigation.
WATCH_FOR_LIST = """
    window.usable = new Promise((resolve) => new MutationObserver((_, observer) => {
        if (!document.querySelector("#notes a")) return;
        observer.disconnect();
        requestAnimationFrame(() => setTimeout(() => resolve(performance.now())));
    }).observe(document, { childList: true, subtree: true }));
"""

SCROLL = """async () => {
    const frames = [];
    for (let last = await new Promise(requestAnimationFrame); frames.length < 300; ) {
        document.getElementById("notes").scrollTop += 100;
        const now = await new Promise(requestAnimationFrame);
        frames.push(now - last);
        last = now;
    }
    return frames;
}"""

WATCH_KEYS = """() => {
    window.keys = [];
    addEventListener("keydown", ({ timeStamp }) =>
        requestAnimationFrame(() => setTimeout(() => window.keys.push(performance.now() - timeStamp))));
}"""


def spread(millis):
    slow = statistics.quantiles(millis, n=20, method="inclusive")[-1]
    return f"median {statistics.median(millis):.1f} ms, 95th percentile {slow:.1f}, most {max(millis):.1f}"


def visit(browser, daemon, notes):
    context = browser.new_context(**PHONE)
    context.add_init_script(WATCH_FOR_LIST)
    tab = Tab(context, daemon.run("web")["url"])
    millis = tab.page.evaluate("window.usable")
    count = "async () => (await import('/catalog.js')).catalog.notes.size"
    tab.until(lambda: tab.page.evaluate(count) == notes)
    return tab, millis


def time_lists(browser, daemons):
    first, again = ({notes: [] for notes in daemons} for _ in range(2))
    for _ in range(ROUNDS):
        for notes, daemon in daemons.items():
            tab, millis = visit(browser, daemon, notes)
            first[notes].append(millis)
            tab.until(lambda: tab.page.evaluate("navigator.serviceWorker.controller !== null"))
            tab.until(lambda: tab.stored("list"))
            tab.page.reload()
            again[notes].append(tab.page.evaluate("window.usable"))
            tab.context.close()
    for name, times in (("first visit", first), ("next visit", again)):
        few, many = (statistics.median(each) for each in times.values())
        print(f"List usable, {name}: {few:.0f} ms with 100 notes, {many:.0f} ms with 10,000; "
              f"ratio {many / few:.2f}")


def time_typing(browser, daemon, title):
    tab, _ = visit(browser, daemon, 2)
    tab.open_live(title).field.press("Control+End")
    tab.page.evaluate(WATCH_KEYS)
    tab.page.keyboard.type("The quick brown fox jumps over the lazy dog.", delay=150)
    print(f"From a key to its frame, {title}: {spread(tab.page.evaluate('window.keys'))}")
    tab.context.close()


def main():
    daemons = []
    with tempfile.TemporaryDirectory(prefix="web") as root, sync_playwright() as playwright:
        def start(files):
            daemon = Daemon(Path(root), f"desk{len(daemons)}", files)
            daemons.append(daemon)
            daemon.start()
            until(lambda: daemon.run("status")["notes"] == len(files), seconds=600)
            return daemon

        try:
            browser = launch(playwright)
            lists = {
                notes: start({f"folder {n % 20}/note {n}.md": f"Text {n}.\n" * 50 for n in range(notes)})
                for notes in (100, 10_000)
            }
            time_lists(browser, lists)
            tab, _ = visit(browser, lists[10_000], 10_000)
            print(f"Frames while scrolling 10,000 notes: {spread(tab.page.evaluate(SCROLL))}")
            tab.context.close()
            line = "A line of a note, with fifty characters in all...\n"
            typing = start({"1 KB.txt": line * 20, "1 MB.txt": line * 20_000})
            for title in ("1 KB", "1 MB"):
                time_typing(browser, typing, title)
        finally:
            for daemon in daemons:
                daemon.close()


if __name__ == "__main__":
    main()
