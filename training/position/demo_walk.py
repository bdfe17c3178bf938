"""Makes the four-microphone demo: someone who talks while walking round a simulated shop."""

import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np
import soundfile
from ssde_live.models import DEMO_WALK_LAYOUT
from ssde_live.training.corpus import Recording
from ssde_live.training.position.rooms import OwnRoom
from ssde_live.training.position.scenes import Route, along_route
from ssde_live.training.simulation.directivity import ANALYTIC_MOUTH
from ssde_live.training.simulation.simulated_rooms import ordinary_room

from ssde_live.core.frames.frame import RATE_HZ

# Seconds, x and y: in at the door, across to the till, over to the window and back.
_WAYPOINTS = np.array(
    [
        [0, 1.0, 0.8],
        [4, 1.0, 0.8],
        [6.5, 3.4, 1.4],
        [9.5, 4.9, 3.5],
        [14, 4.9, 3.5],
        [17.5, 1.2, 3.4],
        [20, 1.0, 1.0],
    ]
)
ROUTE = Route(
    _WAYPOINTS[:, 0],
    np.column_stack([_WAYPOINTS[:, 1:], np.full(len(_WAYPOINTS), 1.6)]),
    np.radians([30, 15, 55, 20, 180, 265, 265]),
)
_PAUSE_S, _QUIET_S = 0.3, 4  # after each sentence, and at the end, so that the event ends before the loop
_SNR_DB = 35
_LEVEL_DBFS = -28


def make_demo_walk(sentences: list[Path], output: Path) -> None:
    """The sentences are said one after another, and should take about 20 s in all."""
    layout = tomllib.loads(DEMO_WALK_LAYOUT.read_text())
    microphones_m = np.array([each["position_m"] for each in layout["inputs"].values()])
    room = OwnRoom(
        replace(ordinary_room(), size_m=np.array(layout["room_m"])), microphones_m, ANALYTIC_MOUTH, 0
    )
    said = [
        np.pad(Recording(path, "test").read(RATE_HZ), (0, round(_PAUSE_S * RATE_HZ))) for path in sentences
    ]
    dry = np.concatenate(said)
    heard = along_route(np.pad(dry, (0, -len(dry) % RATE_HZ + _QUIET_S * RATE_HZ)), room, ROUTE)
    clip = heard / heard.std() + np.random.default_rng(0).normal(0, 10 ** (-_SNR_DB / 20), heard.shape)
    soundfile.write(output, clip.T * 10 ** (_LEVEL_DBFS / 20), RATE_HZ, compression_level=0.85)
