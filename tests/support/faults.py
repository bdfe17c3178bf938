"""The ways in which a card fails."""

import time

FAULTS = ("unplug", "stall", "kill")
NO_AUDIO = ("no_device", "stalled", "capture_failed")
AUDIO = ("listening", "dead_signal")  # a virtual card that plays nothing delivers zeros


def fail_and_recover(fault, card, daemon, subscriber, away_s=0.0):
    """The seconds from the card's return until the subscriber hears that audio is back."""
    {"unplug": card.unplug, "stall": card.stall, "kill": lambda: daemon.children[0].kill()}[fault]()
    status = subscriber.next("status", states=NO_AUDIO)
    assert status["detail"] and status["level_dbfs"] is None
    if fault != "kill":
        time.sleep(away_s)
    returned_at_s = time.monotonic()
    {"unplug": card.plug, "stall": card.resume, "kill": lambda: None}[fault]()
    subscriber.next("status", states=AUDIO)
    return time.monotonic() - returned_at_s
