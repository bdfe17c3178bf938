"""Photographs the dashboard while a real daemon hears the demo's recordings.

Usage: .venv/bin/python docs/screenshots.py [FOLDER]

It replaces docs/images/dashboard.png. Given a folder, it writes every screen in each size and theme there.
"""

import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import numpy as np
from playwright.sync_api import expect

from support import sounds
from support.browser import DESKTOP, PHONE, SMALL_PHONE, chromium, press
from support.card import NAME, RATE_HZ, VirtualCard
from support.daemon import RunningDaemon
from support.servers import Webhook

PATIENCE_MS = 90_000
TOKEN = "correct horse battery"
HALL = f"""
name = "Front hall"
device = "{NAME}"
token = "{TOKEN}"
inputs.1.name = "Door"
zones = {{"at the door" = {{under_m = 1.5}}, "in the hall" = {{over_m = 1.5, under_m = 3.5}}}}
"""
SHOP = """
name = "Corner shop"
hop_s = 0.5
sources.Shop = {demo = true, channels = [1, 2, 3, 4]}
sources.Porch = {file = "porch.wav", loop = true}
sources.Office = {file = "radio.wav", loop = true}
zones.entrance = {source = "Shop", area_m = [[0, 0], [2, 0], [2, 1.5], [0, 1.5]]}
zones.till = {source = "Shop", area_m = [[4, 2.8], [6, 2.8], [6, 4.5], [4, 4.5]]}
zones.doorstep = {source = "Porch", under_m = 1.5}
alerts."Someone at the till" = {zone = "till", kinds = ["speech"], cooldown_s = 10, notify = "WEBHOOK"}
alerts."Break-in" = {kinds = ["glass", "scream"], hours = "22:00-06:00", notify = "WEBHOOK"}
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
    with (
        VirtualCard().plug() as card,
        RunningDaemon(scratch, "--config", "hall.toml", env=card.env) as daemon,
    ):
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


@contextmanager
def shop(page, scratch):
    """Three sources and a learned radio, as the demo's talker reaches the till for the third time."""
    porch = np.pad(sounds.talk(6), (12 * RATE_HZ, 32 * RATE_HZ)) + sounds.noise(50, -62)
    sounds.write(scratch / "porch.wav", porch)
    sounds.write(scratch / "radio.wav", sounds.talk(120, is_far=True))
    with Webhook() as webhook:
        (scratch / "shop.toml").write_text(SHOP.replace("WEBHOOK", webhook.address()))
        with RunningDaemon(scratch, "--config", "shop.toml") as daemon:
            daemon.http.post(
                "/api/known-sources/learning", json={"name": "Radio", "source": "Office", "duration_s": 20}
            )
            page.goto(str(daemon.http.base_url))
            press(page, "OK")
            expect(page.locator("#history-rows .opens", has_text="(Shop)")).to_have_count(2)
            page.locator("#tags").get_by_text("till", exact=True).wait_for()
            page.wait_for_timeout(2000)
            yield webhook


def several_sources(page, scratch, folder):
    with shop(page, scratch) as webhook:
        photograph(page, folder, "several-sources")
        page.locator("#history-rows .opens", has_text="(Shop)").first.click()
        photograph(page, folder, "event")
        press(page, "Close")
        press(page, "Learn one")
        page.get_by_label("Name", exact=True).fill("TV")
        photograph(page, folder, "learn")
        webhook.status = 500
        for name in ("Start", "Send a test for Break-in", "Alerts", "Filter"):
            press(page, name)
        page.get_by_text("A notification was not sent").wait_for()
        photograph(page, folder, "alerts")


def main():
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else None
    expect.set_options(timeout=PATIENCE_MS)
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        scale = 1 if folder else 1.5
        page = browser.new_page(
            viewport=DESKTOP, color_scheme="dark", device_scale_factor=scale, locale="en-GB"
        )
        page.set_default_timeout(PATIENCE_MS)
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
            several_sources(page, Path(scratch), folder)
            one_microphone(page, Path(scratch), folder)
            return
        with shop(page, Path(scratch)):
            bottom = page.locator("#history").evaluate("(card) => card.offsetTop + card.offsetHeight")
            clip = {"x": 0, "y": 0, "width": DESKTOP["width"], "height": bottom + 14}
            page.screenshot(path=Path(__file__).parent / "images/dashboard.png", full_page=True, clip=clip)


if __name__ == "__main__":
    main()
