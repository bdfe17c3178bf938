"""The page in real Chromium, against the real daemon."""

import re

import pytest
from playwright.sync_api import expect
from ssde_live.analysis.clips import calibrate_from_clips

from ssde_live.loading import load_model
from support import sounds
from support.browser import CHROMIUM, PHONE, chromium
from support.card import NAME
from support.waiting import PATIENCE_S

NAME_WITH_MARKUP = "<img src=x onerror=alert(1)> & a_rather_long_name_with_no_break"
TOKEN = "correct horse battery"


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium, which tests/run installs")
    expect.set_options(timeout=PATIENCE_S * 1000)
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser):
    opened, errors, hosts = browser.new_page(viewport=PHONE), [], set()
    opened.on("pageerror", lambda error: errors.append(error))
    opened.on("console", lambda line: "Content Security Policy" in line.text and errors.append(line.text))
    opened.on("request", lambda request: hosts.add(re.search(r"//([^:/]+)", request.url)[1]))
    yield opened
    opened.close()
    assert errors == [] and hosts == {"127.0.0.1"}


def press(control):
    control.press("Enter")


def test_a_phone_signs_in_watches_pauses_and_exports_by_keyboard(page, start_daemon, visits, configure):
    name = f'"{NAME_WITH_MARKUP}"'
    config = f"""
        name = {name}
        token = "{TOKEN}"
        channels = [1, 2]
        inputs.2.name = {name}
        zones = {{{name} = {{under_m = 20}}, nowhere = {{over_m = 19}}}}
    """
    daemon = start_daemon(*visits, *configure(config))
    assert daemon.http.get("/api/events").status_code == daemon.http.get("/web/other.js").status_code == 401
    page.goto(str(daemon.http.base_url))
    for token, outcome in (("wrong ✓", page.get_by_text("token was refused")), (TOKEN, page.locator("main"))):
        expect(page.get_by_label("Token")).to_be_focused()
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        expect(outcome).to_be_visible()

    expect(page.locator("h1")).to_have_text(NAME_WITH_MARKUP)
    page.wait_for_selector("#rings .interval", state="attached")
    expect(page.locator("#timeline .track").first).to_be_attached()
    expect(page.get_by_role("meter").last).to_have_attribute(
        "aria-valuetext", re.compile(r"\d+ dBFS . gate .\d+")
    )
    expect(page.locator("#event-rows tr:not(.live) .zones").first).to_have_text(NAME_WITH_MARKUP)
    assert page.locator("img").count() == 1
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]

    press(page.get_by_role("button", name="Pause"))
    press(page.get_by_role("button", name="For an hour"))
    expect(page.locator("#notices")).to_contain_text(re.compile(r"Detection is paused until .*\d"))
    expect(page.locator("#distance")).to_have_text("Paused")
    with page.expect_download() as download:
        press(page.get_by_role("button", name="Export CSV"))
    assert NAME_WITH_MARKUP in download.value.path().read_text()
    page.get_by_label("Zone").select_option("nowhere")
    expect(page.locator("#events-note")).to_contain_text("No events")
    press(page.get_by_role("button", name="Resume"))
    expect(page.locator("#condition")).to_have_text("Listening")

    backgrounds = set()
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_it_tells_when_the_microphone_or_daemon_is_gone_and_then_calibrates(
    page, card, start_daemon, tmp_path
):
    daemon = start_daemon("--device", NAME, env=card.env)
    page.goto(str(daemon.http.base_url))
    expect(page.locator("#condition")).to_have_text("No device")
    expect(page.locator("#notices")).to_contain_text("No input matches")
    daemon.process.kill()
    expect(page.locator("#condition")).to_have_text("Offline")
    expect(page.get_by_role("button", name="Pause")).to_be_disabled()

    talk = sounds.write(tmp_path / "talk.wav", sounds.talk(12))
    daemon = start_daemon("--file", talk, "--loop", "--speed", 6, "--port", daemon.port)
    expect(page.locator("#distance")).to_have_text(re.compile(r"\d\.\d"))
    expect(page.locator("#notices")).to_be_empty()
    press(page.get_by_label("Calibrate Channel 1"))
    page.get_by_label("Talk for").fill("8")
    page.get_by_label("Distance in metres").first.fill("1.2")
    press(page.get_by_role("button", name="Record").first)
    expect(page.locator("#takes p").first).to_have_text("Done")
    press(page.locator("#finish"))
    expect(page.locator("#calibration-result")).to_contain_text("Calibrated at 1.2 m")
    page.keyboard.press("Escape")
    expect(page.locator(".calibrated")).to_have_text("Calibrated")
    daemon.stop()


def test_a_calibration_of_another_room_is_shown_as_set_aside(page, start_daemon, tmp_path):
    talk = sounds.write(tmp_path / "talk.wav", sounds.talk(12))
    made = calibrate_from_clips([(1, talk)], load_model(None), 1, None)
    (tmp_path / "other.json").write_text(made.model_copy(update={"log_rt60": made.log_rt60 + 2}).to_json())
    daemon = start_daemon("--file", talk, "--loop", "--speed", 20, "--calibration", "other.json")
    page.goto(str(daemon.http.base_url))
    expect(page.locator("#notices")).to_contain_text("the calibration is set aside")
    [status] = daemon.health()["channels"]
    assert status["calibrated"] and status["calibration_set_aside"] and daemon.log.count("is set aside") == 1
    daemon.http.delete("/api/channels/1/calibration")
    expect(page.locator("#notices")).to_be_empty()
