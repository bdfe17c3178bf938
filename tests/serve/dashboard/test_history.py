"""The list of events and alerts, its filters and its export."""

import csv
import re
import time
from contextlib import closing
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from playwright.sync_api import expect

from ssde_live.core.messages import TrackPoint, Visit
from ssde_live.history.store import Store
from support.browser import NAME_WITH_MARKUP, button, layout_faults, press
from support.events import alert, event, stamp

CONFIG = f"""
zones = {{door = {{under_m = 1.5}}, "{NAME_WITH_MARKUP}" = {{over_m = 1.5}}}}
alerts.night = {{zone = "door"}}
"""
NEW_YORK = ZoneInfo("America/New_York")
EVENING = datetime.fromtimestamp(time.time(), NEW_YORK).replace(hour=20, minute=0, second=0) - timedelta(2)
MORNING = EVENING + timedelta(hours=10)


def fill(folder):
    """From 20:00 to 08:00, an event each two minutes, in the zones by turns. Then glass, and wind."""
    start_s = int(EVENING.timestamp())
    zones = ("door", NAME_WITH_MARKUP)
    records = [event(n + 1, start_s + 120 * n, zones[n % 2], kind="speech") for n in range(360)]
    end_s = start_s + 120 * 360
    visit = Visit(
        zone="door", started=stamp(end_s + 1), after_s=1, duration_s=2, kind="glass", closest_m=0.8,
        channel=1, name="Door",
    )  # fmt: skip
    track = [TrackPoint(after_s=n, distance_m=m, position_m=None) for n, m in enumerate((3, 1, 0.8, 2))]
    records += [
        event(361, end_s, "door", kind="glass", alerts=("night",), visits=(visit,), track=tuple(track)),
        alert(362, end_s + 2, "night", kind="glass", zone="door", event_id=361),
        event(363, end_s + 60, kind="other", minor=True),
    ]
    with closing(Store(folder / "state/events.db")) as store:
        store.add(records)


def test_a_night_in_one_zone_is_found_counted_kept_and_exported(
    phone, visit, start_unplugged, configure, tmp_path
):
    fill(tmp_path)
    page = visit(start_unplugged(*configure(CONFIG)))
    count, rows = page.locator("#history-count"), page.locator("#history-rows tr.opens")
    expect(count).to_have_text("361 events")
    press(page, "Filter")
    assert layout_faults(page) == [] and page.locator("img").count() == 1

    page.get_by_label("Include background").check()
    expect(count).to_have_text("362 events")
    page.locator("[name=zone]").select_option("door")
    page.locator("[name=from]").fill(f"{EVENING:%Y-%m-%d}T22:00")
    page.locator("[name=to]").fill(f"{MORNING:%Y-%m-%d}T06:00")
    within = range(0, 720, 4)  # minutes after 20:00; a change of daylight saving moves 06:00
    last_s = MORNING.timestamp() - int(EVENING.timestamp()) - 1
    expected = sum(7200 <= 60 * minute < last_s for minute in within)
    expect(count).to_have_text(f"{expected} events")
    page.reload()
    expect(count).to_have_text(f"{expected} events")
    expect(page.locator("[name=zone]")).to_have_value("door")
    expect(rows.first.locator(".time")).to_have_text("05:56:00")
    press(page, "Show older")
    expect(rows).to_have_count(min(expected, 110))
    # Each row is under its whole date, and none under "today", which midnight would make untrue.
    days = [re.compile(f"{day:%A},? {day.day} {day:%B %Y}") for day in (MORNING, EVENING)]
    expect(page.locator("tr.day")).to_have_text(days)

    with page.expect_download() as download:
        press(page, "Export CSV")
    with download.value.path().open(encoding="utf-8-sig") as file:
        exported = list(csv.DictReader(file))
    assert len(exported) == expected and exported[0]["started"] == f"{MORNING:%Y-%m-%d} 05:56:00"

    # With the network cut, the rows of the last filter must not pass for those of the next.
    phone.route("**/api/events?*", lambda route: route.abort())
    page.locator("[name=zone]").select_option(NAME_WITH_MARKUP)
    expect(page.locator("#history-note")).to_contain_text("could not be loaded")
    assert rows.count() == 0 and button(page, "Show older").is_hidden()
    phone.unroute("**/api/events?*")
    press(page, "Try again")
    press(page, "Show older")
    expect(rows.locator(".zones")).to_have_text([NAME_WITH_MARKUP] * min(expected, 110))

    page.locator("[name=to]").fill(f"{EVENING:%Y-%m-%d}T06:00")
    expect(page.locator("#history-note")).to_have_text("From must be earlier than To.")
    for name, choice in (("kind", "Breaking glass"), ("alert", "night"), ("alert", "Alerted")):
        press(page, "Clear filters")
        expect(count).to_have_text("361 events")
        page.locator(f"[name={name}]").select_option(label=choice)
        expect(count).to_have_text("1 event")

    press(page, "Alerts")
    expect(count).to_have_text("1 alert")
    rows.get_by_role("button").press("Enter")
    expect(page.locator("#event-title")).to_contain_text("Breaking glass")
    expect(page.locator("#visits li")).to_have_text(
        re.compile(r"door.*2.s . Breaking glass . closest 0\.8.m")
    )
    heights = [
        float(each.split(",")[1]) for each in page.get_attribute("#event-track .track", "points").split()
    ]
    assert heights[1] < heights[4] < heights[2] < heights[3]  # 3, 2, 1 and 0.8 m, from the top down
    assert layout_faults(page) == []
