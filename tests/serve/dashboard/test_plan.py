"""The floor plan."""

import math
import re

import numpy as np
import pytest
from playwright.sync_api import expect

from support import sounds
from support.browser import NAME_WITH_MARKUP, layout_faults, press
from support.card import RATE_HZ

ROOM_M = (5, 4, 2.7)
WALLS_M = [(2.2, 0, 2), (5, 1.8, 2.2), (2.8, 4, 1.9), (0, 2.3, 2.1)]
PAIR_M = [(2.35, 0, 1.5), (2.65, 0, 1.5)]
TALKER_M = (1.0, 3.0, 1.5)

# A shape comes and goes with the sound, so it is found and measured in one step.
PLACE = """(selector) => {
  const shape = document.querySelector(selector);
  if (!shape) return null;
  const [walls, box] = [shape.closest("svg").querySelector(".walls"), shape].map((each) => each.getBBox());
  const [x, y] = [box.x + box.width / 2 - walls.x, box.y + box.height / 2 - walls.y];
  return [x / walls.width * 5, (1 - y / walls.height) * 4];
}"""


def source(folder, name, microphones_m, *, heard_at_m=None):
    """The settings of a source that hears 8 s of talk and 4 s of quiet."""
    talk = np.pad(sounds.talk(8), (0, 4 * RATE_HZ))
    spectrum, hertz = np.fft.rfft(talk), np.fft.rfftfreq(len(talk), 1 / RATE_HZ)
    paths_m = [math.dist(TALKER_M, each) for each in heard_at_m or microphones_m]
    heard = np.stack([np.fft.irfft(spectrum * np.exp(-2j * np.pi * hertz * m / 343)) / m for m in paths_m], 1)
    sounds.write(folder / f"{name}.wav", heard + np.random.default_rng(0).normal(0, 3e-4, heard.shape))
    inputs = "".join(f"inputs.{n}.position_m = {list(each)}\n" for n, each in enumerate(microphones_m, 1))
    return f'[sources.{name}]\nfile = "{name}.wav"\nloop = true\nspeed = 3\nroom_m = {list(ROOM_M)}\n{inputs}'


def place_of(page, selector):
    """In metres, from where the page has drawn it between the walls."""
    return page.wait_for_function(PLACE, arg=selector).json_value()


def test_the_plan_shows_the_sound_where_it_is_and_keeps_where_it_was(
    visit, start_daemon, configure, tmp_path
):
    zones = f"""
        alerts.desk = {{zone = "desk"}}
        zones.desk = {{source = "walls", area_m = [[0, 2], [2, 2], [2, 4], [0, 4]]}}
        zones."{NAME_WITH_MARKUP}" = {{source = "walls", area_m = [[4, 0], [5, 0], [5, 1]]}}
    """
    config = zones + source(tmp_path, "walls", WALLS_M) + source(tmp_path, "pair", PAIR_M)
    page = visit(start_daemon(*configure(config)))
    assert place_of(page, "#plan .microphone.series-1 circle") == pytest.approx(WALLS_M[1][:2], abs=0.02)
    assert place_of(page, "#plan .sound .place") == pytest.approx(TALKER_M[:2], abs=0.4)
    assert place_of(page, "#plan .occupied polygon") == pytest.approx((1, 3), abs=0.02)
    for drawn in (".radius", ".trail", ".past:not(.alerted)", ".alerted"):
        assert place_of(page, f"#plan {drawn}") == pytest.approx(TALKER_M[:2], abs=0.5)
    expect(page.locator("#plan-key")).to_contain_text(f"B: {NAME_WITH_MARKUP}")
    expect(page.locator("#coverage")).to_contain_text("can place a sound")
    assert layout_faults(page) == [] and page.locator("img").count() == 1

    page.locator("#history-rows .opens", has_text="desk").first.click()
    assert place_of(page, "#event-plan .place") == pytest.approx(TALKER_M[:2], abs=0.4)
    expect(page.locator("#visits li").first).to_contain_text("desk")
    assert layout_faults(page) == []
    press(page, "Close")

    page.get_by_role("button", name=re.compile("^pair")).press("Enter")
    expect(page.locator("#coverage")).to_contain_text("bearing")
    expect(page.locator("#plan .zone")).to_have_count(0)
    x_m, y_m = place_of(page, "#plan .bearing")
    assert math.degrees(math.atan2(y_m, x_m - 2.5)) == pytest.approx(117, abs=10)


def test_it_shades_where_no_sound_can_be_placed_and_names_a_wrong_layout(
    phone, visit, start_daemon, configure, tmp_path
):
    def add_warnings(route):
        """These two are slow to bring about, so they are written into the daemon's statuses."""
        route.connect_to_server().on_message(
            lambda text: route.send(
                re.sub(r'"(warning|processing)":(null|"[^"]*")', r'"\1":"A \1 <b>text."', text)
            )
        )

    phone.route_web_socket("**/ws", add_warnings)
    bar_m = [(x_m, 1, 1.5) for x_m in (2, 2.3, 2.7, 3)]
    page = visit(start_daemon(*configure(source(tmp_path, "bar", bar_m, heard_at_m=[bar_m[0]] * 4))))
    expect(page.locator("#notices .notice")).to_have_text(
        [
            re.compile("^bar: check the microphones' positions. All inputs hear each sound at the same"),
            "bar: A warning <b>text.",
            "Channel 1, Channel 2, Channel 3, Channel 4: A processing <b>text.",
        ]
    )
    expect(page.locator("#plan-key")).to_contain_text("No position here")
    is_shaded = """([x, y]) => {
      const walls = document.querySelector("#plan .walls").getBBox();
      const point = new DOMPoint(walls.x + x / 5 * walls.width, walls.y + (1 - y / 4) * walls.height);
      return document.querySelector("#plan .blind").isPointInFill(point);
    }"""
    assert [page.evaluate(is_shaded, place_m) for place_m in ([2.4, 0.5], [2.4, 2])] == [True, False]
    assert place_of(page, "#plan .sound .track")[1] == pytest.approx(1, abs=0.02)  # a distance, and no place
    assert page.locator("#plan .place").count() == 0 and layout_faults(page) == []
