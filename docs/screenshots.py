"""Photographs the dashboard while a real daemon hears the demo's talker on two microphones.

Usage: .venv/bin/python docs/screenshots.py [FOLDER]

It replaces docs/images/dashboard.png. Given a folder, it writes every size, theme and fault there instead.
"""

import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

import numpy as np
from ssde_live.models import DEMO_CLIP

from support import sounds
from support.browser import DESKTOP, PHONE, chromium
from support.card import NAME, RATE_HZ, VirtualCard
from support.daemon import RunningDaemon

CONFIG = """
name = "Front hall"
channels = [1, 2]
hop_s = 0.5
inputs = {1 = {name = "Door"}, 2 = {name = "Stairs"}}
zones = {"at the door" = {under_m = 1.5, channel = 1}, "in the hall" = {over_m = 1.5, under_m = 3.5}}
"""
SHOT_AT_S = 58


def scene():
    """The demo's walk, cut into seconds and rearranged: three visits, the last one coming nearer."""
    walk = sounds.read(DEMO_CLIP)
    seconds = walk[: len(walk) // RATE_HZ * RATE_HZ].reshape(-1, RATE_HZ)[1:-1]
    quiet, far = np.zeros((5, RATE_HZ)), np.resize(seconds[-4:], (30, RATE_HZ))
    coming = seconds[np.linspace(len(seconds) - 1, 0, 18).round().astype(int)]
    going = seconds[np.linspace(0, len(seconds) - 1, 14).round().astype(int)]
    door = np.concatenate(
        [quiet[:2], far[:8], quiet, going, quiet, quiet[:2], coming, seconds[:4], seconds[:4]]
    )
    stairs = np.concatenate([quiet[:2], seconds[:8], quiet, far[:14], quiet, quiet[:2], far[:26]])
    hiss = sounds.noise(len(door), -62)
    return np.stack([door.ravel() + hiss, stairs.ravel() / 2 + hiss, hiss, hiss], axis=1)


def photograph_all(page, folder, moment):
    for size, viewport in (("desktop", DESKTOP), ("phone", PHONE)):
        page.set_viewport_size(viewport)
        for theme in ("light", "dark"):
            page.emulate_media(color_scheme=theme)
            page.wait_for_timeout(100)
            page.screenshot(path=folder / f"{moment}-{size}-{theme}.png", full_page=True)


def main():
    with tempfile.TemporaryDirectory() as scratch, VirtualCard().plug() as card, chromium() as browser:
        Path(scratch, "hall.toml").write_text(CONFIG)
        card.play(sounds.noise(60, -62))
        with RunningDaemon(scratch, "--device", NAME, "--config", "hall.toml", env=card.env) as daemon:
            page = browser.new_page(
                viewport=DESKTOP, color_scheme="dark", device_scale_factor=1.5, locale="en-GB"
            )
            page.goto(str(daemon.http.base_url))
            daemon.wait_for_state("listening")
            card.play(scene())
            page.wait_for_timeout(SHOT_AT_S * 1000)
            if len(sys.argv) < 2:
                page.screenshot(path=Path(__file__).parent / "images/dashboard.png", full_page=True)
                return
            folder = Path(sys.argv[1])
            photograph_all(page, folder, "live")
            page.get_by_label("Calibrate Door").click()
            page.get_by_role("button", name="Record").first.click()
            photograph_all(page, folder, "calibration")
            page.keyboard.press("Escape")
            card.unplug()
            page.get_by_text("No input matches").wait_for()
            photograph_all(page, folder, "unplugged")
            daemon.stop()
            page.get_by_text("No connection.").wait_for()
            photograph_all(page, folder, "offline")


if __name__ == "__main__":
    main()
