"""How well distances are told on labelled takes, beside a guess that never listens."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean, median
from typing import NamedTuple

from pydantic import BaseModel

from ssde_live.analysis.labelled import LONGEST_CLIP_S, Take
from ssde_live.core.distance.belief import nearest_label_m
from ssde_live.core.listener import Listener
from ssde_live.core.messages import Label, Metres, Prediction, Share
from ssde_live.core.setup import Setup
from ssde_live.errors import DataError
from ssde_live.sources.files import AudioFile


class Answer(NamedTuple):
    """One prediction, and the truth."""

    true_m: float
    distance_m: float
    class_m: float
    is_covered: bool
    is_uncertain: bool


class Figures(BaseModel):
    """Means over frames. Every prediction counts, uncertain or not."""

    frames: int
    error: Share
    """Of abs(distance - truth) / truth."""
    right_class: Share
    covered: Share
    """How often the 80% interval holds the truth."""
    uncertain: Share


class AtDistance(Figures):
    true_m: Label
    median_m: Metres


class Guess(BaseModel):
    """The best that always giving one answer can do on the same frames."""

    distance_m: Label
    error: Share
    class_m: Label
    right_class: Share


class Score(Figures):
    guess: Guess
    distances: list[AtDistance]
    unheard_takes: list[str]


def hear_take(setup: Setup, take: Take) -> Iterator[Answer]:
    """Short clips are heard as one recording, and longer files each afresh, as `analyze` hears them."""
    listener = Listener(setup)
    for path in take.paths:
        with AudioFile(path, [take.channel]) as file:
            if (file.duration_s or take.duration_s) > LONGEST_CLIP_S:
                listener = Listener(setup)
            for block in file.blocks():
                for message in listener.hear(block, file.rate_hz):
                    if isinstance(message, Prediction):
                        near_m, far_m = message.interval_m
                        is_covered = near_m <= take.distance_m <= far_m
                        yield Answer(
                            take.distance_m,
                            message.distance_m,
                            message.class_m,
                            is_covered,
                            message.uncertain,
                        )
        listener.skip(0)


def score(heard: Iterable[tuple[Take, Iterable[Answer]]], labels_m: tuple[float, ...]) -> Score:
    by_distance: dict[float, list[Answer]] = defaultdict(list)
    unheard = []
    for take, answers in heard:
        if found := list(answers):
            by_distance[take.distance_m] += found
        else:
            unheard.append(take.name)
    if not by_distance:
        raise DataError("No sound passed the gate in any take. Check --channels, or set a lower --threshold.")
    return Score(
        **dict(_figures([each for answers in by_distance.values() for each in answers], labels_m)),
        guess=_best_guess({true_m: len(answers) for true_m, answers in by_distance.items()}, labels_m),
        distances=[
            AtDistance(
                **dict(_figures(answers, labels_m)),
                true_m=true_m,
                median_m=median(each.distance_m for each in answers),
            )
            for true_m, answers in sorted(by_distance.items())
        ],
        unheard_takes=unheard,
    )


def _figures(answers: Sequence[Answer], labels_m: tuple[float, ...]) -> Figures:
    return Figures(
        frames=len(answers),
        error=fmean(abs(each.distance_m / each.true_m - 1) for each in answers),
        right_class=fmean(each.class_m == nearest_label_m(each.true_m, labels_m) for each in answers),
        covered=fmean(each.is_covered for each in answers),
        uncertain=fmean(each.is_uncertain for each in answers),
    )


def _best_guess(frames_by_distance: dict[float, int], labels_m: tuple[float, ...]) -> Guess:
    counts = list(frames_by_distance.values())

    def error(guess_m: float) -> float:
        return fmean([abs(guess_m / true_m - 1) for true_m in frames_by_distance], counts)

    by_class: Counter[float] = Counter()
    for true_m, frames in frames_by_distance.items():
        by_class[nearest_label_m(true_m, labels_m)] += frames
    [(class_m, frames)] = by_class.most_common(1)
    guess_m = min(
        frames_by_distance, key=error
    )  # the error is linear between the labels, so one of them is best
    return Guess(distance_m=guess_m, error=error(guess_m), class_m=class_m, right_class=frames / sum(counts))
