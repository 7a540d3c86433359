import tempfile
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from daemons import Daemon, until
from tabs import PHONE, Tab, launch


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        yield launch(playwright)


@pytest.fixture
def start():
    """Starts a daemon on a folder that has the given files."""
    daemons = []
    # pytest's own directories have names too long for the path of a socket.
    with tempfile.TemporaryDirectory(prefix="web") as root:
        def start(files=None, name="desk"):
            daemons.append(Daemon(Path(root), name, files or {}))
            return daemons[-1].start()

        yield start
        for daemon in daemons:
            daemon.close()


@pytest.fixture
def pair(start):
    """Starts two paired daemons that have the given files."""
    def pair(files):
        desk, laptop = start(files), start(name="laptop")
        laptop.join(desk, desk.offer("pair"))
        until(lambda: all(laptop.bytes(path) == desk.bytes(path) for path in files))
        return desk, laptop

    return pair


@pytest.fixture
def visit(browser, start):
    """Opens the app in a new browser. An uncaught error, or a breach of the page's policy, fails the test.

    Playwright cannot route the requests of a page that has a service worker, so that is asked for by name.
    """
    contexts, faults = [], []

    def visit(daemon, device=PHONE, url=None, worker=False, script=None, **options):
        context = browser.new_context(**device, service_workers="allow" if worker else "block", **options)
        contexts.append(context)
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        context.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        if script:
            context.add_init_script(script)
        return Tab(context, url or daemon.run("web")["url"])

    yield visit
    for context in contexts:
        context.close()
    assert faults == []
