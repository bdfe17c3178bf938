"""Finds the input that a name means, or says why there is none."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ssde_live.errors import SourceError
from ssde_live.states import State


class Input(NamedTuple):
    name: str
    channels: int
    rate_hz: int
    is_default: bool

    @property
    def lasting_name(self) -> str:
        """The name without ALSA's card number, which changes across reboots."""
        return re.sub(r" \(hw:\d+,\d+\)$", "", self.name)


def choose_input(wanted: str | None, inputs: Sequence[Input], root: Path = Path("/")) -> Input:
    """The input that has this name, else the one whose name holds it. None means the default input."""
    if wanted is None:
        matches = [found for found in inputs if found.is_default]
    else:
        exact = [found for found in inputs if wanted in (found.name, found.lasting_name)]
        matches = exact or [found for found in inputs if _holds(found.name, wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise SourceError(
            f'"{wanted}" matches several inputs: {_listed(matches)}. Give more of the name.',
            State.NO_DEVICE,
            lasting=True,
        )
    _raise_if_hidden(wanted or "", root)
    missing = "There is no default input" if wanted is None else f'No input matches "{wanted}"'
    raise SourceError(
        f"{missing}. Inputs here: {_listed(inputs)}. Plug it in, or name another with --device.",
        State.NO_DEVICE,
    )


def _holds(name: str, wanted: str) -> bool:
    """Whether `wanted`'s words are in `name`, in order. Hyphens do not count, as in ALSA's card ids."""
    words = wanted.replace("-", "").split()
    return bool(re.search(".*".join(map(re.escape, words)), name.replace("-", ""), re.IGNORECASE))


def _listed(inputs: Sequence[Input]) -> str:
    return ", ".join(f'"{found.name}"' for found in inputs) or "none"


def _raise_if_hidden(wanted: str, root: Path) -> None:
    """PortAudio leaves out a card that it cannot open, but the kernel still lists it."""
    for stream in sorted(root.glob("proc/asound/card[0-9]*/pcm*c")):
        card, device = stream.parent.name.removeprefix("card"), stream.name[3:-1]
        try:
            cards = (root / "proc/asound/cards").read_text()
            status = (stream / "sub0/status").read_text()
        except OSError:  # unplugged meanwhile
            continue
        title = re.search(rf"^\s*{card} \[.*? - (.*)$", cards, re.MULTILINE)
        if not title or not _holds(title[1], wanted.partition(":")[0]):
            continue
        node = f"dev/snd/pcmC{card}D{device}c"
        if not os.access(root / node, os.R_OK | os.W_OK):
            raise SourceError(
                f'No permission to open "{title[1]}" (/{node}). Add this user to the audio group.'
            )
        if owner := re.search(r"owner_pid\s*: (\d+)", status):
            raise SourceError(
                f'"{title[1]}" is busy: process {owner[1]} is recording from it. Stop that program.',
                State.DEVICE_BUSY,
            )
