"""A night in a shop: "tell me when a person talks or glass breaks near the door, and never else".

Usage: .venv/bin/python -m benchmarks.night.alerts DATA_DIR [--hours 2] [--uncalibrated] [--split validation]

A learned TV stands inside the zone and plays half of the time. The room is up to 5 K warmer or cooler than
when it was learned. A fridge starts every ten minutes, and every 20 s one of `TURNS` happens.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from benchmarks.night.stage import TALK_DB_SPL, TV_DB_SPL, Material, Stage, parser, pick
from ssde_live.core.events.alerts import Rule
from ssde_live.core.events.zones import Zone
from ssde_live.core.frames.frame import FRAME_S, RATE_HZ

PART_S, TURN_S, IN_TIME_S = 600, 20, 2.0
TURNS = {
    "talker": 10,
    "glass": 5,
    "talker outside": 2,
    "glass outside": 1,
    "dog": 6,
    "household": 3,
    "nothing": 2,
}
"""In each ten minutes. The first two should alert."""
HOUSEHOLD = ("other", "other", "other", "voice", "cat", "knock", "steps", "machine")


class Played(NamedTuple):
    what: str
    start_s: float
    end_s: float
    is_over_tv: bool


def staged(rng, material, room):
    """Ten minutes, and what happened in them."""
    stage, played = Stage(rng, material, PART_S, warmer_k=rng.uniform(-5, 5)), []
    tv_from_s = pick(rng, [10, PART_S / 2 - 10]) + rng.random()
    stage.play(tv_from_s, material.programme(rng, PART_S / 2), room.tv, TV_DB_SPL)
    stage.play(rng.uniform(10, PART_S - 130), material.fridge(rng, 120), room.middle, 45)
    for turn, what in enumerate(
        rng.permutation([what for what, count in TURNS.items() for _ in range(count)])
    ):
        start_s = 15 + turn * TURN_S + rng.uniform(0, 4)
        spot = pick(rng, [room.middle, room.far]) if what.endswith("outside") else room.near
        if what.startswith("talker"):
            dry, db_spl = material.talk(rng, rng.uniform(2, 8)), TALK_DB_SPL + rng.uniform(0, 4)
        elif what.startswith("glass"):
            dry, db_spl = material.clip(rng, "glass"), rng.uniform(70, 80)
        elif what == "nothing":
            continue
        else:
            spot = pick(rng, [room.near, room.middle, room.far])
            dry = material.clip(rng, "dog" if what == "dog" else pick(rng, HOUSEHOLD))
            db_spl = rng.uniform(62, 75) if what == "dog" else rng.uniform(45, 62)
        stage.play(start_s, dry, spot, db_spl)
        is_over_tv = tv_from_s < start_s < tv_from_s + PART_S / 2
        played.append(Played(str(what), start_s, start_s + len(dry) / RATE_HZ, is_over_tv))
    return stage, played, (tv_from_s, tv_from_s + PART_S / 2)


def score(messages, played, tv_span_s):
    """Counts by name. An alert is given at the end of its frame."""
    counts = Counter()
    alerts = [(each.offset_s + FRAME_S, each) for each in messages if each.type == "alert"]
    for each in played:
        own = [(at_s, alert) for at_s, alert in alerts if each.start_s < at_s <= each.end_s + 2.5]
        alerts = [pair for pair in alerts if pair not in own]
        counts[each.what] += 1
        if each.what in ("talker", "glass"):
            limit_s = each.start_s + IN_TIME_S if each.what == "talker" else np.inf
            kind = "speech" if each.what == "talker" else "glass"
            is_hit = any(at_s <= limit_s and alert.kind == kind for at_s, alert in own)
            counts[f"{each.what} alerted"] += is_hit
            counts[f"{each.what} alerted at all"] += bool(own)
            counts[f"{each.what} over TV"] += each.is_over_tv
            counts[f"{each.what} over TV alerted"] += is_hit and each.is_over_tv
        elif each.what == "glass outside" and all(alert.uncertain for _, alert in own):
            counts["glass outside in doubt"] += bool(own)
        elif own:
            counts[f"false: {each.what}"] += len(own)
    for at_s, _ in alerts:
        counts["false: TV" if tv_span_s[0] < at_s < tv_span_s[1] + 2 else "false: fridge or noise"] += 1
    return counts


def night(rng, material, room, hours, *, is_calibrated):
    counts = Counter()
    for _ in range(round(hours * 3600 / PART_S)):
        # Each part is another installation, so that no one calibration or learning decides the figure.
        calibration = material.calibration(rng, room)
        listener = material.listener(
            calibration if is_calibrated else None,
            zones=[Zone("door", under_m=room.zone_m)],
            rules=[Rule(name="door", zone="door", kinds=("speech", "glass"), cooldown_s=5)],
            known_sources=[material.learned_tv(rng, room)],
        )
        stage, played, tv_span_s = staged(rng, material, room)
        counts += score(stage.heard_by(listener), played, tv_span_s)
    return counts


def describe(counts, hours):
    def share(what, of):
        return f"{counts[what] / counts[of]:.1%} of {counts[of]}"

    false = {
        name.removeprefix("false: "): count for name, count in counts.items() if name.startswith("false")
    }
    return (
        f"  talkers within {IN_TIME_S:g} s: {share('talker alerted', 'talker')}; "
        f"over the TV {share('talker over TV alerted', 'talker over TV')}; "
        f"at any time {share('talker alerted at all', 'talker')}\n"
        f"  glass: {share('glass alerted', 'glass')}; "
        f"over the TV {share('glass over TV alerted', 'glass over TV')}; "
        f"outside the zone, alerted as in doubt: {counts['glass outside in doubt']} "
        f"of {counts['glass outside']}\n"
        f"  false alerts: {sum(false.values()) / hours:.1f} an hour {false}"
    )


def main():
    options = parser(__doc__)
    options.add_argument("--hours", type=float, default=2, help="In each room.")
    options.add_argument("--uncalibrated", action="store_true")
    options.add_argument(
        "--simulated", type=int, default=0, metavar="ROOMS", help="In place of measured rooms."
    )
    arguments = options.parse_args()
    material, rng = Material(arguments), np.random.default_rng(arguments.seed)
    rooms = [material.simulated_room(rng) for _ in range(arguments.simulated)] or material.measured_rooms()
    total = Counter()
    for room in rooms:
        counts = night(rng, material, room, arguments.hours, is_calibrated=not arguments.uncalibrated)
        if not arguments.simulated:
            print(f"{room.name}\n{describe(counts, arguments.hours)}", flush=True)
        total += counts
    print(f"All rooms\n{describe(total, arguments.hours * len(rooms))}")


if __name__ == "__main__":
    main()
