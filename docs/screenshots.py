"""Photographs the dashboard while a real daemon hears the demo's recordings.

Usage: .venv/bin/python docs/screenshots.py [FOLDER]

It replaces docs/images/dashboard.png. Given a folder, it writes every screen in each size and theme there.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from playwright.sync_api import expect

from support import sounds
from support.browser import DESKTOP, PHONE, SMALL_PHONE, chromium, press
from support.card import NAME, VirtualCard
from support.daemon import RunningDaemon
from support.servers import Webhook

TOKEN = "correct horse battery"
HALL = f"""
name = "Front hall"
device = "{NAME}"
token = "{TOKEN}"
inputs.1.name = "Door"
zones = {{"at the door" = {{under_m = 1.5}}, "in the hall" = {{over_m = 1.5, under_m = 3.5}}}}
"""


def photograph(page, folder, screen):
    has_dialog = page.locator("dialog[open]").count() > 0
    for size, viewport in (("320", SMALL_PHONE), ("375", PHONE), ("desktop", DESKTOP)):
        page.set_viewport_size(viewport)
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            page.wait_for_timeout(200)
            page.screenshot(path=folder / f"{screen}-{size}-{theme}.png", full_page=not has_dialog)


def one_microphone(page, scratch, folder):
    (scratch / "hall.toml").write_text(HALL)
    with VirtualCard().plug() as card, RunningDaemon(scratch, "--config", "hall.toml", env=card.env) as daemon:
        card.play(sounds.talk(600))
        page.goto(str(daemon.http.base_url))
        page.get_by_label("Token").fill(TOKEN)
        photograph(page, folder, "sign-in")
        press(page, "Connect")
        page.wait_for_selector("#rings .interval", state="attached")
        photograph(page, folder, "one-microphone")
        press(page, "Pause")
        photograph(page, folder, "pause")
        press(page, "Cancel")

        press(page, "Calibrate Door")
        page.get_by_label("Talk for").fill("10")
        rows = page.locator("#takes li")
        press(rows.first, "Record")
        expect(rows.first).to_contain_text("Done")
        card.play(sounds.noise(600))
        press(rows.nth(1), "Record")
        page.wait_for_selector("#takes .refused")
        card.play(sounds.talk(600, is_far=True))
        press(rows.last, "Record")
        expect(rows.last).to_contain_text("Talk now")
        photograph(page, folder, "takes")
        press(page, "Calibrate")
        press(page, "Start the walk test")
        page.wait_for_selector("#walk .recording")
        photograph(page, folder, "walk-test")
        page.wait_for_selector("#walk li:not(.recording)")
        photograph(page, folder, "verdict")
        press(page, "Remove calibration")
        photograph(page, folder, "question")
        press(page, "Cancel")
        press(page, "Close")

        card.unplug()
        page.get_by_text("No input matches").wait_for()
        photograph(page, folder, "unplugged")
        daemon.stop()
        page.get_by_text("No connection.").wait_for()
        photograph(page, folder, "offline")


def main():
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else None
    expect.set_options(timeout=60_000)
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        page = browser.new_page(viewport=DESKTOP, device_scale_factor=1 if folder else 1.5, locale="en-GB")
        page.set_default_timeout(60_000)
        one_microphone(page, Path(scratch), folder)


if __name__ == "__main__":
    main()
