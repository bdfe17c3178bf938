import subprocess

import numpy as np
import pytest
import soundfile

from ssde_live.errors import AudioError
from ssde_live.sources.files import AudioFile
from support import sounds

FORMATS = ("wav", "flac", "ogg", "mp3")


def tone(rate_hz, seconds=3):
    return 0.25 * np.sin(2 * np.pi * 440 * np.arange(seconds * rate_hz) / rate_hz)


def decode(path, channels=(1,), block_s=0.1):
    with AudioFile(path, channels) as file:
        return np.concatenate(list(file.blocks(block_s)), axis=1)


@pytest.mark.parametrize("subtype", ["PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE"])
def test_every_wav_depth_gives_the_same_scale(tmp_path, subtype):
    path = sounds.write(tmp_path / "a.wav", tone(8000), 8000, subtype)
    np.testing.assert_allclose(decode(path)[0], tone(8000), atol=0.01)


@pytest.mark.parametrize("extension", FORMATS)
def test_block_size_does_not_change_the_samples(tmp_path, extension):
    path = sounds.write(tmp_path / f"a.{extension}", tone(48_000), 48_000)
    assert decode(path).shape == (1, 3 * 48_000)
    np.testing.assert_allclose(decode(path), decode(path, block_s=10), atol=1e-6)


def test_channels_come_in_the_order_asked_for(tmp_path):
    path = sounds.write(tmp_path / "a.wav", np.full((100, 4), [0.1, 0.2, 0.3, 0.4]))
    np.testing.assert_allclose(decode(path, (4, 2))[:, 0], [0.4, 0.2], atol=1e-4)
    with pytest.raises(AudioError, match="no channel 5: the file has 4"):
        decode(path, (5,))


@pytest.mark.parametrize("extension", [*FORMATS, "rf64"])
def test_a_cut_file_yields_what_it_holds_and_then_fails(tmp_path, extension):
    path = sounds.write(tmp_path / f"a.{extension}", sounds.noise(6, -20))
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with AudioFile(path) as file:
        blocks = file.blocks(1)
        assert next(blocks).shape == (1, 44_100)
        with pytest.raises(AudioError, match=r"truncated or damaged after [23]\.\d s"):
            list(blocks)


@pytest.mark.parametrize("opening", [np.zeros(44_100), sounds.noise(1, -10)])
def test_a_tagged_mp3_that_states_no_length_is_read_to_its_end(tmp_path, opening):
    path = tmp_path / "a.mp3"
    soundfile.write(
        path, np.r_[opening, tone(44_100, 9)], 44_100, bitrate_mode="VARIABLE", compression_level=0.5
    )
    data = path.read_bytes()
    second_frame = data.index(b"\xff\xfb", data.index(b"Xing") + 200)
    cover_art = b"ID3\3\0\0\0\x10\0\0" + bytes(1 << 18)
    path.write_bytes(cover_art + data[second_frame:] + b"TAG" + bytes(125))
    assert decode(path).shape[1] / 44_100 == pytest.approx(10, abs=0.1)


@pytest.mark.parametrize("size", [0x7FFFF000, 0x80000000, 0xFFFFFFFF])
def test_a_wav_that_was_written_to_a_pipe_is_whole(tmp_path, size):
    path = sounds.write(tmp_path / "a.wav", tone(8000), 8000)
    data = path.read_bytes()
    path.write_bytes(data[:40] + size.to_bytes(4, "little") + data[44:])
    assert decode(path).shape == (1, 24_000)


@pytest.mark.parametrize(("name", "size_at"), [("a.wav", 40), ("a.au", 8)])
def test_a_stream_that_states_no_length_is_whole_when_read_from_a_pipe(tmp_path, name, size_at):
    path = sounds.write(tmp_path / name, tone(8000), 8000)
    data = path.read_bytes()
    path.write_bytes(data[:size_at] + b"\xff" * 4 + data[size_at + 4 :])
    with subprocess.Popen(["cat", path], stdout=subprocess.PIPE) as writer:
        assert decode(f"/dev/fd/{writer.stdout.fileno()}").shape == (1, 24_000)


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.wav", lambda path: None, "No such file"),
        ("a.wav", lambda path: path.mkdir(), "Is a directory"),
        ("a.wav", lambda path: path.touch(), "is empty"),
        ("a.wav", lambda path: sounds.write(path, np.zeros(0)), "header but no audio"),
        ("a.wav", lambda path: sounds.write(path, np.zeros(9), 1), "Resample it"),
        ("a.mp3", lambda path: path.write_text("minutes of the meeting"), "not audio"),
        ("a.raw", lambda path: path.write_bytes(bytes(100)), "not audio"),
    ],
)
def test_an_unusable_file_is_named_with_the_cause(tmp_path, name, make, message):
    make(tmp_path / name)
    with pytest.raises(AudioError, match=f"{name}: .*{message}"):
        decode(tmp_path / name)
