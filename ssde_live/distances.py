"""Distances as people type them."""

import re

from ssde_live.errors import ConfigError

NEAREST_M, FARTHEST_M = 0.2, 20.0


def parse_distance(text: str) -> float:
    """Metres, from `2`, `1.5 m`, `1,5` or `150cm`."""
    if found := re.fullmatch(r"\s*(\d+(?:\.\d*|,\d\d?)?|\.\d+)\s*(c?m)?\s*", text.lower()):
        metres = float(found[1].replace(",", ".")) / (100 if found[2] == "cm" else 1)
        if NEAREST_M <= metres <= FARTHEST_M:
            return metres
    raise ConfigError(f'Bad distance "{text}". Give metres from {NEAREST_M:g} to {FARTHEST_M:g}, such as 1.5')
