"""The calibration dialog."""

import re

from playwright.sync_api import expect

from ssde_live import calibrate
from support import sounds
from support.browser import button, layout_faults, press

PATH = "/api/channels/1/calibration"


def open_dialog(page):
    press(page, "Calibrate Channel 1")
    expect(page.locator("#takes")).to_be_visible()
    return page.locator("#takes li")


def test_no_take_is_lost_unasked_and_every_phone_shows_the_daemons_state(visit, start_daemon, tmp_path):
    talk = sounds.write(tmp_path / "talk.wav", sounds.talk(60))
    daemon = start_daemon("--file", talk, "--loop", "--speed", 4)

    def takes():
        return [(each["distance_m"], each["state"]) for each in daemon.http.get(PATH).json()["takes"]]

    page = visit(daemon)
    rows = open_dialog(page)
    page.get_by_label("Talk for").fill("8")
    press(rows.nth(1), "Record")
    expect(rows.nth(1)).to_contain_text("Done")
    field = rows.nth(2).get_by_label("Distance in metres")
    field.clear()
    field.press_sequentially("2.5")
    expect(field).to_have_value("2.5")
    expect(rows.nth(2)).to_contain_text("Not recorded")

    page.get_by_label("Talk for").fill("300")
    press(page, "Add a take")
    page.keyboard.type("4")
    press(rows.nth(3), "Record")
    press(rows.nth(3), "Stop")
    expect(rows.nth(3)).to_contain_text("Not recorded")

    second = visit(daemon)
    second_rows = open_dialog(second)
    expect(second_rows.nth(1)).to_have_text(re.compile("^2 m.*Done"))
    press(rows.nth(1), "Repeat")
    expect(second_rows.nth(1)).to_contain_text("Talk now")
    press(second, "Close")  # it only watched
    expect(rows.nth(1)).to_contain_text("Talk now")
    assert layout_faults(page) == [] and takes() == [(2, "recording")]
    press(rows.nth(1), "Stop")
    expect(rows.nth(1)).to_contain_text("Done")

    open_dialog(second)
    press(rows.nth(1), "Repeat")
    expect(rows.nth(1)).to_contain_text("Talk now")
    expect(second_rows.nth(1)).to_contain_text("Talk now")
    press(page, "Close")
    expect(second_rows.nth(1)).to_contain_text("Done")
    page.close()

    for name in ("Start again", "Remove the take at 2 m"):
        press(second, name)
        press(second.locator("#question"), "Cancel")
    assert takes() == [(2, "done")]

    daemon.stop()
    expect(second.locator("#calibration-problem")).to_have_text("The daemon does not answer.")
    sounds.write(talk, sounds.noise(20))
    daemon = start_daemon("--file", talk, "--loop", "--speed", 4, "--port", daemon.port)
    expect(second_rows).to_have_text([re.compile("Not recorded")] * 3)
    expect(second.locator("#calibration-problem")).to_be_empty()

    daemon.wait_for_state("listening")
    daemon.http.post(f"{PATH}/takes", json={"distance_m": 1.2, "duration_s": 5})
    refusal = second.locator("#takes .refused p")
    expect(refusal).to_be_visible()
    assert refusal.bounding_box()["width"] > 250 and layout_faults(second) == []
    press(second, "Start again")
    press(second.locator("#question"), "Erase")
    expect(refusal).to_be_hidden()
    assert takes() == []


def test_one_take_replaces_a_calibration_of_another_room_and_the_walk_test_judges_it(
    visit, start_daemon, tmp_path
):
    near, far = (sounds.write(tmp_path / f"{n}.wav", sounds.talk(12, is_far=bool(n))) for n in (0, 1))
    made = calibrate({1: near, 3: far})
    (tmp_path / "other.json").write_text(made.model_copy(update={"log_rt60": made.log_rt60 + 2}).to_json())
    daemon = start_daemon("--file", near, "--loop", "--speed", 12, "--calibration", "other.json")
    page = visit(daemon)
    expect(page.locator("#notices")).to_contain_text("the calibration is set aside")

    rows = open_dialog(page)
    rows.first.get_by_label("Distance in metres").fill("1.2")
    press(rows.first, "Record")
    note, result = page.locator("#calibration-note"), page.locator("#calibration-result")
    expect(note).to_contain_text("fewer distances (1) than the one that it replaces (2)")
    page.locator("#finish").dblclick()
    expect(result).to_contain_text("Calibrated at 1.2 m.")
    expect(page.locator("#calibration-outcome")).to_contain_text("than the one that it replaced (2)")
    expect(page.locator("#calibration-problem")).to_be_empty()
    assert "%" not in result.text_content()  # one take earns no promise

    # The talker never moves, which is how a placement that cannot tell near from far sounds.
    press(page, "Start the walk test")
    expect(result.locator(".caution")).to_be_visible()
    assert daemon.http.get(PATH).json()["in_use"]["verdict"] == "poor" and layout_faults(page) == []
    expect(page.locator("#notices")).not_to_contain_text("set aside")
    expect(page.locator("#input-list")).to_contain_text("Calibrated")

    press(page, "Remove calibration")
    press(page.locator("#question"), "Remove")
    expect(button(page, "Remove calibration")).to_be_hidden()
    assert daemon.http.get(PATH).json()["in_use"] is None
