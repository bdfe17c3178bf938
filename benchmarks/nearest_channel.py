"""How often an event names the nearer of two microphones, whose gains differ by up to 10 dB.

Usage: .venv/bin/python -m benchmarks.nearest_channel DATA_DIR [--split test] [--files 3] [--model FILE]
"""

import argparse
import itertools
import statistics
import zlib
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy import signal
from ssde_live.training.evaluation.places import FILE_RATE_HZ, measured_places
from ssde_live.training.evaluation.protocols import Bench

from ssde_live.core.listener import Listener
from ssde_live.core.setup import InputSetup, Setup
from ssde_live.loading import load_model

RATIO = (1.8, 2.2)
GAIN_DB = 10


def pairs(responses):
    """Responses of one room, by room, the second about twice as far as the first."""
    found = defaultdict(list)
    for near, far in itertools.permutations(responses, 2):
        if near.room == far.room and RATIO[0] <= far.distance_m / near.distance_m <= RATIO[1]:
            found[near.room].append((near, far))
    return found


def hear_both(bench, near, far, number):
    """Both channels of one utterance, and the nearer channel's number."""
    rng = np.random.default_rng([zlib.crc32(f"{near.name}{far.name}".encode()), number])
    dry = bench.dry(rng, int(rng.integers(1000)))
    files = [bench.record(rng, signal.fftconvolve(dry, each.response)) for each in (near, far)]
    # Equally loud at first, so that the gains alone decide which is louder.
    gains_db = (-36, -36 + rng.uniform(-GAIN_DB, GAIN_DB))
    heard = [f * 10 ** (db / 20) / f.std() for f, db in zip(files, gains_db, strict=True)]
    order = rng.permutation(2)  # a swap or none, so it is its own inverse
    return np.array(heard, np.float32)[order], int(order[0]) + 1


def ended_events(model, samples):
    listener = Listener(Setup(model=model, inputs={1: InputSetup(), 2: InputSetup()}))
    messages = listener.hear(samples, FILE_RATE_HZ) + listener.end()
    return [each for each in messages if each.type == "event" and each.phase == "end"]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--split", choices=["train", "validation", "test"], default="test")
    parser.add_argument("--files", type=int, default=3, help="utterances for each pair of responses")
    parser.add_argument("--model", type=Path)
    arguments = parser.parse_args()
    model = load_model(arguments.model)
    bench = Bench(model, arguments.data_dir, arguments.split, files_per_place=1)

    print(f"Model {model.id}, {arguments.split} rooms. A guess is right in 50%.\n")
    print("| Room | Events | Right |\n|---|---|---|")
    shares = []
    for room, found in sorted(pairs(measured_places(arguments.data_dir, arguments.split)).items()):
        right = []
        for (near, far), number in itertools.product(found, range(arguments.files)):
            samples, nearer = hear_both(bench, near, far, number)
            right += [event.nearest_channel == nearer for event in ended_events(model, samples)]
        shares.append(statistics.fmean(right))
        print(f"| {room} | {len(right)} | {shares[-1]:.1%} |", flush=True)
    print(f"| Mean of the rooms | | {statistics.fmean(shares):.1%} |")


if __name__ == "__main__":
    main()
