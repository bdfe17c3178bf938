"""Where the talker stands."""

import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ssde_live.distances import parse_distance
from ssde_live.errors import ConfigError

MAX_POSITIONS = 200


class Position(NamedTuple):
    distance_m: float
    place: str  # a folder's name: "30deg", or the user's own word

    def __str__(self) -> str:
        return f"{self.distance_m:g} m, {self.place}"

    @property
    def folder(self) -> Path:
        return Path(f"{self.distance_m:g}m", self.place)


def parse_position(text: str) -> Position:
    """From `2@30`, `150cm@-45°`, `2@sofa`, or `2` for straight ahead."""
    distance, _, place = text.partition("@")
    place = place.strip().lower() or "0"
    if angle := re.fullmatch(r"([+-]?\d{1,3}(?:[.,]\d+)?)\s*(?:°|º|deg(?:rees)?)?", place):
        place = f"{float(angle[1].replace(',', '.')) + 0:g}deg"
    elif not re.fullmatch(r"[^\W_][\w -]{0,39}", place):
        raise ConfigError(
            f'Bad position "{text}". Give metres and an angle or a word, such as 2@30 or 2@sofa'
        )
    return Position(parse_distance(distance), place)


def parse_positions(texts: Iterable[str]) -> list[Position]:
    positions = list(dict.fromkeys(map(parse_position, texts)))
    if len(positions) > MAX_POSITIONS:
        raise ConfigError(f"Too many positions: the limit is {MAX_POSITIONS}.")
    return positions


def shortfalls(positions: Iterable[Position]) -> list[str]:
    """What `ssde-train fit` will miss in this list."""
    counts = Counter(position.distance_m for position in positions)
    notes = []
    if len(counts) < 2:
        notes.append("`ssde-train fit` needs at least two distances. Add another with --position.")
    if lone := [distance_m for distance_m, count in counts.items() if count < 2]:
        notes.append(
            f"There is only one position at {', '.join(f'{each:g} m' for each in lone)}. "
            "`ssde-train fit` checks a model on positions that it held out, so it needs two at each "
            f"distance. Add one, such as --position {lone[0]:g}@left"
        )
    return notes
