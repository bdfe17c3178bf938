import runpy

import numpy as np
import pytest
from ssde_live.training.position import fitting, scenes
from ssde_live.training.position.rooms import OwnRoom, PeerRoom
from ssde_live.training.simulation.directivity import ANALYTIC_MOUTH
from ssde_live.training.simulation.simulated_rooms import ordinary_room

from ssde_live.core.position import weights
from ssde_live.core.position.correlation import SAMPLE_M
from ssde_live.core.position.perceptron import Perceptron

MICROPHONES_M = np.array([[1, 1, 1.5], [6, 4, 2.0]])
ROOMS = [
    OwnRoom(ordinary_room(), MICROPHONES_M, ANALYTIC_MOUTH, 0),
    PeerRoom(np.array([7, 5, 3]), 0.2, MICROPHONES_M),
]


@pytest.mark.parametrize("room", ROOMS)
def test_both_simulators_delay_the_first_arrival_by_its_path(room):
    place_m = np.array([2.0, 3.0, 1.6])
    heights = abs(room.responses(place_m, -0.5))
    near, far = (heights > heights.max(axis=1, keepdims=True) / 2).argmax(axis=1)
    near_m, far_m = np.linalg.norm(MICROPHONES_M - place_m, axis=1)
    assert far - near == pytest.approx((far_m - near_m) / SAMPLE_M, abs=1.5)


def test_someone_who_stands_is_heard_through_one_response():
    dry, place_m = np.random.default_rng(0).standard_normal(5000, np.float32), np.array([2.0, 3.0, 1.6])
    heard = scenes.along_route(dry, ROOMS[0], scenes.standing(place_m))
    assert heard == pytest.approx(scenes.reverberate(dry, ROOMS[0].responses(place_m, 0)), abs=1e-4)


def test_fitting_writes_weights_like_the_shipped_ones(data_dir, tmp_path):
    fitting.fit_weights(data_dir, tmp_path / "weights.py", scene_count=4, steps=2)
    written = runpy.run_path(str(tmp_path / "weights.py"))
    for name in "ONSETS", "LAGS":
        new, shipped = (Perceptron.from_text(text).layers for text in (written[name], getattr(weights, name)))
        assert [layer.shape for layer in new] == [layer.shape for layer in shipped]
        assert all(np.isfinite(layer).all() for layer in new)
