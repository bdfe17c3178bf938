import select
import socket
import struct
import subprocess
import sys

import av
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


def encode(path, codec, rate_hz=48_000, layout="mono", seconds=3, video_s=0, **options):
    """A tone in any container, with tags in Latin-1, as older recorders write them."""
    with av.open(str(path), "w", container_options=options, metadata_encoding="latin-1") as file:
        file.metadata["title"] = "café"
        video = file.add_stream("mpeg4", 5, width=64, height=64) if video_s else None
        track = file.add_stream(
            codec, rate_hz, layout=layout, **({"bit_rate": 32_000} if "726" in codec else {})
        )
        samples = np.tile(tone(rate_hz, seconds), (track.channels, 1)).astype(np.float32)
        frame = av.AudioFrame.from_ndarray(samples, "fltp", layout)
        frame.sample_rate, frame.pts = rate_hz, 0
        for part in av.AudioResampler("fltp", frame_size=rate_hz // 10).resample(frame):
            file.mux(track.encode(part))
        file.mux(track.encode())
        for _ in range(5 * video_s):
            file.mux(video.encode(av.VideoFrame.from_ndarray(np.zeros((64, 64, 3), np.uint8))))
    return path


def assert_holds_the_tone(path, seconds):
    with AudioFile(path) as file:
        [samples] = file.read()
    assert len(samples) / file.rate_hz == pytest.approx(seconds, abs=0.15)
    last_second = samples[-file.rate_hz :]
    assert np.abs(np.fft.rfft(last_second)).argmax() == pytest.approx(440, abs=2)


EVERYDAY = [
    ("a.m4a", "aac", {"movflags": "faststart"}),
    ("a.mp4", "aac", {"video_s": 5, "movflags": "frag_keyframe+empty_moov"}),
    ("a.mkv", "aac", {"video_s": 5, "rate_hz": 8000}),
    ("a.webm", "libopus", {}),
    ("a.ogg", "flac", {}),
    ("a.wav", "g726", {"rate_hz": 8000}),
    ("a.mov", "pcm_s16be", {"video_s": 5}),
    ("a.ts", "aac", {"video_s": 5}),
]


@pytest.mark.parametrize(("name", "codec", "options"), EVERYDAY)
def test_everyday_recordings_are_read_whole(tmp_path, name, codec, options):
    assert_holds_the_tone(encode(tmp_path / name, codec, **options), 3)


@pytest.mark.parametrize(("name", "codec", "options"), EVERYDAY[:6])
def test_a_cut_one_is_reported(tmp_path, name, codec, options):
    path = encode(tmp_path / name, codec, **options)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    with pytest.raises(AudioError, match="truncated or damaged"):
        decode(path)


@pytest.mark.parametrize("second", [{}, {"rate_hz": 24_000, "layout": "stereo"}])
@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp3", "mp3"), ("a.opus", "libopus"), ("a.ogg", "flac"), ("a.wav", "pcm_s24le")]
)
def test_joined_files_are_read_to_the_end_even_if_they_differ(tmp_path, name, codec, second):
    path = tmp_path / name
    path.write_bytes(encode(path, codec).read_bytes() + encode(path, codec, **second).read_bytes())
    assert_holds_the_tone(path, 6)


def test_joined_and_short_vorbis_files_are_whole(tmp_path):
    path = sounds.write(tmp_path / "a.ogg", tone(8000, 1), 8000)
    assert_holds_the_tone(path, 1)
    path.write_bytes(2 * path.read_bytes())
    assert_holds_the_tone(path, 2)


def test_a_padded_mp3_is_whole(tmp_path):
    path = encode(tmp_path / "a.mp3", "mp3", write_xing="0", id3v2_version="0")
    path.write_bytes(bytes(1024) + path.read_bytes() + bytes(50_000))
    assert_holds_the_tone(path, 3)


@pytest.mark.parametrize("size", [0, 16_000, 48_044], ids=["never written", "stale", "counts the header"])
def test_a_wav_is_whole_whatever_size_its_header_states(tmp_path, size):
    path = sounds.write(tmp_path / "a.wav", tone(8000), 8000, "PCM_16")
    data = path.read_bytes()
    path.write_bytes(
        b"RIFF" + struct.pack("<I", size + 36) + data[8:40] + struct.pack("<I", size) + data[44:]
    )
    assert decode(path).shape == (1, 24_000)


def test_tags_after_a_wavs_samples_are_not_heard(tmp_path):
    path = sounds.write(tmp_path / "a.wav", tone(8000), 8000)
    path.write_bytes(path.read_bytes() + b"LIST" + struct.pack("<I", 400) + b"INFO" * 100)
    assert decode(path).shape == (1, 24_000)


@pytest.mark.parametrize("count", [3, 8, 18])
def test_the_level_of_every_channel_is_known(tmp_path, count):
    path = sounds.write(tmp_path / "a.wav", np.outer(tone(8000), np.arange(count) == 2), 8000)
    with AudioFile(path) as file:
        assert not file.read().any()
    assert [round(level) for level in file.peak_dbfs] == [-200, -200, -12, *[-200] * (count - 3)]


def test_a_dash_is_standard_input(tmp_path):
    code = "from ssde_live.sources.files import AudioFile; print(AudioFile('-').read().shape)"
    data = encode(tmp_path / "a.webm", "libopus").read_bytes()
    assert subprocess.check_output([sys.executable, "-c", code], input=data).strip() == b"(1, 144000)"


def test_a_playlist_cannot_reach_the_network(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        address = f"http://127.0.0.1:{server.getsockname()[1]}/a.ts"
        (tmp_path / "a.m3u8").write_text(
            f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{address}\n#EXT-X-ENDLIST"
        )
        with pytest.raises(AudioError, match="not audio"):
            decode(tmp_path / "a.m3u8")
        assert select.select([server], [], [], 0)[0] == []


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
