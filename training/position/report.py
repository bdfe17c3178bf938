"""Runs the position protocols that a data folder has the audio for, and gives their figures as Markdown."""

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import combinations, cycle, permutations
from pathlib import Path

import numpy as np
import soxr
from ssde_live.training.corpus import recordings
from ssde_live.training.position import peer
from ssde_live.training.position.cases import BAR_M, PAIR_M, SOUND_S, TURN_S, Case, Cases
from ssde_live.training.position.hearing import Outcome, distance_error, hear, hear_each, listen, listener_for
from ssde_live.training.position.scenes import LEAD_S
from ssde_live.training.position.self_calibration import lesson
from ssde_live.training.tables import markdown_table

from ssde_live.core.distance.model import Model
from ssde_live.core.frames.frame import RATE_HZ
from ssde_live.core.listener import Listener
from ssde_live.core.recognition.kinds import KindModel
from ssde_live.core.setup import InputSetup, Setup
from ssde_live.loading import load_kinds

_NEAR_M, _NEAR_DEG = 0.5, 10
_GUESS_M = 2.0
_CARD_RATE_HZ = 44_100
_WALLS, _BAR_OF_FOUR = (0, 1, 2, 3), (0, 1, 3, 4)  # rows of a DIRHA walls file, and of a five-microphone line


def position_report(
    model: Model, data_dir: Path, *, use_test: bool, files: int = 7, announce: Callable[[str], None] = print
) -> str:
    """`files` is for each measured response. Without `use_test`, no test room, talker or noise is opened."""
    use_test = use_test and bool(recordings(data_dir, "speech", "test"))
    cases = Cases(data_dir, "test" if use_test else "validation")
    announce("Positions: making the test files")
    walkers = list(cases.walkers(6 * files))
    pair = list(cases.paper(PAIR_M, min(files, 3)))
    protocols = _measured_rooms(cases, files) if use_test else {}
    protocols |= {
        "Buzzer, five microphones": cases.measured("buzzer/*"),
        "Claps, four microphones": cases.measured("claps/*"),
        "Simulated walkers": walkers,
        "The same without `room_m`": (replace(case, room_m=None) for case in walkers),
        "pyroomacoustics, standing": cases.peer_talkers(6 * files),
        "Nine positions, 1 m bar": cases.paper(BAR_M, files),
        "Nine positions, 30 cm pair": pair,
    }
    outcomes = {}
    for name, pending in protocols.items():
        announce(f"Positions: {name}")
        outcomes[name] = hear_each(pending, model)
    header = ["Layout", "frames", "within 0.5 m", "median miss", "error", "class", "radius holds"]
    places = markdown_table(
        [*header, "guess: within 0.5 m", "guess: error"],
        ([name, *_place_figures(found, model)] for name, found in outcomes.items() if found),
    )

    announce("Positions: bearings")
    bearings = {
        "Nine positions, 30 cm pair": outcomes["Nine positions, 30 cm pair"],
        "Delft, four microphones on 20 cm": hear_each(cases.measured("delft/*"), model),
    }
    announce("Positions: self-calibration")
    lessons = [lesson(cases, Cases(data_dir, "validation"), model, number) for number in range(files)]
    errors = {name: np.mean([each.errors[name] for each in lessons]) for name in ("self", "hand", "none")}
    taped_cm, refined_cm = 100 * np.mean([each.spacing_misses_m for each in lessons], axis=0)
    kinds = load_kinds()
    position_ms, input_ms = 1000 * np.mean([_cpu_s(case, model, kinds) for case in walkers], axis=0)
    announce("Positions: tracks and swapped cables")
    return "\n\n".join(
        [
            places,
            _bearing_table(bearings, model),
            _tracks(cases, model, 3 * files),
            _swaps(walkers, model),
            f"After 3 minutes of self-calibration, one input alone has an error of {errors['self']:.1%}, "
            f"against {errors['hand']:.1%} calibrated by hand and {errors['none']:.1%} uncalibrated. "
            f"Refining took the error of the distances between microphones from {taped_cm:.1f} cm "
            f"to {refined_cm:.1f} cm.",
            f"The position of four inputs takes {position_ms:.1f} ms of CPU a frame, which is "
            f"{position_ms / input_ms:.1f} times the {input_ms:.1f} ms of one input's frame.",
        ]
    )


def _measured_rooms(cases: Cases, files: int) -> dict[str, Iterable[Case]]:
    walls = [case.only(_WALLS) for case in cases.measured("dirha/*_walls.*", files)]
    threes = list(combinations(_WALLS, 3))
    return {
        "DIRHA, four walls": walls,
        "DIRHA without `room_m`": (replace(case, room_m=None) for case in walls),
        "DIRHA, any three walls": (case.only(rows) for case in walls for rows in threes),
        "DIRHA, four walls, 5 dB SNR": (
            case.only(_WALLS) for case in cases.measured("dirha/*_walls.*", files, snr_db=5)
        ),
        "DIRHA, a 1.9 m line of four": (
            case.only(_BAR_OF_FOUR) for case in cases.measured("dirha/*_line.*", files)
        ),
        "Live talker 1 m from a bar": (case.only(_BAR_OF_FOUR) for case in cases.measured("cmu/*")),
    }


def _place_figures(outcomes: list[Outcome], model: Model) -> list[str]:
    """The guess is the middle of the microphones, and `_GUESS_M` from each."""
    misses_m = np.array([each.miss_m for each in outcomes])
    held = [each.miss_m <= radius_m for each in outcomes if (radius_m := each.predictions[0].radius_m)]
    true_m = np.concatenate([each.true_distances_m for each in outcomes])
    classes_m = [prediction.class_m for each in outcomes for prediction in each.predictions]
    true_classes_m = np.array(model.labels_m)[np.searchsorted(model.log_boundaries, np.log(true_m))]
    guess_misses_m = np.array([math.dist(o.case.taped_m.mean(axis=0)[:2], o.true_m[:2]) for o in outcomes])
    return [
        str(len(outcomes)),
        f"{np.mean(misses_m <= _NEAR_M):.1%}",
        f"{np.median(misses_m):.2f} m",
        f"{distance_error(outcomes):.1%}",
        f"{np.mean(classes_m == true_classes_m):.1%}",
        f"{np.mean(held):.0%}" if held else "",
        f"{np.mean(guess_misses_m <= _NEAR_M):.0%}",
        f"{np.mean(abs(_GUESS_M / true_m - 1)):.0%}",
    ]


def _bearing_table(protocols: dict[str, list[Outcome]], model: Model) -> str:
    rows = []
    for name, outcomes in protocols.items():
        if not outcomes:
            continue
        ours = [each.bearing_miss_deg(each.predictions[0].bearing_deg) for each in outcomes]
        files = list({id(each.case): each.case for each in outcomes}.values())
        finders = {"ssde-live": (ours, peer.position_cpu_s(files, model))}
        finders |= {f"pyroomacoustics {each}": peer.peer_misses_deg(outcomes, each) for each in peer.PEERS}
        for finder, (misses_deg, cpu_s) in finders.items():
            near = np.mean(np.array(misses_deg) <= _NEAR_DEG)
            rows.append(
                [
                    name,
                    finder,
                    f"{near:.0%}",
                    f"{np.median(misses_deg):.1f}° / {np.mean(misses_deg):.1f}°",
                    f"{1000 * cpu_s:.1f} ms",
                ]
            )
    return markdown_table(["Bearings", "found by", "within 10°", "median / mean miss", "CPU a frame"], rows)


def _tracks(cases: Cases, model: Model, count: int) -> str:
    shares = []
    for number in range(count):
        samples, case = cases.in_turn(number)
        moments, _ = listen(samples, listener_for(case, model))
        heard = [
            (round(each.offset_s - LEAD_S) // TURN_S % 2, each.fix)
            for each in moments[LEAD_S:]
            if each.estimates
        ]
        counts = Counter((talker, fix.track_id) for talker, fix in heard if fix and fix.track_id)
        tracks = [*{track for _, track in counts}, -1, -2]
        shares.append(
            max(counts[0, one] + counts[1, other] for one, other in permutations(tracks, 2)) / len(heard)
        )
    return f"When two people speak in turn, {np.mean(shares):.0%} of frames are on their own talker's track."


def _swaps(walkers: list[Case], model: Model) -> str:
    named, wrong = [], []
    for case, (one, other) in zip(walkers, cycle(combinations(_WALLS, 2))):
        rows = [{one: other, other: one}.get(row, row) for row in _WALLS]
        listener = listener_for(case, model)
        for outcome in hear(replace(case.only(rows), taped_m=case.taped_m), listener):
            radius_m = outcome.predictions[0].radius_m or math.inf
            wrong.append(radius_m < _NEAR_M and outcome.miss_m > 2 * _NEAR_M)
        named.append(listener.locator.fault is not None)
    return (
        f"With two cables swapped, a walker's first {SOUND_S} s of talk get the fault named in "
        f"{np.mean(named):.0%} of rooms, and {np.mean(wrong):.0%} of frames are sure of a wrong place."
    )


def _cpu_s(case: Case, model: Model, kinds: KindModel) -> tuple[float, float]:
    """For a frame with sound: of the position stage, and of one input from a card's samples to a message.

    The two are timed file by file, so that other work on the machine slows both alike.
    """
    seconds = soxr.resample(case.samples[0, RATE_HZ:], RATE_HZ, _CARD_RATE_HZ).reshape(-1, 1, _CARD_RATE_HZ)
    listener = Listener(Setup(model=model, kinds=kinds, inputs={1: InputSetup()}))
    listener.hear(seconds[0], _CARD_RATE_HZ)
    started_s = time.process_time()
    for second in seconds[1:]:
        listener.hear(second, _CARD_RATE_HZ)
    input_s = (time.process_time() - started_s) / len(seconds[1:])
    return peer.position_cpu_s([case], model), input_s
