import numpy as np

from ssde_live import storage
from ssde_live.recorder.folder import ClipFolder, claimed


def test_old_and_new_speech_is_private_and_the_users_own_files_keep_their_mode(tmp_path):
    for name in ("recording.json", "noise/ch1-0001.wav", "1.5m/sofa/ch1-0001.wav", "mine.onnx"):
        storage.write_atomically(tmp_path / name, b"", mode=0o644)
    with claimed(tmp_path):
        ClipFolder(tmp_path / "2m/0deg", [1]).add([np.zeros(8000, np.float32)], 8000)
    assert (tmp_path / "2m/0deg/ch1-0001.wav").exists()
    assert [path.name for path in tmp_path.rglob("*") if path.stat().st_mode & 0o077] == ["mine.onnx"]
