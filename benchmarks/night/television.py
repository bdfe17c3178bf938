"""How well a learned TV is told from other sounds, in a room that is 5 K warmer or cooler than it was.

Usage: .venv/bin/python -m benchmarks.night.television DATA_DIR [--rounds 4] [--split validation]

In a measured room the TV takes the middle spot, a metre from the person. Only a simulated room can have
them half a metre apart, so each round adds two of those.
"""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from benchmarks.night.stage import TV_DB_SPL, Material, Stage, parser, pick
from ssde_live.core.frames.frame import RATE_HZ
from ssde_live.core.frames.framing import Framer
from ssde_live.core.recognition.known_source import Recogniser

LOUDER_DB = 6


def staged(rng, material, room, warmer_k):
    """A stage, and the spans on it by what they hold. The TV has always played within the last minute."""
    stage, spans = Stage(rng, material, 200, warmer_k=warmer_k), defaultdict(list)
    stage.play(2.4, material.programme(rng, 60), room.tv, TV_DB_SPL)
    spans["the TV"].append((2, 62))
    for start_s in range(66, 90, 8):
        stage.play(start_s, material.talk(rng, 6), room.near, TV_DB_SPL + rng.uniform(0, 6))
        spans["a person beside it"].append((start_s, start_s + 6))
    for start_s in range(90, 118, 7):
        dry = material.clip(rng, pick(rng, [kind for kind in material.clips if kind != "speech"]))
        stage.play(start_s, dry, pick(rng, [room.near, room.middle, room.far]), rng.uniform(50, 70))
        spans["other sounds"].append((start_s, start_s + 7))
    stage.play(120, material.programme(rng, 78), room.tv, TV_DB_SPL)
    for start_s in range(132, 190, 12):
        nearer_db = 10 * np.log10((1 + room.tv.distance_m**-2) / (1 + room.near.distance_m**-2))
        stage.play(start_s, material.talk(rng, 4), room.near, TV_DB_SPL + LOUDER_DB + nearer_db)
        spans[f"a person {LOUDER_DB} dB over it"].append((start_s, start_s + 4))
    return stage, spans


def main():
    options = parser(__doc__)
    options.add_argument("--rounds", type=int, default=4)
    arguments = options.parse_args()
    material, rng = Material(arguments), np.random.default_rng(arguments.seed)
    taken = defaultdict(list)  # by what and where: for each span, whether each frame was taken for the TV
    for number in range(arguments.rounds):
        measured = [replace(room, tv=room.middle, middle=room.far) for room in material.measured_rooms()]
        for room in measured + [material.simulated_room(rng) for _ in range(2)]:
            recogniser = Recogniser([material.learned_tv(rng, room)])
            stage, spans = staged(rng, material, room, 5 if number % 2 else -5)
            moments = Framer({1: None}).push(stage.samples[None], RATE_HZ)
            answers = [(frames[1].gating.passed, recogniser.recognise(frames)) for frames in moments]
            for what, times in spans.items():
                taken[what, "simulated" if room.name == "simulated" else "measured"] += [
                    [bool(name) for passed, name in answers[first:last] if passed] for first, last in times
                ]
    for (what, where), spans in sorted(taken.items()):
        frames = [each for span in spans for each in span]
        line = f"{what}, {where} rooms: {np.mean(frames):.1%} of {len(frames)} frames taken for the TV"
        if what.endswith("over it"):
            line += f"; {np.mean([not all(span) for span in spans]):.0%} of {len(spans)} talkers noticed"
        print(line)


if __name__ == "__main__":
    main()
