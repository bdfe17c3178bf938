"""The live panels, alerts and known sources."""

import re

from playwright.sync_api import expect

from support import sounds
from support.browser import NAME_WITH_MARKUP, button, layout_faults, press
from support.card import NAME
from support.servers import Webhook

# Every caption that the page shows, however briefly.
WATCH_CAPTIONS = """() => {
  const caption = document.getElementById("caption");
  window.captions = [];
  new MutationObserver(() => captions.push(caption.textContent))
    .observe(caption, { subtree: true, childList: true, characterData: true });
}"""


def test_the_distance_is_from_the_events_own_microphone_and_then_quiet(
    visit, start_daemon, configure, tmp_path
):
    config = f"""
        name = "{NAME_WITH_MARKUP}"
        channels = [1, 2]
        inputs = {{1.name = "Far", 2.name = "{NAME_WITH_MARKUP}"}}
        zones."{NAME_WITH_MARKUP}".under_m = 20
    """
    clip = sounds.write(tmp_path / "visit.wav", sounds.visit())
    page = visit(start_daemon("--file", clip, "--loop", "--speed", 4, *configure(config)))
    expect(page.locator("h1")).to_have_text(NAME_WITH_MARKUP)
    page.evaluate(WATCH_CAPTIONS)
    page.wait_for_selector("#rings .interval", state="attached")
    expect(page.locator("#zone-bars li")).to_have_text(NAME_WITH_MARKUP)
    expect(page.get_by_role("meter").last).to_have_attribute(
        "aria-valuetext", re.compile(r"\d dBFS . gate .\d")
    )
    calibrate = button(page, "Calibrate Far")
    calibrate.focus()
    page.wait_for_function("() => captions.filter((each) => each.startsWith('No sound')).length >= 3")

    sources = {each.partition(" · ")[0] for each in page.evaluate("captions") if each.startswith("from")}
    assert sources == {f"from {NAME_WITH_MARKUP}"}
    assert page.locator("#timeline .series-1 .band").count() > 0 == page.locator(".series-0 .band").count()
    assert page.locator("#timeline .series-0 .track").count() > 0
    expect(page.locator("#history-rows .opens .zones").first).to_have_text(NAME_WITH_MARKUP)
    expect(calibrate).to_be_focused()
    assert layout_faults(page) == [] and page.locator("img").count() == 1

    backgrounds = set()
    for theme in ("light", "dark"):
        page.emulate_media(color_scheme=theme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_several_sources_have_their_own_events_alerts_and_known_sources(
    visit, start_daemon, configure, card, tmp_path
):
    for name, is_far in (("near", False), ("far", True)):
        sounds.write(tmp_path / f"{name}.wav", sounds.talk(240, is_far=is_far))
    with Webhook() as webhook:
        config = f"""
            sources.shop = {{device = "{NAME}"}}
            sources.hall = {{file = "near.wav", loop = true, speed = 2}}
            sources."back & side" = {{file = "far.wav", loop = true, speed = 6}}
            [alerts."{NAME_WITH_MARKUP}"]
            source = "hall"
            cooldown_s = 0
            notify = "{webhook.address()}"
        """
        daemon = start_daemon(*configure(config), env=card.env)
        page = visit(daemon)
        tiles, notices = page.locator("#sources button"), page.locator("#notices")
        expect(tiles).to_have_text(
            [re.compile(each) for each in ("shopNo device", r"hall.*\d.m", r"side.*\d.m")]
        )
        expect(page.locator("#condition")).to_have_text("2 of 3 listening")
        expect(notices).to_contain_text("shop: No input matches")
        live = page.locator("#history-rows .live .microphone")
        expect(live).to_have_text(["hall", "back & side"])

        # An event that starts again raises its alert again.
        daemon.http.post("/api/pause")
        daemon.http.delete("/api/pause")
        expect(page.locator("#alert")).to_contain_text(re.compile(r"no_break: Heard speech.*hall"))
        assert layout_faults(page) == [] and page.locator("img").count() == 1
        press(page, "All alerts")
        expect(page.locator("#history-rows .text").first).to_contain_text("hall: Heard speech")
        press(page, "Dismiss")
        expect(page.locator("#alert")).to_be_empty()
        press(page, "Events")

        rule = page.locator("#rule-list li")
        press(page, f"Send a test for {NAME_WITH_MARKUP}")
        expect(rule).to_contain_text("The test was sent.")
        webhook.status = 500
        press(page, f"Send a test for {NAME_WITH_MARKUP}")
        expect(rule).to_contain_text(re.compile("The test was not sent.*500"))
        expect(notices).to_contain_text("A notification was not sent")
        assert "hunter2" not in page.content()

    tiles.last.press("Enter")
    page.reload()
    expect(page.locator("#now-title")).to_have_text("Now at back & side")
    with page.expect_request("**/api/channels/1/calibration?source=back+%26+side"):
        press(page, "Calibrate Channel 1")
    expect(page.locator("#takes li")).to_have_count(3)
    press(page, "Close")

    press(page, "Learn one")
    page.get_by_label("Name", exact=True).fill(NAME_WITH_MARKUP)
    page.keyboard.press("Enter")
    expect(page.locator("#known-list")).to_contain_text(f"{NAME_WITH_MARKUP} is learned")
    expect(page.locator("#tags")).to_have_text(f"Known source: {NAME_WITH_MARKUP}")
    expect(tiles.last).to_contain_text("Background")
    expect(live).to_have_text(["hall"])
    assert layout_faults(page) == []
    press(page, "OK")
    press(page, f"Remove {NAME_WITH_MARKUP}")
    press(page.locator("#question"), "Remove")
    expect(live).to_have_text(["hall", "back & side"])
    assert daemon.http.get("/api/known-sources").json()["known"] == []


def test_a_spot_that_keeps_sounding_is_offered_and_can_be_ignored(visit, start_daemon, tmp_path):
    clip = sounds.write(tmp_path / "tv.wav", sounds.talk(60, is_far=True))
    daemon = start_daemon("--file", clip, "--loop", "--speed", 25)
    page = visit(daemon)
    expect(page.locator("#known-list")).to_contain_text("Speech keeps coming from one spot")
    assert layout_faults(page) == []
    press(page, "Ignore it")
    page.get_by_label("Name", exact=True).fill("TV")
    page.keyboard.press("Enter")
    expect(page.locator("#known-list h3")).to_have_text(["TV"])
    expect(page.locator("#tags")).to_have_text("Known source: TV")
