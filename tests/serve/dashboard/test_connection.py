"""Signing in, losing the daemon, and pausing."""

import re
import socket
import socketserver
import threading
from contextlib import suppress

from playwright.sync_api import expect

from support.browser import button, layout_faults, press
from support.waiting import wait_for

TOKEN = "correct horse battery"
STORED = "[...Object.values(localStorage), ...Object.values(sessionStorage)]"


def sign_in(page, token, *, remember=False):
    page.get_by_label("Token").fill(token)
    page.get_by_label("Remember").set_checked(remember)
    press(page, "Connect")


def test_signing_in_names_each_obstacle_and_tabs_keep_their_own_tokens(visit, start_unplugged, configure):
    config = configure(f'token = "{TOKEN}"\nmax_clients = 2')
    daemon = start_unplugged(*config)
    assert daemon.http.get("/api/events").status_code == daemon.http.get("/web/other.js").status_code == 401
    first, second = visit(daemon), visit(daemon)
    expect(first.get_by_label("Token")).to_be_focused()
    expect(second.get_by_label("Token")).to_be_visible()
    assert layout_faults(first) == []
    sign_in(first, "wrong ✓", remember=True)
    expect(first.locator("#token-problem")).to_have_text("That token was refused.")
    assert first.evaluate(STORED) == []

    daemon.stop()
    sign_in(first, TOKEN, remember=True)
    for _ in range(4):
        press(first, "Connect")
    expect(first.locator("#token-problem")).to_contain_text("The daemon does not answer.")
    daemon = start_unplugged(*config, "--port", daemon.port)
    daemon.http.headers["Authorization"] = f"Bearer {TOKEN}"
    expect(first.locator("#condition")).to_have_text("No device")
    expect(first.locator("#notices")).to_contain_text("No input matches")

    # Had the first tab opened a socket for each tap, there would be no place for this one.
    with daemon.subscribe(additional_headers={"Authorization": f"Bearer {TOKEN}"}):
        sign_in(second, TOKEN)
        expect(second.locator("#notices")).to_contain_text("Too many clients")
    expect(second.locator("#condition")).to_have_text("No device")
    assert daemon.health()["subscribers"] == 2

    press(first, "Pause")
    assert layout_faults(first) == []
    press(first, "For an hour")
    expect(second.locator("#notices")).to_contain_text(re.compile(r"Detection is paused until .*\d"))
    expect(second.locator("#distance")).to_have_text("Paused")
    press(second, "Resume")
    expect(button(first, "Pause")).to_be_visible()
    assert first.evaluate("Object.values(localStorage)") == [TOKEN]

    press(second, "Sign out")
    for page in (first, second):
        expect(page.get_by_label("Token")).to_be_visible()
        assert page.evaluate(STORED) == []
    wait_for(lambda: daemon.health()["subscribers"] == 0, "the sockets to close")


def test_a_pause_that_fails_is_told_for_as_long_as_that_is_true(visit, start_unplugged):
    daemon = start_unplugged()
    page = visit(daemon)
    notices = page.locator("#notices")
    press(page, "Pause")
    daemon.process.kill()
    expect(page.locator("#condition")).to_have_text("Offline")
    press(page, "Until I resume")
    expect(notices).to_contain_text("Detection was not paused. The daemon does not answer.")
    expect(button(page, "Pause")).to_be_disabled()

    daemon = start_unplugged("--port", daemon.port)
    expect(notices).to_have_text(re.compile(r"^Channel 1: No input matches((?!paused).)*$"))
    press(page, "Pause")
    press(page, "Until I resume")
    expect(notices).to_contain_text("Detection is paused until you resume it.")
    stored = daemon.state_dir / "pause.json"
    stored.unlink()
    (stored / "in the way").mkdir(parents=True)
    press(page, "Resume")
    expect(notices).to_contain_text(re.compile("has resumed, but that was not stored.*A restart will undo"))


class _HostChanger(socketserver.BaseRequestHandler):
    """A proxy that gives the daemon its own address as Host, as nginx does by default."""

    def handle(self):
        ours, theirs = (
            b"Host: 127.0.0.1:%d" % port for port in (self.server.server_address[1], self.server.to)
        )
        with socket.create_connection(("127.0.0.1", self.server.to)) as daemon:
            threading.Thread(
                target=self._copy, args=(self.request, daemon, ours, theirs), daemon=True
            ).start()
            self._copy(daemon, self.request, b"", b"")

    @staticmethod
    def _copy(source, sink, old, new):
        with suppress(OSError):
            while data := source.recv(65_536):
                sink.sendall(data.replace(old, new))
            sink.shutdown(socket.SHUT_WR)


def test_behind_a_proxy_that_changes_the_host_it_names_the_fix(phone, start_unplugged):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), _HostChanger) as proxy:
        proxy.to, proxy.daemon_threads = start_unplugged().port, True
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        try:
            page = phone.new_page()
            page.goto(f"http://127.0.0.1:{proxy.server_address[1]}/")
            expect(page.locator("#notices")).to_contain_text(re.compile("Origin.*proxy.*allowed_origins"))
        finally:
            proxy.shutdown()
