"""A short visit in Firefox, driven through Marionette, which needs no further program."""

import json
import shutil
import socket
import subprocess
import time

import pytest

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
pytestmark = pytest.mark.skipif(not FIREFOX, reason="needs firefox on PATH")

PREFERENCES = {
    "marionette.port": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "fission.autostart": False,  # fewer processes
    "dom.ipc.processPrelaunch.enabled": False,
}
QUESTION = ".asker[aria-busy=false] .text"


class Firefox:
    def __init__(self, stream):
        self._stream = stream
        self._read()
        self.call("NewSession")
        self.call("SetTimeouts", implicit=30_000)

    def _read(self):
        size = b"".join(iter(lambda: self._stream.read(1), b":"))
        return json.loads(self._stream.read(int(size)))

    def call(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, reply = self._read()
        assert not error, error
        return reply.get("value")

    def on(self, selector, command):
        (element,) = self.call("FindElement", using="css selector", value=selector).values()
        return self.call(command, id=element)

    def text(self, selector):
        return self.on(selector, "GetElementText")

    def press(self, key):
        """Give the question that the key answered."""
        question = self.text(QUESTION)
        strokes = [{"type": stroke, "value": key} for stroke in ("keyDown", "keyUp")]
        self.call("PerformActions", actions=[{"type": "key", "id": "keys", "actions": strokes}])
        return question


@pytest.fixture
def firefox(tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    lines = (f"user_pref({json.dumps(pair)[1:-1]});" for pair in PREFERENCES.items())
    (profile / "user.js").write_text("\n".join(lines))
    command = [FIREFOX, "--headless", "--marionette", "--no-remote", "--profile", profile]
    with subprocess.Popen(command) as process:
        try:
            port, deadline = profile / "MarionetteActivePort", time.monotonic() + 120
            while not (port.exists() and port.read_text()):
                assert process.poll() is None and time.monotonic() < deadline
                time.sleep(0.1)
            with socket.create_connection(("127.0.0.1", int(port.read_text())), 120) as connection:
                yield Firefox(connection.makefile("rwb"))
        finally:
            process.terminate()


def test_voting_and_reviewing(served, saved, firefox):
    owner = served(saved, follow=True)
    firefox.call("SetWindowRect", width=360, height=700)
    firefox.call("Navigate", url=f"{owner.server.url}#token={owner.invite('fox').token}")
    first = firefox.press("1")
    assert firefox.press("\ue003") != first  # Backspace
    assert firefox.press("3") == first
    assert firefox.text(QUESTION) != first
    ballots = owner.ok("GET", f"review/i{first.split()[-1]}")["ballots"]
    assert [each["label"] for each in ballots if each["assessor"] == "fox"] == ["emu"]
    overflow = "return document.documentElement.scrollWidth - innerWidth"
    assert firefox.call("ExecuteScript", script=overflow) <= 0

    firefox.call("SetWindowRect", width=1200, height=800)
    firefox.call("Navigate", url=owner.server.link)
    assert "of the labels are wrong" in firefox.text(".figure")
    firefox.on("a[href='#review']", "ElementClick")
    assert " says " in firefox.text(".waterfall")
    item = f"i{firefox.press('2').split()[-1]}"
    assert firefox.text(".said:not(:empty)") == f"Saved: {item} is dog"
    assert owner.ok("GET", f"items/{item}")["known"]
