"""States of a folder that several tests need."""

from daemons import until


def collide(desk, laptop, path, ours, theirs):
    """Has two paired machines change a note while they are apart."""
    count = desk.run("status")["review"]
    desk.run("pause")
    desk.save(path, ours)
    laptop.save(path, theirs)
    desk.run("resume")
    until(lambda: desk.run("status")["review"] > count)


def nearby(*names):
    """An answer to `nearby`, for `Tab.answer`."""
    machines = [{"name": name, "address": "127.0.0.1:1", "paired": False} for name in names]
    return lambda _: [{"result": {"machines": machines}}]
