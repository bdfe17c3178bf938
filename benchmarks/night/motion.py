"""How often a still source is said to move, and how often a walk is called rightly.

Usage: .venv/bin/python -m benchmarks.night.motion DATA_DIR [--rounds 20] [--split validation]

A measured room has three spots, so its walkers talk at each in turn. In simulated rooms they also walk
steadily between 1 m and 3 m while they talk. Nothing is calibrated.
"""

from collections import defaultdict

import numpy as np
from scipy import signal
from ssde_live.training.simulation.simulated_rooms import random_room

from benchmarks.night.stage import TALK_DB_SPL, Material, Stage, parser, pick
from ssde_live.core.frames.frame import RATE_HZ

STEP_S = 0.25
STILL_KINDS = ("dog", "music", "knock", "steps", "alarm", "cry", "other")


def trials(rng, material, room):
    """Each is a name, the true motion, and (dry sound, spot) pieces that follow one another."""
    spots = [room.near, room.middle, room.far]
    for spot in spots:
        yield "a talker who stands still", "still", [(material.talk(rng, rng.uniform(4, 20)), spot)]
        kind = pick(rng, STILL_KINDS)
        dry = np.concatenate([clip / clip.std() for clip in (material.clip(rng, kind) for _ in range(2))])
        yield "another still source", "still", [(dry, spot)]
    voices = [material.clips["speech"][n] for n in rng.permutation(len(material.clips["speech"]))[:2]]
    for name, pair in (("near and far", spots[::2]), ("near and middle", spots[:2])):
        first = rng.integers(2)
        turns = [
            (material.talk(rng, rng.uniform(3, 6), voices[n % 2]), pair[n % 2])
            for n in range(first, first + 3)
        ]
        yield (
            f"two talkers in turn, {name}",
            "still",
            [(np.pad(dry, (0, RATE_HZ // 2)), spot) for dry, spot in turns],
        )
    for motion, way in (("receding", spots), ("approaching", spots[::-1])):
        parts = np.array_split(material.talk(rng, 3 * rng.uniform(2.5, 4)), 3)
        yield "a walk by three spots", motion, list(zip(parts, way, strict=True))


def steady_walk(rng, material):
    """The true motion, and a stage on which someone talks for 2 s, walks at 0.4 to 1 m/s, and talks on."""
    ends = [None]
    while any(end is None for end in ends):
        room = random_room(rng)
        far_m = room.place(rng, 3)
        ends = [far_m, far_m if far_m is None else room.microphone_m + (far_m - room.microphone_m) / 3]
    motion = pick(rng, ["approaching", "receding"])
    start_m, end_m = ends if motion == "approaching" else ends[::-1]
    walk_s = 2 / rng.uniform(0.4, 1)
    dry, step = material.talk(rng, walk_s + 4), round(STEP_S * RATE_HZ)
    stage, placed_at = Stage(rng, material, walk_s + 10), None
    for first in range(0, len(dry) - 2 * step, step):
        share = np.clip(((first + step) / RATE_HZ - 2) / walk_s, 0, 1)
        if share != placed_at:
            spot, placed_at = material.simulated_spot(rng, room, start_m + (end_m - start_m) * share), share
        piece = dry[first : first + 2 * step] * signal.windows.hann(2 * step, sym=False)
        level_db = 20 * np.log10(piece.std() / dry.std() + 1e-6)
        stage.play(2 + first / RATE_HZ, piece, spot, TALK_DB_SPL + level_db)
    return motion, stage


def scenes(rng, material, rounds):
    for _ in range(rounds):
        for room in material.measured_rooms() + [material.simulated_room(rng)] * (material.split != "test"):
            for name, motion, pieces in trials(rng, material, room):
                stage, at_s = (
                    Stage(rng, material, sum(len(dry) for dry, _ in pieces) / RATE_HZ + 7),
                    2 + rng.random(),
                )
                for dry, spot in pieces:
                    stage.play(at_s, dry, spot, TALK_DB_SPL)
                    at_s += len(dry) / RATE_HZ
                yield name, motion, stage
        for _ in range(2):
            yield "a steady walk (simulated)", *steady_walk(rng, material)


def is_right(messages, motion):
    """Nothing said of it, live or stored, is wrong, and a walk is stored as one."""
    events = [each for each in messages if each.type == "event"]
    stored = {each.motion for each in events if each.phase == "end"}
    return {each.motion for each in events} <= {"still", motion} and motion in (stored or {"still"})


def main():
    options = parser(__doc__)
    options.add_argument("--rounds", type=int, default=20)
    arguments = options.parse_args()
    material, results = Material(arguments), defaultdict(list)
    for name, motion, stage in scenes(np.random.default_rng(arguments.seed), material, arguments.rounds):
        results[name].append(is_right(stage.heard_by(material.listener()), motion))
    for name, rights in results.items():
        print(f"{name}: {np.mean(rights):.1%} of {len(rights)} right")


if __name__ == "__main__":
    main()
