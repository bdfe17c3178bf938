import numpy as np
import pytest
import soundfile
from scipy.io import savemat
from ssde_live.training.paper import reproduce
from ssde_live.training.paper.material import gather
from ssde_live.training.simulation.simulated_rooms import ordinary_room

from ssde_live.errors import DataError
from support.sounds import talk


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """Simulated responses in the AIR database's own layouts, and a folder of speakers."""
    air, speakers = tmp_path_factory.mktemp("air"), tmp_path_factory.mktemp("speakers")
    room, rng = ordinary_room(), np.random.default_rng(0)
    for metres in (1, 2, 3):
        for name, info in {
            f"office_0_1_{metres}": {"distance": 100 * metres},
            f"stairway_0_1_{metres}_105": {"d_speaker_mic": metres, "version": "1.1"},
            f"stairway_0_1_{metres}_0": {"d_speaker_mic": metres, "version": "1.1"},
        }.items():
            response = room.response_from(rng, room.microphone_m + np.array([metres, 0, 0])).samples
            savemat(air / f"air_binaural_{name}.mat", {"h_air": response, "air_info": info | {"fs": 16_000}})
    for number in range(5):
        soundfile.write(speakers / f"{number}.wav", talk(45 - number), 44_100)
    return air, speakers


def test_the_air_database_is_read_as_distributed(folders):
    material = gather(None, *folders)
    counts = {room: {d: len(r) for d, r in heard.items()} for room, heard in material.responses.items()}
    assert counts == {"office": {1: 1, 2: 1, 3: 1}, "stairway": {1: 1, 2: 1, 3: 1}}
    assert (len(material.training_speakers), len(material.new_speakers)) == (4, 1)


def test_missing_material_says_what_to_give(folders, tmp_path):
    with pytest.raises(DataError, match="--air"):
        gather(None, tmp_path, folders[1])
    with pytest.raises(DataError, match="--speakers"):
        gather(None, folders[0], tmp_path)


def test_every_experiment_runs_and_a_second_run_trains_nothing(folders, tmp_path):
    def run():
        experiments = ["per-room", "pooled", "five-fold", "cross-room"]
        return reproduce.reproduce(
            gather(None, *folders), ["gmm"], experiments, tmp_path, clips=32, epochs=None, announce=print
        )

    results = run()
    table = reproduce.results_table(results, ["gmm"])
    for row in ("One room: mean", "Pooled rooms: new speakers", "Stratified 5-fold", "stairway → office"):
        assert row in table
    true_m, predicted_m = results["Stratified 5-fold"]["gmm"]
    assert np.mean(true_m == predicted_m) > 0.5
    reproduce.draw_results(results, ["gmm"], tmp_path / "matrices.png")

    stamps = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npz")}
    assert reproduce.results_table(run(), ["gmm"]) == table
    assert stamps == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.npz")}
