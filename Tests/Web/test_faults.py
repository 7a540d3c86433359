"""Typing through random faults. The seed fixes the plan, though not the timing. SEEDS=N tries more."""

import os
import random
from contextlib import suppress

import pytest
from playwright.sync_api import Error, expect

from tabs import DESKTOP

TEXT = "Theirs:\n\n----\n\nMine:"


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 1))))
def test_every_word_arrives_once(pair, visit, seed):
    desk, laptop = pair({"log.txt": TEXT, "other.txt": ""})
    tab = visit(desk, DESKTOP).open_live("log")
    plan, network = random.Random(seed), random.Random(seed)

    def carry(route):
        fate = network.random()
        if fate > 0.1:
            return route.fallback()
        if fate > 0.05:
            with suppress(Error):  # The daemon may be down.
                route.fetch()
        route.abort()

    for name in ("live", "save"):
        tab.page.route(f"**/api/{name}", carry)
    mine = ""
    theirs = visit(laptop, DESKTOP).open_live("log")
    theirs.field.press("Control+Home")
    for step in range(24):
        tab.field.press("Control+End")
        tab.page.keyboard.type(f" m{step}x", delay=plan.choice([0, 10, 60]))
        tab.page.keyboard.press("Backspace")
        mine += f" m{step}"
        theirs.type(f"t{step} ")
        fault = plan.randrange(10)
        if fault == 0:
            tab.page.reload()
        elif fault == 1:
            tab.open("other").open("log")
        elif fault == 2:
            desk.crash()
            desk.start()
        elif fault == 3:
            expect(tab.delivery).to_have_text("Saved")
    text = "".join(f"t{step} " for step in range(24)) + TEXT + mine
    tab.holds(desk, "log.txt", text)
    theirs.holds(laptop, "log.txt", text)
