"""Real daemons for the tests. Each has a home of its own, and talks on loopback only."""

import json
import os
import select
import socket
import subprocess
import time

PATIENCE_SECONDS = 20


def until(condition, pause=time.sleep, seconds=PATIENCE_SECONDS):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"the condition did not hold within {seconds} s"
        pause(0.02)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Daemon:
    def __init__(self, root, name, files):
        self.name = name
        self.home = root / name
        self.folder = self.home / "notes"
        self.address = f"127.0.0.1:{free_port()}"
        self.watch = None
        self.offers = []
        self.folder.mkdir(parents=True)
        (self.home / "run").mkdir(mode=0o700)
        self.environment = {
            "PATH": os.environ["PATH"], "LANG": "C.UTF-8", "HOME": str(self.home),
            "XDG_STATE_HOME": str(self.home / "state"), "XDG_CONFIG_HOME": str(self.home / "config"),
            "XDG_RUNTIME_DIR": str(self.home / "run"),
        }
        for path, content in files.items():
            self.write(path, content)

    def _launch(self, words, **streams):
        command = [os.environ["NOTEFOLDER"], *words]
        return subprocess.Popen(
            command, env=self.environment, cwd=self.folder, stdin=subprocess.DEVNULL, **streams)

    def start(self):
        log = self.home / "watch.log"
        with log.open("a") as output:
            words = ["watch", str(self.folder), "--name", self.name, "--listen", self.address]
            self.watch = self._launch([*words, "--no-discovery"], stdout=output, stderr=output)

        def is_listening():
            assert self.watch.poll() is None, log.read_text()
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", int(self.address.split(":")[1]))) == 0

        until(is_listening, seconds=120)
        return self

    def stop(self):
        self.watch.terminate()
        self.watch.wait(PATIENCE_SECONDS)

    def crash(self):
        self.watch.kill()
        self.watch.wait(PATIENCE_SECONDS)

    def close(self):
        for offer in self.offers:
            offer.kill()
            offer.communicate()
        if self.watch:
            try:
                self.stop()
            finally:
                self.crash()

    def run(self, *words):
        """What a command prints with --json."""
        process = self._launch([*words, "--json"], stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        try:
            output, errors = process.communicate(timeout=120)
        finally:
            process.kill()
        assert process.returncode == 0, errors
        return json.loads(output)

    def offer(self, *words):
        """Starts `pair` or `share`, and returns its code."""
        self.offers.append(self._launch([*words, "--json"], stdout=subprocess.PIPE))
        output = self.offers[-1].stdout
        assert select.select([output], [], [], PATIENCE_SECONDS)[0], "no code was printed"
        return json.loads(output.readline())["code"]

    def relay(self):
        """Starts a relay on loopback, which ends with this machine, and returns its address."""
        words = ["relay", "serve", "--listen", "127.0.0.1:0", "--json"]
        self.offers.append(self._launch(words, stdout=subprocess.PIPE))
        output = self.offers[-1].stdout
        assert select.select([output], [], [], PATIENCE_SECONDS)[0], "no address was printed"
        return json.loads(output.readline())["address"]

    def join(self, other, code):
        self.run("pair", code, "--address", other.address)

    def write(self, path, content):
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def bytes(self, path):
        """None if there is no such file."""
        try:
            return (self.folder / path).read_bytes()
        except FileNotFoundError:
            return None

    def text(self, path):
        content = self.bytes(path)
        return None if content is None else content.decode(errors="replace")

    def save(self, path, content):
        """Writes a file, and waits until that is a version."""
        self.write(path, content)
        until(lambda: path in self.paths() and self.run("show", path)["content"] == content)

    def paths(self):
        return sorted(note["path"] for note in self.run("list")["notes"])
