import shutil

import numpy as np
import pytest
from ssde_live.models import DEMO_CLIP
from ssde_live.training.simulation import processors
from ssde_live.training.simulation.scenes import SceneMixer

from ssde_live.core.distance.processing import CAUSES
from ssde_live.core.frames.frame import RATE_HZ


@pytest.fixture(scope="module")
def rooms(tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    shutil.copy(DEMO_CLIP, folder)
    mixer, rng = SceneMixer(folder, "train"), np.random.default_rng(0)
    mixer.renew_backgrounds(rng, 10)
    return [mixer.room(rng) for _ in range(80)]


def test_both_hearings_share_their_places_and_only_the_second_is_processed(rooms):
    for first, second, is_processed in rooms:
        assert [scene.response for scene in first] == [scene.response for scene in second]
        assert len({scene.response.distance_m for scene in first}) == len(first)
        assert not any(scene.causes for scene in first) and (is_processed or not second[0].causes)
        assert all(scene.samples.shape == (RATE_HZ,) and np.isfinite(scene.samples).all() for scene in second)
    assert {cause for room in rooms for cause in room.second[0].causes} == set(CAUSES)


def test_neither_level_nor_processing_gives_distance_away(rooms):
    scenes = [scene for room in rooms for scene in room.second]
    log_m = np.log([scene.response.distance_m for scene in scenes])
    for cue in (
        [np.log(scene.samples.std() + 1e-9) for scene in scenes],
        [len(scene.causes) for scene in scenes],
    ):
        assert abs(np.corrcoef(log_m, cue)[0, 1]) < 0.15


@pytest.mark.parametrize(
    "suppress",
    [
        lambda rng, samples, noise: processors.webrtc(samples, suppression=3),
        lambda rng, samples, noise: processors.ffmpeg_filter(samples, "afftdn", "nr=20:nf=-40"),
        lambda rng, samples, noise: processors.spectral_suppressor(rng, samples),
        processors.band_suppressor,
    ],
)
def test_a_suppressor_takes_out_noise_and_keeps_a_sound(suppress):
    rng, time_s = np.random.default_rng(1), np.arange(4 * RATE_HZ) / RATE_HZ
    noise = rng.normal(0, 0.003, len(time_s)).astype(np.float32)
    sound = 0.1 * np.sin(2 * np.pi * 700 * time_s) * (abs(time_s - 3.5) < 0.1)
    after = suppress(rng, (sound + noise).astype(np.float32), noise)
    assert after[2 * RATE_HZ : 3 * RATE_HZ].std() < 0.7 * noise.std()
    assert after[3 * RATE_HZ :].std() == pytest.approx(sound[3 * RATE_HZ :].std(), rel=0.3)
