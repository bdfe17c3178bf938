"""A real RTSP server on loopback."""

import asyncio
import json
import signal
from contextlib import aclosing

import numpy as np
import psutil
import pytest

from ssde_live.errors import SourceError
from ssde_live.sources.camera import CameraSource
from ssde_live.sources.source import first_block
from ssde_live.urls import parse_url
from support import sounds
from support.card import RATE_HZ
from support.servers import MEDIAMTX, PASSWORD, Camera

pytestmark = pytest.mark.skipif(not MEDIAMTX, reason="needs mediamtx, which tests/run installs by micromamba")


@pytest.fixture
def camera(tmp_path):
    with Camera(tmp_path).start() as server:
        yield server


@pytest.mark.parametrize(("codec", "rate_hz"), [("libopus", 48_000), ("pcm_mulaw", 8000), ("aac", 16_000)])
def test_a_tone_keeps_its_pitch_and_level(camera, codec, rate_hz):
    camera.publish("tone", codec, rate_hz, 0.2 * np.sin(2 * np.pi * 1000 * np.arange(RATE_HZ) / RATE_HZ))

    async def listen():
        async with aclosing(CameraSource(parse_url(camera.url("tone")), (1,), 0.1).blocks()) as blocks:
            return [await anext(blocks) for _ in range(6)][2:]

    blocks = asyncio.run(listen())
    samples = np.hstack([block.samples[0] for block in blocks])
    assert (blocks[0].rate_hz, blocks[0].input_name) == (rate_hz, parse_url(camera.url("tone")).lasting_name)
    assert np.abs(np.fft.rfft(samples)).argmax() * rate_hz / len(samples) == pytest.approx(1000, abs=5)
    assert samples.std() == pytest.approx(0.2 / 2**0.5, rel=0.15)


def test_each_mistake_is_named(camera):
    camera.publish("hall", "pcm_alaw", 8000, sounds.talk(2))
    for url, channel, words in [
        (camera.url("hall", "mistyped"), 1, "refuses the user or password"),
        (camera.url("porch"), 1, "no such stream"),
        (camera.url("hall"), 2, "has no channel 2"),
    ]:
        with pytest.raises(SourceError, match=words):
            asyncio.run(first_block(CameraSource(parse_url(url), (channel,), 0.1)))


def test_the_daemon_outlives_a_restart_and_a_stall_and_never_shows_the_password(camera, start_daemon):
    camera.publish("hall", "aac", 16_000, sounds.talk(4))
    daemon = start_daemon("--url", camera.url("hall"), "--log-level", "debug")
    with daemon.subscribe() as subscriber:
        assert subscriber.next("prediction")["source"] == f"rtsp://127.0.0.1:{camera.port}"
        commands = [each.cmdline() for each in (psutil.Process(daemon.process.pid), *daemon.children)]

        camera.stop()
        subscriber.next("status", states=["no_device"])
        camera.start().publish("hall", "aac", 16_000, sounds.talk(4))
        subscriber.next("status", states=["listening"])

        camera.process.send_signal(signal.SIGSTOP)
        assert "The camera delivers no audio" in subscriber.next("status", states=["stalled"])["detail"]
        camera.process.send_signal(signal.SIGCONT)
        subscriber.next("prediction")
    replies = [daemon.http.get(path).text for path in ("/healthz", "/metrics", "/api/events")]
    assert daemon.stop() < 4
    stored = [(path, path.is_file() and path.read_bytes()) for path in daemon.state_dir.rglob("*")]
    assert len(commands) == 2 and "--url" in commands[0]
    assert PASSWORD[:4] not in f"{commands}{daemon.log}{replies}{stored}{json.dumps(list(subscriber.heard))}"
