"""Pairing and sharing. What needs discovery is answered by a stand-in, so that nothing leaves loopback."""

from playwright.sync_api import expect

from situations import nearby
from tabs import DESKTOP


def machines(tab):
    tab.answer(nearby=nearby())
    tab.go("Machines")
    return tab


def enter_code(tab, code, other):
    tab.button("Enter a code").click()
    tab.page.get_by_role("textbox", name="Code").fill(code)
    tab.page.get_by_label("Address").fill(other.address)
    tab.confirm("Join")


def test_offering_a_code_pairs_and_unpairing_ends_it(start, visit):
    desk, laptop = start({"trip.txt": "Go.\n"}), start(name="laptop")
    tab = machines(visit(desk))
    tab.button("Pair a machine").click()
    laptop.join(desk, tab.page.locator(".code").inner_text())
    tab.sees("Paired with laptop")
    tab.sees("Connected")
    tab.until(lambda: laptop.text("trip.txt") == "Go.\n")
    tab.button("Unpair laptop").click()
    tab.confirm("Unpair")
    tab.sees("is not paired yet")
    assert desk.run("peers")["peers"] == []


def test_a_code_is_entered_and_offered_with_a_relay(start, visit):
    desk, laptop = start(), start({"trip.txt": "Go.\n"}, name="laptop")
    relay = laptop.relay()
    laptop.run("relay", "use", relay)
    tab = machines(visit(desk))
    tab.button("Enter a code").click()
    tab.page.get_by_role("textbox", name="Code").fill(laptop.offer("pair"))
    tab.page.get_by_label("Address").fill(relay)
    tab.confirm("Join")
    tab.until(lambda: desk.text("trip.txt") == "Go.\n")
    tab.button("Pair a machine").click()
    tab.sees(f"--relay '{relay}'")


def test_joining_asks_before_merging_folders(start, visit):
    desk, laptop = start({"mine.txt": "Mine.\n"}), start({"theirs.txt": "Theirs.\n"}, name="laptop")
    tab = machines(visit(desk))
    question = tab.page.get_by_role("dialog", name="Merge with laptop?")
    enter_code(tab, laptop.offer("pair"), laptop)
    question.get_by_role("button", name="Cancel").click()
    expect(tab.page.get_by_role("alert")).not_to_be_empty()
    assert desk.run("peers")["peers"] == []
    tab.confirm("Cancel")

    enter_code(tab, laptop.offer("pair"), laptop)
    question.get_by_role("button", name="Merge").click()
    tab.until(lambda: laptop.text("mine.txt") and desk.text("theirs.txt"))


def test_a_note_is_shared_read_only_and_unshared(start, visit):
    desk, guest = start({"plan.txt": "The plan.\n"}), start({"own.txt": "Own.\n"}, name="guest")
    owner = visit(desk).open("plan")
    owner.answer(nearby=nearby())
    owner.choose("Sharing")
    owner.page.get_by_label("Read-only").check()
    owner.button("Share with a code").click()
    reader = machines(visit(guest, DESKTOP))
    enter_code(reader, owner.page.locator(".code").inner_text(), desk)
    owner.sees("Can read")

    expect(reader.page.locator("#notes :is(h2, a)")).to_have_text(
        ["Shared with me", "plan", "My notes", "own"])
    expect(reader.row("plan")).to_contain_text("From desk, read-only")
    expect(reader.open("plan").field).not_to_be_editable()
    desk.write("plan.txt", "The new plan.\n")
    expect(reader.field).to_have_value("The new plan.\n")

    owner.button("Remove guest").click()
    owner.confirm("Stop sharing")
    expect(owner.button("Remove guest")).to_be_hidden()
    assert [member["name"] for member in desk.run("members", "plan.txt")["members"]] == ["desk"]


def test_a_folder_is_shared_and_its_guest_adds_a_note(start, visit):
    desk = start({"our home/plan.txt": "The plan.\n", "diary.txt": "Private.\n"})
    guest = start({"own.txt": "Own.\n"}, name="guest")
    owner = visit(desk, DESKTOP)
    owner.answer(nearby=nearby())
    owner.page.get_by_label("Show", exact=True).select_option("/our home/")
    owner.page.get_by_role("link", name="Share this folder").click()
    owner.button("Share with a code").click()
    writer = machines(visit(guest, DESKTOP))
    enter_code(writer, owner.page.locator(".code").inner_text(), desk)
    owner.sees("Can edit")
    expect(writer.page.locator("#notes :is(h2, a)")).to_have_text(
        ["Shared with me", "plan", "My notes", "own"])

    writer.page.get_by_label("Show", exact=True).select_option("/Shared/desk/our home/")
    writer.button("New note").click()
    writer.page.get_by_label("Title").fill("shop")
    writer.confirm("Create")
    expect(owner.row("shop")).to_contain_text("Shared")

    owner.button("Remove guest").click()
    owner.confirm("Stop sharing")
    expect(owner.row("shop")).not_to_contain_text("Shared")


def test_visibility_is_switched(start, visit):
    desk = start()
    switch = machines(visit(desk)).page.get_by_role("switch")
    for _ in range(2):
        was_on = switch.is_checked()
        with switch.page.expect_response(lambda reply: '"on"' in (reply.request.post_data or "")):
            switch.click()
        switch.page.reload()
        expect(switch).to_be_checked(checked=not was_on)


def test_inviting_accepting_and_declining(start, visit):
    desk = start()
    tab = visit(desk)
    status = {**desk.run("status"), "invitations": [{"name": "<b>attic", "address": "127.0.0.1:1"}]}
    asked = tab.answer(
        status=lambda _: [{"result": status}],
        nearby=nearby("studio"),
        invite=lambda _: [{"interim": {"code": "1-a-b-c", "discovery": True, "addresses": []}}, {},
                          {"failure": "studio declined."}],
        accept=lambda _: [{"result": {"name": "attic", "role": "member"}}],
        decline=lambda _: [{"result": {"name": "attic"}}],
    )
    tab.sees("No notes yet")
    tab.page.reload()
    tab.page.get_by_role("link", name="<b>attic invites you").click()
    tab.button("Invite studio").click()
    tab.sees("studio declined.")
    tab.confirm("Close")
    tab.button("Decline").click()
    tab.button("Accept").click()
    tab.page.get_by_role("textbox", name="Code").fill(" 2-d-e-f ")
    tab.confirm("Accept")
    tab.sees("Paired with attic")
    assert [request for request in asked if request["command"] not in ("status", "nearby")] == [
        {"command": "invite", "name": "studio"}, {"command": "decline"},
        {"command": "accept", "code": "2-d-e-f", "guest": False, "canAsk": True},
    ]
