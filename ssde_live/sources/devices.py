"""Finds the input that a name means, or says why there is none."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ssde_live.errors import SourceError
from ssde_live.states import State

# As `arecord -L` and `arecord -l` spell a card: hw:1, plughw:1,0, hw:US4x4,0 or hw:CARD=US4x4,DEV=0.
_ALSA_NAME = re.compile(
    r"(?:plug)?hw:(?:CARD=)?(?P<card>[\w-]+)(?:,(?:DEV=)?(?P<device>\d+))?", re.IGNORECASE
)


class _KernelInput(NamedTuple):
    """PortAudio leaves out a card that it cannot open, but the kernel still lists it."""

    card: str
    card_id: str
    title: str
    device: str
    owner_pid: str | None
    is_permitted: bool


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
    meant = _kernel_inputs(root)
    if wanted is None:
        matches = [found for found in inputs if found.is_default]
        # If ALSA's default cannot be opened, PortAudio calls the first free card the default.
        if any(found.name != "default" for found in matches):
            _raise_if_hidden([each for each in meant if each.is_permitted])
    else:
        exact = [found for found in inputs if wanted in (found.name, found.lasting_name)]
        if alsa := _ALSA_NAME.fullmatch(wanted):
            card, device = alsa["card"], alsa["device"] or "0"
            meant = [each for each in meant if card in (each.card, each.card_id) and each.device == device]
            number = meant[0].card if meant else card
            matches = exact or [found for found in inputs if found.name.endswith(f"(hw:{number},{device})")]
            if not (matches or meant or card.isdecimal()):  # a container may hide the kernel's list
                matches = [found for found in inputs if _holds(found.name, card)]
        else:
            meant = [each for each in meant if _holds(each.title, wanted.partition(":")[0])]
            matches = exact or [found for found in inputs if _holds(found.name, wanted)]
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise SourceError(
            f'"{wanted}" matches several inputs: {_listed(matches)}. Give more of the name.',
            State.NO_DEVICE,
            lasting=True,
        )
    _raise_if_hidden(meant)
    missing = "There is no default input" if wanted is None else f'No input matches "{wanted}"'
    raise SourceError(
        f"{missing}. Inputs here: {_listed(inputs)}. Plug it in, or name another with --device.",
        State.NO_DEVICE,
    )


def busy_cards(root: Path = Path("/")) -> list[str]:
    """The names of the cards that a program is recording from."""
    return list(dict.fromkeys(each.title for each in _kernel_inputs(root) if each.owner_pid))


def _holds(name: str, wanted: str) -> bool:
    """Whether `wanted`'s words are in `name`, in order. Hyphens do not count, as in ALSA's card ids."""
    words = wanted.replace("-", "").split()
    return bool(re.search(".*".join(map(re.escape, words)), name.replace("-", ""), re.IGNORECASE))


def _listed(inputs: Sequence[Input]) -> str:
    return ", ".join(f'"{found.name}"' for found in inputs) or "none"


def _kernel_inputs(root: Path) -> list[_KernelInput]:
    found = []
    for stream in sorted(root.glob("proc/asound/card[0-9]*/pcm*c")):
        card, device = stream.parent.name.removeprefix("card"), stream.name[3:-1]
        try:
            cards = (root / "proc/asound/cards").read_text(errors="replace")
            owner = re.search(r"owner_pid\s*: (\d+)", (stream / "sub0/status").read_text())
        except OSError:  # unplugged meanwhile
            continue
        if named := re.search(rf"^\s*{card} \[(\S*).*? - (.*)$", cards, re.MULTILINE):
            is_permitted = os.access(root / f"dev/snd/pcmC{card}D{device}c", os.R_OK | os.W_OK)
            found.append(_KernelInput(card, named[1], named[2], device, owner and owner[1], is_permitted))
    return found


def _raise_if_hidden(meant: Sequence[_KernelInput]) -> None:
    for each in meant:
        if not each.is_permitted:
            raise SourceError(
                f'No permission to open "{each.title}" (/dev/snd/pcmC{each.card}D{each.device}c). '
                "Add this user to the audio group."
            )
        if each.owner_pid:
            raise SourceError(
                f'"{each.title}" is busy: process {each.owner_pid} is recording from it. '
                "Stop that program, or name another input with --device.",
                State.DEVICE_BUSY,
            )
